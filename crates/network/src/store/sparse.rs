//! Saving and loading a sparse link. Its sources follow from the seed, so it has only weights.

use areanet_graph::{Graph, LARGEST_WEIGHT};
use areanet_kernels::Isa;

use crate::arrays::{Arrays, Store};
use crate::error::Result;
use crate::link::Link;

pub(super) fn save(graph: &Graph, link: &Link, arrays: &mut Arrays) {
    let weights: Vec<_> = graph.banks(link.id).map(|bank| &bank.parts().weights[..]).collect();
    arrays.put(&link.plan.name, "weights", weights.concat());
}

pub(super) fn load(
    isa: Isa,
    graph: &mut Graph,
    link: &mut Link,
    arrays: &mut Arrays,
) -> Result<()> {
    let is_weight = |it: f32| it.is_sign_positive() && it <= LARGEST_WEIGHT;
    let count = graph.initial_connections(link.id);
    let weights = arrays.take(&link.plan.name, "weights", count, is_weight)?;
    for (area, weights) in weights.chunks(graph.bank(link.id, 0).live()).enumerate() {
        let bank = graph.bank_mut(link.id, area);
        for (neuron, weights) in weights.chunks(bank.slots()).enumerate() {
            bank.weights_mut(neuron).copy_from_slice(weights);
        }
        link.refresh(isa, graph, area);
    }
    Ok(())
}
