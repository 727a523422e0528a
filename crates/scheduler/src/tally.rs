//! What is counted of each training frame, for the profile alone.

use areanet_rules::Codes;

use crate::network::Network;
use crate::pruning::Changes;
use crate::solo::{Judge, is_right};
use crate::state::Shared;

/// Active neurons are counted on one frame in this many. It is prime, so as not to keep step with clips.
const CENSUS: u64 = 31;

/// How many of a number of things were so.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub some: u64,
    pub all: u64,
}

impl Share {
    fn add(&mut self, some: u64, all: u64) {
        self.some += some;
        self.all += all;
    }

    /// Gives the share, and starts anew.
    pub fn take(&mut self) -> Option<f64> {
        let Self { some, all } = std::mem::take(self);
        (all > 0).then(|| some as f64 / all as f64)
    }
}

/// The counts that need no order, so that each thread can keep its own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    /// By hidden layer, each neuron's free wins.
    pub wins: Vec<Vec<u64>>,
    /// By hidden layer, the neurons that were active.
    pub active: Vec<Share>,
    /// The frames that the network's label got right.
    pub right: Share,
}

impl Counts {
    fn new(network: &Network) -> Self {
        let layers = &network.graph.layers[network.plan.hidden_layers()];
        Self {
            wins: layers.iter().map(|layer| vec![0; layer.grid.neurons()]).collect(),
            active: vec![Share::default(); layers.len()],
            right: Share::default(),
        }
    }

    /// Counts the free state of a training frame.
    pub fn add(&mut self, network: &Network, shared: &Shared, label: Option<u32>) {
        if self.wins.is_empty() {
            *self = Self { right: self.right, ..Self::new(network) };
        }
        // A black frame says nothing of a layer's health, and nor does one before any learning.
        let frame = shared.seen.as_ref().map_or(&shared.input, |seen| &seen.picture);
        let is_census = (shared.tick + 1).is_multiple_of(CENSUS) && frame.count_active() > 0;
        let layers = self.wins.iter_mut().zip(&mut self.active).zip(&shared.layers[1..]);
        for ((wins, active), layer) in layers {
            let (areas, neurons) = (layer.areas.iter().map(|area| &area.free), wins.len());
            for (wins, area) in wins.chunks_exact_mut(neurons / areas.len()).zip(areas.clone()) {
                wins[area.winner.unwrap_or(0) as usize] += u64::from(area.winner.is_some());
            }
            if is_census {
                let count: usize = areas.map(|area| area.activations.count_active()).sum();
                active.add(count as u64, neurons as u64);
            }
        }
        if let Some(label) = label {
            self.right.add(is_right(shared.label_scores(), label).into(), 1);
        }
    }

    /// Adds what another thread has counted.
    pub fn absorb(&mut self, other: Self) {
        for (wins, more) in self.wins.iter_mut().zip(other.wins) {
            wins.iter_mut().zip(more).for_each(|(wins, more)| *wins += more);
        }
        let active = self.active.iter_mut().zip(other.active);
        for (share, more) in active.chain([(&mut self.right, other.right)]) {
            share.add(more.some, more.all);
        }
    }
}

pub(crate) struct LayerTally {
    /// Each neuron's free wins, and how alike the kernels were, when they were last measured.
    pub measured: Vec<u64>,
    pub likeness: Option<f64>,
    pub judge: Judge,
    /// The frames that a solo label has got right since.
    pub right: Share,
}

pub(crate) struct Tally {
    /// The wins are of all frames, and the rest is of those since it was last measured.
    pub counts: Counts,
    /// By hidden layer.
    pub layers: Vec<LayerTally>,
    /// By projection.
    pub changes: Vec<Changes>,
    /// By projection, its histogram when it was last measured.
    pub histograms: Vec<Vec<u64>>,
    /// The frames at which layers, and projections, were last measured.
    pub measured_at: [Option<u64>; 2],
}

/// By hidden layer, its activations in one frame if it has a solo label.
pub(crate) type SoloInputs = Vec<Option<Codes>>;

impl Tally {
    pub fn new(network: &Network) -> Self {
        let layer = |layer: usize| LayerTally {
            measured: vec![0; network.graph.layers[layer].grid.neurons()],
            likeness: None,
            judge: Judge::new(network, layer),
            right: Share::default(),
        };
        let projections = network.graph.projections.len();
        Self {
            counts: Counts::new(network),
            layers: network.plan.hidden_layers().map(layer).collect(),
            changes: vec![Changes::default(); projections],
            histograms: vec![Vec::new(); projections],
            measured_at: [None; 2],
        }
    }

    /// Room for what the solo labels read of one frame.
    pub fn solo_inputs(&self, network: &Network) -> SoloInputs {
        let room = |layer: &LayerTally| {
            layer.judge.solo().map(|solo| Codes::zeros(solo.bank.slots(), network.plan.precision))
        };
        self.layers.iter().map(room).collect()
    }

    /// Lets each solo label predict a frame and learn it.
    pub fn examine(&mut self, network: &Network, inputs: &SoloInputs, label: u32) {
        for (layer, activations) in self.layers.iter_mut().zip(inputs) {
            if let (Judge::Solo(solo), Some(activations)) = (&mut layer.judge, activations) {
                layer.right.add(solo.sit(network, activations, label).into(), 1);
            }
        }
    }
}

/// Copies a frame's free activations for the solo labels.
pub(crate) fn copy_solo_inputs(shared: &Shared, inputs: &mut SoloInputs) {
    for (copy, layer) in inputs.iter_mut().zip(&shared.layers[1..]) {
        if let Some(copy) = copy {
            copy.set_parts(layer.areas.iter().map(|area| &area.free.activations));
        }
    }
}
