//! The state of a frame: all that settling writes.
//!
//! Each quantity of a layer is one array, in which every area starts a new vector unless the layer is packed.

use areanet_graph::LayerId;
use areanet_kernels::{
    AreaCodes, Codes, Contestants, Down, Floats, Isa, LANES, Packs, Precision, Retina,
    RetinaScratch, UpScratch,
};
use areanet_scheduler::{Strided, Sweep, Workers};

use crate::config::Pooling;
use crate::link::LinkState;
use crate::monitor::Counts;
use crate::network::Network;
use crate::plan::LayerPlan;

/// Aligned, as each thread has one.
#[derive(Clone, Debug)]
#[repr(align(128))]
pub(crate) struct State {
    /// The frame, where a retina stands between it and the input.
    pub retina: Option<RetinaScratch>,
    pub layers: Vec<LayerState>,
    pub links: Vec<LinkState>,
    /// By head, its scores. The label's are in its layer.
    pub answers: Vec<Vec<f32>>,
    /// What the label's head passes down: its active classes, by [`Phase`].
    pub expected: [Vec<(usize, f32)>; 2],
    /// Frames since the state was cleared, this one not counted.
    pub age: u64,
    /// The frame's number while learning, and its age while predicting.
    pub tick: u64,
    pub sweep: Sweep,
    /// The areas of the wave in hand, and those of them whose sources changed since their last `up`.
    pub due: Vec<u32>,
    pub stale: Vec<u32>,
    /// Under `neuron` order, which neurons and areas of the wave's layer are in the wave.
    pub chosen: Vec<bool>,
    pub listed: Vec<bool>,
    /// One for each thread that has worked on this state.
    pub scratch: Vec<Scratch>,
    /// What was counted of the frames that settled here.
    pub counts: Counts,
}

/// Buffers of one thread. `part` and `down` hold the largest area.
#[derive(Clone, Debug, Default)]
#[repr(align(128))]
pub(crate) struct Scratch {
    pub up: UpScratch,
    pub sums: Down,
    pub down: Floats,
    pub part: Floats,
    pub pattern: Vec<f32>,
    /// The neurons whose weights have moved since their layer's sparse links were rewritten.
    pub stale: Vec<u32>,
    /// In a packed layer, whether each area of this thread's run is due, and those that its packs
    /// have left to learn one by one.
    pub marks: Vec<u32>,
    pub left: Vec<u32>,
    /// In the first thread's, what the label's head kept of this frame's answer.
    pub kept: Vec<f32>,
}

/// Whether the label is free or clamped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Free,
    Guided,
}

/// A layer's scores and activations in one phase.
#[derive(Clone, Debug)]
pub(crate) struct Activity {
    pub scores: Floats,
    pub activations: Codes,
    pub winners: Vec<Option<u32>>,
}

#[derive(Clone, Debug)]
pub(crate) struct LayerState {
    /// The neurons in an area, and the room that it takes.
    pub size: usize,
    pub stride: usize,
    ports: usize,
    /// Only this carries over to the next frame. The input has only activations, as one area.
    pub free: Activity,
    /// With the label clamped, if `is_guided`.
    pub guided: Activity,
    pub up: Floats,
    /// `hold` times the previous frame's scores, or what lateral links expect from those. Empty in
    /// a layer with neither.
    held: Floats,
    /// Under mean or `rms` pooling, the matches at the move that each area learns at. Empty otherwise.
    pub sample: Floats,
    /// By area and incoming link, each neuron's best move.
    pub best_moves: Floats,
    /// The free activations with no gaps between areas, where they have gaps.
    gapless: Option<Codes>,
    /// In a packed layer, each area's sources, and the room that they take.
    pub patches: Floats,
    pub patch_room: usize,
    /// Rises whenever the free activations may have changed.
    pub version: u64,
    /// For each area, the summed versions below and above that its scores came from.
    pub seen: Vec<(u64, u64)>,
    /// Whether the caller has fixed its activations.
    pub is_clamped: bool,
    pub is_guided: bool,
}

impl State {
    /// A cleared state.
    pub fn new(network: &Network) -> Self {
        let (plan, precision) = (&network.plan, network.plan.config.precision);
        let grids = plan.layers[1..].iter().map(|layer| layer.grid);
        let most =
            |count: fn(areanet_graph::Grid) -> usize| grids.clone().map(count).max().unwrap_or(0);
        let largest = Floats::zeros(most(|grid| grid.size));
        let slots = |it: &LayerPlan| {
            network.graph.projections[it.incoming.clone()].iter().map(|it| it.fields.slots()).sum()
        };
        let links = network.links.iter().zip(&network.graph.projections);
        Self {
            retina: network.retina.as_ref().map(Retina::scratch),
            layers: plan
                .layers
                .iter()
                .map(|it| LayerState::new(it, slots(it), precision))
                .collect(),
            links: links.map(|(link, it)| link.new_state(network.isa, plan, &it.fields)).collect(),
            answers: vec![vec![0.0; plan.classes()]; network.heads.len()],
            expected: Default::default(),
            age: 0,
            tick: 0,
            sweep: Sweep::default(),
            due: Vec::new(),
            stale: Vec::new(),
            chosen: vec![false; most(|grid| grid.neurons())],
            listed: vec![false; most(|grid| grid.areas())],
            scratch: vec![Scratch { down: largest.clone(), part: largest, ..Scratch::default() }],
            counts: Counts::new(plan),
        }
    }

    /// Makes sure that so many threads have a scratch.
    pub fn reserve_scratch(&mut self, threads: usize) {
        if self.scratch.len() < threads {
            self.scratch.resize(threads, self.scratch[0].clone());
        }
    }

    /// The free scores of the label, if there is one.
    pub fn label_scores(&self, label: Option<LayerId>) -> &[f32] {
        label.map_or(&[], |label| &self.layers[label].free.scores[..self.layers[label].size])
    }
}

impl LayerState {
    fn new(plan: &LayerPlan, slots: usize, precision: Precision) -> Self {
        let (grid, ports) = (plan.grid, plan.incoming.len());
        let (areas, size) =
            if ports == 0 { (0, grid.neurons()) } else { (grid.areas(), grid.size) };
        let stride = if plan.is_packed { size } else { size.next_multiple_of(LANES) };
        let patch_room = if plan.is_packed { Packs::patch_room(slots) } else { 0 };
        let floats = |is_used: bool| Floats::zeros(if is_used { areas * stride } else { 0 });
        let activations = Codes::zeros(areas.saturating_sub(1) * stride + size, precision);
        let free = Activity { scores: floats(true), activations, winners: vec![None; areas] };
        Self {
            size,
            stride,
            ports,
            guided: free.clone(),
            free,
            up: floats(true),
            held: floats(plan.settings.hold > 0.0 || plan.lateral_expectation().is_some()),
            sample: floats(plan.settings.pooling != Pooling::Max),
            best_moves: Floats::zeros(areas * ports * stride),
            patches: Floats::zeros(areas * patch_room),
            patch_room,
            gapless: (areas > 1 && stride > size).then(|| Codes::zeros(areas * size, precision)),
            version: 0,
            seen: vec![(0, 0); areas],
            is_clamped: false,
            is_guided: false,
        }
    }

    /// The free activations, neuron by neuron.
    #[inline]
    pub fn activations(&self) -> &Codes {
        self.gapless.as_ref().unwrap_or(&self.free.activations)
    }

    /// Overwrites the free scores and activations, given neuron by neuron.
    pub fn set(&mut self, isa: Isa, scores: &[f32], activations: &[f32]) {
        let mut spaced = vec![0.0; self.free.scores.len()];
        for (all, values) in [(&mut self.free.scores[..], scores), (&mut spaced, activations)] {
            for (area, values) in all.chunks_mut(self.stride).zip(values.chunks(self.size)) {
                area[..values.len()].copy_from_slice(values);
            }
        }
        self.free.activations.set_floats(isa, &spaced);
        self.close_gaps(0..self.seen.len());
        self.version += 1;
    }

    /// Leaves these areas with no score, no activation and no winner in `phase`.
    #[inline]
    pub fn silence(&mut self, silenced: &[u32], phase: Phase) {
        for &index in silenced {
            self.areas_mut(phase).only(index as usize).expect("the layer has it").clear();
        }
    }

    /// Brings [`LayerState::activations`] up to date with areas that were written.
    #[inline]
    pub fn close_gaps(&mut self, areas: impl Iterator<Item = usize>) {
        if let Some(gapless) = &mut self.gapless {
            for area in areas {
                let start = area * self.stride;
                gapless.copy_from(
                    area * self.size,
                    &self.free.activations,
                    start..start + self.size,
                );
            }
        }
    }

    #[inline]
    pub fn activity(&self, phase: Phase) -> &Activity {
        if phase == Phase::Guided && self.is_guided { &self.guided } else { &self.free }
    }

    #[inline]
    pub fn area_activations(&self, area: usize, phase: Phase) -> AreaCodes<'_> {
        self.activity(phase).activations.area(area, self.size, self.stride)
    }

    /// An area's part of one of this layer's arrays, with its padding.
    #[inline]
    pub fn part<'a>(&self, values: &'a [f32], area: usize) -> &'a [f32] {
        &values[area * self.stride..][..self.stride]
    }

    /// One of this layer's arrays, less its padding.
    pub fn unpadded<'a>(&self, values: &'a [f32]) -> impl Iterator<Item = f32> + use<'a> {
        let size = self.size;
        values.chunks_exact(self.stride).flat_map(move |area| &area[..size]).copied()
    }

    #[inline]
    pub fn area_moves(&self, area: usize, port: usize) -> &[f32] {
        self.part(&self.best_moves, area * self.ports + port)
    }

    /// All its areas, to write in `phase`.
    #[inline]
    pub fn areas_mut(&mut self, phase: Phase) -> Areas<'_> {
        let Activity { scores, activations, winners } =
            if phase == Phase::Free { &mut self.free } else { &mut self.guided };
        let (stride, precision) = (self.stride, activations.precision());
        Areas {
            first: 0,
            size: self.size,
            precision,
            up: Strided::new(&mut self.up, stride),
            held: Strided::new(&mut self.held, stride),
            sample: Strided::new(&mut self.sample, stride),
            patches: Strided::new(&mut self.patches, self.patch_room),
            best_moves: Strided::new(&mut self.best_moves, self.ports * stride),
            scores: Strided::new(scores, stride),
            activations: Strided::new(activations.words_mut(), precision.words(stride)),
            winners,
        }
    }
}

/// A run of a layer's areas, which one thread writes.
pub(crate) struct Areas<'a> {
    pub first: usize,
    size: usize,
    precision: Precision,
    pub up: Strided<'a, f32>,
    pub held: Strided<'a, f32>,
    pub sample: Strided<'a, f32>,
    pub patches: Strided<'a, f32>,
    pub best_moves: Strided<'a, f32>,
    pub scores: Strided<'a, f32>,
    pub activations: Strided<'a, f32>,
    pub winners: &'a mut [Option<u32>],
}

impl<'a> Areas<'a> {
    /// Runs `work` on each run of so many `areas`, with a thread and a scratch of its own.
    #[inline(always)]
    pub fn share(
        mut self,
        areas: usize,
        scratch: &mut [Scratch],
        workers: &Workers,
        work: impl Fn(&mut Areas, &mut Scratch) + Sync,
    ) {
        if areas >= self.winners.len() {
            return work(&mut self, &mut scratch[0]);
        }
        workers.each(self.shares(areas).zip(scratch), |(mut areas, scratch)| {
            work(&mut areas, scratch)
        });
    }

    fn shares(mut self, areas: usize) -> impl Iterator<Item = Self> {
        (0..self.winners.len().div_ceil(areas)).map(move |share| Self {
            first: self.first + share * areas,
            size: self.size,
            precision: self.precision,
            up: self.up.take(areas),
            held: self.held.take(areas),
            sample: self.sample.take(areas),
            patches: self.patches.take(areas),
            best_moves: self.best_moves.take(areas),
            scores: self.scores.take(areas),
            activations: self.activations.take(areas),
            winners: self
                .winners
                .split_off_mut(..areas.min(self.winners.len()))
                .unwrap_or_default(),
        })
    }

    /// The area at this place in the grid, if it is one of these.
    #[inline(always)]
    pub fn only(&mut self, index: usize) -> Option<Areas<'_>> {
        let row = index.wrapping_sub(self.first);
        Some(Areas {
            first: index,
            size: self.size,
            precision: self.precision,
            winners: std::slice::from_mut(self.winners.get_mut(row)?),
            up: self.up.only(row),
            held: self.held.only(row),
            sample: self.sample.only(row),
            patches: self.patches.only(row),
            best_moves: self.best_moves.only(row),
            scores: self.scores.only(row),
            activations: self.activations.only(row),
        })
    }

    /// Leaves them with no score, no activation and no winner.
    #[inline]
    pub fn clear(&mut self) {
        self.scores.all().fill(0.0);
        self.activations.all().fill(0.0);
        self.winners.fill(None);
    }

    /// What competing writes, with the `up` and the held scores that it reads.
    #[inline(always)]
    pub fn contestants(&mut self) -> (Contestants<'_>, [&[f32]; 2]) {
        let contestants = Contestants {
            first: self.first,
            size: self.size,
            scores: self.scores.all(),
            activations: (self.activations.all(), self.precision),
            winners: self.winners,
        };
        (contestants, [self.up.all(), self.held.all()])
    }
}
