//! Signed guidance under `rms` pooling: gradient descent over one projection, a batch at a time.
//!
//! Every position of a tied layer teaches the same kernels, so each frame only adds to a sum.

use areanet_graph::{Bank, LayerId};
use areanet_kernels::gradient::{Settled, turn};
use areanet_kernels::{Isa, vectors};
use areanet_scheduler::States;

use crate::frame::Frame;
use crate::network::Network;
use crate::plan::Role;
use crate::state::State;

/// The loss is the cross-entropy of `softmax(SHARPNESS · scores)`, with the true class's score
/// lowered by `MARGIN`.
const SHARPNESS: f32 = 3.0;
const MARGIN: f32 = 0.5;
/// A rival with a lower probability is passed over, and so is a frame whose rivals have a lower sum.
const LEAST_RIVAL: f32 = 0.01;
const LEAST_ERROR: f32 = 0.05;
/// The angle of a step at a rate of 1, in radians.
const ANGLE: f32 = 0.3;

/// Adds an answered frame to the gradient of each layer that descends.
pub(crate) fn add_gradients(network: &Network, state: &mut State, frame: &Frame) {
    let Some((number, class)) = frame.number.zip(frame.input.label) else { return };
    for layer in network.plan.hidden() {
        let plan = &network.plan.layers[layer];
        if !plan.descends() || !plan.signing.contains(&number) || state.layers[layer].is_clamped {
            continue;
        }
        let mut worth = std::mem::take(&mut state.scratch[0].pattern);
        let (link, head) = (plan.incoming.start, guide(network, state, layer));
        if find_worth(network.isa, head, class as usize, &mut worth) {
            let layout = network.links[link].rows.as_ref().expect("the plan has checked it");
            let (own, up) = (&mut state.links[link], &state.layers[layer].up);
            let settled = Settled { layout, rows: &own.rows, view: &own.view, up };
            own.gradient.add(network.isa, &settled, &worth);
        }
        state.scratch[0].pattern = worth;
    }
}

/// The weights and scores of the head that guides a layer: the label if that reads it, or else its probe.
fn guide<'a>(network: &'a Network, state: &'a State, layer: LayerId) -> (&'a Bank, &'a [f32]) {
    if let Some(port) = network.plan.layers[layer].label_port {
        let bank = &network.heads[0].banks(&network.graph)[port];
        return (bank, state.label_scores(network.plan.label));
    }
    let mut heads = network.heads.iter().zip(&state.answers);
    let (probe, scores) =
        heads.find(|it| it.0.role == Role::Probe(layer)).expect("the plan has added it");
    (&probe.own_banks[0], scores)
}

/// Writes how fast the loss falls as each source of a head rises, unless the frame has too little to teach.
fn find_worth(
    isa: Isa,
    (bank, scores): (&Bank, &[f32]),
    class: usize,
    worth: &mut Vec<f32>,
) -> bool {
    let mut errors = scores.to_vec();
    errors[class] -= MARGIN;
    let best = errors.iter().copied().fold(f32::MIN, f32::max);
    errors.iter_mut().for_each(|it| *it = libm::expf(SHARPNESS * (*it - best)));
    let total: f32 = errors.iter().sum();
    errors[class] = 0.0;
    errors
        .iter_mut()
        .for_each(|it| *it = if *it / total < LEAST_RIVAL { 0.0 } else { -*it / total });
    errors[class] = -errors.iter().sum::<f32>();
    if errors[class] < LEAST_ERROR {
        return false;
    }
    worth.clear();
    worth.resize(bank.slots(), 0.0);
    for (class, &error) in errors.iter().enumerate().filter(|it| *it.1 != 0.0) {
        let kernel = bank.kernel(class);
        match kernel.is_full() {
            true => vectors::add_scaled(isa, worth, error, kernel.weights),
            false => kernel.for_each_slot(|at, slot| worth[slot] += error * kernel.weights[at]),
        }
    }
    true
}

/// Lets each layer whose batch ends with frame `number` take its step.
pub(crate) fn descend(network: &mut Network, states: &mut States<State>, number: u64) {
    for layer in network.plan.hidden() {
        let plan = &network.plan.layers[layer];
        if plan.frames_to_step(number) != Some(0) {
            continue;
        }
        let is_held = network.label_head().is_some_and(|it| it.holds_layers());
        let (link, isa) = (&mut network.links[plan.incoming.start], network.isa);
        let mut shares = states.all_mut().iter_mut().map(|it| &mut it.links[link.id].gradient.sums);
        let Some(sums) = shares.find(|it| !it.is_empty()) else { continue };
        for share in shares {
            add_sums(sums, share);
            share.fill(0);
        }
        let (bank, mut scratch) = (network.graph.bank_mut(link.id, 0), Vec::new());
        let angle = ANGLE * plan.signed_rate(number);
        let lessons = sums.chunks_exact_mut(bank.slots()).zip(&mut link.gradient_squares);
        for (neuron, lesson) in lessons.enumerate() {
            // A cut weight counts as zero, so a kernel that has one cannot change its level.
            if is_held || !bank.kernel(neuron).is_full() {
                lesson.0.fill(0);
            } else if turn(isa, bank.weights_mut(neuron), lesson, angle, &mut scratch) {
                link.tiles[0].refresh(isa, bank, neuron, &mut scratch);
            }
        }
    }
}

/// Adds one thread's share of a gradient to `sums`.
pub(crate) fn add_sums(sums: &mut [i32], share: &[i32]) {
    sums.iter_mut().zip(share).for_each(|(sum, term)| *sum = sum.wrapping_add(*term));
}
