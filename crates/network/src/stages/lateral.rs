//! Lateral links: how they grow, what they lead an area to expect, and how they are pruned.

use areanet_graph::{Lateral, LayerId};

use crate::network::Network;
use crate::state::State;

/// What a round of cuts leaves of each weight, so that new links can catch up with old ones.
const FADING: f32 = 15.0 / 16.0;
/// No weight fades below this.
const FAINTEST: f32 = 1e-6;

/// `max(0, near − best + most)` for each neuron, where `near` is the highest of the previous frame's
/// `scores` within two links of it, and `best` the highest of all. So a neuron gains at most `most`,
/// and a new thing that leads by more takes over at once. `spare` is scratch.
pub(super) fn expect(
    (lateral, most): (&Lateral, f32),
    scores: &[f32],
    expected: &mut [f32],
    spare: &mut [f32],
) {
    let neurons = lateral.neurons();
    let hop = |from: &[f32], neuron: usize| {
        lateral.partners(neuron).map(|(partner, _)| from[partner]).fold(from[neuron], f32::max)
    };
    let best = scores[..neurons].iter().copied().fold(0.0, f32::max);
    (0..neurons).for_each(|neuron| spare[neuron] = hop(scores, neuron));
    (0..neurons).for_each(|neuron| expected[neuron] = (hop(spare, neuron) - best + most).max(0.0));
}

/// Links a frame's `learner` to that of the frame before it or, where that one does not match the
/// frame, to the runner-up.
pub(super) fn link(network: &mut Network, state: &State, layer: LayerId, learner: Option<u32>) {
    let config = network.plan.layers[layer].settings.lateral;
    let Some((config, lateral)) = config.zip(network.graph.layers[layer].lateral.as_mut()) else {
        return;
    };
    let (own, up) = (&mut network.layers[layer], &state.layers[layer].up);
    let previous = std::mem::replace(&mut own.linking.last_learner, learner);
    let Some(learner) = learner.map(|it| it as usize) else { return };
    let matches = |&neuron: &usize| up[neuron] > 0.0 && up[neuron] >= config.least_match;
    let runner_up = || {
        let others = (0..lateral.neurons()).filter(|&other| other != learner);
        others.reduce(|best, other| if up[other] > up[best] { other } else { best }).filter(matches)
    };
    let follows = state.age > 0 && config.successor > 0.0;
    let (partner, amount) = match previous.map(|it| it as usize).filter(matches) {
        Some(previous) if follows => (Some(previous), config.successor),
        _ => (runner_up(), config.runner_up),
    };
    if let Some(partner) = partner.filter(|&partner| partner != learner && amount > 0.0) {
        own.linking.grown += u64::from(lateral.strengthen([learner, partner], amount));
        lateral.sort(partner);
    }
    lateral.sort(learner);
}

/// Cuts the weak links of each layer that has a round after frame `number`, and tells the heads.
pub(super) fn prune(network: &mut Network, number: u64) {
    for layer in network.plan.hidden() {
        let Some(config) = network.plan.layers[layer].settings.lateral else { continue };
        if !(number + 1).is_multiple_of(config.every) || !network.learns(layer, number) {
            continue;
        }
        if let Some(lateral) = &mut network.graph.layers[layer].lateral {
            network.layers[layer].linking.cut += lateral.cut(config.threshold) as u64;
            lateral.update(|weight| (FADING * weight).max(FAINTEST));
        }
        for slot in network.heads.iter_mut().filter(|slot| slot.sources[0] == layer) {
            let (head, banks, lateral) = slot.parts_and_lateral(&mut network.graph);
            lateral.into_iter().for_each(|lateral| head.relinked(banks, lateral));
        }
    }
}
