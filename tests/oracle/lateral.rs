//! Slow features, lateral links and the `spread` label against `docs/unlabelled.md`, in `f64`.
//!
//! The model here runs on its own from the first frame to the last, and takes nothing from the engine.

use std::collections::BTreeMap;

use areanet_network::graph::Grid;
use areanet_network::*;
use serde_json::json;

use crate::cases::Dice;
use crate::model::{LEVEL, eigen};

const INPUTS: usize = 10;
const NEURONS: usize = 24;
const CLASSES: usize = 3;
const WHITENER_FRAMES: usize = 60;
const EVERY: usize = 50;
const FLOOR: f64 = 0.1;
const CARRY: f64 = 0.9;
const EXPECTATION: f64 = 0.1;
const RUNNER_UP: f64 = 0.25;

type Vector = Vec<f64>;

fn config(normalise: &str) -> NetworkConfig {
    let field = json!({"kind": "all", "normalise": normalise, "floor": FLOOR, "normalise_frames": WHITENER_FRAMES});
    let lateral = json!({"runner_up": RUNNER_UP, "threshold": 0.3, "every": EVERY, "expectation": EXPECTATION});
    let layer = json!({
        "areas": 1, "area_size": NEURONS, "field": field, "lateral": lateral, "match": "centred",
        "activation": "scaled", "threshold": 0, "recruit": "with_reserve", "fairness": {"counter": 0},
    });
    let label =
        json!({"rule": "spread", "rule_settings": {"carry": CARRY, "sure": 0.95}, "solo": false});
    serde_json::from_value(json!({"layers": [layer], "label": label, "precision": "float"}))
        .unwrap()
}

fn engine(normalise: &str, threads: usize) -> Engine {
    let input = Grid { height: 1, width: INPUTS, size: 1 };
    Engine::new(&config(normalise), input, CLASSES, 0, threads, Isa::best()).unwrap()
}

/// Clips of five frames, in which one of three things drifts about. Late ones have a label.
fn frames(seed: u64) -> Vec<(Vec<f32>, Option<u32>, bool)> {
    let dice = &mut Dice::new(seed);
    let mut draw = |reach: f32| Vec::from_iter((0..INPUTS).map(|_| dice.real(-reach..=reach)));
    let (things, mut frames) = ([(); CLASSES].map(|()| draw(0.2)), Vec::new());
    for clip in 0..70 {
        let (thing, mut pose) = (clip * 7 % 11 % CLASSES, draw(0.12));
        for age in 0..5 {
            pose.iter_mut().zip(draw(0.04)).for_each(|(pose, step)| *pose += step);
            let values = things[thing].iter().zip(&pose).map(|(own, pose)| 0.5 + own + pose);
            let label = (clip > 35 && clip % 4 == 0 && age == 2).then_some(thing as u32);
            frames.push((values.map(|it| it.clamp(0.0, 1.0)).collect(), label, age == 0));
        }
    }
    frames
}

fn input((values, label, reset): &(Vec<f32>, Option<u32>, bool)) -> Input<'_> {
    Input { values: Values::Floats(values), label: *label, reset: *reset }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn minus(a: &[f64], b: &[f64]) -> Vector {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn centred(values: &[f64]) -> Vector {
    minus(values, &vec![values.iter().sum::<f64>() / values.len() as f64; values.len()])
}

fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}

fn best_of(values: &[f64], among: impl Iterator<Item = usize>) -> Option<usize> {
    among.reduce(|best, it| if values[it] > values[best] { it } else { best })
}

/// Shares that fall by a factor of e for every 0.05 below the best value.
fn nearest(values: &[f64]) -> Vector {
    let gaps = values.iter().map(|&value| (value, (max(values) - value) / 0.05));
    let shares: Vector =
        gaps.map(|(value, gap)| f64::from(value > 0.0 && gap < 7.0) * (-gap).exp()).collect();
    shares.iter().map(|share| share / shares.iter().sum::<f64>().max(1e-300)).collect()
}

#[derive(Default)]
struct Model {
    is_slow: bool,
    frames: usize,
    /// The whitener's frames, each with whether it began a clip.
    early: Vec<(Vector, bool)>,
    kernels: Vec<Vector>,
    wins: Vec<f64>,
    scores: Vector,
    last_learner: Option<usize>,
    /// By its two ends, the lower first.
    weights: BTreeMap<[usize; 2], f64>,
    lists: [Vec<usize>; NEURONS],
    cut: usize,
    is_named: [bool; NEURONS],
    counts: [f64; CLASSES],
    fits: [f64; CLASSES],
    seeds: [[f64; NEURONS]; CLASSES],
    levels: [[f64; NEURONS]; CLASSES],
}

impl Model {
    fn whitened(&self, frame: &[f64]) -> Vector {
        let count = self.early.len() as f64;
        let mean = Vec::from_iter(
            (0..INPUTS).map(|at| self.early.iter().map(|it| it.0[at] / count).sum()),
        );
        let gaps: Vec<Vector> = match self.is_slow {
            true => self
                .early
                .windows(2)
                .filter(|it| !it[1].1)
                .map(|it| minus(&it[1].0, &it[0].0))
                .collect(),
            false => self.early.iter().map(|it| minus(&it.0, &mean)).collect(),
        };
        let entry =
            |row: usize, column: usize| gaps.iter().map(|it| it[row] * it[column] / count).sum();
        let (variances, axes) =
            eigen((0..INPUTS).map(|row| (0..INPUTS).map(|at| entry(row, at)).collect()).collect());
        let (lambda, gap) =
            (FLOOR * variances.iter().sum::<f64>() / INPUTS as f64 + 1e-6, minus(frame, &mean));
        let along = |axis: usize| {
            (0..INPUTS).map(|at| axes[at][axis] * gap[at]).sum::<f64>()
                / (variances[axis] + lambda).sqrt()
        };
        let parts: Vector = (0..INPUTS).map(along).collect();
        let z: Vector = axes.iter().map(|row| dot(row, &parts)).collect();
        z.iter()
            .map(|it| (LEVEL + it / (dot(&z, &z) / INPUTS as f64).sqrt() / 8.0).clamp(0.0, 1.0))
            .collect()
    }

    fn weight(&self, one: usize, other: usize) -> f64 {
        self.weights[&[one.min(other), one.max(other)]]
    }

    /// Gives the label's scores, and then learns.
    fn step(&mut self, frame: Vector, label: Option<u32>, reset: bool) -> Vector {
        self.frames += 1;
        if self.frames <= WHITENER_FRAMES {
            self.early.push((frame, reset));
            self.scores = vec![0.0; NEURONS];
            return vec![0.0; CLASSES];
        }
        let seen = self.whitened(&frame);
        let cosine = |kernel: &Vector| {
            let (a, w) = (centred(&seen), centred(kernel));
            (dot(&a, &w) / dot(&w, &w).sqrt() / (dot(&a, &a) + 0.1).sqrt()).max(0.0)
        };
        let up = Vec::from_iter((0..NEURONS).map(|it| self.kernels.get(it).map_or(0.0, cosine)));
        let hop =
            |from: &[f64]| {
                Vec::from_iter((0..NEURONS).map(|own| {
                    self.lists[own].iter().fold(from[own], |best, &it| best.max(from[it]))
                }))
            };
        let (near, best) = (hop(&hop(&self.scores)), max(&self.scores));
        let gain = |at: usize| {
            f64::from(!reset && up[at] > 0.0) * (near[at] - best + EXPECTATION).max(0.0)
        };
        self.scores = (0..NEURONS).map(|at| up[at] + gain(at)).collect();
        let above = centred(&self.scores);
        let activations: Vector =
            above.iter().map(|it| it.max(0.0) / max(&above).max(1e-300)).collect();

        let answer = self.answer(&activations);
        let (learner, is_recruit) = self.learn(&seen, &up, label.is_some());
        self.link(learner, &up, reset);
        if let Some(class) = label {
            self.name(
                class as usize,
                nearest(&activations),
                is_recruit.then_some(learner),
                max(&up),
            );
        }
        if self.frames.is_multiple_of(EVERY) {
            self.prune();
        }
        answer
    }

    fn answer(&self, activations: &[f64]) -> Vector {
        let held = |neuron: usize| self.levels.map(|levels| levels[neuron]);
        let credit = |neuron: usize| match best_of(&held(neuron), 0..CLASSES) {
            _ if max(&held(neuron)) <= 1e-9 => 0.0,
            _ if self.is_named[neuron] => 1.0,
            class => self.fits[class.unwrap()],
        };
        let says = nearest(&Vec::from_iter((0..NEURONS).map(|at| activations[at] * credit(at))));
        let vote = |class: usize, at: usize| {
            says[at] * held(at)[class] / held(at).iter().sum::<f64>().max(1e-9)
        };
        (0..CLASSES)
            .map(|class| ((0..NEURONS).map(|at| vote(class, at)).sum::<f64>() / 1e-4).ln_1p())
            .collect()
    }

    fn learn(&mut self, seen: &[f64], up: &[f64], has_label: bool) -> (usize, bool) {
        let pattern: Vector = seen.iter().map(|it| it / dot(seen, seen).sqrt()).collect();
        let (used, open) = (self.kernels.len(), NEURONS - if has_label { 0 } else { NEURONS / 8 });
        let best = best_of(up, 0..used);
        let repeats = |best: usize| {
            let (gap, shape) = (centred(&minus(&pattern, &self.kernels[best])), centred(&pattern));
            dot(&gap, &gap) < 0.02 * dot(&shape, &shape) + 1e-4
        };
        let Some(winner) = best.filter(|&best| used >= open || repeats(best)) else {
            self.kernels.push(pattern);
            self.wins.push(1.0);
            return (used, true);
        };
        self.wins[winner] += 1.0;
        let moves = self.kernels[winner].iter_mut().zip(pattern);
        moves.for_each(|(weight, seen)| *weight += (seen - *weight) / self.wins[winner]);
        (winner, false)
    }

    fn link(&mut self, learner: usize, up: &[f64], reset: bool) {
        let previous = self.last_learner.replace(learner).filter(|&it| !reset && up[it] >= 0.25);
        let runner_up =
            best_of(up, (0..NEURONS).filter(|&it| it != learner)).filter(|&it| up[it] >= 0.25);
        let amount = if previous.is_some() { 1.0 } else { RUNNER_UP };
        if let Some(partner) = previous.or(runner_up).filter(|&it| it != learner) {
            if !self.lists[learner].contains(&partner) {
                self.lists[learner].push(partner);
                self.lists[partner].push(learner);
            }
            *self.weights.entry([learner.min(partner), learner.max(partner)]).or_default() +=
                amount;
            self.sort(partner);
        }
        self.sort(learner);
    }

    fn sort(&mut self, own: usize) {
        for place in 1..self.lists[own].len() {
            if self.weight(own, self.lists[own][place - 1])
                < self.weight(own, self.lists[own][place])
            {
                self.lists[own].swap(place - 1, place);
            }
        }
    }

    fn prune(&mut self) {
        let in_tail = |own: usize, other: usize| {
            let weights: Vector = self.lists[own].iter().map(|&it| self.weight(own, it)).collect();
            let place = self.lists[own].iter().position(|&it| it == other).unwrap();
            max(&weights[place..]) < 0.3 * max(&weights)
        };
        let weak: Vec<_> =
            self.weights.keys().copied().filter(|&[a, b]| in_tail(a, b) && in_tail(b, a)).collect();
        for [one, other] in weak {
            self.weights.remove(&[one, other]);
            self.lists[one].retain(|&it| it != other);
            self.lists[other].retain(|&it| it != one);
            self.cut += 1;
        }
        self.weights.values_mut().for_each(|weight| *weight *= 15.0 / 16.0);
        // However far the sweeps had got, a round leaves the levels at their fixed point.
        (0..CLASSES).for_each(|class| self.settle(class, 1000, 1.0));
    }

    fn name(&mut self, class: usize, mut fallen: Vector, recruit: Option<usize>, best_match: f64) {
        if let Some(recruit) = recruit {
            fallen.iter_mut().for_each(|share| *share /= 2.0);
            (fallen[recruit], self.is_named[recruit]) = (0.5, true);
        }
        self.counts[class] += 1.0;
        let rate = 1.0 / self.counts[class];
        self.fits[class] += rate * ((best_match / 0.95).min(1.0) - self.fits[class]);
        self.seeds[class]
            .iter_mut()
            .zip(fallen)
            .for_each(|(seed, share)| *seed += rate * (share - *seed));
        self.levels[class].iter_mut().for_each(|level| *level *= 1.0 - rate);
        self.settle(class, (64.0 * rate) as usize - 1, 2.0 / (1.0 + (1.0 - CARRY * CARRY).sqrt()));
        self.settle(class, 1, 1.0);
    }

    fn settle(&mut self, class: usize, sweeps: usize, relaxation: f64) {
        for own in (0..sweeps).flat_map(|_| 0..NEURONS) {
            let links =
                self.lists[own].iter().map(|&it| (self.weight(own, it), self.levels[class][it]));
            let (degree, inflow) =
                links.fold((1e-3, 0.0), |sums, it| (sums.0 + it.0, sums.1 + it.0 * it.1));
            let (target, level) =
                ((self.seeds[class][own] + CARRY * inflow) / degree, &mut self.levels[class][own]);
            *level = (*level + relaxation * (target - *level)).max(0.0);
        }
    }
}

#[test]
fn slow_features_links_and_spreading_follow_their_formulas() {
    let (mut cut, mut answered) = (0, 0);
    for (seed, normalise) in (0..6).zip(["slow", "joint"].into_iter().cycle()) {
        let mut engine = engine(normalise, 1 + seed as usize % 3);
        let mut model = Model { is_slow: normalise == "slow", ..Model::default() };
        for (number, frame) in frames(seed).iter().enumerate() {
            let mut scores = [0.0; CLASSES];
            engine.learn(&[input(frame)], &mut scores);
            let expected =
                model.step(frame.0.iter().map(|&it| it.into()).collect(), frame.1, frame.2);
            let place = format!("frame {number} of seed {seed}");
            let agree = |ours: &[f32], theirs: &[f64], tolerance: f64| {
                let is_close =
                    |(&ours, theirs): (&f32, &f64)| (f64::from(ours) - theirs).abs() < tolerance;
                assert!(
                    ours.iter().zip(theirs).all(is_close),
                    "{place}: {ours:?} against {theirs:?}"
                );
            };
            agree(&engine.scores(1), &model.scores, 1e-3);
            agree(&scores, &expected, 0.05);
            let lateral = engine.graph().layers[1].lateral.as_ref().unwrap();
            for (own, list) in model.lists.iter().enumerate() {
                let (partners, weights): (Vec<_>, Vec<_>) = lateral.partners(own).unzip();
                assert_eq!(&partners, list, "{place}");
                agree(
                    &weights,
                    &Vec::from_iter(list.iter().map(|&it| model.weight(own, it))),
                    1e-4,
                );
            }
            answered += usize::from(max(&expected) > 1.0);
        }
        engine.check().unwrap();
        cut += model.cut;
    }
    assert!(cut > 20 && answered > 500, "{cut} links were cut, and {answered} frames answered");
}

#[test]
fn saving_at_any_frame_changes_nothing() {
    let frames = frames(9);
    let inputs: Vec<_> = frames.iter().map(input).collect();
    let (mut unbroken, mut scores) = (engine("slow", 2), vec![0.0; CLASSES * inputs.len()]);
    unbroken.learn(&inputs, &mut scores);
    let mut saved = engine("slow", 1).save();
    for (part, expected) in inputs.chunks(7).zip(scores.chunks(7 * CLASSES)) {
        let (mut engine, mut scores) = (engine("slow", 1), vec![0.0; expected.len()]);
        engine.load(saved).unwrap();
        engine.learn(part, &mut scores);
        assert_eq!(scores, expected);
        saved = engine.save();
    }
    assert!(saved == unbroken.save());

    let Some(Array::U32(entries)) = saved.get_mut("layer0-lateral.entries") else { panic!() };
    entries[0] = NEURONS as u32;
    let error = engine("slow", 1).load(saved).unwrap_err().to_string();
    assert!(error.contains("layer0-lateral") && error.contains("has one end"), "{error}");
}
