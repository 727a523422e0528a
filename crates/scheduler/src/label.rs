//! Teaching a `margin` label, which can go on while other frames settle.

use areanet_rules::Codes;
use areanet_rules::margin::{self, Pupil};

use crate::network::Network;

/// Holds the label's working values while a batch is learned. Settling never reads them.
pub(crate) struct MarginTeacher {
    pupils: Vec<Pupil>,
    z: Vec<f32>,
    /// By class, whether it has had no lesson since classes were added. It is saved as a win rate of zero.
    resting: Vec<bool>,
}

impl MarginTeacher {
    /// Borrows the working values. Under the `winner` rule there are none, and it does nothing.
    pub fn begin(network: &mut Network) -> Self {
        let (projections, graph) = (network.margin_projections().to_vec(), &mut network.graph);
        let sources = projections.iter().map(|&link| graph.projections[link].fields.slots()).sum();
        let pupils = projections.into_iter().map(|link| {
            let moments = std::mem::take(&mut graph.projections[link].moments);
            Pupil::new(graph.bank_mut(link, 0), moments, sources)
        });
        let pupils = pupils.collect();
        let rates = &network.graph.layers[network.plan.label()].areas[0].counters.win_rates;
        Self {
            pupils,
            resting: rates.iter().map(|&rate| rate == 0.0).collect(),
            z: vec![0.0; rates.len()],
        }
    }

    /// Gives the working values back.
    pub fn end(&mut self, network: &mut Network) {
        let rates = &mut network.graph.layers[network.plan.label()].areas[0].counters.win_rates;
        for (rate, &rests) in rates.iter_mut().zip(&self.resting) {
            if *rate == 0.0 && !rests {
                *rate = 1.0 / self.resting.len() as f32;
            }
        }
        for (port, pupil) in self.pupils.drain(..).enumerate() {
            let link = network.margin_projections()[port];
            network.graph.bank_mut(link, 0).put_working(pupil.working);
            network.graph.projections[link].moments = pupil.moments;
        }
    }

    /// One lesson, on the free activations of each of the label's sources.
    pub fn teach<'a>(
        &mut self,
        network: &'a Network,
        sources: impl Iterator<Item = &'a Codes> + Clone,
        label: u32,
    ) {
        if !self.pupils.is_empty() {
            self.resting[label as usize] = false;
            let banks = &network.graph.layers[network.plan.label()].areas[0].banks;
            margin::teach(
                network.isa,
                &mut self.pupils,
                banks.iter().zip(sources),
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
