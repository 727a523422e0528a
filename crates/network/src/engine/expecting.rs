//! What the heads of surprise and of numbers read, and the aspects of distance areas.

use areanet_graph::{Grid, LayerId};
use areanet_kernels::Match;

use super::Engine;
use crate::frame::Input;
use crate::heads::{Expectation, Outcome, Signs, Winners, distance};
use crate::network::Network;
use crate::plan::Plan;
use crate::state::State;

impl Engine {
    /// An expectation head for this network, which has learned nothing.
    pub fn new_expectation(&self) -> Expectation {
        let plan = &self.network.plan;
        let top = plan.hidden().next_back().map(|layer| &plan.layers[layer]);
        Expectation::new(top.filter(|it| it.matching.form != Match::Distance).map(|it| it.grid))
    }

    /// The grid of the top hidden layer, if there is one.
    pub fn top_grid(&self) -> Option<Grid> {
        self.network.plan.hidden().next_back().map(|layer| self.network.plan.layers[layer].grid)
    }

    /// The top hidden layer's winners on the latest frame.
    pub fn top_winners(&self) -> Winners<'_> {
        winners_in(self.states.latest(), top_of(&self.network.plan))
    }

    /// From 0 to 1, how near the latest frame lay to its predicted class, where the label's head can
    /// tell. Otherwise it is 1.
    pub fn nearness(&self) -> f32 {
        nearness(&self.network, self.states.latest())
    }

    /// Whether [`nearness`](Self::nearness) can be below 1.
    pub fn doubts(&self) -> bool {
        self.network.label_head().is_some_and(|head| head.doubts())
    }

    /// As [`predict`](Self::predict), but each row of class scores is followed by its [`Signs`].
    pub fn predict_with_signs(&mut self, inputs: &[Input], head: &Expectation, rows: &mut [f32]) {
        let (plan, classes) = (&self.network.plan, self.classes());
        let (label, top) = (plan.label, top_of(plan));
        let read = |state: &State, row: &mut [f32]| {
            let scores = state.label_scores(label);
            row[..classes].copy_from_slice(scores);
            row[classes..].copy_from_slice(&head.signs(scores, winners_in(state, top)));
        };
        self.run(inputs, false, (rows, classes + Signs::default().len()), &read);
    }

    /// Where the top layer has the `distance` match: by area, how far its winner lay from the latest
    /// frame, in units of `√ε`. It is zero in an area that had no winner.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        self.top_winners().each().map(|(_, score)| distance(score))
    }

    /// Where the top layer is untied and has `recruit: when_novel`: what each area made of the
    /// latest frame that was learned or, but for the recruits, predicted.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome<'_>> {
        let (network, state) = (&self.network, self.states.latest());
        top_of(&network.plan).into_iter().flat_map(move |(layer, _)| {
            let (own, counters) = (&state.layers[layer], &network.layers[layer].counters);
            let counters = counters.wins.chunks(own.size).zip(counters.idle.chunks(own.size));
            counters.zip(&own.free.winners).enumerate().map(|(area, ((wins, idle), &winner))| {
                let scores = &own.part(&own.free.scores, area)[..own.size];
                let has_learned = |&it: &usize| idle[it] == 0;
                let learner = winner.map(|it| it as usize).filter(has_learned);
                let learner = learner.or_else(|| (0..idle.len()).find(has_learned));
                let recruit = learner.filter(|&it| wins[it] == 1).map(|it| it as u32);
                Outcome { scores, winner, recruit }
            })
        })
    }

    /// Where the top layer is one distance area on the whole input: by input, the square of its
    /// difference from the latest winner's weight.
    pub fn deviations(&self) -> Vec<f32> {
        let (plan, state) = (&self.network.plan, self.states.latest());
        let top = top_of(plan).filter(|&(_, are_distances)| are_distances);
        let deviations = top.and_then(|(layer, _)| {
            let winner = state.layers[layer].free.winners[0]? as usize;
            let kernel = self.graph().bank(plan.layers[layer].incoming.start, 0).kernel(winner);
            let inputs = state.layers[LayerId::INPUT].activations().iter();
            Some(inputs.zip(kernel.weights).map(|(a, w)| (a - w) * (a - w)).collect())
        });
        deviations.unwrap_or_default()
    }

    /// Lets `set` say how much each source counts, for each distance area in turn.
    pub fn set_relevances(&mut self, mut set: impl FnMut(&mut [f32])) {
        for link in &mut self.network.links {
            let slots = self.network.graph.projections[link.id].fields.slots();
            link.relevances.chunks_mut(slots).for_each(&mut set);
        }
    }
}

pub(super) fn nearness(network: &Network, state: &State) -> f32 {
    let Some(head) = network.label_head().filter(|head| head.doubts()) else { return 1.0 };
    let sources = network.heads[0].sources.iter().map(|&it| state.layers[it].activations());
    let class = state.layers.last().and_then(|label| label.free.winners[0]);
    head.nearness(&sources.collect::<Vec<_>>(), class.unwrap_or(0) as usize)
}

/// The top hidden layer, and whether it has the `distance` match.
pub(super) fn top_of(plan: &Plan) -> Option<(LayerId, bool)> {
    plan.hidden().next_back().map(|it| (it, plan.layers[it].matching.form == Match::Distance))
}

pub(super) fn winners_in(state: &State, top: Option<(LayerId, bool)>) -> Winners<'_> {
    top.map_or_else(Winners::default, |(layer, are_distances)| {
        let (free, stride) = (&state.layers[layer].free, state.layers[layer].stride);
        Winners { neurons: &free.winners, scores: &free.scores, stride, are_distances }
    })
}
