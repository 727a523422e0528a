//! Saving and loading what carries over between frames, and the profile's open counts.

use areanet_kernels::MAX_ACTIVATION;

use crate::arrays::{Arrays, Store, any, is_count};
use crate::error::{Error, Result};
use crate::monitor::{Counts, LayerMonitor, Share};
use crate::network::Network;
use crate::plan::Role;
use crate::stages::pass_down;
use crate::state::{Phase, State};

fn is_activation(value: f32) -> bool {
    (0.0..=MAX_ACTIVATION).contains(&value)
}

pub(crate) fn save(network: &Network, state: &State, arrays: &mut Arrays) {
    arrays.put("state", "age", vec![state.age]);
    for id in network.plan.driven() {
        let (plan, layer) = (&network.plan.layers[id], &state.layers[id]);
        let name = &format!("state.{}", plan.name);
        arrays.put(name, "scores", layer.unpadded(&layer.free.scores).collect());
        arrays.put(name, "activations", layer.activations().iter().collect());
        // Other layers' moves are never read again, and depend on which thread settled last.
        let saved = |shift: f32| if plan.passes_down { shift as u16 } else { 0 };
        arrays.put(name, "moves", layer.unpadded(&layer.best_moves).map(saved).collect());
    }
    for (plan, link) in network.plan.links.iter().zip(&state.links).filter(|it| it.0.delay > 0) {
        let earlier = link.earlier.iter().flat_map(|codes| codes.iter());
        arrays.put(&format!("state.{}", plan.name), "earlier", earlier.collect());
    }
}

pub(crate) fn load(network: &Network, arrays: &mut Arrays) -> Result<State> {
    let mut state = State::new(network);
    state.age = arrays.take("state", "age", 1, is_count)?[0];
    for id in network.plan.driven() {
        let (plan, layer) = (&network.plan.layers[id], &mut state.layers[id]);
        let (name, neurons, size) =
            (&format!("state.{}", plan.name), plan.grid.neurons(), layer.size);
        let scores = arrays.take(name, "scores", neurons, |it: f32| (0.0..1e18).contains(&it))?;
        let activations = arrays.take(name, "activations", neurons, is_activation)?;
        layer.set(network.isa, &scores, &activations);

        let moves: Vec<u16> = arrays.take(name, "moves", neurons * plan.incoming.len(), any)?;
        let links = network.plan.links[plan.incoming.clone()].iter().cycle();
        let rows = layer.best_moves.chunks_exact_mut(layer.stride).zip(moves.chunks_exact(size));
        for ((best_moves, saved), link) in rows.zip(links) {
            if saved.iter().any(|&shift| usize::from(shift) >= link.field.moves()) {
                return Err(Error::damaged(format!("{name}.moves"), "has a value out of range"));
            }
            best_moves.iter_mut().zip(saved).for_each(|(shift, &saved)| *shift = saved.into());
        }
    }
    for (plan, link) in network.plan.links.iter().zip(&mut state.links).filter(|it| it.0.delay > 0)
    {
        let (name, each) = (&format!("state.{}", plan.name), link.earlier[0].len());
        let values = arrays.take(name, "earlier", plan.delay * each, is_activation)?;
        let frames = link.earlier.iter_mut().zip(values.chunks_exact(each));
        frames.for_each(|(codes, values)| codes.set_floats(network.isa, values));
    }
    pass_down(network, &mut state, Phase::Free);
    Ok(state)
}

/// What has been counted since the last measurement, so that a resumed run measures the same.
pub(crate) fn save_counts(counts: &Counts, monitor: &LayerMonitor, arrays: &mut Arrays) {
    for (index, (layer, measured)) in counts.layers.iter().zip(&monitor.wins).enumerate() {
        let name = &format!("state.layer{index}");
        let shares = [layer.active, layer.probe, counts.answers[0]].map(|it| [it.some, it.all]);
        arrays.put(name, "free_wins", layer.wins.clone());
        arrays.put(name, "open_counts", [shares.as_flattened(), measured].concat());
    }
    for (index, share) in counts.answers[1..].iter().enumerate() {
        arrays.put(&format!("state.head{index}"), "open_counts", vec![share.some, share.all]);
    }
}

/// The counts only measure, so where they were not saved they start from here.
pub(crate) fn load_counts(
    counts: &mut Counts,
    monitor: &mut LayerMonitor,
    arrays: &mut Arrays,
) -> Result<()> {
    let share = |pair: &[u64]| Share { some: pair[0].min(pair[1]), all: pair[1] };
    for (index, (layer, measured)) in counts.layers.iter_mut().zip(&mut monitor.wins).enumerate() {
        let (name, len) = (&format!("state.layer{index}"), layer.wins.len());
        layer.wins = arrays.take(name, "free_wins", len, is_count)?;
        measured.clone_from(&layer.wins);
        if arrays.has(name, "open_counts") {
            let values = arrays.take(name, "open_counts", 6 + len, |count: u64| count < 1 << 62)?;
            [layer.active, layer.probe, counts.answers[0]] =
                [0, 2, 4].map(|at| share(&values[at..]));
            measured
                .iter_mut()
                .zip(&values[6..])
                .for_each(|(wins, &saved)| *wins = saved.min(*wins));
        }
    }
    for index in 0..counts.answers.len() - 1 {
        let pair = arrays.take(&format!("state.head{index}"), "open_counts", 2, is_count)?;
        *counts.right(Role::Extra(index)) = share(&pair);
    }
    Ok(())
}
