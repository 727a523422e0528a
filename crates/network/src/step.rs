//! One step of the network, which is all that ever happens to a frame.

use areanet_scheduler::{States, Workers};

use crate::frame::{Frame, Input};
use crate::network::Network;
use crate::stages::{
    accumulate, add_gradients, answer, descend, learn, observe, prune, sense, settle,
};
use crate::state::State;

/// The nanoseconds of work that a thread takes at a time.
const GRAIN: usize = 50_000;

/// Takes a block of frames through every stage. `read` fills in each frame's output.
///
/// Learning changes nothing that settling reads before the last of them (see [`block_length`]), so
/// the first five stages run side by side, whole clips to a thread. A block is often one frame.
pub(crate) fn step(
    network: &mut Network,
    states: &mut States<State>,
    frames: &mut [Frame],
    workers: &Workers,
    read: &(dyn Fn(&State, &mut [f32]) + Sync),
) {
    // Only the latest state knows what is clamped.
    let is_clamped = states.latest().layers.iter().any(|layer| layer.is_clamped);
    let grain = if is_clamped { frames.len() } else { GRAIN.div_ceil(network.plan.frame_cost()) };
    states.run(
        (frames, grain),
        workers,
        || State::new(network),
        |state, frame, workers| {
            sense(network, state, frame.input, frame.number);
            settle(network, state, frame.number, workers);
            answer(network, state, frame);
            add_gradients(network, state, frame);
            observe(network, state, frame);
            read(state, frame.output);
        },
        |frames| accumulate(network, frames),
    );
    for frame in frames {
        let Some(number) = frame.number else { return };
        learn(network, states.latest_mut(), frame, number, workers);
        descend(network, states, number);
        prune(network, frame, number);
    }
}

/// How many of the next training frames, up to `most`, are settled with the same weights: up to the
/// first after which an area, a whitener or a head learns, or connections are cut or regrown.
pub(crate) fn block_length(network: &Network, inputs: &[Input], most: usize) -> usize {
    let (plan, now) = (&network.plan, network.frames);
    let layers = plan.layers[1..].iter();
    let signing = layers.clone().filter(|layer| !layer.descends()).map(|layer| &layer.signing);
    let unchanged = signing
        .chain(layers.clone().map(|layer| &layer.learning))
        .filter(|frames| now < frames.end && !frames.is_empty())
        .map(|frames| frames.start.saturating_sub(now))
        .chain(layers.filter_map(|layer| Some(layer.frames_to_step(now)? + 1)))
        .chain(network.links.iter().filter_map(|link| link.frames_to_normalising(plan, now)))
        .chain((network.retina_learns() || plan.config.pruning.regrows()).then_some(0))
        .fold(plan.config.pruning.frames_to_cut(now), u64::min);
    let inputs = &inputs[..inputs.len().min(unchanged.clamp(1, most as u64) as usize)];
    let mut samples = 0;
    let changes_a_head = |input: &Input| {
        samples += u64::from(input.label.is_some());
        input.label.is_some() && network.heads.iter().any(|it| it.head.is_due(it.samples + samples))
    };
    inputs.iter().position(changes_a_head).map_or(inputs.len(), |last| last + 1)
}
