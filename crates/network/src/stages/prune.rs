//! Pruning: winners sort their lists, and now and then the weak tails are cut.

use areanet_graph::{LayerId, Pairs, ProjectionId};
use areanet_kernels::memory::return_freed_memory;

use super::thin::cut_neurons;
use crate::counters::Counters;
use crate::frame::Frame;
use crate::network::Network;

/// Sorts the lists of the neurons that won frame `number`, and cuts if a round is due after it.
pub(crate) fn prune(network: &mut Network, frame: &Frame, number: u64) {
    super::lateral::prune(network, number);
    let pruning = &network.plan.config.pruning;
    if !pruning.sorts() {
        return;
    }
    let cuts = pruning.frames_to_cut(number) == 1;
    for layer in network.plan.hidden() {
        for (area, winner) in frame.record.winners[layer].iter().enumerate() {
            winner.iter().for_each(|&winner| sort(network, layer, area, winner as usize));
        }
    }
    if let Some((label, class)) = network.plan.label.zip(frame.input.label) {
        sort(network, label, 0, class as usize);
    }
    if cuts {
        cut(network);
    }
}

/// Gives a neuron's source and destination lists one bubble pass.
fn sort(network: &mut Network, layer: LayerId, area: usize, neuron: usize) {
    let (pruning, own) = (&network.plan.config.pruning, &mut network.graph.layers[layer]);
    let (owner, size) = (own.owner(area), own.grid.size);
    let swaps: Pairs = own.areas[owner].iter_mut().map(|bank| bank.sort_sources(neuron)).sum();
    let passes = &mut network.layers[layer].counters.passes[owner * size + neuron];
    *passes += u16::from(*passes < pruning.established_wins);
    let is_calm = swaps.unordered as f32 <= pruning.established_swaps * swaps.all as f32;
    if *passes >= pruning.established_wins && is_calm {
        *passes = Counters::ESTABLISHED;
    }
    network.graph.sort_destinations(layer, area * size + neuron);
}

/// Every bank, as its projection and its owner.
fn banks(network: &Network) -> Vec<(ProjectionId, usize)> {
    let owners = |id| (0..network.graph.banks(id).count()).map(move |owner| (id, owner));
    network.graph.projection_ids().flat_map(owners).collect()
}

/// Cuts the least useful neurons, and then the weak tails of established ones.
fn cut(network: &mut Network) {
    let before = network.graph.bytes();
    network.plan.hidden().for_each(|layer| cut_neurons(network, layer));
    let threshold = threshold(network);
    for (id, owner) in banks(network) {
        let tails: Vec<_> = weak_tails(network, (id, owner), threshold).collect();
        if let count @ 1.. = tails.iter().sum::<usize>() {
            network.links[id].cut += count as u64;
            network.rewire(id, owner, network.graph.bank(id, owner).cut(&tails));
        }
    }
    if before.saturating_sub(network.graph.bytes()) > 1 << 18 {
        return_freed_memory();
    }
}

/// How many connections each neuron of a bank would lose.
fn weak_tails(
    network: &Network,
    (id, owner): (ProjectionId, usize),
    threshold: f32,
) -> impl Iterator<Item = usize> {
    let (plan, layer) = (&network.plan, network.plan.links[id].destination);
    let factor = if Some(layer) == plan.label { plan.config.pruning.label_factor } else { 1.0 };
    let (bank, counters) = (network.graph.bank(id, owner), &network.layers[layer].counters);
    (0..bank.neurons()).map(move |neuron| match counters.is_established(owner, neuron) {
        true => bank.weak_tail(neuron, (threshold * factor).min(1.0)),
        false => 0,
    })
}

/// The threshold of this round: on its ramp, or the lowest that meets the budget.
fn threshold(network: &Network) -> f32 {
    let pruning = network.plan.config.pruning;
    let progress = pruning.progress(network.frames);
    let Some(budget) = pruning.budget else { return pruning.threshold * progress as f32 };
    let (initial, live) = network.graph.connections();
    let excess = live as f64 - (initial as f64 + progress * (budget as f64 - initial as f64));
    if excess <= 0.0 {
        return 0.0;
    }
    let (banks, mut too_low, mut enough) = (banks(network), 0.0, 1.0);
    for _ in 0..14 {
        let middle = (too_low + enough) / 2.0;
        let cuts: usize = banks.iter().flat_map(|&bank| weak_tails(network, bank, middle)).sum();
        *(if cuts as f64 >= excess { &mut enough } else { &mut too_low }) = middle;
    }
    enough
}
