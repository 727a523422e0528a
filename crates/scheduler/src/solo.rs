//! Solo labels: each reads one hidden layer alone, to measure what that layer knows. They drive
//! nothing, and no prediction depends on them.

use areanet_graph::{Bank, Moments};
use areanet_rules::margin::{self, Pupil};
use areanet_rules::{Codes, Readout};

use crate::network::Network;

/// A layer gets no solo label if that would have more weights than this.
const MOST_WEIGHTS: usize = 1 << 22;

/// How a hidden layer's own accuracy is measured.
pub(crate) enum Judge {
    /// The network's label reads this layer and no other.
    Label,
    Solo(Box<Solo>),
    Nobody,
}

impl Judge {
    pub fn new(network: &Network, layer: usize) -> Self {
        let plan = &network.plan;
        let (label, sources) = (&plan.layers[plan.label()], plan.layers[layer].grid.neurons());
        if label.inputs.iter().all(|input| input.source == layer) {
            return Self::Label;
        }
        if !plan.has_solo_labels || sources * label.grid.size > MOST_WEIGHTS {
            return Self::Nobody;
        }
        let bank = Bank::full(label.grid.size, sources, true);
        Self::Solo(Box::new(Solo::new(network, bank, Moments::new(sources), 0)))
    }

    pub fn solo(&self) -> Option<&Solo> {
        if let Self::Solo(solo) = self { Some(solo) } else { None }
    }
}

/// A standardised `margin` label.
pub(crate) struct Solo {
    /// Its working values are in `pupil`.
    pub bank: Bank,
    pub pupil: Pupil,
    pub lessons: u64,
    readout: Readout,
    scores: Vec<f32>,
    resting: Vec<bool>,
}

impl Solo {
    pub fn new(network: &Network, mut bank: Bank, moments: Moments, lessons: u64) -> Self {
        let (classes, sources) = (bank.neurons(), bank.slots());
        let readout =
            Readout::new(network.isa, &bank, &moments.means, network.plan.precision, false);
        let mut pupil = Pupil::new(sources, sources);
        (pupil.working, pupil.moments) = (bank.take_working(), moments);
        Self {
            bank,
            pupil,
            lessons,
            readout,
            scores: vec![0.0; classes],
            resting: vec![false; classes],
        }
    }

    /// Predicts a frame from its layer's activations, then learns it. Says whether it was right.
    pub fn sit(&mut self, network: &Network, activations: &Codes, label: u32) -> bool {
        let isa = network.isa;
        self.scores.fill(0.0);
        self.readout.add_up(isa, activations, &mut self.scores);
        let is_right = is_right(&self.scores, label);
        if network.plan.is_lesson(&self.scores, label) {
            let (pupils, inputs) =
                (std::slice::from_mut(&mut self.pupil), [(&self.bank, activations)]);
            margin::teach(isa, pupils, &inputs, label as usize, &self.resting, &mut self.scores);
        }
        self.lessons += 1;
        if let Some(rate) = margin::averaging_rate(self.lessons) {
            margin::average(isa, &mut self.bank, &mut self.pupil, rate);
            self.readout.refresh(isa, &self.bank, &self.pupil.moments.means);
        }
        is_right
    }
}

/// Whether `label` is the first class with the highest score.
pub(crate) fn is_right(scores: &[f32], label: u32) -> bool {
    let (before, from) = scores.split_at(label as usize);
    before.iter().all(|&score| score < from[0]) && from.iter().all(|&score| score <= from[0])
}
