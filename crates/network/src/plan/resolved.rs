//! A valid network's settings, with all that follows from them.

use std::ops::Range;

use areanet_graph::{Field, Grid, LayerId, ProjectionId};
use areanet_kernels::{Activation, Competition, Matching, Term};
use areanet_scheduler::Schedule;

use crate::config::*;
use crate::error::Result;
use crate::registry::Named;

/// A head passes `softmax(3 · scores)` down.
const HEAD_TEMPERATURE: f32 = 1.0 / 3.0;

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub config: NetworkConfig,
    /// The shape of a frame, which a retina turns into the input layer.
    pub frame: Grid,
    /// The input first, and the label last.
    pub layers: Vec<LayerPlan>,
    pub links: Vec<LinkPlan>,
    /// The label's first, if it has one.
    pub heads: Vec<HeadPlan>,
    pub label: Option<LayerId>,
    /// The frame at which signed guidance with no length of its own ends, once that is known.
    pub horizon: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct LayerPlan {
    pub name: String,
    pub grid: Grid,
    pub settings: LayerConfig,
    pub matching: Matching,
    pub competition: Competition,
    pub guidance: f32,
    /// The frames that its winners learn from, and those of its signed guidance.
    pub learning: Range<u64>,
    pub signing: Range<u64>,
    /// Whether a head gives its scores, and not its kernels.
    pub has_head: bool,
    /// The links that end here.
    pub incoming: Range<usize>,
    /// The links that read it within a frame, and so can drive it from above.
    pub outgoing: Vec<ProjectionId>,
    /// The label's bank that reads it, if one does.
    pub label_port: Option<usize>,
    /// Whether it reads only the input and earlier frames, which stay as they are all frame.
    pub has_fixed_sources: bool,
    /// Whether drive flows down through its best moves.
    pub passes_down: bool,
    /// Whether its areas share vectors, with no gaps between them.
    pub is_packed: bool,
    /// A rough cost in nanoseconds of driving it once. It only decides where threads pay.
    pub cost: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct LinkPlan {
    /// Its two ends, and a number if they are joined more than once.
    pub name: String,
    pub source: LayerId,
    pub destination: LayerId,
    pub field: Field,
    pub delay: usize,
    pub taught_by: TaughtBy,
    pub normalise: Normalise,
    pub floor: f32,
    pub normalise_frames: u64,
    pub learns_relevance: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct HeadPlan {
    pub role: Role,
    pub sources: Vec<LayerId>,
    pub config: HeadConfig,
}

/// What a head is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It scores the label's layer, whose banks are in the graph.
    Label,
    /// It is this one of the config's `heads`.
    Extra(usize),
    /// It measures what this layer knows.
    Probe(LayerId),
}

impl LayerPlan {
    pub(super) fn new(name: String, settings: LayerConfig, grid: Grid) -> Result<Self> {
        let LayerConfig { threshold, temperature, learn_from, learn_frames, .. } = settings;
        let (activation, threshold) = match settings.pooling {
            Pooling::Max => (Named::find("activation", &settings.activation)?, Some(threshold)),
            // The neurons have competed at every move already.
            Pooling::Mean | Pooling::Rms => (Activation::Graded, None),
        };
        Ok(Self {
            name,
            grid,
            matching: Matching { form: settings.matching, epsilon: settings.epsilon },
            competition: Competition { activation, threshold, temperature },
            guidance: settings.guidance.unwrap_or(settings.expectation),
            learning: learn_from..learn_from.saturating_add(learn_frames.unwrap_or(u64::MAX)),
            signing: super::signed::frames(settings.signed_guidance, None),
            has_head: false,
            incoming: 0..0,
            outgoing: Vec::new(),
            label_port: None,
            has_fixed_sources: true,
            passes_down: false,
            is_packed: false,
            cost: 30 * grid.areas(),
            settings,
        })
    }

    pub(super) fn give_to_head(&mut self) {
        let (activation, temperature) = (Activation::Softmax, HEAD_TEMPERATURE);
        self.competition = Competition { activation, threshold: None, temperature };
        (self.has_head, self.learning) = (true, 0..0);
    }

    /// Whether its kernels may change in this frame.
    #[inline]
    pub fn is_plastic(&self, frame: u64) -> bool {
        self.learning.contains(&frame) || self.signing.contains(&frame)
    }

    /// What it averages over its moves, unless it takes the best.
    #[inline]
    pub fn term(&self) -> Term {
        let is_squared = self.settings.pooling == Pooling::Rms;
        Term { threshold: self.settings.threshold, is_squared }
    }

    /// Whether drive from above ever reaches it.
    pub fn listens(&self) -> bool {
        self.settings.expectation > 0.0 || self.guidance > 0.0
    }

    /// The most that its lateral links add to a score, unless that is nothing.
    #[inline]
    pub fn lateral_expectation(&self) -> Option<f32> {
        self.settings.lateral.map(|it| it.expectation).filter(|&weight| weight > 0.0)
    }

    /// Whether it has so many areas that fetching them takes longer than updating them.
    pub fn is_crowded(&self) -> bool {
        self.grid.areas() > areanet_kernels::memory::CROWD && !self.is_packed
    }

    /// How many sets of kernels it has.
    pub fn owners(&self) -> usize {
        if self.settings.tied { 1 } else { self.grid.areas() }
    }
}

impl LinkPlan {
    /// The layer whose version says when what this link reads has changed.
    pub fn clock(&self) -> LayerId {
        if self.delay > 0 { LayerId::INPUT } else { self.source }
    }
}

impl Plan {
    /// Adds a link. Those of one layer must be added together.
    pub(super) fn connect(
        &mut self,
        source: LayerId,
        destination: LayerId,
        field: Field,
        config: &FieldConfig,
    ) {
        let (id, below) = (self.links.len(), &mut self.layers[source]);
        let (listens, products) = (below.listens(), field.slots(below.grid) * field.moves());
        if config.delay == 0 {
            below.outgoing.push(id.into());
        }
        let earlier = self.links.iter().filter(|link| link.destination == destination);
        let sources: Vec<_> = earlier.map(|link| link.source).chain([source]).collect();
        let name = self.link_name(&sources, &self.layers[destination].name);
        let (start, layer) = (id + 1 - sources.len(), &mut self.layers[destination]);
        layer.incoming = start..id + 1;
        layer.has_fixed_sources &= config.delay > 0 || source == LayerId::INPUT;
        layer.passes_down |= config.delay == 0 && listens;
        let bytes = products.saturating_mul(layer.grid.neurons() * self.config.precision.width());
        layer.cost += bytes / 400;
        let FieldConfig { taught_by, normalise, floor, normalise_frames, .. } = *config;
        let delay = config.delay as usize;
        self.links.push(LinkPlan {
            name,
            source,
            destination,
            field,
            delay,
            taught_by,
            normalise,
            floor,
            normalise_frames,
            learns_relevance: config.relevance,
        });
    }

    /// The name of the link from the last of `sources` to `reader`, which reads them all.
    pub fn link_name(&self, sources: &[LayerId], reader: &str) -> String {
        let source = sources[sources.len() - 1];
        let name = format!("{}-{reader}", self.layers[source].name);
        match sources.iter().filter(|&&other| other == source).count() {
            1 => name,
            number => format!("{name}-{number}"),
        }
    }

    pub fn classes(&self) -> usize {
        self.label.map_or(0, |label| self.layers[label].grid.size)
    }

    pub fn hidden(&self) -> impl DoubleEndedIterator<Item = LayerId> + Clone + use<> {
        (1..=self.config.layers.len() as u32).map(LayerId)
    }

    /// The hidden layers and the label.
    pub fn driven(&self) -> impl Iterator<Item = LayerId> + Clone + use<> {
        (1..self.layers.len() as u32).map(LayerId)
    }

    pub fn sweeps(&self) -> usize {
        self.config.schedule.sweeps.map_or(self.config.layers.len() + 2, |sweeps| sweeps as usize)
    }

    /// Whether one pass from the input upwards gives what all the sweeps would: nothing flows down,
    /// and each sweep makes at least one more layer final.
    pub fn is_feed_forward(&self) -> bool {
        self.config.layers.iter().all(|layer| layer.expectation == 0.0)
            && (self.config.schedule.order == Order::Layered
                || self.sweeps() + 1 >= self.layers.len())
    }

    /// Whether neuron `i` means the same in every area of a layer.
    pub fn is_uniform(&self, layer: LayerId) -> bool {
        layer == LayerId::INPUT || self.layers[layer].settings.tied
    }

    /// Whether looking for the zeros of a link's source would take longer than pushing them.
    pub fn is_dense(&self, link: &LinkPlan) -> bool {
        let source = &self.layers[link.source];
        match link.source {
            _ if link.normalise != Normalise::None => true,
            LayerId::INPUT => self.config.retina.is_some(),
            _ => {
                source.settings.threshold < 0.5
                    && !matches!(source.competition.activation, Activation::Softmax)
                    && self.layers[link.destination].grid.size <= 64
            }
        }
    }

    /// Whether a layer's incoming weights can have changed between two frames.
    pub fn may_have_changed(&self, layer: LayerId, since: Option<u64>, now: u64) -> bool {
        let LayerPlan { learning, signing, has_head, .. } = &self.layers[layer];
        let learned = |since| [learning, signing].iter().any(|it| it.start < now && since < it.end);
        self.config.pruning.enabled || *has_head || since.is_none_or(learned)
    }

    /// The cost of all layers together.
    pub fn frame_cost(&self) -> usize {
        self.layers[1..].iter().map(|layer| layer.cost).sum::<usize>().max(1)
    }

    pub fn schedule(&self, seed: u64) -> Schedule {
        let order = self.config.schedule.order;
        let units = |grid: Grid| if order == Order::Neuron { grid.neurons() } else { grid.areas() };
        let mut units: Vec<_> = self.layers.iter().map(|layer| units(layer.grid) as u32).collect();
        units[LayerId::INPUT] = 0;
        let mut neighbours = vec![Vec::new(); self.layers.len()];
        for link in self.links.iter().filter(|link| link.delay == 0) {
            neighbours[link.source].push(link.destination.index());
            neighbours[link.destination].push(link.source.index());
        }
        Schedule { units, neighbours, seed: (order != Order::Layered).then_some(seed) }
    }
}
