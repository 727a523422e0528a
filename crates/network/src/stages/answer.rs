//! Answering: each head reads the settled layers.

use areanet_kernels::memory::prefetch;

use crate::few::few;
use crate::frame::Frame;
use crate::network::Network;
use crate::plan::Role;
use crate::state::State;

/// Gives every head its scores, and keeps in the frame's record what learning will need.
pub(crate) fn answer(network: &Network, state: &mut State, frame: &mut Frame) {
    let is_noted = is_noted(network, frame);
    let (label, record) = (frame.input.label, &mut *frame.record);
    for (index, slot) in network.heads.iter().enumerate() {
        let scores = match slot.role {
            // It has answered already, as a unit of the sweeps.
            Role::Label => state.label_scores(network.plan.label),
            Role::Probe(_) if label.is_none() => continue,
            _ => {
                let sources = slot.sources.iter().map(|&source| state.layers[source].activations());
                let (sources, scores) = (few::<_, 4>(sources), &mut state.answers[index]);
                scores.fill(0.0);
                slot.head.answer(&slot.own_banks, &sources, scores);
                scores
            }
        };
        let is_wanted = label.is_some_and(|label| slot.head.wants(scores, label));
        if is_wanted || (is_noted && index == 0) {
            frame.wanted |= u128::from(is_wanted) << index;
            record.activations.resize(state.layers.len(), None);
            for &source in &slot.sources {
                let activations = state.layers[source].activations();
                record.activations[source]
                    .get_or_insert_with(|| activations.clone())
                    .set_codes(activations);
            }
        }
    }
    let has_learners = |number| network.plan.layers[1..].iter().any(|it| it.is_plastic(number));
    if frame
        .number
        .is_some_and(|number| network.plan.config.pruning.sorts() || has_learners(number))
    {
        record.winners.resize(state.layers.len(), Vec::new());
        for (winners, layer) in record.winners.iter_mut().zip(&state.layers) {
            winners.clone_from(&layer.free.winners);
        }
    }
}

/// Whether the label's head, which is the first, keeps a note of a frame.
fn is_noted(network: &Network, frame: &Frame) -> bool {
    let number = frame.number.filter(|_| frame.input.label.is_some());
    network.label_head().zip(number).is_some_and(|(head, number)| head.notes(number))
}

/// Shows answered frames, in the stream's order, to the heads that want them.
pub(crate) fn accumulate(network: &Network, frames: &[Frame]) {
    // Another core may have written them.
    prefetch(frames);
    let wanted = frames.iter().filter(|frame| frame.wanted != 0 || is_noted(network, frame));
    let copies = wanted.clone().flat_map(|frame| &frame.record.activations).flatten();
    copies.for_each(|codes| prefetch(codes.bytes()));
    for (frame, label) in wanted.filter_map(|frame| Some((frame, frame.input.label?))) {
        for (index, slot) in network.heads.iter().enumerate() {
            let is_wanted = frame.wanted >> index & 1 == 1;
            let is_noted = index == 0 && is_noted(network, frame);
            if !is_wanted && !is_noted {
                continue;
            }
            let sources = slot.sources.iter().flat_map(|&source| &frame.record.activations[source]);
            let sources = few::<_, 4>(sources);
            if is_noted {
                slot.head.note(&sources, label);
            }
            if is_wanted {
                slot.head.accumulate(slot.banks(&network.graph), &sources, label);
            }
        }
    }
}
