//! The `margin` head: an averaged passive-aggressive classifier.
//!
//! Each sample moves working values, which no answer reads. Now and then the weights take a step
//! towards them, and so are their average over time. Once the head is protected, a [`Guard`] decides
//! what each sample moves.

use areanet_graph::{Bank, LARGEST_WEIGHT};
use areanet_kernels::margin::{self, Port};
use areanet_kernels::{Codes, Isa, Moments, Readout};
use parking_lot::Mutex;

use super::guard::{self, CLASSES_AT_A_TIME, Classifier, Guard};
use super::head::{ArrayNames, Head, HeadSetup, Sample};
use super::presence::{Heirs, best};
use super::rehearsal::{Rehearsal, scatter};
use super::votes::{self, Votes};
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
    /// Until it is protected it notes ever fewer frames: from this one on, and down to one in so many.
    noting: (u64, u64),
    readouts: Vec<Readout>,
    /// There are some once it is protected.
    heirs: Option<Heirs>,
    /// The port of the input, and the votes on it, once classes were added to a table's model.
    input: Option<usize>,
    votes: Option<Votes>,
    working: Mutex<Working>,
}

/// Aligned, so that writing it does not disturb the threads that read the rest.
#[repr(align(128))]
struct Working {
    ports: Vec<Port>,
    scores: Vec<f32>,
    /// By class, whether it has had no sample since classes were added. A guard knows better.
    resting: Vec<bool>,
    rehearsal: Rehearsal,
    guard: Option<Guard>,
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
        let (scores, resting) = (vec![0.0; classes], vec![false; classes]);
        let working =
            Working { ports, scores, resting, rehearsal: Rehearsal::new(setup), guard: None };
        let noting = match enough {
            // It is there to save time.
            Some(_) => (256, 16),
            None => (1024, if setup.is_table { 4 } else { 1 }),
        };
        let (input, working) = (setup.input, Mutex::new(working));
        Self { isa, enough, noting, readouts, heirs: None, input, votes: None, working }
    }

    /// Adds up what the weights give, with these `votes`.
    fn score(&self, sources: &[&Codes], votes: Option<&Votes>, scores: &mut [f32]) {
        for (readout, source) in self.readouts.iter().zip(sources) {
            readout.add_up(self.isa, source, scores);
        }
        if let Some((votes, input)) = votes.zip(self.input) {
            votes.add(sources[input], scores);
        }
        self.heirs.iter().for_each(|heirs| heirs.apply(scores));
    }

    fn falls_short(&self, scores: &[f32], label: u32) -> bool {
        !self.enough.is_some_and(|lead| margin::leads_by(scores, label as usize, lead))
    }

    fn average(&mut self, banks: &mut [Bank], rate: f32) {
        for (port, bank) in banks.iter_mut().enumerate() {
            margin::average(self.isa, bank, &mut self.working.get_mut().ports[port], rate);
            self.refresh(port, bank);
        }
    }

    /// Exchanges the classes whose labels were, and moves the average as the guard says.
    fn learn_guarded(&mut self, banks: &mut [Bank]) {
        let (isa, classes) = (self.isa, banks[0].neurons());
        let Working { ports, rehearsal, guard: Some(guard), .. } = self.working.get_mut() else {
            return;
        };
        let (mut averaging, mut has_swapped) = (guard.averaging(classes), false);
        // Pruned classes differ in their connections, so they must learn their new frames instead.
        while let Some([one, other]) =
            banks.iter().all(Bank::is_full).then(|| guard.presence.next_swap()).flatten()
        {
            for bank in &mut *banks {
                let mut weights = bank.kernel(one).weights.to_vec();
                bank.weights_mut(other).swap_with_slice(&mut weights);
                bank.weights_mut(one).copy_from_slice(&weights);
            }
            rehearsal.swap(one, other);
            has_swapped = true;
        }
        self.heirs = Some(guard.presence.heirs());
        self.votes.take_if(|_| guard.harm.ends_votes());
        let latest = self.votes.as_ref().zip(rehearsal.gaussians.as_ref());
        if latest.is_some_and(|(votes, latest)| has_swapped || votes.is_stale(latest)) {
            self.votes = rehearsal.votes();
        }
        if has_swapped {
            // What the working values have learned since the labels changed is all harm.
            let mut classifier = Classifier { isa, banks, ports };
            (0..classes).for_each(|class| classifier.roll_back(class));
            guard.caught_up();
            averaging = Some(guard::Averaging { rate: 0.0, is_partial: false });
        }
        let Some(guard::Averaging { rate, is_partial }) = averaging else { return };
        if !is_partial {
            return self.average(banks, rate);
        }
        for ((bank, port), readout) in banks.iter_mut().zip(&*ports).zip(&mut self.readouts) {
            for class in (0..classes).filter(|&class| !guard.rests(class)) {
                margin::average_class(isa, bank, port, class, rate);
            }
            readout.refresh_some(isa, bank, &port.moments.means, &|class| !guard.rests(class));
        }
    }

    fn refresh(&mut self, port: usize, bank: &Bank) {
        let means = &self.working.get_mut().ports[port].moments.means;
        self.readouts[port].refresh(self.isa, bank, means);
    }
}

/// How many sources `bank` has, and how many of all `banks` still have a connection.
fn sources(bank: &Bank, banks: &[Bank]) -> [usize; 2] {
    [bank.slots(), banks.iter().map(connected).sum()]
}

/// How many of its sources still have a connection.
fn connected(bank: &Bank) -> usize {
    (0..bank.slots()).filter(|&slot| bank.fan_out(slot) > 0).count()
}

/// The owner of arrays that are no part of the model's digest.
fn state(names: &ArrayNames, part: &str) -> String {
    format!("state.{}.{part}", names.head)
}

impl Head for Margin {
    fn answer(&self, _: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        self.score(sources, self.votes.as_ref(), scores);
    }

    fn wants(&self, scores: &[f32], label: u32) -> bool {
        self.heirs.is_some() || self.falls_short(scores, label)
    }

    fn notes(&self, frame: u64) -> bool {
        let (start, rarest) = self.noting;
        self.heirs.is_some()
            || scatter(frame).leading_zeros() >= (frame / start).clamp(1, rarest).ilog2()
    }

    fn note(&self, sources: &[&Codes], label: u32) {
        self.working.lock().rehearsal.add(sources, label as usize);
    }

    fn accumulate(&self, banks: &[Bank], sources: &[&Codes], label: u32) {
        let Working { ports, scores, resting, rehearsal, guard } = &mut *self.working.lock();
        let (isa, class) = (self.isa, label as usize);
        resting[class] = false;
        let Some(guard) = guard else {
            return margin::update(isa, ports, (banks, sources), class, resting, scores);
        };
        let mut is_right = |votes| {
            scores.fill(0.0);
            self.score(sources, votes, scores);
            best(scores, 0..scores.len()) == Some(class)
        };
        // While many classes are absent, weights that lean to the others would look better.
        let votes = self.votes.as_ref().filter(|_| guard.presence.lacks_few());
        let with = votes.map(|votes| is_right(Some(votes)));
        // These scores stay, as the weights must learn what the votes already know.
        let without = is_right(None);
        with.into_iter().for_each(|with| guard.harm.add([without, with]));
        let is_wanted = self.falls_short(scores, label);
        guard.learn(&mut Classifier { isa, banks, ports }, rehearsal, (class, scores), is_wanted);
    }

    fn is_due(&self, number: u64) -> bool {
        margin::averaging_rate(number).is_some()
            || (self.heirs.is_some() && number.is_multiple_of(guard::LONGEST_INTERVAL))
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        if self.heirs.is_some() {
            self.learn_guarded(banks);
        } else if let Some(rate) = margin::averaging_rate(sample.number) {
            self.average(banks, rate);
        }
    }

    fn protect(&mut self, banks: &[Bank], samples: u64) {
        let Working { ports, guard: unguarded @ None, resting, .. } = self.working.get_mut() else {
            return;
        };
        let guard = unguarded.insert(Guard::new(resting.len(), samples, samples > 0));
        let mut classifier = Classifier { isa: self.isa, banks, ports };
        (0..resting.len()).for_each(|class| classifier.roll_back(class));
        self.heirs = Some(guard.presence.heirs());
    }

    fn keeps(&self, class: usize) -> bool {
        self.working.lock().rehearsal.remembers(class)
    }

    fn holds_layers(&self) -> bool {
        self.heirs.is_some() && self.working.lock().guard.as_ref().is_some_and(Guard::holds_layers)
    }

    fn recollection(&self, banks: &[Bank]) -> Vec<Option<f32>> {
        let Working { ports, scores, rehearsal, .. } = &mut *self.working.lock();
        let averaged = |(port, bank): (&Port, &Bank)| {
            Port::new(bank.parts().weights.clone(), port.moments.clone(), sources(bank, banks))
        };
        let mut ports: Vec<_> = ports.iter().zip(banks).map(averaged).collect();
        let classes = 0..scores.len();
        let share = |class| {
            let (mut right, mut all) = (0, 0);
            // Each costs as much as a frame, and few are enough where there are many classes.
            rehearsal.recollect(class, (2048 / classes.len()).max(1), |row| {
                margin::read(self.isa, &mut ports, row, false);
                margin::score(self.isa, &ports, banks, classes.clone(), scores);
                let lowest = scores.iter().copied().fold(0.0, f32::min);
                scores.iter_mut().for_each(|score| *score -= lowest);
                self.heirs.iter().for_each(|heirs| heirs.apply(scores));
                right += u16::from(best(scores, classes.clone()) == Some(class));
                all += 1_u16;
            });
            (all > 0).then(|| f32::from(right) / f32::from(all))
        };
        classes.clone().map(share).collect()
    }

    /// A new class starts level with the others. Those rest until their next sample, so that
    /// a stream of new classes alone does not overwrite them.
    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        let Working { ports, scores, resting, rehearsal, guard } = self.working.get_mut();
        let (isa, known) = (self.isa, resting.len());
        // The average starts anew, and the working values are noisier than it is.
        let mut classifier = Classifier { isa, banks, ports };
        let moving = (0..known).filter(|&class| guard.as_ref().is_none_or(|it| !it.rests(class)));
        moving.for_each(|class| classifier.roll_back(class));
        *resting = (0..classes).map(|class| class < known).collect();
        scores.resize(classes, 0.0);
        rehearsal.grow(classes);
        let mut peers = known;
        if let Some(guard) = guard {
            guard.grow(classes);
            self.heirs = Some(guard.presence.heirs());
            peers = known.min(CLASSES_AT_A_TIME);
            // A class that has no notes would lose to all that have.
            let can_vote = self.votes.is_some() || (0..known).all(|it| rehearsal.remembers(it));
            let votes = guard.was_trained && can_vote && classes <= votes::MOST_CLASSES;
            self.votes = votes.then(|| rehearsal.votes()).flatten();
        }
        // A new class is connected to every source.
        let were = banks.iter().map(connected).sum();
        let are = banks.iter().map(Bank::slots).sum();
        for ((bank, port), readout) in banks.iter_mut().zip(ports).zip(&mut self.readouts) {
            port.recount(were, are);
            let mut level = vec![0.0; bank.slots()];
            for kernel in (0..peers).map(|class| bank.kernel(class)) {
                kernel.for_each_slot(|place, slot| level[slot] += kernel.weights[place]);
            }
            level.iter_mut().for_each(|sum| *sum /= peers as f32);
            bank.add_neurons(classes, &level);
            port.working.extend_from_slice(&bank.parts().weights[port.working.len()..]);
            readout.refresh_some(isa, bank, &port.moments.means, &|class| class >= known);
        }
    }

    fn rewired(&mut self, port: usize, before: &Bank, after: &Bank) {
        let working = &mut self.working.get_mut().ports[port].working;
        *working = after.carry_over(before, working);
        let ports = &mut self.working.get_mut().ports;
        let (were, are) = (connected(before), connected(after));
        ports.iter_mut().for_each(|port| port.recount(were, are));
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
        let Working { ports, resting, rehearsal, guard, .. } = &*self.working.lock();
        if let Some((guard, heirs)) = guard.as_ref().zip(self.heirs.as_ref()) {
            guard.save(&state(names, "guard"), arrays);
            heirs.save(&state(names, "guard"), arrays);
        }
        rehearsal.save(&state(names, "rehearsal"), arrays);
        self.votes.iter().for_each(|it| it.save(&format!("{}.votes", names.head), arrays));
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
        let Working { resting, rehearsal, guard, .. } = self.working.get_mut();
        rehearsal.load(&state(names, "rehearsal"), arrays)?;
        self.votes = rehearsal.load_votes(&format!("{}.votes", names.head), arrays)?;
        let (owner, classes) = (&state(names, "guard"), resting.len());
        (*guard, self.heirs) = (None, None);
        if arrays.has(owner, "counts") {
            *guard = Some(Guard::load(classes, owner, arrays)?);
            self.heirs = Some(Heirs::load(classes, owner, arrays)?);
        }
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
