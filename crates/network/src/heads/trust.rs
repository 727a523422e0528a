//! The `trust` head: each layer votes, and whichever has lately been right gets the say.

use std::iter::repeat_n;

use areanet_graph::{Bank, valid_weight};
use areanet_kernels::{Codes, Isa};
use smallvec::SmallVec;

use super::head::{ArrayNames, Head, HeadSetup, Sample, Voters, grow_with_zeros};
use super::logistic::{self, Logistic, softmax};
use super::presence::best;
use super::recency::Recency;
use crate::arrays::{Arrays, Store};
use crate::error::Result;
use crate::few::few;
use crate::registry::Named;

inventory::submit!(Named::head(
    "trust",
    "For streams that drift. Each hidden layer votes with the labels that its active neurons have \
     won, the input votes through two softmax regressions, and each vote counts by a learned trust.",
    |setup, _| Ok(Box::new(Trust::new(setup))),
));

/// The size of a trust's steps, and the most that it can reach.
const STEP: f32 = 0.03;
const MOST_TRUST: f32 = 64.0;
/// How far a winner's weights move towards the label, if it stood for it and if not.
const CONFIRMED: f32 = 0.1;
const CORRECTED: f32 = 0.25;
/// A run is short up to this length, and classes are many past this number.
const SHORT_RUN: u32 = 16;
const MANY_CLASSES: usize = 12;
/// The class of a neuron that has met no label.
const NONE: u32 = u32::MAX;

struct Trust {
    isa: Isa,
    classes: usize,
    layers: Vec<Layer>,
    /// The input's port and its regressions, if it is read.
    input: Option<(usize, Logistic)>,
    /// Which of `layers` has the most neurons, and so remembers longest.
    largest: Option<usize>,
    /// By voter, its trust and the running mean square of that's gradient.
    trusts: Vec<f32>,
    squares: Vec<f32>,
    steps: u32,
    recency: Recency,
    was_right: bool,
    /// Where runs are short, the trusts and the regressions as the latest one found them. They are
    /// so quick that the first frames of a flood would leave their mark.
    before_run: Vec<f32>,
    /// Room for those of the frame that is learned.
    votes: Vec<f32>,
}

struct Layer {
    port: usize,
    /// By neuron, the class to which its weight is strongest.
    classes: Vec<u32>,
    /// By class, how many neurons stand for it.
    neurons: Vec<u32>,
}

impl Trust {
    fn new(&HeadSetup { banks, classes, input, isa, .. }: &HeadSetup) -> Self {
        let layer = |port: usize| Layer {
            port,
            classes: vec![NONE; banks[port].slots()],
            neurons: vec![0; classes],
        };
        let layers: Vec<_> = (0..banks.len()).filter(|&it| Some(it) != input).map(layer).collect();
        let largest = (0..layers.len()).max_by_key(|&index| layers[index].classes.len());
        let voters = layers.len() + input.map_or(0, |_| logistic::STEPS.len());
        Self {
            isa,
            classes,
            layers,
            input: input.map(|port| (port, Logistic::new(banks[port].slots(), classes))),
            largest,
            trusts: (0..voters).map(|it| if Some(it) == largest { 2.0 } else { 1.0 }).collect(),
            squares: vec![0.0; voters],
            steps: 0,
            recency: Recency::new(classes),
            was_right: false,
            before_run: Vec::new(),
            votes: Vec::new(),
        }
    }

    /// Writes a row of shares for each voter: the hidden layers, then the regressions.
    fn vote(&self, banks: &[Bank], sources: &[&Codes], votes: &mut Vec<f32>) {
        votes.clear();
        votes.resize(self.trusts.len() * self.classes, 0.0);
        let (of_layers, of_input) = votes.split_at_mut(self.layers.len() * self.classes);
        for (layer, shares) in self.layers.iter().zip(of_layers.chunks_exact_mut(self.classes)) {
            vote(self.isa, &banks[layer.port], sources[layer.port], shares);
        }
        self.input
            .iter()
            .for_each(|(port, logistic)| logistic.vote(self.isa, sources[*port], of_input));
    }

    /// `score = Σ trust · vote`.
    fn mix(&self, votes: &[f32], scores: &mut [f32]) {
        for (shares, trust) in votes.chunks_exact(self.classes).zip(&self.trusts) {
            scores.iter_mut().zip(shares).for_each(|(score, share)| *score += trust * share);
        }
    }

    /// Each trust follows the gradient of the label's log-likelihood, in steps of even size.
    fn learn_trusts(&mut self, votes: &[f32], label: usize) {
        let mut expected = few::<_, 16>(repeat_n(0.0, self.classes));
        self.mix(votes, &mut expected);
        softmax(self.isa, &mut expected);
        self.steps = (self.steps + 1).min(100);
        let voters = self.trusts.iter_mut().zip(&mut self.squares);
        for (shares, (trust, square)) in votes.chunks_exact(self.classes).zip(voters) {
            let mean: f32 = shares.iter().zip(&expected).map(|(share, p)| share * p).sum();
            let gradient = shares[label] - mean;
            *square = (*square + (gradient * gradient - *square) / self.steps as f32).max(1e-20);
            *trust = (*trust + STEP * gradient / (square.sqrt() + 1e-3)).clamp(0.0, MOST_TRUST);
        }
    }
}

/// `share = Σ a·w / Σ a`, over the active neurons.
fn vote(isa: Isa, bank: &Bank, activations: &Codes, shares: &mut [f32]) {
    let mut active = SmallVec::<(usize, f32), 128>::new();
    activations.for_each_active(isa, |neuron, activation| active.push((neuron, activation)));
    let total = active.iter().map(|it| it.1).sum::<f32>().max(f32::MIN_POSITIVE);
    let (weights, slots, is_full) = (&bank.parts().weights, bank.slots(), bank.is_full());
    // Neuron by neuron, so that the classes' sums do not wait for each other.
    for &(neuron, activation) in &active {
        let part = activation / total;
        if is_full {
            let column = weights[neuron..].iter().step_by(slots);
            shares.iter_mut().zip(column).for_each(|(share, weight)| *share += part * weight);
        } else {
            let weight = |class| bank.weight(class, neuron).unwrap_or(0.0);
            shares.iter_mut().enumerate().for_each(|(class, share)| *share += part * weight(class));
        }
    }
}

impl Layer {
    /// Moves a neuron's outgoing weights towards `label` by `rate`.
    fn teach(&mut self, bank: &mut Bank, neuron: usize, label: usize, rate: f32) {
        let is_full = bank.is_full();
        for class in 0..bank.neurons() {
            if let Some(place) =
                if is_full { Some(neuron) } else { bank.kernel(class).place(neuron) }
            {
                let weight = &mut bank.weights_mut(class)[place];
                *weight = valid_weight(*weight + rate * (f32::from(class == label) - *weight));
            }
        }
        let known = self.classes[neuron] as usize;
        if known == NONE as usize || bank.weight(label, neuron) > bank.weight(known, neuron) {
            self.neurons.get_mut(known).into_iter().for_each(|count| *count -= 1);
            self.neurons[label] += 1;
            self.classes[neuron] = label as u32;
        }
    }
}

impl Head for Trust {
    fn answer(&self, banks: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        self.answer_keeping(banks, sources, scores, &mut Vec::new());
    }

    fn answer_keeping(
        &self,
        banks: &[Bank],
        sources: &[&Codes],
        scores: &mut [f32],
        votes: &mut Vec<f32>,
    ) {
        self.vote(banks, sources, votes);
        // The quick voters have forgotten a resting class, so only the slowest can speak for it.
        if let Some(largest) = self.largest {
            let shares = &votes[largest * self.classes..][..self.classes];
            let best = best(shares, 0..self.classes).unwrap_or(0);
            if self.recency.resting[best] {
                let trust = self.trusts.iter().sum::<f32>().max(1.0);
                return scores.iter_mut().zip(shares).for_each(|(score, it)| *score = trust * it);
            }
        }
        self.mix(votes, scores);
    }

    fn attend(&mut self, label: u32, was_right: bool) {
        self.was_right = was_right;
        self.recency.attend(label, was_right);
        let (length, limit) = (self.recency.run_length(), self.recency.limit());
        let weights = self.input.as_mut().map_or(&mut [][..], |input| &mut input.1.weights);
        if length == 1 {
            self.before_run.clear();
        }
        // Among many classes a copy for each frame would cost too much, and one frame does little.
        if limit <= SHORT_RUN && length == 1 + u32::from(self.classes > MANY_CLASSES) {
            self.before_run.extend_from_slice(&self.trusts);
            self.before_run.extend_from_slice(weights);
        } else if self.recency.is_habituated() && length == limit + 1 && !self.before_run.is_empty()
        {
            let (trusts, earlier) = self.before_run.split_at(self.trusts.len());
            self.trusts.copy_from_slice(trusts);
            weights.copy_from_slice(earlier);
        }
    }

    fn keeps(&self, _: usize) -> bool {
        true
    }

    fn is_habituated(&self) -> bool {
        self.recency.is_habituated()
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        let (label, mut votes) = (sample.label as usize, std::mem::take(&mut self.votes));
        sample.kept.clone_into(&mut votes);
        if votes.is_empty() {
            self.vote(banks, sample.sources, &mut votes);
        }
        if self.recency.is_fair_test(label) {
            self.learn_trusts(&votes, label);
        }
        if let Some((port, logistic)) = &mut self.input {
            let votes = &mut votes[self.layers.len() * self.classes..];
            logistic.learn(self.isa, sample.sources[*port], votes, label);
        }
        self.votes = votes;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let (port, bank) = (layer.port, &mut banks[layer.port]);
            for &(_, winner) in sample.winners.iter().filter(|it| it.0 == port) {
                let class = layer.classes[winner] as usize;
                let rate = match self.recency.resting.get(class) {
                    None => 1.0,
                    _ if class == label => CONFIRMED,
                    Some(true) => 0.0,
                    Some(false) => CORRECTED,
                };
                if Some(index) == self.largest && class < self.classes {
                    self.recency.weigh(label, class, &layer.neurons);
                }
                layer.teach(bank, winner, label, rate);
            }
            for &(_, recruit) in sample.recruits.iter().filter(|it| it.0 == port) {
                layer.teach(bank, recruit, label, 1.0);
            }
        }
        self.recency.count(label, self.was_right);
    }

    fn voters(&self, port: usize) -> Option<Voters<'_>> {
        let Layer { classes, neurons, .. } = self.layers.iter().find(|it| it.port == port)?;
        Some(Voters { classes, neurons, resting: &self.recency.resting })
    }

    fn answers_by(&self, port: usize) -> bool {
        self.voters(port).is_some()
    }

    fn grow(&mut self, banks: &mut [Bank], classes: usize) {
        grow_with_zeros(banks, classes);
        self.layers.iter_mut().for_each(|layer| layer.neurons.resize(classes, 0));
        self.input.iter_mut().for_each(|input| input.1.grow(classes));
        self.recency.grow(classes);
        self.before_run.clear();
        self.classes = classes;
    }

    fn widen(&mut self, inputs: usize) -> bool {
        self.input.iter_mut().for_each(|input| input.1.widen(inputs));
        self.before_run.clear();
        true
    }

    fn bytes(&self, port: usize) -> usize {
        let input = self.input.as_ref().filter(|input| input.0 == port);
        4 * (self.voters(port).map_or(0, |it| it.classes.len())
            + input.map_or(0, |it| it.1.weights.len()))
    }

    fn save(&self, names: &ArrayNames, arrays: &mut Arrays) {
        arrays.put(&names.head, "trusts", [&self.trusts[..], &self.squares].concat());
        arrays.put(&names.head, "steps", vec![self.steps, self.before_run.is_empty().into()]);
        arrays.put(&names.head, "before_run", self.before_run.clone());
        for layer in &self.layers {
            arrays.put(&names.banks[layer.port], "classes", layer.classes.clone());
        }
        if let Some((port, logistic)) = &self.input {
            arrays.put(&names.banks[*port], "regressions", logistic.weights.clone());
        }
        self.recency.save(&format!("{}.recency", names.head), arrays);
    }

    fn load(&mut self, _: &[Bank], names: &ArrayNames, arrays: &mut Arrays) -> Result<()> {
        let (voters, classes) = (self.trusts.len(), self.classes);
        let is_trust = |it| (0.0..=MOST_TRUST).contains(&it);
        self.trusts = arrays.take(&names.head, "trusts", 2 * voters, is_trust)?;
        self.squares = self.trusts.split_off(voters);
        let steps = arrays.take(&names.head, "steps", 2, |it| it <= 100)?;
        let kept = voters + self.input.as_ref().map_or(0, |input| input.1.weights.len());
        let (kept, is_weight) = (if steps[1] == 0 { kept } else { 0 }, |it: f32| it.abs() < 1e12);
        (self.steps, self.before_run) =
            (steps[0], arrays.take(&names.head, "before_run", kept, is_weight)?);
        for layer in &mut self.layers {
            let (name, len) = (&names.banks[layer.port], layer.classes.len());
            layer.classes =
                arrays.take(name, "classes", len, |it| it == NONE || (it as usize) < classes)?;
            layer.neurons.fill(0);
            let known = layer.classes.iter().filter(|&&class| class != NONE);
            known.for_each(|&class| layer.neurons[class as usize] += 1);
        }
        if let Some((port, Logistic { weights, .. })) = &mut self.input {
            *weights = arrays.take(&names.banks[*port], "regressions", weights.len(), is_weight)?;
        }
        self.recency.load(&format!("{}.recency", names.head), arrays)
    }
}
