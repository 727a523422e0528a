//! The engine: a network, its state and its threads, driven a batch of frames at a time.

use std::sync::Arc;

use areanet_graph::{Graph, Grid};
use areanet_rules::{Isa, LearningRule, prefetch};

use crate::blocks::States;
use crate::config::NetworkConfig;
use crate::crew::{Crew, Pool};
use crate::label::MarginTeacher;
use crate::limits::{MAX_AREAS, within};
use crate::network::Network;
use crate::plan::Plan;
use crate::solo::Judge;
use crate::state::State;
use crate::tally::Tally;
use crate::train::Outcome;

/// The nanoseconds of work that make waking the pool worthwhile.
const WORTH_WAKING: usize = 200_000;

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
    pub(crate) teacher: MarginTeacher,
    /// Room for the frames of a block. Made when first needed.
    pub(crate) outcomes: Vec<Outcome>,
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
            teacher: MarginTeacher::new(&network),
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

    /// Whether the input layer holds a retina's ON and OFF channels, and not the frame itself.
    pub fn has_retina(&self) -> bool {
        self.network.retina.is_some()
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

    /// Predicts each frame, writing a row of class `scores`. Labels are not read.
    pub fn predict(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let mut rows: Vec<&mut [f32]> = scores.chunks_exact_mut(self.classes()).collect();
        self.observe(inputs, &mut rows, |state, row| {
            row.copy_from_slice(state.shared.label_scores())
        });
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
            let observe = |state: &mut State, _, result: &mut T| observe(state, result);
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

    pub(crate) fn with_crew(&mut self, inputs: &[Input], body: impl FnOnce(&mut Self, &Crew)) {
        let size = self.network.plan.frame.neurons();
        let fits = |input: &Input| match input.values {
            Values::Bytes(bytes) => bytes.len() == size,
            Values::Floats(floats) => floats.len() == size,
        };
        assert!(inputs.iter().all(fits), "a frame has {size} values");
        if inputs.is_empty() {
            return;
        }
        let cost = self.network.frame_cost();
        let mut pool = std::mem::replace(&mut self.pool, Pool::new(1));
        pool.with_crew(cost * inputs.len() >= WORTH_WAKING, |crew| body(self, crew));
        self.pool = pool;
    }

    /// Adds classes after the known ones, up to `classes` in all, or says why the network would be
    /// too large. Under `margin` a new class starts level with the others, and the average starts
    /// anew so that it can catch up. The known classes rest until their next lesson, so that
    /// a stream of new classes alone does not overwrite them.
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
        if plan.is_margin(label) {
            layer.areas[0].counters.win_rates[..known].fill(0.0);
        }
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
            if plan.is_margin(label) {
                // The average starts anew from the working values, which are noisier than it is.
                bank.put_working(bank.parts().weights.clone());
            }
        }
        self.network.plan = plan;
        self.network.rebuild_caches();
        let old = std::mem::replace(&mut self.states, States::new(&self.network));
        let shared = &mut self.states.latest_mut().shared;
        shared.layers[..label].clone_from_slice(&old.latest().shared.layers[..label]);
        shared.age = old.latest().shared.age;
        for (tally, layer) in self.tally.layers.iter_mut().zip(1..) {
            tally.judge = Judge::new(&self.network, layer);
        }
        self.teacher = MarginTeacher::new(&self.network);
        self.outcomes.clear();
        self.lessons = 0;
        Ok(())
    }
}
