//! Learning, after a frame was answered.

use areanet_graph::LayerId;
use areanet_scheduler::Workers;
use smallvec::SmallVec;

use super::drive::{Scoring, Surroundings, pass_down};
use super::lateral::link;
use super::outgoing::learn_outgoing;
use super::regrow::regrow;
use super::relevance::learn_relevances;
use super::sense::refresh_view;
use super::signed::Signed;
use super::sparse::rewrite;
use super::winners::learn_areas;
use crate::few::few;
use crate::frame::Frame;
use crate::heads::Sample;
use crate::network::Network;
use crate::plan::Role;
use crate::state::{Phase, State};

/// Lets the areas, the whiteners and the heads learn from frame `number`, each if it is due.
/// Something is due only at the end of a block, so `state` is then that frame's.
pub(crate) fn learn(
    network: &mut Network,
    state: &mut State,
    frame: &mut Frame,
    number: u64,
    workers: &Workers,
) {
    let label = frame.input.label.filter(|&label| attends(network, state, label));
    let winners = &mut frame.record.winners;
    let is_held = label.is_some() && network.label_head().is_some_and(|it| it.holds_layers());
    if !is_held && network.plan.layers[1..].iter().any(|layer| layer.is_plastic(number)) {
        state.reserve_scratch(workers.count());
        let has_learners = network.plan.driven().any(|layer| network.learns(layer, number));
        if let Some((layer, class)) = network.plan.label.zip(label).filter(|_| has_learners) {
            guide(network, state, (layer, class), winners, workers);
        }
        for layer in network.plan.driven() {
            let signed = Signed::due(network, state, layer, (number, label));
            let learns = network.learns(layer, number);
            if !learns && signed.is_none() {
                continue;
            }
            network.plan.layers[layer]
                .incoming
                .clone()
                .for_each(|it| refresh_view(network, state, it));
            if let Some(label) = label.filter(|_| learns) {
                learn_relevances(network, state, layer, (number, label));
            }
            learn_areas(
                network,
                state,
                layer,
                (number, label, signed),
                &mut winners[layer],
                workers,
            );
            rewrite(network, state, layer, workers);
            if learns {
                link(network, state, layer, winners[layer][0]);
            }
        }
        for link in network.graph.projection_ids() {
            let (source, destination) =
                (network.plan.links[link].source, network.plan.links[link].destination);
            let has_target = label.is_some() || Some(destination) != network.plan.label;
            if !network.links[link].source_wins.is_empty()
                && has_target
                && network.learns(destination, number)
            {
                learn_outgoing(network, state, link, &winners[source]);
            }
        }
    }
    if !is_held && network.plan.config.pruning.regrows() {
        regrow(network, state, (number, label), winners);
    }
    if !is_held {
        learn_whiteners(network, state, number);
    }
    if let Some(label) = label {
        learn_heads(network, state, (number, label), winners);
    }
    network.frames = number + 1;
}

/// Tells the label's head of the label, and says whether it is worth learning.
fn attends(network: &mut Network, state: &State, label: u32) -> bool {
    let Some(slot) = network.heads.first_mut().filter(|it| it.role == Role::Label) else {
        return true;
    };
    let predicted = state.layers.last().and_then(|layer| layer.free.winners[0]);
    slot.head.attend(label, predicted == Some(label));
    !slot.head.is_habituated()
}

/// Clamps the label and scores the layers afresh from the top down, beside their free state.
fn guide(
    network: &Network,
    state: &mut State,
    (label, class): (LayerId, u32),
    winners: &mut [Vec<Option<u32>>],
    workers: &Workers,
) {
    state.layers[label].is_guided = true;
    state.layers[label].guided.activations.set_only(class as usize);
    pass_down(network, state, Phase::Guided);
    for layer in network.plan.hidden().rev() {
        let plan = &network.plan.layers[layer];
        if plan.guidance == 0.0 || state.layers[layer].is_clamped {
            continue;
        }
        let is_source_taught = |link: usize| !network.links[link].source_wins.is_empty();
        let teaches = plan.outgoing.iter().any(|link| is_source_taught(link.index()));
        // Most layers need only the scores, to pick their learners.
        let competes = teaches || plan.passes_down || plan.incoming.clone().any(is_source_taught);
        let how =
            Scoring { phase: Phase::Guided, expectation: plan.guidance, chosen: None, competes };
        let expected = &state.expected[Phase::Guided as usize];
        let (around, own) =
            Surroundings::of(network, layer, &mut state.layers, &state.links, expected);
        state.due.extend(0..plan.grid.areas() as u32);
        let (due, size) = (&state.due, network.share_size(layer, plan.grid.areas(), workers));
        own.areas_mut(Phase::Guided).share(size, &mut state.scratch, workers, |areas, scratch| {
            around.compete(areas, due, how, scratch);
        });
        state.due.clear();
        own.silence(&network.layers[layer].silenced, Phase::Guided);
        own.is_guided = true;
        if teaches {
            winners[layer.index()].clone_from(&own.guided.winners);
        }
    }
}

fn learn_whiteners(network: &mut Network, state: &mut State, number: u64) {
    for link in 0..network.links.len() {
        if network.links[link].frames_to_normalising(&network.plan, number) == Some(0) {
            refresh_view(network, state, link);
            let pair =
                network.links[link].normaliser.as_mut().zip(state.links[link].normalised.as_ref());
            if let Some((normaliser, source)) = pair {
                normaliser.learn(network.isa, source, state.age > 0);
            }
        }
    }
    if network.retina_learns()
        && let Some((retina, picture)) = network.retina.as_mut().zip(state.retina.as_ref())
    {
        retina.learn(network.isa, picture);
    }
}

/// `learners` has, for each layer that learned from this frame, the neurons that did.
fn learn_heads(
    network: &mut Network,
    state: &State,
    (frame, label): (u64, u32),
    learners: &[Vec<Option<u32>>],
) {
    network.samples += 1;
    for index in 0..network.heads.len() {
        network.heads[index].samples += 1;
        let slot = &network.heads[index];
        if !slot.head.is_due(slot.samples) {
            continue;
        }
        let [mut winners, mut recruits]: [SmallVec<_, 8>; 2] = Default::default();
        for (port, &source) in slot.sources.iter().enumerate() {
            let (layer, wins) = (&state.layers[source], &network.layers[source].counters.wins);
            let learned = (source != LayerId::INPUT && network.learns(source, frame))
                .then(|| learners.get(source.index()));
            for (area, winner) in layer.free.winners.iter().enumerate() {
                let first = area * layer.size;
                winner.iter().for_each(|&it| winners.push((port, first + it as usize)));
                // Tied areas share their counters.
                let wins = wins.get(first..first + layer.size).unwrap_or(wins);
                let learner = learned.flatten().and_then(|it| it[area]).map(|it| it as usize);
                let recruit = learner.filter(|&it| wins[it] == 1);
                recruit.into_iter().for_each(|it| recruits.push((port, first + it)));
            }
        }
        let sources = slot.sources.iter().map(|&source| state.layers[source].activations());
        let (sources, number) = (&few::<_, 8>(sources), slot.samples);
        let kept = if slot.role == Role::Label { &state.scratch[0].kept[..] } else { &[] };
        let up = &state.layers[slot.sources[0]].up;
        let (head, banks, lateral) = network.heads[index].parts_and_lateral(&mut network.graph);
        let (winners, recruits) = (&winners, &recruits);
        let best_match = lateral.map_or(1.0, |_| up.iter().copied().fold(0.0, f32::max));
        head.learn(
            banks,
            &Sample { sources, label, number, winners, recruits, kept, lateral, best_match },
        );
    }
}
