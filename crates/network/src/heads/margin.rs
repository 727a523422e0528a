//! The `margin` head: an averaged passive-aggressive classifier.
//!
//! Each sample moves working values, which no answer reads. Now and then the weights take a step
//! towards them, and so are their average over time.

use areanet_graph::{Bank, LARGEST_WEIGHT};
use areanet_kernels::margin::{self, Port};
use areanet_kernels::{Codes, Isa, Moments, Readout};
use parking_lot::Mutex;

use super::head::{ArrayNames, Head, HeadSetup, Sample};
use crate::arrays::{Arrays, Store};
use crate::error::Result;
use crate::registry::Named;

inventory::submit!(Named::head(
    "margin",
    "An averaged passive-aggressive classifier: the true class gains on its strongest rival, \
     which loses, until it leads by a margin.",
    |setup, _| Ok(Box::new(Margin::new(setup))),
));

struct Margin {
    isa: Isa,
    enough: Option<f32>,
    readouts: Vec<Readout>,
    working: Mutex<Working>,
}

/// Aligned, so that writing it does not disturb the threads that read the rest.
#[repr(align(128))]
struct Working {
    ports: Vec<Port>,
    scores: Vec<f32>,
    /// By class, whether it has had no sample since classes were added.
    resting: Vec<bool>,
}

impl Margin {
    fn new(setup: &HeadSetup) -> Self {
        let HeadSetup { banks, flows_down, classes, standardise, enough, precision, isa, .. } =
            *setup;
        let port = |bank: &Bank| {
            let moments = Moments::new(if standardise { bank.slots() } else { 0 });
            Port::new(vec![0.0; bank.live()], moments, sources(bank, banks))
        };
        let ports: Vec<Port> = banks.iter().map(port).collect();
        let readouts = (banks.iter().zip(&ports).zip(flows_down))
            .map(|((bank, port), &down)| {
                Readout::new(isa, bank, &port.moments.means, precision, down)
            })
            .collect();
        let working = Working { ports, scores: vec![0.0; classes], resting: vec![false; classes] };
        Self { isa, enough, readouts, working: Mutex::new(working) }
    }

    fn refresh(&mut self, port: usize, bank: &Bank) {
        let means = &self.working.get_mut().ports[port].moments.means;
        self.readouts[port].refresh(self.isa, bank, means);
    }
}

/// How many sources `bank` has, and all `banks` together.
fn sources(bank: &Bank, banks: &[Bank]) -> [usize; 2] {
    [bank.slots(), banks.iter().map(Bank::slots).sum()]
}

impl Head for Margin {
    fn answer(&self, _: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        for (readout, source) in self.readouts.iter().zip(sources) {
            readout.add_up(self.isa, source, scores);
        }
    }

    fn wants(&self, scores: &[f32], label: u32) -> bool {
        !self.enough.is_some_and(|lead| margin::leads_by(scores, label as usize, lead))
    }

    fn accumulate(&self, banks: &[Bank], sources: &[&Codes], label: u32) {
        let Working { ports, scores, resting } = &mut *self.working.lock();
        resting[label as usize] = false;
        margin::update(self.isa, ports, (banks, sources), label as usize, resting, scores);
    }

    fn is_due(&self, number: u64) -> bool {
        margin::averaging_rate(number).is_some()
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        let Some(rate) = margin::averaging_rate(sample.number) else { return };
        for (port, bank) in banks.iter_mut().enumerate() {
            margin::average(self.isa, bank, &mut self.working.get_mut().ports[port], rate);
            self.refresh(port, bank);
        }
    }

    /// A new class starts level with the others. Those rest until their next sample, so that
    /// a stream of new classes alone does not overwrite them.
    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        let Working { scores, resting, .. } = self.working.get_mut();
        let known = resting.len();
        *resting = (0..classes).map(|class| class < known).collect();
        scores.resize(classes, 0.0);
        for (port, bank) in banks.iter_mut().enumerate() {
            let mean = |slot| {
                // An empty `sum` is -0, which is no valid weight.
                let weights = (0..known).filter_map(|class| bank.weight(class, slot));
                weights.fold(0.0, |sum, weight| sum + weight) / known as f32
            };
            *bank = bank.grow(classes, &(0..bank.slots()).map(mean).collect::<Vec<_>>());
            // The average starts anew, and the working values are noisier than it is.
            self.working.get_mut().ports[port].working.clone_from(&bank.parts().weights);
            self.refresh(port, bank);
        }
    }

    fn rewired(&mut self, port: usize, before: &Bank, after: &Bank) {
        let working = &mut self.working.get_mut().ports[port].working;
        *working = after.carry_over(before, working);
        self.refresh(port, after);
    }

    fn readout(&self, port: usize) -> Option<&Readout> {
        self.readouts.get(port)
    }

    fn bytes(&self, port: usize) -> usize {
        let Port { working, moments, .. } = &self.working.lock().ports[port];
        self.readouts[port].bytes() + size_of::<f32>() * (working.len() + 4 * moments.means.len())
    }

    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {
        let Working { ports, resting, .. } = &*self.working.lock();
        let rate = |&rests: &bool| if rests { 0.0 } else { 1.0 / resting.len() as f32 };
        arrays.put(&names.head, "win_rates", resting.iter().map(rate).collect());
        for (Port { working, moments, .. }, name) in ports.iter().zip(&names.banks) {
            let Moments { means, squares, seen, open_sums, open_squares, open } = moments;
            arrays.put(name, "working", working.clone());
            arrays.put(name, "moments", [&means[..], squares, open_sums, open_squares].concat());
            arrays.put(name, "moment_counts", vec![*seen, *open]);
        }
    }

    fn load(&mut self, banks: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        let resting = &mut self.working.get_mut().resting;
        if arrays.has(&names.head, "win_rates") {
            let is_rate = |rate: f32| (0.0..=1.0).contains(&rate);
            let rates = arrays.take(&names.head, "win_rates", resting.len(), is_rate)?;
            *resting = rates.iter().map(|&rate| rate == 0.0).collect();
        }
        for (index, (bank, name)) in banks.iter().zip(&names.banks).enumerate() {
            let port = &mut self.working.get_mut().ports[index];
            let size = port.moments.means.len();
            let working =
                arrays.take(name, "working", bank.live(), |it: f32| it.abs() <= LARGEST_WEIGHT)?;
            let values =
                arrays.take(name, "moments", 4 * size, |it: f32| (0.0..1e18).contains(&it))?;
            let counts = arrays.take(name, "moment_counts", 2, |count: u32| count <= 1 << 20)?;
            let [means, squares, open_sums, open_squares] =
                [0, 1, 2, 3].map(|row| values[row * size..][..size].to_vec());
            let moments = Moments {
                means,
                squares,
                seen: counts[0],
                open_sums,
                open_squares,
                open: counts[1],
            };
            *port = Port::new(working, moments, sources(bank, banks));
            self.refresh(index, bank);
        }
        Ok(())
    }
}
