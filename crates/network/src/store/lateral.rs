//! Saving and loading lateral links.

use areanet_graph::{Lateral, LateralParts};

use crate::arrays::{Arrays, Store, any, is_count};
use crate::error::{Error, Result};
use crate::network::{Linking, Network};

pub(super) fn save(network: &Network, arrays: &mut Arrays) {
    for (layer, lateral) in network.graph.laterals() {
        let name = &format!("{}-lateral", network.plan.layers[layer].name);
        let LateralParts { lengths, entries, weights } = lateral.parts();
        arrays.put(name, "lengths", lengths);
        arrays.put(name, "entries", entries);
        arrays.put(name, "weights", weights);
        let Linking { last_learner, grown, cut } = network.layers[layer].linking;
        let last_learner = last_learner.map_or(0, |neuron| u64::from(neuron) + 1);
        arrays.put("state", name, vec![last_learner, grown, cut]);
    }
}

pub(super) fn load(network: &mut Network, arrays: &mut Arrays) -> Result<()> {
    for layer in network.plan.hidden() {
        let Some(lateral) = &mut network.graph.layers[layer].lateral else { continue };
        let name = &format!("{}-lateral", network.plan.layers[layer].name);
        let lengths: Vec<u32> = arrays.take(name, "lengths", lateral.neurons(), any)?;
        let listed: usize = lengths.iter().map(|&length| length as usize).sum();
        let entries = arrays.take(name, "entries", 2 * listed, any)?;
        let weights = arrays.take(name, "weights", listed / 2, any)?;
        *lateral = Lateral::from_parts(LateralParts { lengths, entries, weights })
            .map_err(|fault| Error::damaged(name, format!("is wrong: {fault}")))?;
        let state = arrays.take("state", name, 3, is_count)?;
        let last_learner = state[0].checked_sub(1).filter(|&it| it < lateral.neurons() as u64);
        let last_learner = last_learner.map(|neuron| neuron as u32);
        network.layers[layer].linking = Linking { last_learner, grown: state[1], cut: state[2] };
    }
    Ok(())
}
