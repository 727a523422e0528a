//! Teaching a `margin` label, which can go on while other frames settle.

use areanet_rules::Codes;
use areanet_rules::margin::{self, Pupil};

use smallvec::SmallVec;

use crate::network::Network;

/// Holds the label's working values while a batch is learned. Settling never reads them.
#[derive(Default)]
pub(crate) struct MarginTeacher {
    pupils: Vec<Pupil>,
    z: Vec<f32>,
    /// By class, whether it has had no lesson since classes were added. It is saved as a win rate of zero.
    resting: Vec<bool>,
}

impl MarginTeacher {
    /// One that has borrowed nothing. Under the `winner` rule it has no pupils, and does nothing.
    pub fn new(network: &Network) -> Self {
        let links = network.margin_projections().iter();
        let sources = links.map(|&link| network.graph.projections[link].fields.slots());
        let (all, classes) =
            (sources.clone().sum(), network.plan.layers[network.plan.label()].grid.size);
        let pupils = sources.map(|own| Pupil::new(own, all)).collect();
        Self { pupils, z: vec![0.0; classes], resting: vec![false; classes] }
    }

    /// Borrows the working values.
    pub fn begin(&mut self, network: &mut Network) {
        for (port, pupil) in self.pupils.iter_mut().enumerate() {
            let link = network.margin_projections()[port];
            pupil.working = network.graph.bank_mut(link, 0).take_working();
            pupil.moments = std::mem::take(&mut network.graph.projections[link].moments);
        }
        let rates = &network.graph.layers[network.plan.label()].areas[0].counters.win_rates;
        self.resting.iter_mut().zip(rates).for_each(|(rests, &rate)| *rests = rate == 0.0);
    }

    /// Gives the working values back.
    pub fn end(&mut self, network: &mut Network) {
        let rates = &mut network.graph.layers[network.plan.label()].areas[0].counters.win_rates;
        for (rate, &rests) in rates.iter_mut().zip(&self.resting) {
            if *rate == 0.0 && !rests {
                *rate = 1.0 / self.resting.len() as f32;
            }
        }
        for (port, pupil) in self.pupils.iter_mut().enumerate() {
            let link = network.margin_projections()[port];
            network.graph.bank_mut(link, 0).put_working(std::mem::take(&mut pupil.working));
            network.graph.projections[link].moments = std::mem::take(&mut pupil.moments);
        }
    }

    /// One lesson, on the free activations of each of the label's sources.
    pub fn teach<'a>(
        &mut self,
        network: &'a Network,
        sources: impl Iterator<Item = &'a Codes>,
        label: u32,
    ) {
        if !self.pupils.is_empty() {
            self.resting[label as usize] = false;
            let banks = &network.graph.layers[network.plan.label()].areas[0].banks;
            let inputs: SmallVec<[_; 4]> = banks.iter().zip(sources).collect();
            margin::teach(
                network.isa,
                &mut self.pupils,
                &inputs,
                label as usize,
                &self.resting,
                &mut self.z,
            );
        }
    }

    /// Updates the average, if that is due after so many lessons.
    pub fn average(&mut self, network: &mut Network, lessons: u64) {
        let Some(rate) = margin::averaging_rate(lessons) else { return };
        let label = network.plan.label();
        let banks = network.graph.layers[label].areas[0].banks.iter_mut();
        for ((bank, readout), pupil) in banks.zip(&mut network.readouts).zip(&mut self.pupils) {
            margin::average(network.isa, bank, pupil, rate);
            readout.refresh(network.isa, bank, &pupil.moments.means);
        }
    }
}
