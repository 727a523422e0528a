//! The engine: a network, its state and its threads, given a batch of frames at a time.

mod expecting;
mod inputs;
mod inspect;
mod operate;
mod preview;
mod profile;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use areanet_graph::Grid;
use areanet_kernels::Isa;
use areanet_scheduler::{States, ThreadPool, Trial, Workers};

pub use self::inspect::{Connection, Drives};
pub use self::operate::Cut;
use crate::arrays::{Arrays, Store};
use crate::config::NetworkConfig;
use crate::error::Result;
use crate::few::few;
use crate::frame::{Frame, Input, Record, Values};
use crate::heads::Head;
use crate::imagine::{Imagined, imagine};
use crate::monitor::{Counts, LayerMonitor, ProjectionMonitor};
use crate::network::Network;
use crate::plan::{Plan, Role};
use crate::rules::LearningRule;
use crate::state::State;
use crate::step::{block_length, step};
use crate::store;
pub use preview::Preview;

/// The nanoseconds of work that make waking the threads worthwhile.
const WORTH_WAKING: usize = 200_000;
/// The most frames that settle side by side at a time.
const LONGEST_BLOCK: usize = 1024;

/// A network that learns from a stream. No result depends on the number of threads, the
/// instruction set, or how the stream is cut into calls.
pub struct Engine {
    network: Network,
    states: States<State>,
    /// Room for the frames of a block.
    records: Vec<Record>,
    /// Under `label.carry`, the last label given in this clip.
    carried: Option<u32>,
    layer_monitor: LayerMonitor,
    projection_monitor: ProjectionMonitor,
    pool: ThreadPool,
    trial: Trial,
}

impl Engine {
    /// A network that has learned nothing, or what is wrong with `config` for this input. With no
    /// classes it has no head, until it [grows](Engine::grow).
    pub fn new(
        config: &NetworkConfig,
        input: Grid,
        classes: usize,
        seed: u64,
        threads: usize,
        isa: Isa,
    ) -> Result<Self> {
        let network = Network::new(Plan::new(config, input, classes)?, seed, isa)?;
        Ok(Self {
            states: States::new(State::new(&network)),
            records: Vec::new(),
            carried: None,
            layer_monitor: LayerMonitor::new(&network.plan),
            projection_monitor: ProjectionMonitor::default(),
            pool: ThreadPool::new(threads),
            trial: Trial::default(),
            network,
        })
    }

    /// Roughly the bytes that such an engine would take, found without making it.
    pub fn memory_needed(
        config: &NetworkConfig,
        input: Grid,
        classes: usize,
        threads: usize,
    ) -> Result<u64> {
        Ok(Plan::new(config, input, classes)?.bytes(threads))
    }

    /// Replaces every layer's rule. Unlike a rule that the config names, this one is not saved.
    pub fn set_rule(&mut self, rule: Arc<dyn LearningRule>) {
        self.network.layers.iter_mut().for_each(|layer| layer.rule = rule.clone());
    }

    /// Says at which frame training will end. Signed guidance with no `frames` of its own fades out
    /// by then. It is saved, and a later call does not move it.
    pub fn set_horizon(&mut self, frame: u64) {
        let plan = &mut self.network.plan;
        plan.set_horizon(plan.horizon.unwrap_or(frame));
    }

    /// Changes the number of threads.
    pub fn set_threads(&mut self, threads: usize) {
        if threads != self.pool.threads() {
            self.pool = match self.network.worth_sharing {
                0 => ThreadPool::oversubscribed(threads),
                _ => ThreadPool::new(threads),
            };
        }
    }

    /// Wakes all threads for every call and shares every wave between them, however light it is and
    /// however few cores there are. That is slower, and lets small networks test the threads.
    pub fn share_every_wave(&mut self) {
        self.network.worth_sharing = 0;
        self.pool = ThreadPool::oversubscribed(self.pool.threads());
    }

    /// Predicts each frame with the label free, writing a row of class `scores`, then learns from it.
    /// Panics if a frame's size or label does not fit the network.
    pub fn learn(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let (classes, label) = (self.classes(), self.network.plan.label);
        assert!(inputs.iter().filter_map(|input| input.label).all(|it| (it as usize) < classes));
        let inputs = self.with_carried_labels(inputs);
        let read = |state: &State, row: &mut [f32]| row.copy_from_slice(state.label_scores(label));
        self.run(&inputs, true, (scores, classes), &read);
    }

    /// Predicts each frame, writing a row of class `scores`. Labels are not read.
    pub fn predict(&mut self, inputs: &[Input], scores: &mut [f32]) {
        let (classes, label) = (self.classes(), self.network.plan.label);
        let read = |state: &State, row: &mut [f32]| row.copy_from_slice(state.label_scores(label));
        self.run(inputs, false, (scores, classes), &read);
    }

    /// Lets `predict` make its predictions from a cleared state, and then puts back the state of the
    /// stream, so that even a clip goes on as if nothing had been asked.
    pub fn aside<T>(&mut self, predict: impl FnOnce(&mut Self) -> T) -> T {
        let own = std::mem::replace(&mut self.states, States::new(State::new(&self.network)));
        let (carried, outcome) = (self.carried, predict(self));
        (self.states, self.carried) = (own, carried);
        outcome
    }

    /// Steps through `inputs` block by block. `read` fills in a row of `width` outputs for each.
    fn run(
        &mut self,
        mut inputs: &[Input],
        learns: bool,
        (mut outputs, width): (&mut [f32], usize),
        read: &(dyn Fn(&State, &mut [f32]) + Sync),
    ) {
        let Self { network, states, records, carried, pool, trial, .. } = self;
        let size = network.plan.frame.neurons();
        let fits = |input: &Input| match input.values {
            Values::Bytes(bytes) => bytes.len() == size,
            Values::Floats(floats) => floats.len() == size,
        };
        assert!(inputs.iter().all(fits), "a frame has {size} values");
        carried.take_if(|_| !learns && inputs.iter().any(|input| input.reset));
        let work = network.plan.frame_cost().saturating_mul(inputs.len());
        pool.run(work >= WORTH_WAKING || network.worth_sharing == 0, |workers| {
            let alone = &Workers::default();
            while !inputs.is_empty() {
                let most = LONGEST_BLOCK.min(inputs.len());
                let count = if learns { block_length(network, inputs, most) } else { most };
                let block = inputs.split_off(..count).unwrap_or_default();
                inputs.first().inspect(|next| next.prefetch());
                records.resize_with(records.len().max(count), Record::default);
                let frames = block.iter().zip(&mut *records).zip(network.frames..);
                let frames = frames.map(|((&input, record), number)| Frame {
                    input: Input { label: input.label.filter(|_| learns), ..input },
                    number: learns.then_some(number),
                    wanted: 0,
                    record,
                    output: outputs.split_off_mut(..width).expect("a row for each frame"),
                });
                // Threads gain from whole clips, but from one frame only if it is timed to be so.
                let is_timed = count == 1 && workers.count() > 1 && network.may_share();
                let (start, is_shared) = (is_timed.then(Instant::now), !is_timed || trial.shares());
                let workers = if is_shared { workers } else { alone };
                step(network, states, &mut few::<_, 1>(frames), workers, read);
                start.into_iter().for_each(|start| trial.add(start.elapsed()));
            }
        });
    }

    /// Under `label.carry`, gives each frame with no label the last one of its clip.
    fn with_carried_labels<'a, 'b>(&mut self, inputs: &'a [Input<'b>]) -> Cow<'a, [Input<'b>]> {
        if !self.network.plan.config.label.carry {
            return inputs.into();
        }
        let carry = |input: &Input<'b>| {
            self.carried = input.label.or(self.carried.filter(|_| !input.reset));
            Input { label: self.carried, ..*input }
        };
        inputs.iter().map(carry).collect()
    }

    /// Adds classes after the known ones, up to `classes` in all, or says why the network would be
    /// too large. The hidden layers keep their state, and the label's is cleared.
    pub fn grow(&mut self, classes: usize) -> Result<()> {
        if classes <= self.classes() {
            return Ok(());
        }
        self.network.grow(classes)?;
        self.restate(0..self.network.plan.layers.len() - 1);
        Ok(())
    }

    /// Makes the state fit a network that has changed in all but the `kept` layers.
    fn restate(&mut self, kept: Range<usize>) {
        let (plan, counts, mut state) =
            (&self.network.plan, self.counts(), State::new(&self.network));
        let old = self.states.latest_mut();
        state.layers[kept.clone()].swap_with_slice(&mut old.layers[kept.clone()]);
        for ((link, own), old) in plan.links.iter().zip(&mut state.links).zip(&mut old.links) {
            if kept.contains(&link.source.index()) {
                std::mem::swap(&mut own.earlier, &mut old.earlier);
            }
        }
        (state.age, state.counts) = (old.age, counts);
        (self.states, self.projection_monitor) = (States::new(state), ProjectionMonitor::default());
    }

    /// Says that frames may come in any order from now on, as in a live stream or with data of a few
    /// classes. The label then keeps the classes that are absent, and follows a change of labels.
    /// It is saved, and a second call does nothing.
    pub fn protect(&mut self) {
        let Network { heads, graph, .. } = &mut self.network;
        if let Some(slot) = heads.first_mut().filter(|slot| slot.role == Role::Label) {
            let samples = slot.samples;
            let (head, banks) = slot.parts(graph);
            head.protect(banks, samples);
        }
    }

    /// Lets the label's answers take in every frame so far, where it would wait for more.
    pub fn catch_up(&mut self) {
        let Network { heads, graph, .. } = &mut self.network;
        if let Some(slot) = heads.first_mut().filter(|slot| slot.role == Role::Label) {
            let (head, banks) = slot.parts(graph);
            head.catch_up(banks);
        }
    }

    /// Whether the label will then keep a class while that is absent.
    pub fn keeps(&self, class: usize) -> bool {
        self.network.label_head().is_some_and(|head| head.keeps(class))
    }

    /// By class, the share of the stand-ins that the label keeps for it which it answers rightly.
    /// The list is empty, or lacks a class's share, where it keeps none.
    pub fn recollection(&self) -> Vec<Option<f32>> {
        let Network { heads, graph, .. } = &self.network;
        let recollect = |head: &dyn Head| head.recollection(heads[0].banks(graph));
        self.network.label_head().map_or_else(Vec::new, recollect)
    }

    /// Draws the values that `given` lacks, as `class` would have them. With no class, it is the
    /// one predicted from the given values alone. The engine's own state is left as it is.
    ///
    /// Panics if `given` or `class` does not fit the network, or it has no classes.
    pub fn imagine(&self, given: &[Option<f32>], class: Option<u32>) -> Imagined {
        imagine(&self.network, given, class)
    }

    /// All that was learned, and the state that the next frame goes on from.
    pub fn save(&self) -> Arrays {
        let mut arrays = Arrays::new();
        store::learned::save(&self.network, &mut arrays);
        store::state::save(&self.network, self.states.latest(), &mut arrays);
        store::signed::save(&self.network, self.states.all(), &mut arrays);
        store::state::save_counts(&self.counts(), &self.layer_monitor, &mut arrays);
        self.carried.iter().for_each(|&class| arrays.put("state", "carried_label", vec![class]));
        arrays
    }

    /// Takes what [`Engine::save`] gave for the same config, input, classes and seed. After an
    /// error, which names the damaged array, the engine is of no use.
    pub fn load(&mut self, mut arrays: Arrays) -> Result<()> {
        let (classes, network) = (self.classes(), &mut self.network);
        store::learned::load(network, &mut arrays)?;
        let mut state = store::state::load(network, &mut arrays)?;
        store::signed::load(network, &mut state, &mut arrays)?;
        self.layer_monitor = LayerMonitor::new(&network.plan);
        store::state::load_counts(&mut state.counts, &mut self.layer_monitor, &mut arrays)?;
        (self.states, self.projection_monitor) = (States::new(state), ProjectionMonitor::default());
        self.carried = None;
        if arrays.has("state", "carried_label") {
            let is_class = |class: u32| (class as usize) < classes;
            self.carried = arrays.take("state", "carried_label", 1, is_class)?.pop();
        }
        arrays.finish()
    }

    /// What all threads have counted.
    fn counts(&self) -> Counts {
        let mut counts = Counts::new(&self.network.plan);
        self.states.all().iter().for_each(|state| counts.add(&state.counts));
        counts
    }
}
