//! The steps of learning from a stream, a frame at a time or in blocks that settle side by side.

use std::borrow::Cow;

use areanet_rules::{Codes, margin, prefetch};

use crate::config::LabelRule;
use crate::crew::Crew;
use crate::engine::{Engine, Input};
use crate::label::MarginTeacher;
use crate::state::State;
use crate::tally::Glimpse;
use crate::teach::{Lesson, Winners};

/// The most frames that settle side by side at a time.
const LONGEST_BLOCK: usize = 1024;

/// What learning needs of a frame that settled beside others.
#[repr(align(128))]
pub(crate) struct Outcome {
    scores: Vec<f32>,
    /// The class to teach, and only then the activations to teach it on.
    lesson: Option<u32>,
    sources: Vec<Codes>,
    glimpse: Glimpse,
}

impl Outcome {
    fn prefetch(&self) {
        prefetch(&self.scores);
        self.glimpse.winners.iter().for_each(|winners| prefetch(winners));
        if self.lesson.is_some() {
            self.sources.iter().for_each(|sources| prefetch(sources.bytes()));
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
            let mut done = 0;
            while done < inputs.len() {
                let count = engine.block_length(&inputs[done..]);
                let (block, scores) =
                    (&inputs[done..done + count], &mut scores[done * classes..][..count * classes]);
                if count == 1 {
                    inputs.get(done + 1).inspect(|next| next.prefetch());
                    engine.learn_frame(&block[0], scores, &mut teacher, crew);
                } else {
                    engine.learn_block(block, scores, &mut teacher, crew);
                }
                done += count;
            }
            teacher.end(&mut engine.network);
            engine.teacher = teacher;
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
        scores: &mut [f32],
        teacher: &mut MarginTeacher,
        crew: &Crew,
    ) {
        let (network, state) = (&mut self.network, self.states.latest_mut());
        network.settle(state, input, Some(self.frames), crew);
        scores.copy_from_slice(state.label_scores());
        let mut glimpse = self.glimpse.take().unwrap_or_else(|| Glimpse::new(network, &self.tally));
        glimpse.take(state, self.frames);
        self.tally.count(network, &glimpse, input, scores);
        let winners = &mut glimpse.winners;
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
        self.glimpse = Some(glimpse);
    }

    /// The same for frames under fixed hidden layers. The label is taught while later frames settle.
    fn learn_block(
        &mut self,
        inputs: &[Input],
        scores: &mut [f32],
        teacher: &mut MarginTeacher,
        crew: &Crew,
    ) {
        let network = &self.network;
        let links = network.margin_projections();
        let mut outcomes = std::mem::take(&mut self.outcomes);
        outcomes.resize_with(outcomes.len().max(inputs.len()), || Outcome {
            scores: vec![0.0; self.classes()],
            lesson: None,
            sources: links
                .iter()
                .map(|&link| self.states.latest().shared.views[link].0.codes().clone())
                .collect(),
            glimpse: Glimpse::new(network, &self.tally),
        });
        let observe = |state: &mut State, index: usize, outcome: &mut Outcome| {
            outcome.scores.copy_from_slice(state.label_scores());
            let label = inputs[index].label;
            outcome.lesson = label.filter(|&label| network.plan.is_lesson(&outcome.scores, label));
            if outcome.lesson.is_some() {
                network.look(&mut state.shared, network.plan.label());
                for (copy, &link) in outcome.sources.iter_mut().zip(links) {
                    copy.set_codes(state.shared.views[link].0.codes());
                }
            }
            outcome.glimpse.take(state, self.frames + index as u64);
        };
        let consume = |first: usize, outcomes: &[Outcome]| {
            // Another core may have written them, and then each line takes long to fetch.
            outcomes.iter().for_each(Outcome::prefetch);
            for (index, outcome) in (first..).zip(outcomes) {
                scores[index * outcome.scores.len()..][..outcome.scores.len()]
                    .copy_from_slice(&outcome.scores);
                self.tally.count(network, &outcome.glimpse, &inputs[index], &outcome.scores);
                if let Some(label) = outcome.lesson {
                    teacher.teach(network, outcome.sources.iter(), label);
                }
            }
        };
        let block = &mut outcomes[..inputs.len()];
        self.states.settle_block(
            network,
            (inputs, Some(self.frames)),
            block,
            crew,
            observe,
            consume,
        );
        for (input, outcome) in inputs.iter().zip(block) {
            self.end_frame(input.label, &mut outcome.glimpse.winners, teacher);
        }
        self.outcomes = outcomes;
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
