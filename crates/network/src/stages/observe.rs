//! Observing: what is counted of each training frame, for the profile alone.

use areanet_graph::LayerId;

use crate::frame::Frame;
use crate::network::Network;
use crate::plan::Role;
use crate::state::State;

/// Active neurons are counted on one frame in this many. It is prime, so as not to keep step with clips.
const CENSUS: u64 = 31;

/// Counts the winners, the active neurons and the right answers of a frame that is learned.
pub(crate) fn observe(network: &Network, state: &mut State, frame: &Frame) {
    let Some(number) = frame.number else { return };
    // A black frame says nothing of a layer's health.
    let picture =
        state.retina.as_ref().map_or(state.layers[LayerId::INPUT].activations(), |it| &it.picture);
    let is_census = (number + 1).is_multiple_of(CENSUS) && picture.count_active() > 0;
    for (counts, layer) in state.counts.layers.iter_mut().zip(&state.layers[1..]) {
        for (wins, winner) in counts.wins.chunks_exact_mut(layer.size).zip(&layer.free.winners) {
            wins[winner.unwrap_or(0) as usize] += u64::from(winner.is_some());
        }
        if is_census {
            counts.active.add(layer.activations().count_active() as u64, counts.wins.len() as u64);
        }
    }
    let Some(label) = frame.input.label else { return };
    let label_was_right = is_right(state.label_scores(network.plan.label), label);
    state.counts.right(Role::Label).add(label_was_right.into(), 1);
    for (slot, scores) in
        network.heads.iter().zip(&state.answers).filter(|it| it.0.role != Role::Label)
    {
        state.counts.right(slot.role).add(is_right(scores, label).into(), 1);
    }
}

/// Whether `label` is the first class with the highest score.
fn is_right(scores: &[f32], label: u32) -> bool {
    let (before, from) = scores.split_at(label as usize);
    before.iter().all(|&score| score < from[0]) && from.iter().all(|&score| score <= from[0])
}
