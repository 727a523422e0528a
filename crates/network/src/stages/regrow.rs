//! Regrowth: a neuron that did badly on a frame reconnects to the sources that were active.

use areanet_graph::ProjectionId;

use crate::network::Network;
use crate::state::State;

/// Reconnects each hidden winner that learned from a bad match, and a label that its head missed.
pub(super) fn regrow(
    network: &mut Network,
    state: &mut State,
    (number, label): (u64, Option<u32>),
    winners: &[Vec<Option<u32>>],
) {
    let pattern = &mut state.scratch[0].pattern;
    for layer in network.plan.hidden() {
        let own = &state.layers[layer];
        for (index, winner) in winners[layer.index()].iter().enumerate() {
            let Some(winner) = winner.map(|winner| winner as usize) else { continue };
            let is_bad =
                own.part(&own.up, index)[winner] < network.plan.config.pruning.regrow_below;
            if !is_bad || !network.learns(layer, number) {
                continue;
            }
            for (port, link) in network.plan.layers[layer].incoming.clone().enumerate() {
                let (fields, shift) =
                    (&network.graph.projections[link].fields, own.area_moves(index, port)[winner]);
                state.links[link].view.pattern(
                    network.isa,
                    fields,
                    index,
                    shift as usize,
                    1.0,
                    pattern,
                );
                reconnect(network, link.into(), (index, winner), pattern);
            }
        }
    }
    if let Some((layer, class)) = network.plan.label.zip(label)
        && network.plan.layers[layer].has_head
        && state.layers[layer].free.winners[0] != label
    {
        for link in network.plan.layers[layer].incoming.clone() {
            pattern.clear();
            pattern.extend(state.layers[network.plan.links[link].source].activations().iter());
            reconnect(network, link.into(), (0, class as usize), pattern);
        }
    }
}

/// Connects a neuron to the sources in `pattern` that are over a tenth as active as the most
/// active, with weight zero. It is then no longer established, even if it lacked none of them:
/// cutting a neuron that keeps matching badly would undo what it regrows.
fn reconnect(
    network: &mut Network,
    link: ProjectionId,
    (area, neuron): (usize, usize),
    pattern: &[f32],
) {
    let (bank, layer) = (network.graph.bank(link, area), network.plan.links[link].destination);
    let floor = pattern.iter().copied().fold(0.0, f32::max) / 10.0;
    let is_wanted = |&slot: &usize| pattern[slot] > floor && bank.weight(neuron, slot).is_none();
    let sources: Vec<_> = (0..pattern.len()).filter(is_wanted).map(|slot| (slot, 0.0)).collect();
    let owner = network.graph.layers[layer].owner(area);
    network.layers[layer].counters.passes[owner * bank.neurons() + neuron] = 0;
    if !sources.is_empty() {
        network.links[link].regrown += sources.len() as u64;
        network.rewire(link, owner, bank.connect(neuron, &sources));
    }
}
