//! The steps of learning from a stream, a frame at a time or in blocks that settle side by side.

use std::borrow::Cow;

use areanet_graph::Layer;
use areanet_rules::{Codes, margin, prefetch};

use crate::config::LabelRule;
use crate::crew::Crew;
use crate::engine::{Engine, Input};
use crate::label::MarginTeacher;
use crate::network::Network;
use crate::state::{Shared, State};
use crate::tally::{SoloInputs, Tally, copy_solo_inputs};
use crate::teach::{Lesson, Winners};

/// The most frames that settle side by side at a time.
const LONGEST_BLOCK: usize = 1024;

/// What learning needs of a settled frame. Only the parts that will be read are filled in, because
/// each line that another core has written takes long to fetch.
pub(crate) struct Outcome {
    /// What the label reads, where it has something to learn.
    sources: Vec<Codes>,
    solo_inputs: SoloInputs,
    winners: Winners,
}

impl Outcome {
    fn new(network: &Network, tally: &Tally) -> Self {
        let links =
            network.margin_projections().iter().map(|&link| &network.graph.projections[link]);
        let areas = |layer: &Layer| if layer.areas.is_empty() { 0 } else { layer.grid.areas() };
        Self {
            sources: links
                .map(|link| Codes::zeros(link.fields.slots(), network.plan.precision))
                .collect(),
            solo_inputs: tally.solo_inputs(network),
            winners: network.graph.layers.iter().map(|layer| vec![None; areas(layer)]).collect(),
        }
    }

    fn take_winners(&mut self, shared: &Shared) {
        for (winners, layer) in self.winners.iter_mut().zip(&shared.layers) {
            winners
                .iter_mut()
                .zip(&layer.areas)
                .for_each(|(winner, area)| *winner = area.free.winner);
        }
    }
}

impl Engine {
    /// Predicts each frame with the label free, writing a row of class `scores`, then learns from it.
    /// Panics if a frame's size or label does not fit the network.
    pub fn learn(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let classes = self.classes();
        assert!(
            inputs.iter().filter_map(|input| input.label).all(|label| (label as usize) < classes)
        );
        let inputs = &*self.with_carried_labels(inputs);
        self.with_crew(inputs, |engine, crew| {
            let mut teacher = std::mem::take(&mut engine.teacher);
            teacher.begin(&mut engine.network);
            let (mut done, mut outcomes) = (0, std::mem::take(&mut engine.outcomes));
            while done < inputs.len() {
                let count = engine.block_length(&inputs[done..]);
                let (block, scores) =
                    (&inputs[done..done + count], &mut scores[done * classes..][..count * classes]);
                let room = || Outcome::new(&engine.network, &engine.tally);
                outcomes.resize_with(outcomes.len().max(count), room);
                if count == 1 {
                    inputs.get(done + 1).inspect(|next| next.prefetch());
                    engine.learn_frame(&block[0], (scores, &mut outcomes[0]), &mut teacher, crew);
                } else {
                    engine.learn_block(block, (scores, &mut outcomes[..count]), &mut teacher, crew);
                }
                done += count;
            }
            teacher.end(&mut engine.network);
            (engine.teacher, engine.outcomes) = (teacher, outcomes);
            engine.states.take_counts().for_each(|counts| engine.tally.counts.absorb(counts));
        });
    }

    /// Under `label.carry`, gives each frame with no label the last one of its clip.
    fn with_carried_labels<'a, 'b>(&mut self, inputs: &'a [Input<'b>]) -> Cow<'a, [Input<'b>]> {
        if !self.network.plan.carries_label {
            return inputs.into();
        }
        let carry = |input: &Input<'b>| {
            self.carried = input.label.or(self.carried.filter(|_| !input.reset));
            Input { label: self.carried, ..*input }
        };
        inputs.iter().map(carry).collect()
    }

    /// How many frames from here on read the same weights, and so can settle side by side.
    fn block_length(&self, inputs: &[Input]) -> usize {
        let plan = &self.network.plan;
        if plan.rule == LabelRule::Winner || plan.regrows() {
            return 1;
        }
        let layers = plan.layers[plan.hidden_layers()].iter().map(|layer| &layer.learning);
        let to_learning = layers
            .filter(|frames| self.frames < frames.end && !frames.is_empty())
            .map(|frames| frames.start.saturating_sub(self.frames));
        let most = to_learning
            .chain(self.network.frames_to_adapting(self.frames))
            .fold(self.network.frames_to_cut(self.frames), u64::min)
            .clamp(1, LONGEST_BLOCK as u64);
        let mut lessons = self.lessons;
        let changes_average = |input: &Input| {
            lessons += u64::from(input.label.is_some());
            input.label.is_some() && margin::averaging_rate(lessons).is_some()
        };
        let inputs = &inputs[..inputs.len().min(most as usize)];
        inputs.iter().position(changes_average).map_or(inputs.len(), |last| last + 1)
    }

    fn learn_frame(
        &mut self,
        input: &Input,
        (scores, outcome): (&mut [f32], &mut Outcome),
        teacher: &mut MarginTeacher,
        crew: &Crew,
    ) {
        let (network, state) = (&mut self.network, self.states.latest_mut());
        network.settle(state, input, Some(self.frames), crew);
        scores.copy_from_slice(state.shared.label_scores());
        self.tally.counts.add(network, &state.shared, input.label);
        if let Some(label) = input.label {
            copy_solo_inputs(&state.shared, &mut outcome.solo_inputs);
            self.tally.examine(network, &outcome.solo_inputs, label);
        }
        outcome.take_winners(&state.shared);
        let winners = &mut outcome.winners;
        let label_layer = network.plan.label();
        let missed = input.label.filter(|&label| winners[label_layer][0] != Some(label));

        network.teach(state, Lesson { frame: self.frames, label: input.label }, winners, crew);
        if let Some(label) = input.label.filter(|&label| network.plan.is_lesson(scores, label)) {
            network.look(&mut state.shared, label_layer);
            let sources =
                network.margin_projections().iter().map(|&link| state.shared.views[link].0.codes());
            teacher.teach(network, sources, label);
        }
        if network.plan.regrows() {
            network.regrow(state, self.frames, winners, &mut self.tally.changes);
            if let Some(label) = missed {
                teacher.end(network);
                network.regrow_label(state, label as usize, &mut self.tally.changes);
                teacher.begin(network);
            }
        }
        network.adapt(state, self.frames);
        self.end_frame(input.label, winners, teacher);
    }

    /// The same for frames under fixed hidden layers. The label is taught while later frames settle.
    fn learn_block(
        &mut self,
        inputs: &[Input],
        (scores, outcomes): (&mut [f32], &mut [Outcome]),
        teacher: &mut MarginTeacher,
        crew: &Crew,
    ) {
        let (network, classes) = (&self.network, self.classes());
        let lesson = |index: usize, scores: &[f32]| {
            inputs[index].label.filter(|&label| network.plan.is_lesson(scores, label))
        };
        let observe = |state: &mut State,
                       index: usize,
                       (scores, outcome): &mut (&mut [f32], &mut Outcome)| {
            scores.copy_from_slice(state.shared.label_scores());
            if lesson(index, state.shared.label_scores()).is_some() {
                network.look(&mut state.shared, network.plan.label());
                for (copy, &link) in outcome.sources.iter_mut().zip(network.margin_projections()) {
                    copy.set_codes(state.shared.views[link].0.codes());
                }
            }
            state.counts.add(network, &state.shared, inputs[index].label);
            copy_solo_inputs(&state.shared, &mut outcome.solo_inputs);
            if network.plan.sorts() {
                outcome.take_winners(&state.shared);
            }
        };
        let consume = |first: usize, frames: &[(&mut [f32], &mut Outcome)]| {
            let lessons = (first..).zip(frames).filter_map(|(index, (scores, outcome))| {
                Some((lesson(index, scores)?, &outcome.sources))
            });
            // Another core may have written them.
            frames.iter().for_each(|(scores, _)| prefetch(scores));
            lessons
                .clone()
                .flat_map(|(_, sources)| sources)
                .for_each(|codes| prefetch(codes.bytes()));
            lessons.for_each(|(label, sources)| teacher.teach(network, sources.iter(), label));
            for (input, (_, outcome)) in inputs[first..].iter().zip(frames) {
                if let Some(label) = input.label {
                    self.tally.examine(network, &outcome.solo_inputs, label);
                }
            }
        };
        let mut frames: Vec<_> = scores.chunks_exact_mut(classes).zip(&mut *outcomes).collect();
        self.states.settle_block(
            network,
            (inputs, Some(self.frames)),
            &mut frames,
            crew,
            observe,
            consume,
        );
        for (input, outcome) in inputs.iter().zip(outcomes) {
            self.end_frame(input.label, &mut outcome.winners, teacher);
        }
    }

    /// Averages the label's weights, sorts and cuts, each where it is due.
    fn end_frame(
        &mut self,
        label: Option<u32>,
        winners: &mut Winners,
        teacher: &mut MarginTeacher,
    ) {
        let network = &mut self.network;
        if label.is_some() {
            self.lessons += 1;
            teacher.average(network, self.lessons);
        }
        if network.plan.sorts() {
            winners[network.plan.label()][0] = label;
            network.sort(winners);
        }
        let cuts = network.frames_to_cut(self.frames) == 1;
        self.frames += 1;
        if cuts {
            teacher.end(network);
            network.cut(self.frames, &mut self.tally.changes);
            teacher.begin(network);
        }
    }
}
