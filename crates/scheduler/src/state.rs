//! The state of a frame: all that settling writes.

use areanet_graph::Projection;
use areanet_rules::{
    Codes, Down, Floats, LANES, Normalised, Normaliser, Pooling, Retina, Row, Rows, Seen,
    UpScratch, View, prefetch,
};
use smallvec::SmallVec;

use crate::network::Network;
use crate::order::Sweep;
use crate::tally::Counts;

/// Scores and activations of one phase.
#[derive(Clone, Debug)]
pub(crate) struct Activity {
    pub scores: Floats,
    pub activations: Codes,
    pub winner: Option<u32>,
}

/// One area. Aligned so that two threads' areas share no cache line.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct AreaState {
    /// With the label free. Only this carries over to the next frame.
    pub free: Activity,
    /// With the label clamped, where [`LayerState::is_guided`].
    pub guided: Activity,
    pub up: Floats,
    /// `hold` times the previous frame's scores. Empty in a layer with no hold.
    pub held: Floats,
    /// Under mean pooling, the matches at the move that the area learns at. Empty otherwise.
    pub sample: Floats,
    /// For each incoming projection, each neuron's best move.
    pub best_moves: SmallVec<[Floats; 1]>,
}

impl AreaState {
    /// Starts to load the beginning of what an update writes.
    pub fn prefetch(&self) {
        prefetch(&self.up[..LANES]);
        prefetch(&self.free.scores[..LANES]);
        prefetch(&self.free.activations.bytes()[..1]);
        prefetch(&self.best_moves[0][..LANES]);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LayerState {
    pub areas: Vec<AreaState>,
    /// Rises whenever the free activations may have changed.
    pub version: u64,
    /// For each area, the summed versions below and above that its scores came from.
    pub seen: Vec<(u64, u64)>,
    /// Whether the caller has fixed its activations.
    pub is_clamped: bool,
    /// Whether the clamped label has given it other winners in this frame.
    pub is_guided: bool,
}

/// Which activity a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Free,
    Guided,
}

impl LayerState {
    pub fn activity(&self, area: usize, phase: Phase) -> &Activity {
        let area = &self.areas[area];
        if phase == Phase::Guided && self.is_guided { &area.guided } else { &area.free }
    }
}

/// What the areas of a frame read of each other.
#[derive(Clone, Debug)]
pub(crate) struct Shared {
    /// The frame, where a retina stands between it and the input.
    pub seen: Option<Seen>,
    pub input: Codes,
    /// By the graph's layer index. The input's has no areas.
    pub layers: Vec<LayerState>,
    /// By projection, with the version of the source that it shows.
    pub views: Vec<(View, u64)>,
    /// By projection, its source where it has a normaliser.
    pub normalised: Vec<Option<Normalised>>,
    /// By projection, its rows of positions where a tied layer pools over them.
    pub rows: Vec<Vec<Row>>,
    /// What a `margin` label passes down: its active classes, by [`Phase`].
    pub expected: [Vec<(usize, f32)>; 2],
    /// Frames since the state was cleared, this one not counted.
    pub age: u64,
    /// The frame's number while learning, and its age while predicting.
    pub tick: u64,
}

/// Buffers of one thread.
#[derive(Clone, Debug, Default)]
#[repr(align(128))]
pub(crate) struct Scratch {
    pub up: UpScratch,
    pub down: DownScratch,
    /// Holds the largest area.
    pub part: Floats,
    pub pattern: Vec<f32>,
    pub live_pattern: Vec<f32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DownScratch {
    pub sums: Down,
    /// Holds the largest area.
    pub down: Floats,
}

/// An area that a wave updates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Due {
    pub area: u32,
    /// Whether its sources changed since it last computed `up`.
    pub needs_up: bool,
}

#[derive(Clone, Debug)]
#[repr(align(128))]
pub(crate) struct State {
    pub shared: Shared,
    pub sweep: Sweep,
    pub due: Vec<Due>,
    /// Under `neuron` order, which neurons and areas of the wave's layer are in the wave.
    pub chosen: Vec<bool>,
    pub listed: Vec<bool>,
    /// One for each thread that has worked on this state.
    pub scratch: Vec<Scratch>,
    /// What was counted of the frames that settled here in a block, until the tally takes it.
    pub counts: Counts,
}

impl State {
    /// A cleared state.
    pub fn new(network: &Network) -> Self {
        let (graph, precision) = (&network.graph, network.plan.precision);
        let layers = graph.layers.iter().zip(&network.plan.layers).map(|(layer, plan)| {
            if layer.incoming.is_empty() {
                return LayerState::default();
            }
            let floats = Floats::zeros(layer.grid.size);
            let free = Activity {
                scores: floats.clone(),
                activations: Codes::zeros(layer.grid.size, precision),
                winner: None,
            };
            let area = AreaState {
                guided: free.clone(),
                free,
                held: if plan.settings.hold > 0.0 { floats.clone() } else { Floats::default() },
                sample: if plan.settings.pooling == Pooling::Mean {
                    floats.clone()
                } else {
                    Floats::default()
                },
                best_moves: SmallVec::from_elem(floats.clone(), layer.incoming.len()),
                up: floats,
            };
            let count = layer.grid.areas();
            LayerState {
                areas: vec![area; count],
                seen: vec![(0, 0); count],
                ..LayerState::default()
            }
        });
        let links = graph.projections.iter().zip(&network.normalisers);
        let view = |(link, normaliser): (&Projection, &Option<Normaliser>)| {
            let mut view = View::new(&link.fields, precision);
            if normaliser.is_some() {
                view.pad_with_level(network.isa);
            }
            view.is_dense =
                normaliser.is_some() || network.plan.is_dense(link.source, link.destination);
            (view, 0)
        };
        let grids = graph.layers[1..].iter().map(|layer| layer.grid);
        let largest = Floats::zeros(grids.clone().map(|grid| grid.size).max().unwrap_or(0));
        Self {
            shared: Shared {
                input: Codes::zeros(graph.layers[0].grid.neurons(), precision),
                layers: layers.collect(),
                views: links.clone().map(view).collect(),
                normalised: links
                    .map(|(link, normaliser)| {
                        normaliser
                            .as_ref()
                            .map(|_| Normalised::new(link.fields.source(), precision))
                    })
                    .collect(),
                seen: network.retina.as_ref().map(Retina::room),
                rows: network
                    .rows
                    .iter()
                    .map(|rows| vec![Row::default(); rows.as_ref().map_or(0, Rows::count)])
                    .collect(),
                expected: Default::default(),
                age: 0,
                tick: 0,
            },
            sweep: Sweep::default(),
            due: Vec::new(),
            counts: Counts::default(),
            chosen: vec![false; grids.clone().map(|grid| grid.neurons()).max().unwrap_or(0)],
            listed: vec![false; grids.map(|grid| grid.areas()).max().unwrap_or(0)],
            scratch: vec![Scratch {
                down: DownScratch { sums: Down::default(), down: largest.clone() },
                part: largest,
                ..Scratch::default()
            }],
        }
    }

    /// Makes sure that so many threads have a scratch.
    pub fn staff(&mut self, threads: usize) {
        if self.scratch.len() < threads {
            self.scratch.resize(threads, self.scratch[0].clone());
        }
    }
}

impl Shared {
    /// The label's free scores.
    pub fn label_scores(&self) -> &[f32] {
        let label = &self.layers[self.layers.len() - 1].areas[0].free;
        &label.scores[..label.activations.len()]
    }
}
