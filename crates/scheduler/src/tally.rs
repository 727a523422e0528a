//! What is counted of each training frame, for the profile alone.

use areanet_rules::Codes;

use crate::engine::Input;
use crate::network::Network;
use crate::pruning::Changes;
use crate::solo::{Judge, is_right};
use crate::state::{Phase, State};
use crate::teach::Winners;

/// Active neurons are counted on one frame in this many. It is prime, so as not to keep step with clips.
const CENSUS: u64 = 31;

/// What the tally takes from a settled frame, on the thread that settled it.
pub(crate) struct Glimpse {
    pub winners: Winners,
    /// By hidden layer, how many neurons are active. Empty unless the frame is in the census.
    active: Vec<usize>,
    /// By hidden layer, its activations if it has a solo label.
    activations: Vec<Option<Codes>>,
}

impl Glimpse {
    pub fn new(network: &Network, tally: &Tally) -> Self {
        let winners =
            network.graph.layers.iter().map(|layer| {
                vec![None; if layer.areas.is_empty() { 0 } else { layer.grid.areas() }]
            });
        let room = |layer: &LayerTally| {
            layer.judge.solo().map(|solo| Codes::zeros(solo.bank.slots(), network.plan.precision))
        };
        let activations = tally.layers.iter().map(room).collect();
        Self { winners: winners.collect(), active: Vec::new(), activations }
    }

    /// Looks at the free state of the frame with this number.
    pub fn take(&mut self, state: &State, frame: u64) {
        for (winners, layer) in self.winners.iter_mut().zip(&state.shared.layers) {
            for (area, winner) in winners.iter_mut().enumerate() {
                *winner = layer.activity(area, Phase::Free).winner;
            }
        }
        self.active.clear();
        for (copy, layer) in self.activations.iter_mut().zip(&state.shared.layers[1..]) {
            let areas = || layer.areas.iter().map(|area| &area.free.activations);
            if frame.is_multiple_of(CENSUS) {
                self.active.push(areas().map(Codes::count_active).sum());
            }
            if let Some(copy) = copy {
                copy.set_parts(areas());
            }
        }
    }
}

/// How many of a number of things were so.
#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    some: u64,
    all: u64,
}

impl Share {
    fn add(&mut self, some: usize, all: usize) {
        self.some += some as u64;
        self.all += all as u64;
    }

    /// Gives the share, and starts anew.
    pub fn take(&mut self) -> Option<f64> {
        let Self { some, all } = std::mem::take(self);
        (all > 0).then(|| some as f64 / all as f64)
    }
}

pub(crate) struct LayerTally {
    area_size: usize,
    /// Each neuron's free wins, ever and when they were last measured.
    pub wins: Vec<u64>,
    pub measured: Vec<u64>,
    /// Since then: the neurons that were active, and the frames that its judge got right.
    pub active: Share,
    pub right: Share,
    pub judge: Judge,
    /// How alike its kernels were then.
    pub likeness: Option<f64>,
}

pub(crate) struct Tally {
    /// By hidden layer.
    pub layers: Vec<LayerTally>,
    /// By projection.
    pub changes: Vec<Changes>,
    /// By projection, its histogram when it was last measured.
    pub histograms: Vec<Vec<u64>>,
    /// The frames at which layers, and projections, were last measured.
    pub measured_at: [Option<u64>; 2],
}

impl Tally {
    pub fn new(network: &Network) -> Self {
        let layer = |layer: usize| {
            let grid = network.graph.layers[layer].grid;
            LayerTally {
                area_size: grid.size,
                wins: vec![0; grid.neurons()],
                measured: vec![0; grid.neurons()],
                active: Share::default(),
                right: Share::default(),
                judge: Judge::new(network, layer),
                likeness: None,
            }
        };
        let projections = network.graph.projections.len();
        Self {
            layers: network.plan.hidden_layers().map(layer).collect(),
            changes: vec![Changes::default(); projections],
            histograms: vec![Vec::new(); projections],
            measured_at: [None; 2],
        }
    }

    /// Counts a frame that the network's label gave these `scores`.
    pub fn count(&mut self, network: &Network, glimpse: &Glimpse, input: &Input, scores: &[f32]) {
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let winners = &glimpse.winners[index + 1];
            for (wins, winner) in layer.wins.chunks_exact_mut(layer.area_size).zip(winners) {
                wins[winner.unwrap_or(0) as usize] += u64::from(winner.is_some());
            }
            if let Some(&active) = glimpse.active.get(index) {
                layer.active.add(active, layer.wins.len());
            }
            let is_right = match (input.label, &mut layer.judge, &glimpse.activations[index]) {
                (Some(label), Judge::Label, _) => is_right(scores, label),
                (Some(label), Judge::Solo(solo), Some(seen)) => solo.sit(network, seen, label),
                _ => continue,
            };
            layer.right.add(is_right.into(), 1);
        }
    }
}
