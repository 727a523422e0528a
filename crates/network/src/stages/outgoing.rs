//! Where a link is taught by its source: winners learn their outgoing weights.

use areanet_graph::{Projection, ProjectionId};

use crate::network::Network;
use crate::rules::{keep_valid, learning_rate};
use crate::state::{Phase, State};

/// Each source area's winner moves its outgoing weights towards its destinations' activations.
pub(super) fn learn_outgoing(
    network: &mut Network,
    state: &mut State,
    id: ProjectionId,
    winners: &[Option<u32>],
) {
    let Network { plan, graph, layers, links, isa, .. } = network;
    let Projection { source, destination, port, .. } = graph.projections[id];
    let (above, link) = (&state.layers[destination], &mut links[id]);
    let (matching, min_rate) =
        (plan.layers[source].matching, plan.layers[destination].settings.min_rate);
    let (mut reached, mut weights, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    let pattern = &mut state.scratch[0].pattern;
    for (source_area, winner) in winners.iter().enumerate() {
        let Some(winner) = winner.map(|winner| winner as usize) else { continue };
        let (fields, mut energy) = (&graph.projections[id].fields, 0.0);
        reached.clear();
        weights.clear();
        pattern.clear();
        for area in fields.readers(source_area) {
            let (bank, moves) = (graph.bank(id, area), above.area_moves(area, port));
            for (neuron, activation) in
                above.area_activations(area, Phase::Guided).iter().enumerate()
            {
                energy += activation * activation;
                let (kernel, slots) = (
                    bank.kernel(neuron),
                    fields.slots_on(area, moves[neuron] as usize, source_area),
                );
                if let Some(place) = slots.and_then(|slots| kernel.place(slots.start + winner)) {
                    reached.push((graph.layers[destination].owner(area), neuron, place));
                    weights.push(kernel.weights[place]);
                    pattern.push(activation);
                }
            }
        }
        if energy == 0.0 {
            continue;
        }
        let wins = &mut link.source_wins[source_area * fields.source().size + winner];
        *wins = wins.saturating_add(1);
        pattern.iter_mut().for_each(|activation| *activation *= matching.pattern_scale(energy));
        layers[source].rule.learn(&mut weights, pattern, learning_rate(*wins, min_rate));
        keep_valid(&mut weights);
        for (&(owner, neuron, place), &weight) in reached.iter().zip(&weights) {
            let stored = &mut graph.bank_mut(id, owner).weights_mut(neuron)[place];
            if std::mem::replace(stored, weight) != weight {
                changed.push((owner, neuron));
            }
        }
    }
    changed.sort_unstable();
    changed.dedup();
    for (owner, neuron) in changed {
        link.tiles[owner].refresh(*isa, graph.bank(id, owner), neuron, pattern);
    }
}
