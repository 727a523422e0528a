//! Settling a frame: sweeps, scores and activations.

use std::ops::Range;

use areanet_network::{FairnessTarget, Input, Order, Values};
use areanet_scheduler::Schedule;

use super::doubt::Doubt;
use super::formulas::*;
use super::memory::Activity;
use super::whiten::LEVEL;
use super::{Memory, Oracle};

/// What lasts for one frame.
pub struct Frame {
    /// Its number in the stream or, when predicting, its place in its clip.
    pub tick: u64,
    /// Its values, before any retina.
    pub picture: Vec<f64>,
    /// By projection, owner and neuron.
    pub kernels: Vec<Vec<Vec<Kernel>>>,
    /// By layer and neuron, as of its area's latest update.
    pub up: Vec<Vec<f64>>,
    /// The same for the match at the move that mean pooling samples.
    pub samples: Vec<Vec<f64>>,
    /// By layer and neuron, `hold` times its score on the previous frame.
    held: Vec<Vec<f64>>,
    /// By projection and destination neuron, how far its best move led.
    pub move_leads: Vec<Vec<f64>>,
}

/// A neuron's weights as drive reads them: `codes` times `unit`.
pub struct Kernel {
    pub codes: Vec<f64>,
    pub unit: f64,
}

impl Oracle {
    /// `number` is the frame's number in the stream, or `None` when predicting.
    pub(super) fn settle(&mut self, input: &Input, number: Option<u64>) -> Frame {
        self.doubt = Doubt::default();
        let mut frame = self.begin(input, number);
        let schedule = self.wiring.config.schedule;
        let sweeps = schedule.sweeps.map_or(self.wiring.hidden_layers().len() + 2, |n| n as usize);
        let (tick, mut units) = (frame.tick, Vec::new());
        let each =
            |layer| if schedule.order == Order::Neuron { self.wiring.size(layer) } else { 1 };
        let counts =
            (1..=self.wiring.label()).map(|layer| (self.wiring.areas(layer) * each(layer)) as u32);
        let seed = (schedule.order != Order::Layered).then_some(self.seed);
        let shuffler = Schedule {
            units: [0].into_iter().chain(counts).collect(),
            neighbours: Vec::new(),
            seed,
        };
        for sweep in 0..sweeps {
            shuffler.order(tick, sweep, &mut units);
            for unit in &units {
                let (layer, index) = (unit.layer as usize, unit.index as usize);
                let (area, neurons) = match schedule.order {
                    Order::Neuron => (index / self.wiring.size(layer), index..index + 1),
                    Order::Area | Order::Layered => (index, self.span(layer, index)),
                };
                self.update(&mut frame, layer, area, neurons);
            }
        }
        frame
    }

    fn begin(&mut self, input: &Input, number: Option<u64>) -> Frame {
        let memory = &mut self.memory;
        memory.age = if input.reset { 0 } else { memory.age + 1 };
        if input.reset {
            for activity in &mut memory.activities {
                activity.scores.fill(0.0);
                activity.activations.fill(0.0);
            }
            memory.moves.iter_mut().for_each(|moves| moves.fill(0));
            memory.earlier.iter_mut().flatten().for_each(|activations| activations.fill(0.0));
        }
        let picture: Vec<f64> = match input.values {
            Values::Bytes(bytes) => bytes.iter().map(|&byte| f64::from(byte) / 255.0).collect(),
            Values::Floats(floats) => floats.iter().copied().map(f64::from).collect(),
        };
        self.memory.activities[0].activations = self.sense(&picture);

        let memory = &self.memory;
        let held = memory.activities.iter().zip(&self.wiring.settings).map(|(before, layer)| {
            before.scores.iter().map(|score| flush(f64::from(layer.hold) * score)).collect()
        });
        let zeros: Vec<_> =
            memory.activities.iter().map(|layer| vec![0.0; layer.scores.len()]).collect();
        Frame {
            tick: number.unwrap_or(memory.age),
            picture,
            kernels: (0..memory.banks.len()).map(|link| self.read_weights(memory, link)).collect(),
            up: zeros.clone(),
            samples: zeros,
            held: held.collect(),
            move_leads: memory.moves.iter().map(|moves| vec![f64::INFINITY; moves.len()]).collect(),
        }
    }

    /// Scores some of an area's neurons afresh. Its best moves and activations follow.
    fn update(&mut self, frame: &mut Frame, layer: usize, area: usize, neurons: Range<usize>) {
        self.drive_up(frame, layer, area);
        let expectation = self.wiring.settings[layer].expectation;
        let fresh = self.scores(frame, &self.memory.activities, layer, area, expectation);
        let first = self.span(layer, area).start;
        let mut activity = self.memory.activities[layer].clone();
        neurons.for_each(|neuron| activity.scores[neuron] = fresh[neuron - first]);
        self.compete(layer, area, &mut activity);
        self.memory.activities[layer] = activity;
    }

    /// `max(up + expectation · down, held)` for each neuron of an area.
    pub(super) fn scores(
        &self,
        frame: &Frame,
        activities: &[Activity],
        layer: usize,
        area: usize,
        expectation: f32,
    ) -> Vec<f64> {
        let links = if expectation > 0.0 { self.wiring.feeds(layer) } else { Vec::new() };
        let downs: Vec<_> =
            links.iter().map(|&link| self.down(frame, activities, link, area)).collect();
        let score = |(index, neuron): (usize, usize)| {
            let up = frame.up[layer][neuron];
            let down: f64 = downs.iter().map(|down| down[index] / downs.len() as f64).sum();
            let drive = if up > 0.0 { up + f64::from(expectation) * down } else { 0.0 };
            drive.max(frame.held[layer][neuron])
        };
        self.span(layer, area).enumerate().map(score).collect()
    }

    /// Gives an area the activations and the winner that its scores call for.
    pub(super) fn compete(&self, layer: usize, area: usize, activity: &mut Activity) {
        let (settings, span) = (&self.wiring.settings[layer], self.span(layer, area));
        let mut scores = activity.scores[span.clone()].to_vec();
        if max(&scores) <= 0.0 {
            activity.activations[span].fill(0.0);
            activity.winners[area] = None;
            return;
        }
        if settings.fairness.acts_on == FairnessTarget::Activation {
            let counters = &self.memory.counters[layer][self.wiring.owner(layer, area)];
            for (neuron, score) in scores.iter_mut().enumerate() {
                *score += bias(settings.fairness, counters, neuron);
            }
        }
        let cuts = !self.wiring.is_margin(layer);
        let (activations, gain) = activate(settings, cuts, &scores, &self.doubt);
        activity.activations[span].copy_from_slice(&self.rounded(activations, gain));
        activity.winners[area] = Some(self.doubt.best("a winner", &scores));
    }

    pub(super) fn rounded(&self, values: Vec<f64>, gain: f64) -> Vec<f64> {
        let round = |&value: &f64| round_activation(value, gain, &self.doubt);
        let cap = |value: &f64| value.min(1e6);
        if self.wiring.rounds() {
            values.iter().map(round).collect()
        } else {
            values.iter().map(cap).collect()
        }
    }

    /// A projection's kernels at the network's precision, by owner and neuron.
    pub(super) fn read_weights(&self, memory: &Memory, link: usize) -> Vec<Vec<Kernel>> {
        let is_margin = self.wiring.is_margin(self.wiring.links[link].destination);
        let read = |kernel: &Vec<f64>, all: &[Vec<f64>]| {
            if !self.wiring.rounds() {
                return Kernel { codes: kernel.clone(), unit: 1.0 };
            }
            let strongest = if is_margin { max(&all.concat()) } else { max(kernel) };
            let codes = kernel.iter().map(|&weight| weight_code(weight, strongest, is_margin));
            Kernel { codes: codes.collect(), unit: strongest / 127.0 }
        };
        let banks = memory.banks[link].iter().map(|bank| &bank.weights);
        banks.map(|all| all.iter().map(|kernel| read(kernel, all)).collect()).collect()
    }

    /// The free activations in each slot of an area's kernel under a move. A flat patch of a
    /// normalised source counts as silent.
    pub(super) fn seen(&self, link: usize, area: usize, shift: usize) -> Vec<f64> {
        let seen = self.seen_in(&self.source(link), link, area, shift);
        let is_silent = self.is_normalised(link) && shaped(&seen) <= 1e-5;
        if is_silent { vec![0.0; seen.len()] } else { seen }
    }

    pub(super) fn seen_in(
        &self,
        source: &[f64],
        link: usize,
        area: usize,
        shift: usize,
    ) -> Vec<f64> {
        let padding = if self.is_normalised(link) { LEVEL } else { 0.0 };
        let sees = self.wiring.links[link].sees[area][shift].iter();
        sees.map(|slot| slot.map_or(padding, |at| source[at])).collect()
    }

    /// An area's neurons among its layer's.
    pub(super) fn span(&self, layer: usize, area: usize) -> Range<usize> {
        area * self.wiring.size(layer)..(area + 1) * self.wiring.size(layer)
    }
}
