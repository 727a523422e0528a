//! What must not change a single bit: threads, instruction sets, the cut into calls, saving.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use areanet_network::*;

use crate::cases::{Case, Dice, Frame, SMALL, Scale, delay, descend, inputs, stream, vary_rules};

/// Small networks with nothing left out for the oracle's sake.
const TINY: Scale = Scale { area_sizes: &[1, 2, 3, 5, 16, 17], slots: 1, frames: 90, ..SMALL };

/// Enough work that the engine wakes its threads and shares out single layers.
const LARGE: Scale = Scale {
    hidden_layers: 1..=2,
    area_sizes: &[16, 24, 40, 70],
    areas: 4,
    side: 14,
    slots: 1,
    products: 800_000,
    work: 6_000_000,
    frames: 200,
};

/// Each kind of network, and more whose hidden layers stop learning, so that frames settle side by side.
fn cases(first_seed: u64, tiny: u64, large: u64) -> impl Iterator<Item = Case> {
    (0..tiny + large).map(move |number| {
        let scale = if number < tiny { TINY } else { LARGE };
        Case::draw(first_seed + number, &scale, |config, dice| {
            if number >= tiny && config.schedule.order == Order::Neuron {
                (config.schedule.sweeps, config.precision) = (Some(1), Precision::Float);
                config.layers.iter_mut().for_each(|layer| layer.area_size = 12);
            }
            if number % 3 == 0 {
                delay(config, dice);
                vary_rules(config, dice);
                config
                    .heads
                    .push(HeadConfig { standardise: dice.chance(0.5), ..HeadConfig::default() });
            }
            if number % 6 == 4 {
                descend(config, dice);
            }
            if number % 2 == 0 {
                config.label.rule = "margin".into();
                config.pruning.regrow_below = 0.0;
                for layer in &mut config.layers {
                    layer.learn_frames = Some(dice.whole(5..=30).into());
                }
            }
        })
    })
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

fn learn(engine: &mut Engine, frames: &[Frame]) -> Vec<u32> {
    let mut scores = vec![0.0; frames.len() * engine.classes()];
    engine.learn(&inputs(frames), &mut scores);
    bits(&scores)
}

fn predict(engine: &mut Engine, frames: &[Frame]) -> Vec<u32> {
    let mut scores = vec![0.0; frames.len() * engine.classes()];
    engine.predict(&inputs(frames), &mut scores);
    bits(&scores)
}

/// Every score of a run, and what it saved after each part.
#[derive(Default)]
struct Trace {
    scores: Vec<u32>,
    saves: Vec<Arrays>,
}

impl Trace {
    /// Learns, predicts, gains two classes and learns again. `call` is given the engine and the number of
    /// frames left in a part, and says how many of them the next call takes.
    fn of(
        case: &Case,
        mut engine: Engine,
        mut call: impl FnMut(&mut Engine, usize) -> usize,
    ) -> Self {
        let length = case.frames.len() / 2;
        let later = stream(&mut Dice::new(case.seed), case.input, case.classes + 2, length);
        let mut trace = Self::default();
        for (part, mut frames) in
            [&case.frames, &case.frames[..length], &later].into_iter().enumerate()
        {
            if part == 2 {
                engine.grow(case.classes + 2).unwrap();
            }
            while !frames.is_empty() {
                let count = call(&mut engine, frames.len()).min(frames.len());
                let step = if part == 1 { predict } else { learn };
                trace.scores.extend(step(&mut engine, frames.split_off(..count).unwrap()));
            }
            engine.check().unwrap_or_else(|fault| panic!("{fault} in {case}"));
            trace.saves.push(engine.save());
        }
        trace
    }

    fn whole(case: &Case, threads: usize, isa: Isa) -> Self {
        Self::of(case, case.engine(threads, isa), |_, left| left)
    }

    fn assert_equals(&self, other: &Self, how: &str, case: &Case) {
        let first = self.scores.iter().zip(&other.scores).position(|(one, other)| one != other);
        assert_eq!(first, None, "a score differs {how}, in {case}");
        for (part, (one, other)) in self.saves.iter().zip(&other.saves).enumerate() {
            let names: Vec<_> = one.keys().filter(|&name| one[name] != other[name]).collect();
            assert!(names.is_empty(), "{names:?} differ after part {part} {how}, in {case}");
        }
    }
}

#[test]
fn any_number_of_threads() {
    for case in cases(100, 0, 6) {
        let alone = Trace::whole(&case, 1, Isa::best());
        for threads in [2, 5] {
            let shared = Trace::whole(&case, threads, Isa::best());
            alone.assert_equals(&shared, &format!("on {threads} threads"), &case);
        }
    }
}

/// The usual rule, which notes the threads that call it.
#[derive(Default)]
struct Watched(Mutex<HashSet<ThreadId>>);

impl LearningRule for Watched {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        self.0.lock().unwrap().insert(thread::current().id());
        if self.0.lock().unwrap().len() == 1 {
            // On a busy machine, the leader would take every share back before a helper has a core.
            thread::sleep(Duration::from_micros(100));
        }
        Centroid.learn(weights, pattern, rate);
    }
}

#[test]
fn the_large_cases_do_run_on_threads() {
    let is_shared = |case: &Case| {
        let (mut engine, rule) = (case.engine(2, Isa::best()), Arc::new(Watched::default()));
        engine.set_rule(rule.clone());
        learn(&mut engine, &case.frames);
        rule.0.lock().unwrap().len() > 1
    };
    assert!(cases(100, 0, 6).any(|case| is_shared(&case)));
}

#[test]
fn any_instruction_set() {
    for case in cases(200, 40, 0) {
        let best = Trace::whole(&case, 1, Isa::best());
        for isa in Isa::available().into_iter().skip(1) {
            best.assert_equals(&Trace::whole(&case, 1, isa), &format!("on {}", isa.name()), &case);
        }
    }
}

#[test]
fn any_cut_into_calls() {
    for case in cases(300, 40, 2) {
        let (whole, dice) = (Trace::whole(&case, 2, Isa::best()), &mut Dice::new(case.seed));
        let singly = Trace::of(&case, case.engine(1, Isa::best()), |_, _| 1);
        whole.assert_equals(&singly, "frame by frame", &case);
        let unevenly = Trace::of(&case, case.engine(1, Isa::best()), |engine, _| {
            engine.check().unwrap_or_else(|fault| panic!("{fault} in {case}"));
            engine.set_threads(dice.pick(&[1, 3]));
            dice.pick(&[0, 1, 2, 7, 30, 80])
        });
        whole.assert_equals(&unevenly, "in uneven calls", &case);
    }
}

#[test]
fn saving_and_loading_anywhere() {
    for case in cases(400, 60, 0) {
        let dice = &mut Dice::new(case.seed);
        let resumed = Trace::of(&case, case.engine(1, Isa::best()), |engine, _| {
            let (saved, classes, isa) =
                (engine.save(), engine.classes(), dice.pick(&Isa::available()));
            *engine = Engine::new(&case.config, case.input, classes, case.seed, 1, isa).unwrap();
            engine.load(saved.clone()).unwrap_or_else(|fault| panic!("{fault} in {case}"));
            assert!(engine.save() == saved, "loading changed something in {case}");
            1 + dice.below(case.frames.len() / 4)
        });
        Trace::whole(&case, 1, Isa::best()).assert_equals(&resumed, "after loading", &case);
    }
}

#[test]
fn health_is_measured_alike_after_loading() {
    for case in cases(800, 20, 0) {
        let (mut whole, mut resumed) = (case.engine(2, Isa::best()), case.engine(1, Isa::best()));
        learn(&mut whole, &case.frames[..10]);
        whole.measure_layers();
        learn(&mut whole, &case.frames[10..50]);
        resumed.load(whole.save()).unwrap();
        let [whole, resumed] = [whole, resumed].map(|mut engine| {
            learn(&mut engine, &case.frames[50..]);
            engine.measure_layers()
        });
        assert_eq!(whole, resumed, "{case}");
    }
}

#[test]
fn a_new_class_changes_no_known_weight() {
    for case in cases(500, 40, 0) {
        let mut engine = case.engine(1, Isa::best());
        learn(&mut engine, &case.frames);
        let before = engine.graph().clone();
        engine.grow(case.classes + 3).unwrap();
        engine.check().unwrap();
        assert_eq!(engine.classes(), case.classes + 3);
        for link in 0..before.projections.len() {
            for (old, new) in before.banks(link).zip(engine.graph().banks(link)) {
                for neuron in 0..old.neurons() {
                    // A link from the label gains sources, at the tail.
                    let (sources, weights) = (new.sources(neuron), new.kernel(neuron).weights);
                    assert!(
                        old.sources(neuron).eq(sources.filter(|&it| it < old.slots())),
                        "{case}"
                    );
                    assert!(weights.starts_with(old.kernel(neuron).weights), "{case}");
                }
            }
        }
    }
}

#[test]
fn a_still_gets_the_same_answer_anywhere() {
    for case in cases(600, 40, 1) {
        let mut engine = case.engine(2, Isa::best());
        learn(&mut engine, &case.frames);
        let (learned, mut stills) = (engine.graph().clone(), case.frames.clone());
        stills.iter_mut().for_each(|frame| frame.reset = true);
        let forwards = predict(&mut engine, &stills);
        stills.reverse();
        let backwards = predict(&mut engine, &stills);
        assert!(forwards.chunks(case.classes).eq(backwards.chunks(case.classes).rev()), "{case}");
        assert!(*engine.graph() == learned, "predicting changed the graph in {case}");
    }
}

#[test]
fn a_prediction_never_sees_its_own_label() {
    let mut later_scores_changed = 0;
    for case in cases(700, 60, 0) {
        let dice = &mut Dice::new(case.seed);
        let (mut truthful, mut misled) = (case.engine(1, Isa::best()), case.engine(1, Isa::best()));
        let (mut frames, from) = (case.frames.clone(), dice.below(case.frames.len()));
        let another = |label: u32| (label + 1) % case.classes as u32;
        for frame in &mut frames[from..] {
            frame.label = frame.label.map_or(Some(0), |own| dice.chance(0.8).then(|| another(own)));
        }
        let (one, other) = (learn(&mut truthful, &case.frames), learn(&mut misled, &frames));
        let known = (from + 1) * case.classes;
        assert_eq!(one[..known], other[..known], "{case}");
        later_scores_changed += usize::from(one != other);

        misled.load(truthful.save()).unwrap();
        assert_eq!(predict(&mut truthful, &case.frames), predict(&mut misled, &frames), "{case}");
    }
    assert!(later_scores_changed > 30, "the labels hardly mattered");
}

#[test]
fn small_areas_go_on_when_their_first_classes_come() {
    let config = serde_json::json!({
        "layers": [{"areas": 4, "area_size": 20}, {"areas": 4, "area_size": 8, "field": {"kind": "all"}}],
        "schedule": {"sweeps": 2},
    });
    let (config, input) =
        (serde_json::from_value(config).unwrap(), graph::Grid { height: 12, width: 12, size: 1 });
    let mut engine = Engine::new(&config, input, 0, 0, 1, Isa::best()).unwrap();
    engine.grow(3).unwrap();
    let scores = learn(&mut engine, &stream(&mut Dice::new(0), input, 3, 40));
    engine.check().unwrap();
    assert_eq!(scores.len(), 3 * 40);
}
