//! The engine: a network, its state and its threads, driven a batch of frames at a time.

use std::borrow::Cow;
use std::sync::Arc;

use areanet_graph::{Graph, Grid};
use areanet_rules::{Codes, Isa, LearningRule, margin, prefetch};

use crate::blocks::States;
use crate::config::{LabelRule, NetworkConfig};
use crate::crew::{Crew, Pool};
use crate::label::MarginTeacher;
use crate::limits::{MAX_AREAS, within};
use crate::measure::Tally;
use crate::network::Network;
use crate::plan::Plan;
use crate::state::{Phase, State};
use crate::teach::{Lesson, Winners};

/// The nanoseconds of work that make waking the pool worthwhile.
const WORTH_WAKING: usize = 200_000;
/// The most frames that settle side by side at a time.
const LONGEST_BLOCK: usize = 1024;

/// The values of a frame, row by row with a position's channels side by side.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// 0..=255, standing for 0..=1.
    Bytes(&'a [u8]),
    /// 0..=1.
    Floats(&'a [f32]),
}

/// One frame.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// One value for each neuron of the input layer.
    pub values: Values<'a>,
    /// Its class.
    pub label: Option<u32>,
    /// Whether the state is cleared first.
    pub reset: bool,
}

impl Input<'_> {
    /// Starts to load the frame, as shuffled frames lie far apart in memory.
    pub(crate) fn prefetch(&self) {
        match self.values {
            Values::Bytes(bytes) => prefetch(bytes),
            Values::Floats(floats) => prefetch(floats),
        }
    }
}

/// What learning needs of a frame that settled beside others.
#[repr(align(128))]
struct Outcome {
    scores: Vec<f32>,
    sources: Vec<Codes>,
    winners: Winners,
}

impl Outcome {
    fn prefetch(&self) {
        prefetch(&self.scores);
        self.winners.iter().for_each(|winners| prefetch(winners));
        self.sources.iter().for_each(|sources| prefetch(sources.bytes()));
    }
}

/// A network that learns from a stream. No result depends on the number of threads, the
/// instruction set, or how the stream is cut into calls.
pub struct Engine {
    pub(crate) network: Network,
    pub(crate) states: States,
    pub(crate) tally: Tally,
    /// The frames learned from, and those with a label since the last new class.
    pub(crate) frames: u64,
    pub(crate) lessons: u64,
    /// Under `label.carry`, the last label given in this clip.
    pub(crate) carried: Option<u32>,
    winners: Winners,
    outcomes: Vec<Outcome>,
    pool: Pool,
}

impl Engine {
    /// A network that has learned nothing, or what is wrong with `config` for this input.
    pub fn new(
        config: &NetworkConfig,
        input: Grid,
        classes: usize,
        seed: u64,
        threads: usize,
        isa: Isa,
    ) -> Result<Self, String> {
        let network = Network::new(Plan::new(config, input, classes)?, seed, isa);
        Ok(Self {
            states: States::new(&network),
            tally: Tally::new(&network),
            frames: 0,
            lessons: 0,
            carried: None,
            winners: no_winners(&network.graph),
            outcomes: Vec::new(),
            pool: Pool::new(threads),
            network,
        })
    }

    /// Replaces the k-means rule for every winner.
    pub fn set_rule(&mut self, rule: Arc<dyn LearningRule>) {
        self.network.rule = rule;
    }

    /// Changes the number of threads.
    pub fn set_threads(&mut self, threads: usize) {
        if threads != self.pool.threads() {
            self.pool = Pool::new(threads);
        }
    }

    /// Shares every wave between the threads, however light. That is slower, and lets small
    /// networks test the threads.
    pub fn share_every_wave(&mut self) {
        self.network.worth_sharing = 0;
    }

    /// The structure, and all that was learned.
    pub fn graph(&self) -> &Graph {
        &self.network.graph
    }

    /// The instruction set in use.
    pub fn isa(&self) -> Isa {
        self.network.isa
    }

    /// How many frames it has learned from.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many classes the label has.
    pub fn classes(&self) -> usize {
        self.network.plan.layers[self.network.plan.label()].grid.size
    }

    /// Checks the graph's invariants, and that every tile equals the graph.
    pub fn check(&self) -> Result<(), String> {
        self.network.check()
    }

    /// Predicts each frame with the label free, writing a row of class `scores`, then learns from it.
    /// Panics if a frame's size or label does not fit the network.
    pub fn learn(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let classes = self.classes();
        assert!(
            inputs.iter().filter_map(|input| input.label).all(|label| (label as usize) < classes)
        );
        let inputs = &*self.with_carried_labels(inputs);
        self.with_crew(inputs, |engine, crew| {
            let mut teacher = MarginTeacher::begin(&mut engine.network);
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

    /// Predicts each frame, writing a row of class `scores`. Labels are not read.
    pub fn predict(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let mut rows: Vec<&mut [f32]> = scores.chunks_exact_mut(self.classes()).collect();
        self.observe(inputs, &mut rows, |state, row| row.copy_from_slice(state.label_scores()));
    }

    /// Settles each frame without learning, and lets `observe` fill in its result.
    pub(crate) fn observe<T: Send + Sync>(
        &mut self,
        inputs: &[Input],
        results: &mut [T],
        observe: impl Fn(&State, &mut T) + Sync,
    ) {
        assert_eq!(inputs.len(), results.len(), "a result for each frame");
        self.carried.take_if(|_| inputs.iter().any(|input| input.reset));
        self.with_crew(inputs, |engine, crew| {
            let observe = |state: &mut State, result: &mut T| observe(state, result);
            engine.states.settle_block(
                &engine.network,
                (inputs, None),
                results,
                crew,
                observe,
                |_, _| (),
            );
        });
    }

    fn with_crew(&mut self, inputs: &[Input], body: impl FnOnce(&mut Self, &Crew)) {
        let size = self.network.graph.layers[0].grid.neurons();
        let fits = |input: &Input| match input.values {
            Values::Bytes(bytes) => bytes.len() == size,
            Values::Floats(floats) => floats.len() == size,
        };
        assert!(inputs.iter().all(fits), "a frame has {size} values");
        if inputs.is_empty() {
            return;
        }
        let cost: usize =
            (1..self.network.graph.layers.len()).map(|layer| self.network.cost(layer)).sum();
        let mut pool = std::mem::replace(&mut self.pool, Pool::new(1));
        pool.with_crew(cost * inputs.len() >= WORTH_WAKING, |crew| body(self, crew));
        self.pool = pool;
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
        let mut winners = std::mem::take(&mut self.winners);
        free_winners(state, &mut winners);
        self.tally.count(&winners);
        let label_layer = network.plan.label();
        let missed = input.label.filter(|&label| winners[label_layer][0] != Some(label));

        network.teach(state, Lesson { frame: self.frames, label: input.label }, &mut winners, crew);
        if let Some(label) = input.label {
            network.look(&mut state.shared, label_layer);
            let sources =
                network.margin_projections().iter().map(|&link| state.shared.views[link].0.codes());
            teacher.teach(network, sources, label);
        }
        if network.plan.regrows() {
            network.regrow(state, self.frames, &winners, &mut self.tally.changes);
            if let Some(label) = missed {
                teacher.end(network);
                network.regrow_label(state, label as usize, &mut self.tally.changes);
                *teacher = MarginTeacher::begin(network);
            }
        }
        self.end_frame(input.label, &mut winners, teacher);
        self.winners = winners;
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
            sources: links
                .iter()
                .map(|&link| self.states.latest().shared.views[link].0.codes().clone())
                .collect(),
            winners: no_winners(&network.graph),
        });
        let observe = |state: &mut State, outcome: &mut Outcome| {
            network.look(&mut state.shared, network.plan.label());
            outcome.scores.copy_from_slice(state.label_scores());
            for (copy, &link) in outcome.sources.iter_mut().zip(links) {
                copy.set_codes(state.shared.views[link].0.codes());
            }
            free_winners(state, &mut outcome.winners);
        };
        let consume = |first: usize, outcomes: &[Outcome]| {
            // Another core may have written them, and then each line takes long to fetch.
            outcomes.iter().for_each(Outcome::prefetch);
            for (index, outcome) in (first..).zip(outcomes) {
                scores[index * outcome.scores.len()..][..outcome.scores.len()]
                    .copy_from_slice(&outcome.scores);
                self.tally.count(&outcome.winners);
                if let Some(label) = inputs[index].label {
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
            self.end_frame(input.label, &mut outcome.winners, teacher);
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
            *teacher = MarginTeacher::begin(network);
        }
    }

    /// Adds classes after the known ones, up to `classes` in all, or says why the network would be
    /// too large. Under `margin` a new class starts level with the others, and the average starts
    /// anew so that it can catch up.
    pub fn grow(&mut self, classes: usize) -> Result<(), String> {
        let (label, known) = (self.network.plan.label(), self.classes());
        if classes <= known {
            return Ok(());
        }
        within("the number of classes", classes, 1..=MAX_AREAS as usize)?;
        let mut plan = self.network.plan.clone();
        plan.layers[label].grid.size = classes;
        plan.check_size()?;
        let layer = &mut self.network.graph.layers[label];
        layer.grid.size = classes;
        layer.areas[0].counters.grow(classes);
        for bank in &mut layer.areas[0].banks {
            let mean = |slot| {
                // An empty `sum` is -0, which is no valid weight.
                let weights = (0..known).filter_map(|class| bank.weight(class, slot));
                weights.fold(0.0, |sum, weight| sum + weight) / known as f32
            };
            let weights: Vec<f32> = (0..bank.slots())
                .map(|slot| if plan.is_margin(label) { mean(slot) } else { 0.0 })
                .collect();
            bank.grow(classes, &weights);
        }
        self.network.plan = plan;
        self.network.rebuild_caches();
        let old = std::mem::replace(&mut self.states, States::new(&self.network));
        let shared = &mut self.states.latest_mut().shared;
        shared.layers[..label].clone_from_slice(&old.latest().shared.layers[..label]);
        shared.age = old.latest().shared.age;
        self.outcomes.clear();
        self.lessons = 0;
        Ok(())
    }
}

fn no_winners(graph: &Graph) -> Winners {
    graph
        .layers
        .iter()
        .map(|layer| vec![None; if layer.areas.is_empty() { 0 } else { layer.grid.areas() }])
        .collect()
}

fn free_winners(state: &State, winners: &mut Winners) {
    for (winners, layer) in winners.iter_mut().zip(&state.shared.layers) {
        winners
            .iter_mut()
            .enumerate()
            .for_each(|(area, winner)| *winner = layer.activity(area, Phase::Free).winner);
    }
}
