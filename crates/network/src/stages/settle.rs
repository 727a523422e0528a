//! Settling: a frame's sweeps, with the label free.

use areanet_graph::LayerId;
use areanet_scheduler::{Wave, Workers};

use super::drive::{Scoring, Surroundings, drive_rows, pass_down};
use super::lateral::expect;
use super::sense::{refresh_view, remember};
use super::sparse::walk;
use crate::config::{Order, Pooling};
use crate::network::Network;
use crate::state::{Areas, Phase, State};

/// What a wave does to each of its areas, once it has its `up`.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Starts the frame, and leaves the scores to the sweeps.
    Begin,
    /// Starts the frame, and scores the area from below.
    Upwards,
    /// Scores the area from both sides.
    Areas,
    /// The same for only some of its neurons.
    Neurons,
}

/// Settles the frame that was sensed. `number` is its number in the training stream, if it is learned.
pub(crate) fn settle(network: &Network, state: &mut State, number: Option<u64>, workers: &Workers) {
    let plan = &network.plan;
    let keeps_moves = |layer: LayerId| {
        let layer = &plan.layers[layer];
        layer.passes_down || number.is_some_and(|number| layer.is_plastic(number))
    };
    if plan.is_feed_forward() {
        settle_upwards(network, state, keeps_moves, workers);
    } else {
        plan.driven()
            .for_each(|it| begin(network, state, it, (Pass::Begin, keeps_moves(it)), workers));
        let pass =
            if plan.config.schedule.order == Order::Neuron { Pass::Neurons } else { Pass::Areas };
        let mut sweep = std::mem::take(&mut state.sweep);
        let mut open = None;
        for number in 0..plan.sweeps() {
            for wave in network.schedule.waves(state.tick, number, &mut sweep) {
                // A sweep's last wave and the next one's first are one, if they are of one layer.
                let layer = LayerId::from(wave.layer);
                if let Some(last) =
                    open.replace(layer).filter(|&it| it != layer || pass == Pass::Neurons)
                {
                    end_wave(network, state, last, (pass, keeps_moves(last)), workers);
                }
                join_wave(network, state, wave, pass);
            }
        }
        open.into_iter()
            .for_each(|it| end_wave(network, state, it, (pass, keeps_moves(it)), workers));
        state.sweep = sweep;
    }
    remember(network, state);
}

/// Drives each layer once, from the input upwards.
pub(crate) fn settle_upwards(
    network: &Network,
    state: &mut State,
    keeps_moves: impl Fn(LayerId) -> bool,
    workers: &Workers,
) {
    for layer in network.plan.driven() {
        begin(network, state, layer, (Pass::Upwards, keeps_moves(layer)), workers);
    }
}

/// Starts a frame in every area of a layer.
fn begin(
    network: &Network,
    state: &mut State,
    layer: LayerId,
    how: (Pass, bool),
    workers: &Workers,
) {
    // Drive from sources that stay as they are all frame is best computed in one even wave.
    let needs_up = how.0 == Pass::Upwards || network.plan.layers[layer].has_fixed_sources;
    let below = if needs_up { versions(network, state, layer).0 } else { 0 };
    let seen = &mut state.layers[layer].seen;
    seen.fill((below, u64::MAX));
    state.due.extend(0..seen.len() as u32);
    state.stale.extend(0..if needs_up { seen.len() as u32 } else { 0 });
    end_wave(network, state, layer, how, workers);
}

/// The summed versions of the layers that drive a layer from below and from above.
fn versions(network: &Network, state: &State, layer: LayerId) -> (u64, u64) {
    let (links, layer) = (&network.plan.links, &network.plan.layers[layer]);
    let below = links[layer.incoming.clone()].iter().map(|link| state.layers[link.clock()].version);
    let above = layer.outgoing.iter().map(|&link| state.layers[links[link].destination].version);
    (below.sum(), if layer.settings.expectation > 0.0 { above.sum() } else { 0 })
}

/// Adds a wave's areas to those that are due, but for those whose neighbours have not changed since last time.
fn join_wave(network: &Network, state: &mut State, wave: &Wave, pass: Pass) {
    let (layer, by_neuron) = (LayerId::from(wave.layer), pass == Pass::Neurons);
    let versions = versions(network, state, layer);
    let own = &mut state.layers[layer];
    let mut counts = [state.due.len(), state.stale.len()];
    for list in [&mut state.due, &mut state.stale] {
        list.resize(list.len() + wave.units.len(), 0);
    }
    let (seen, due, stale) = (&mut own.seen[..], &mut state.due[..], &mut state.stale[..]);
    for &unit in &wave.units {
        let area = if by_neuron { unit / own.size as u32 } else { unit };
        let before = std::mem::replace(&mut seen[area as usize], versions);
        let is_due = if by_neuron {
            state.chosen[unit as usize] = true;
            !std::mem::replace(&mut state.listed[area as usize], true)
        } else {
            (before.0 != versions.0) | (before.1 != versions.1)
        };
        // The order is random, so the lists grow with no branch.
        (due[counts[0]], stale[counts[1]]) = (area, area);
        counts[0] += usize::from(is_due);
        counts[1] += usize::from(before.0 != versions.0);
    }
    state.due.truncate(counts[0]);
    state.stale.truncate(counts[1]);
}

/// Updates the areas that are due, and leaves none.
fn end_wave(
    network: &Network,
    state: &mut State,
    layer: LayerId,
    how: (Pass, bool),
    workers: &Workers,
) {
    update_due(network, state, layer, how, workers);
    for area in state.due.iter().take_while(|_| how.0 == Pass::Neurons).map(|&it| it as usize) {
        let size = state.layers[layer].size;
        state.chosen[area * size..][..size].fill(false);
        state.listed[area] = false;
    }
    state.due.clear();
    state.stale.clear();
}

/// Updates the areas in `state.due`, each thread its own run of the layer.
fn update_due(
    network: &Network,
    state: &mut State,
    layer: LayerId,
    (pass, keeps_moves): (Pass, bool),
    workers: &Workers,
) {
    if state.due.is_empty() || state.layers[layer].is_clamped {
        return;
    }
    let plan = &network.plan.layers[layer];
    state.reserve_scratch(workers.count());
    if !plan.has_head && !state.stale.is_empty() {
        plan.incoming.clone().for_each(|link| refresh_view(network, state, link));
        if plan.settings.pooling != Pooling::Max {
            drive_rows(network, state, layer, keeps_moves, workers);
        }
        walk(network, state, layer, workers);
    }
    if plan.is_crowded() {
        state.due.sort_unstable();
        state.stale.sort_unstable();
    }
    let (around, own) =
        Surroundings::of(network, layer, &mut state.layers, &state.links, &state.expected[0]);
    let how = Scoring {
        phase: Phase::Free,
        expectation: if pass == Pass::Upwards { 0.0 } else { plan.settings.expectation },
        chosen: (pass == Pass::Neurons).then_some(&state.chosen),
        competes: true,
    };
    let (due, stale, age, tick) = (&state.due, &state.stale, state.age, state.tick);
    let size = network.wave_share_size(layer, due.len(), workers);
    own.areas_mut(Phase::Free).share(size, &mut state.scratch, workers, |areas, scratch| {
        if matches!(pass, Pass::Begin | Pass::Upwards) {
            carry_over(&around, areas, age, &mut scratch.part);
        }
        if age == 0 && pass == Pass::Begin {
            areas.clear();
            // Moves that are about to be found need no clearing.
            if keeps_moves && stale.is_empty() {
                areas.best_moves.all().fill(0.0);
            }
        }
        if !stale.is_empty() {
            around.drive_up(areas, stale, (keeps_moves, tick), scratch);
        }
        if pass != Pass::Begin {
            around.compete(areas, due, how, scratch);
        }
    });
    own.silence(&network.layers[layer].silenced, Phase::Free);
    own.close_gaps(due.iter().map(|&area| area as usize));
    // A confident head passes down the same as before, and then the layers below can rest.
    if !plan.has_head || pass_down(network, state, Phase::Free) {
        state.layers[layer].version += 1;
    }
}

/// Keeps what a clip carries over from the previous frame, in a frame of this `age`.
#[inline]
fn carry_over(around: &Surroundings, areas: &mut Areas, age: u64, spare: &mut [f32]) {
    let hold = if age == 0 { 0.0 } else { around.plan.settings.hold };
    for (held, score) in areas.held.all().iter_mut().zip(&*areas.scores.all()) {
        // Cut off before a long silence decays a score into the slow subnormal range.
        *held = if hold * score > 1e-12 { hold * score } else { 0.0 };
    }
    if let Some(lateral) = around.lateral().filter(|_| age > 0) {
        expect(lateral, areas.scores.all(), areas.held.all(), spare);
    }
}
