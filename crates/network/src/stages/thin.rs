//! Structured pruning: a layer loses its least useful neurons, a whole vector of them at a time.

use areanet_graph::{LayerId, ProjectionId};
use areanet_kernels::LANES;

use crate::network::Network;

const FEWEST_SAMPLES: u64 = 1000;

/// Cuts both ends of the neurons that a layer has beyond its share, if no other layer than the label reads it.
pub(super) fn cut_neurons(network: &mut Network, layer: LayerId) {
    let (plan, pruning) = (&network.plan, network.plan.config.pruning);
    let (own, size) = (&plan.layers[layer], plan.layers[layer].grid.size);
    let mut readers = plan.links.iter().enumerate().filter(|(_, link)| link.source == layer);
    let (Some((outgoing, link)), None) = (readers.next(), readers.next()) else { return };
    // Until the label has learned, its weights say nothing of which neurons are useful.
    let is_known = network.samples >= pruning.start.clamp(1, FEWEST_SAMPLES);
    if pruning.neurons == 1.0 || Some(link.destination) != plan.label || !is_known {
        return;
    }
    let share = 1.0 - pruning.progress(network.frames) * (1.0 - f64::from(pruning.neurons));
    let (outgoing, owned) = (ProjectionId::from(outgoing), own.owners() * size);
    let mut stays = vec![false; owned];
    let mut room = share * owned as f64;
    for vector in vectors(network, layer, outgoing) {
        if room > 0.0 {
            vector.iter().for_each(|&neuron| stays[neuron] = true);
            room -= vector.len() as f64;
        }
    }
    for id in own.incoming.clone().map(ProjectionId::from) {
        for (owner, stays) in stays.chunks(size).enumerate() {
            retain(network, (id, owner), |neuron, _| stays[neuron]);
        }
    }
    retain(network, (outgoing, 0), |_, source| stays[source % owned]);
}

/// Each area's live neurons in groups of a vector, and the most useful first throughout. A neuron's
/// use is the sum of the squares of its weights to the label.
fn vectors(network: &Network, layer: LayerId, outgoing: ProjectionId) -> Vec<Vec<usize>> {
    let own = &network.graph.layers[layer];
    let owned = own.areas.len() * own.grid.size;
    let (label, size) = (network.graph.bank(outgoing, 0), own.grid.size);
    let mut uses = vec![0.0; owned];
    for kernel in (0..label.neurons()).map(|class| label.kernel(class)) {
        kernel.for_each_slot(|place, source| {
            // Tied areas share their neurons.
            uses[source % owned] += f64::from(kernel.weights[place]).powi(2);
        });
    }
    let mut vectors = Vec::new();
    for (owner, banks) in own.areas.iter().enumerate() {
        let is_live = |neuron: &usize| banks.iter().any(|bank| !bank.span(*neuron).is_empty());
        let mut live: Vec<_> = (0..size).filter(is_live).map(|it| owner * size + it).collect();
        live.sort_by(|&one, &other| uses[other].total_cmp(&uses[one]));
        vectors.extend(live.chunks(LANES).map(<[usize]>::to_vec));
    }
    let mean =
        |vector: &[usize]| vector.iter().map(|&it| uses[it]).sum::<f64>() / vector.len() as f64;
    vectors.sort_by(|one, other| mean(other).total_cmp(&mean(one)));
    vectors
}

/// Leaves a bank the connections that `keeps(neuron, slot)`.
fn retain(
    network: &mut Network,
    (id, owner): (ProjectionId, usize),
    keeps: impl Fn(usize, usize) -> bool,
) {
    let (bank, kept) = (network.graph.bank(id, owner), network.graph.bank(id, owner).retain(keeps));
    if let count @ 1.. = bank.live() - kept.live() {
        network.links[id].cut += count as u64;
        network.rewire(id, owner, kept);
    }
}
