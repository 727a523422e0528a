//! A layer's sparse links, which are driven and rewritten a whole layer at a time.

use areanet_graph::LayerId;
use areanet_scheduler::Workers;

use crate::network::Network;
use crate::sparse::refresh;
use crate::state::State;

/// Lets the active sources of each walk their destination lists, before the areas read the sums.
pub(super) fn walk(network: &Network, state: &mut State, layer: LayerId, workers: &Workers) {
    for link in network.plan.layers[layer].incoming.clone() {
        if let Some((lists, walk)) =
            network.links[link].lists.as_ref().zip(state.links[link].walk.as_mut())
        {
            walk.run(lists, network.share_size(layer, lists.bands(), workers), workers);
        }
    }
}

/// Writes what the layer's neurons have just learned into the lists, or into its packs.
pub(super) fn rewrite(network: &mut Network, state: &mut State, layer: LayerId, workers: &Workers) {
    let mut neurons = Vec::new();
    state.scratch.iter_mut().for_each(|scratch| neurons.append(&mut scratch.stale));
    if neurons.is_empty() {
        return;
    }
    let plan = &network.plan.layers[layer];
    if let Some(packs) = &mut network.links[plan.incoming.start].packs {
        for (area, neuron) in
            neurons.iter().map(|&it| (it as usize / plan.grid.size, it as usize % plan.grid.size))
        {
            packs.refresh(
                network.isa,
                network.graph.bank(plan.incoming.start, area),
                area,
                neuron..neuron + 1,
            );
        }
        return;
    }
    neurons.sort_unstable();
    neurons.dedup();
    for link in network.plan.layers[layer].incoming.clone() {
        let bands = network.links[link].lists.as_ref().map_or(1, |lists| lists.bands());
        let share = (network.share_size(layer, bands, workers), workers);
        if let Some(lists) = &mut network.links[link].lists {
            refresh(network.isa, lists, (&network.graph, link.into()), &neurons, share);
        }
    }
}
