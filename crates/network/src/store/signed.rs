//! Saving and loading how far signed guidance has got.

use crate::arrays::{Arrays, Store, any, is_count};
use crate::error::Result;
use crate::network::Network;
use crate::stages::add_sums;
use crate::state::State;

pub(crate) fn save(network: &Network, states: &[State], arrays: &mut Arrays) {
    network.plan.horizon.iter().for_each(|&frames| arrays.put("", "horizon", vec![frames]));
    for link in network.links.iter().filter(|link| !link.gradient_squares.is_empty()) {
        let (name, bank) = (&link.plan.name, network.graph.bank(link.id, 0));
        arrays.put(name, "gradient_squares", link.gradient_squares.clone());
        let mut sums = vec![0; bank.neurons() * bank.slots()];
        states.iter().for_each(|state| add_sums(&mut sums, &state.links[link.id].gradient.sums));
        // There is one only in the middle of a batch.
        if sums.iter().any(|&sum| sum != 0) {
            arrays.put(name, "gradient", sums.into_iter().map(i32::cast_unsigned).collect());
        }
    }
}

pub(crate) fn load(network: &mut Network, state: &mut State, arrays: &mut Arrays) -> Result<()> {
    if arrays.has("", "horizon") {
        network.plan.set_horizon(arrays.take("", "horizon", 1, is_count)?[0]);
    }
    // Signed guidance may only just have been turned on, or off.
    for link in &mut network.links {
        let (name, descends) = (&link.plan.name, !link.gradient_squares.is_empty());
        if !descends {
            arrays.remove(&format!("{name}.gradient_squares"));
            arrays.remove(&format!("{name}.gradient"));
            continue;
        }
        let bank = network.graph.bank(link.id, 0);
        if arrays.has(name, "gradient_squares") {
            let is_square = |it: f32| (0.0..1e16).contains(&it);
            link.gradient_squares =
                arrays.take(name, "gradient_squares", bank.neurons(), is_square)?;
        }
        if arrays.has(name, "gradient") {
            let sums = arrays.take(name, "gradient", bank.neurons() * bank.slots(), any)?;
            state.links[link.id].gradient.sums = sums.into_iter().map(u32::cast_signed).collect();
        }
    }
    Ok(())
}
