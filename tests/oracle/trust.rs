//! The network for a table's stream against its formulas in `f64`.
//!
//! Each frame is worked out from the arrays that the engine saved before it, and compared with
//! those that it saves after. Which classes rest is taken from there too; `drifting.rs` tests that.

use std::collections::BTreeMap;

use areanet_network::*;

use crate::cases::Dice;
use crate::drifting::{Blobs, engine_of, input};

const SIZES: [usize; 3] = [6, 17, 40];
const NONE: f64 = u32::MAX as f64;

type Memory = BTreeMap<String, Vec<f64>>;

fn memory(engine: &Engine) -> Memory {
    let numbers = |array| match array {
        Array::U32(values) => values.into_iter().map(f64::from).collect(),
        Array::F32(values) => values.into_iter().map(f64::from).collect(),
        _ => Vec::new(),
    };
    engine.save().into_iter().map(|(name, array)| (name, numbers(array))).collect()
}

fn first_best(values: impl Iterator<Item = (usize, f64)>) -> Option<usize> {
    values.reduce(|best, it| if it.1 > best.1 { it } else { best }).map(|it| it.0)
}

fn softmax(scores: &[f64]) -> Vec<f64> {
    let sum: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.iter().map(|score| score.exp() / sum).collect()
}

/// A bias, and for each input its `z` and twelve triangular bumps.
fn features(frame: &[f64]) -> Vec<f64> {
    let of = |&value: &f64| {
        let z = 16.0 * (value - 0.5);
        let place = (z.clamp(-2.5, 2.5) + 2.5) * 11.0 / 5.0;
        let bumps = (0..12).map(move |bump| (1.0 - (place - f64::from(bump)).abs()).max(0.0));
        [z].into_iter().chain(bumps).map(move |it| if value == 0.5 { 0.0 } else { it })
    };
    [1.0].into_iter().chain(frame.iter().flat_map(of)).collect()
}

struct Step<'a> {
    old: &'a Memory,
    new: Memory,
    frame: Vec<f64>,
    classes: usize,
    resting: Vec<bool>,
}

impl Step<'_> {
    fn of(&self, layer: usize, name: &str) -> &[f64] {
        &self.old[&name.replace('#', &format!("layer{layer}"))]
    }

    fn set(&mut self, layer: usize, name: &str) -> &mut [f64] {
        self.new.get_mut(&name.replace('#', &format!("layer{layer}"))).unwrap()
    }

    fn squares(&self, layer: usize, neuron: usize) -> Vec<f64> {
        let weights = &self.of(layer, "input-#.weights")[neuron * self.frame.len()..];
        self.frame.iter().zip(weights).map(|(a, w)| (a - w).powi(2)).collect()
    }

    fn distance(&self, layer: usize, neuron: usize) -> f64 {
        let terms =
            self.squares(layer, neuron).into_iter().zip(self.of(layer, "input-#.relevances"));
        1e-8 + terms.map(|(square, relevance)| square * relevance).sum::<f64>()
    }

    fn scores(&self, layer: usize) -> Vec<f64> {
        let wins = self.of(layer, "#.wins").iter().enumerate();
        wins.map(|(at, &wins)| if wins > 0.0 { 1e-8 / self.distance(layer, at) } else { 0.0 })
            .collect()
    }

    /// The best neuron among those whose class passes.
    fn nearest(&self, layer: usize, passes: impl Fn(f64) -> bool) -> Option<usize> {
        let (scores, classes) = (self.scores(layer), self.of(layer, "#-label.classes"));
        first_best(scores.into_iter().enumerate().filter(|it| it.1 > 0.0 && passes(classes[it.0])))
    }

    fn votes(&self) -> Vec<Vec<f64>> {
        let of_layer = |layer: usize| {
            let scores = self.scores(layer);
            let (mean, max) = (
                scores.iter().sum::<f64>() / scores.len() as f64,
                scores.iter().copied().fold(0.0, f64::max),
            );
            let theta = mean + 0.3 * (max - mean);
            let active: Vec<_> = scores.iter().map(|score| (score - theta).max(0.0)).collect();
            let total = active.iter().sum::<f64>().max(1e-300);
            let rows = self.of(layer, "#-label.weights").chunks(scores.len());
            rows.map(|row| row.iter().zip(&active).map(|(w, a)| w * a / total).sum()).collect()
        };
        let of_input = |voter: usize| {
            let score = |class: usize| {
                let rows = self.old["input-label.regressions"].chunks(2 * self.classes);
                rows.zip(features(&self.frame))
                    .map(|(w, x)| w[voter * self.classes + class] * x)
                    .sum()
            };
            softmax(&(0..self.classes).map(score).collect::<Vec<f64>>())
        };
        (0..SIZES.len()).map(of_layer).chain((0..2).map(of_input)).collect()
    }

    fn mixed(&self) -> Vec<f64> {
        let (votes, trusts) = (self.votes(), &self.old["label.trusts"]);
        (0..self.classes).map(|it| votes.iter().zip(trusts).map(|(v, t)| v[it] * t).sum()).collect()
    }

    fn answer(&self) -> Vec<f64> {
        let (slowest, trusts) = (&self.votes()[2], &self.old["label.trusts"][..5]);
        match self.resting[first_best(slowest.iter().copied().enumerate()).unwrap()] {
            true => slowest.iter().map(|it| it * trusts.iter().sum::<f64>().max(1.0)).collect(),
            false => self.mixed(),
        }
    }

    fn learn_relevances(&mut self, layer: usize, label: f64, number: f64) {
        let boost = if number < 1000.0 { 1.0 } else { 2.0 };
        if number >= 1000.0 && (number * 0.618_033_988_749_895).fract() >= 0.25 {
            return;
        }
        let pair = [true, false].map(|own| self.nearest(layer, |class| (class == label) == own));
        let ([Some(hit), Some(miss)], false) = (pair, self.resting.contains(&true)) else { return };
        let [near, far] = [hit, miss].map(|it| self.distance(layer, it));
        let [to_hit, to_miss] = [hit, miss].map(|it| self.squares(layer, it));
        let (relevances, squares) =
            self.set(layer, "input-#.relevances").split_at_mut(to_hit.len());
        for (at, (relevance, square)) in relevances.iter_mut().zip(squares).enumerate() {
            let slope = 2.0 * (near * to_miss[at] - far * to_hit[at]) / (near + far).powi(2);
            let gradient = slope * *relevance;
            *square += (gradient * gradient - *square) / (number + 1.0).min(100.0);
            let change = (gradient / square.max(1e-18).sqrt()).clamp(-3.0, 3.0);
            *relevance *= 1.0 + boost * (0.002 + (number + 10.0).powf(-0.5)) * change;
            *relevance = relevance.max(1e-3);
        }
        let largest = relevances.iter().copied().fold(0.0, f64::max);
        relevances.iter_mut().for_each(|relevance| *relevance /= largest);
    }

    /// Who takes the frame whole, or else whether the winner moves.
    fn recruit(&self, layer: usize, winner: Option<usize>, label: f64) -> Result<usize, bool> {
        let (classes, idle) = (self.of(layer, "#-label.classes"), self.of(layer, "#.idle"));
        let idlest = |open: &dyn Fn(f64) -> bool| {
            first_best(idle.iter().copied().enumerate().filter(|it| open(classes[it.0])))
                .ok_or(false)
        };
        let count = |class: usize| classes.iter().filter(|&&it| it == class as f64).count();
        let rests = |class: f64| class != label && self.resting[class as usize];
        let is_poor = count(label as usize)
            < classes.len()
                / (0..self.classes).filter(|&it| count(it) > 0 || it as f64 == label).count();
        if let Some(unused) = self.of(layer, "#.wins").iter().position(|&wins| wins == 0.0) {
            Ok(unused)
        } else if layer == 0 {
            idlest(&|_| true)
        } else if is_poor && self.resting.contains(&true) {
            let richest = (0..self.classes).max_by_key(|&class| count(class)).unwrap();
            idlest(&|class| class == richest as f64)
        } else if classes[winner.unwrap()] == label || rests(classes[winner.unwrap()]) {
            Err(classes[winner.unwrap()] == label)
        } else {
            idlest(&|class| !rests(class))
        }
    }

    fn teach(&mut self, layer: usize, neuron: usize, label: f64, rate: f64) {
        let weights = self.set(layer, "#-label.weights")[neuron..].iter_mut().step_by(SIZES[layer]);
        let moved = weights.enumerate().map(|(class, weight)| {
            *weight += rate * (f64::from(class as f64 == label) - *weight);
            (class, *weight)
        });
        let strongest = first_best(moved).unwrap();
        self.set(layer, "#-label.classes")[neuron] = strongest as f64;
    }

    fn learn_layer(&mut self, layer: usize, label: f64) {
        let winner = self.nearest(layer, |_| true);
        let recruit = self.recruit(layer, winner, label);
        if let Some(learner) = recruit.ok().or(winner.filter(|_| recruit == Err(true))) {
            let wins = if recruit.is_ok() { 1.0 } else { self.of(layer, "#.wins")[learner] + 1.0 };
            self.set(layer, "#.wins")[learner] = wins;
            self.set(layer, "#.idle").iter_mut().for_each(|idle| *idle += 1.0);
            self.set(layer, "#.idle")[learner] = 0.0;
            let frame = self.frame.clone();
            let weights = &mut self.set(layer, "input-#.weights")[learner * frame.len()..];
            weights
                .iter_mut()
                .zip(frame)
                .for_each(|(w, a)| *w += (1.0 / wins).max(0.05) * (a - *w));
        }
        if let Some(winner) = winner {
            let rate = match self.of(layer, "#-label.classes")[winner] {
                NONE => 1.0,
                class if class == label => 0.1,
                class => 0.25 * f64::from(!self.resting[class as usize]),
            };
            self.teach(layer, winner, label, rate);
        }
        recruit.into_iter().for_each(|recruit| self.teach(layer, recruit, label, 1.0));
    }

    fn learn_head(&mut self, label: usize, is_fair_test: bool) {
        let (votes, expected, x) = (self.votes(), softmax(&self.mixed()), features(&self.frame));
        let steps = (self.old["label.steps"][0] + 1.0).min(100.0);
        let (trusts, squares) = self.set(0, "label.trusts").split_at_mut(5);
        for (voter, vote) in votes.iter().enumerate().filter(|_| is_fair_test) {
            let gradient =
                vote[label] - vote.iter().zip(&expected).map(|(v, p)| v * p).sum::<f64>();
            squares[voter] += (gradient * gradient - squares[voter]) / steps;
            trusts[voter] += 0.03 * gradient / (squares[voter].sqrt() + 1e-3);
            trusts[voter] = trusts[voter].max(0.0);
        }
        let (length, classes) = (x.iter().map(|x| x * x).sum::<f64>().sqrt(), self.classes);
        for (at, weight) in self.set(0, "input-label.regressions").iter_mut().enumerate() {
            let (feature, voter, class) = (at / classes / 2, at / classes % 2, at % classes);
            let error = f64::from(class == label) - votes[3 + voter][class];
            *weight += [0.5, 0.04][voter] * error * x[feature] / length;
        }
    }
}

#[test]
fn distances_recruits_relevances_votes_and_trusts() {
    let (mut frames, mut differing, mut with_resting, mut tests) = (0, 0, 0, 0);
    for seed in 0..6 {
        let (dice, classes) = (&mut Dice::new(seed), 3 + seed as usize % 2);
        let blobs = Blobs::new(dice, 2 + seed as usize, classes, 0.06);
        let sizes = SIZES.map(|size| size as u32);
        let mut engine = engine_of(&sizes, &blobs, dice.pick(&Isa::available()));
        // Relevances learn more seldom after 1,000 frames.
        for number in 0..if seed == 0 { 1200 } else { 400 } {
            // For a while one class is absent.
            let label = dice.below(classes - usize::from((150..300).contains(&number)));
            let (values, old, mut scores) =
                (blobs.draw(dice, label), memory(&engine), vec![0.0; classes]);
            engine.learn(&[input(&values, label)], &mut scores);
            let (theirs, counts) = (memory(&engine), &old["label.recency.counts"]);
            let resting: Vec<_> =
                counts.as_chunks::<5>().0.iter().map(|class| class[4] > 0.0).collect();
            with_resting += usize::from(resting.contains(&true));
            let frame = values.iter().map(|&value| value.into()).collect();
            let mut step = Step { old: &old, new: old.clone(), frame, classes, resting };
            let near = |(ours, theirs): (&f64, &f64)| (ours - theirs).abs() < 1e-3;
            let scores: Vec<f64> = scores.into_iter().map(f64::from).collect();
            let mut agrees = step.answer().iter().zip(&scores).all(near);
            if !engine.is_habituated() {
                step.learn_relevances(2, label as f64, number.into());
                (0..SIZES.len()).for_each(|layer| step.learn_layer(layer, label as f64));
                let run = theirs["label.recency.counts"][5 * classes];
                let usual = theirs["label.recency.rates"][3 * label + 2].max(1.0);
                let is_fair_test = counts[5 * label] > 0.0 && run <= usual + 2.0;
                step.learn_head(label, is_fair_test);
                tests += usize::from(is_fair_test);
            }
            if engine.is_habituated() {
                // A short run that turns out to be a flood is taken back.
                let [before, now] =
                    [&theirs["label.before_run"], &theirs["input-label.regressions"]];
                if before.len() > 5 && before[5..] == now[..] {
                    step.set(0, "label.trusts")[..5].copy_from_slice(&before[..5]);
                    step.set(0, "input-label.regressions").copy_from_slice(now);
                }
            }
            let parts =
                ["weights", "relevances", "classes", "regressions", "trusts", "idle", ".wins"];
            for (name, ours) in
                step.new.iter().filter(|it| parts.iter().any(|part| it.0.ends_with(part)))
            {
                agrees &= ours.iter().zip(&theirs[name]).all(near);
            }
            (frames, differing) = (frames + 1, differing + usize::from(!agrees));
        }
        engine.check().unwrap();
    }
    // Two neurons or classes can be level to within rounding.
    assert!(differing * 400 <= frames, "{differing} of {frames} frames differ");
    assert!(with_resting > 300 && tests > frames / 2, "{with_resting} rested, {tests} tested");
}
