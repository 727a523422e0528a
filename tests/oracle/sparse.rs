//! Sparse fields: against a plain model in `f64`, against themselves, and what they refuse.

use areanet_network::graph::Grid;
use areanet_network::*;
use serde_json::{Value, json};

use crate::cases::Dice;

const INPUT: Grid = Grid { height: 9, width: 10, size: 2 };
const CLASSES: usize = 3;

/// Each class has its own third of the input, in which a few sources are active.
fn frames(count: usize) -> Vec<Vec<u8>> {
    let mut dice = Dice::new(1);
    let mut value = |frame: usize, at: usize| {
        let share = if at % CLASSES == frame % CLASSES { 0.4 } else { 0.03 };
        if dice.chance(share) { dice.whole(2..=255) as u8 } else { 0 }
    };
    (0..count).map(|frame| (0..INPUT.neurons()).map(|at| value(frame, at)).collect()).collect()
}

/// One clip.
fn inputs(frames: &[Vec<u8>]) -> Vec<Input<'_>> {
    let inputs = frames.iter().enumerate().map(|(number, frame)| Input {
        values: Values::Bytes(frame),
        label: Some((number % CLASSES) as u32),
        reset: number == 0,
    });
    inputs.collect()
}

fn try_new(config: &Value, threads: usize, isa: Isa) -> Result<Engine> {
    let config = serde_json::from_value(config.clone()).unwrap();
    let mut engine = Engine::new(&config, INPUT, CLASSES, 7, threads, isa)?;
    engine.share_every_wave();
    Ok(engine)
}

fn new(config: &Value) -> Engine {
    try_new(config, 1, Isa::best()).unwrap()
}

fn learn(engine: &mut Engine, inputs: &[Input]) -> Vec<f32> {
    let mut scores = vec![0.0; CLASSES * inputs.len()];
    engine.learn(inputs, &mut scores);
    scores
}

fn sparse(sources: usize) -> Value {
    json!({"kind": "sparse", "sources": sources})
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

/// One sparse layer as `docs/sparse.md` has it, with no fairness. Each neuron gathers its sources.
struct Plain {
    size: usize,
    is_cosine: bool,
    sources: Vec<Vec<usize>>,
    weights: Vec<Vec<f64>>,
    wins: Vec<u32>,
}

impl Plain {
    fn seen(&self, neuron: usize, input: &[f64]) -> Vec<f64> {
        self.sources[neuron].iter().map(|&source| input[source]).collect()
    }

    /// With every code that is within `slack` of a half rounded that way.
    fn up(&self, neuron: usize, input: &[f64], slack: f64) -> f64 {
        let weights = &self.weights[neuron];
        let strongest = weights.iter().copied().fold(0.0, f64::max);
        if strongest == 0.0 {
            return 0.0;
        }
        let codes = |slack: f64| {
            Vec::from_iter(weights.iter().map(|it| (127.0 * it / strongest + slack).round()))
        };
        let (sum, codes) = (dot(&self.seen(neuron, input), &codes(slack)), codes(-slack));
        let energy = dot(input, input) * weights.len() as f64 / input.len() as f64;
        match self.is_cosine {
            true => sum / (dot(&codes, &codes) * (energy + 0.1)).sqrt(),
            false => sum / codes.iter().sum::<f64>() * INPUT.size as f64,
        }
    }

    fn pattern(&self, neuron: usize, input: &[f64]) -> Option<Vec<f64>> {
        let seen = self.seen(neuron, input);
        let length = dot(&seen, &seen).sqrt();
        let scale = if self.is_cosine { length } else { 1.0 };
        (length > 0.0).then(|| seen.iter().map(|it| it / scale).collect())
    }

    fn learn(&mut self, area: usize, input: &[f64], ups: &[f32]) {
        let own = area * self.size..(area + 1) * self.size;
        let proven = own.clone().filter(|&it| self.wins[it] > 0);
        let best = proven.reduce(|best, it| if ups[it] > ups[best] { it } else { best });
        let repeats = |&best: &usize| {
            self.pattern(best, input).is_some_and(|pattern| {
                let gaps = pattern.iter().zip(&self.weights[best]).map(|(p, w)| (p - w).powi(2));
                gaps.sum::<f64>() < 0.0201 * dot(&pattern, &pattern)
            })
        };
        let learner = match own.clone().find(|&it| self.wins[it] == 0) {
            Some(recruit) => best.filter(repeats).or(Some(recruit)),
            None => best.filter(|&it| ups[it] > 0.0),
        };
        let Some(learner) = learner else { return };
        let Some(pattern) = self.pattern(learner, input) else { return };
        self.wins[learner] += 1;
        for (weight, target) in self.weights[learner].iter_mut().zip(pattern) {
            *weight += (target - *weight) / f64::from(self.wins[learner]);
        }
    }
}

#[test]
fn a_plain_model_agrees() {
    // The last has two bands, of unequal size.
    for (matching, areas, size, count, length) in
        [("cosine", 6, 5, 20, 80), ("sum", 2, 17, 180, 60), ("cosine", 1201, 7, 9, 16)]
    {
        let layer = json!({
            "areas": areas, "area_size": size, "field": sparse(count), "match": matching,
            "activation": "scaled", "fairness": {"counter": 0},
        });
        let (mut engine, neurons) = (new(&json!({"layers": [layer]})), areas * size);
        let sources_of = |it| engine.sources(1, it).iter().map(|it| it.neuron.unwrap().1).collect();
        let mut plain = Plain {
            size,
            is_cosine: matching == "cosine",
            sources: (0..neurons).map(sources_of).collect(),
            weights: vec![vec![0.0; count]; neurons],
            wins: vec![0; neurons],
        };
        let frames = frames(length);
        for (frame, input) in frames.iter().zip(inputs(&frames)) {
            learn(&mut engine, &[input]);
            let input = Vec::from_iter(frame.iter().map(|it| f64::from(it / 2) / 127.0));
            let ups = engine.drives(1).up;
            for (neuron, &up) in ups.iter().enumerate() {
                let [low, high] = [-1e-3, 1e-3].map(|slack| plain.up(neuron, &input, slack));
                assert!((low - 1e-5..high + 1e-5).contains(&up.into()), "{up} against {low}");
            }
            // The drives agree, and the engine's settle a near tie.
            (0..areas).for_each(|area| plain.learn(area, &input, &ups));
            assert_eq!(engine.counters(1).wins, plain.wins);
        }
        assert!(plain.wins.iter().sum::<u32>() as usize > areas * length / 2);
        for (found, expected) in engine.weights(0, f32::NAN).zip(plain.weights.concat()) {
            assert!((f64::from(found) - expected).abs() < 1e-5, "{found} against {expected}");
        }
        engine.check().unwrap();
    }
}

/// Three bands, and then sparse links beside a dense one and from an earlier frame.
fn mixed() -> Value {
    let earlier = json!({"kind": "sparse", "sources": 7, "from": "layer1", "delay": 1});
    json!({"layers": [
        {"areas": 250, "area_size": 50, "field": sparse(12), "rule": "neural_gas", "threshold": 0.8},
        {
            "areas": 6, "area_size": 9, "field": sparse(300), "guidance": 0.2, "hold": 0.3,
            "more_fields": [{"kind": "all", "from": "input"}, earlier],
        },
    ]})
}

#[test]
fn threads_instruction_sets_and_a_save_change_no_bit() {
    let frames = frames(60);
    let (inputs, mut whole) = (inputs(&frames), new(&mixed()));
    let scores = learn(&mut whole, &inputs);
    whole.check().unwrap();
    assert!((0..4).all(|link| whole.weights(link, 0.0).any(|weight| weight > 0.0)));
    for (isa, threads) in Isa::available().into_iter().zip([3, 2, 5]) {
        let [mut first, mut second] = [(); 2].map(|()| try_new(&mixed(), threads, isa).unwrap());
        let mut found = learn(&mut first, &inputs[..25]);
        second.load(first.save()).unwrap();
        found.extend(learn(&mut second, &inputs[25..]));
        assert!(found == scores && second.save() == whole.save(), "{}", isa.name());
    }
}

#[test]
fn each_neuron_has_its_own_sources_and_both_ends_agree() {
    let layer = json!({"areas": 40, "area_size": 50, "field": sparse(100), "random_kernels": true});
    let mut engine = new(&json!({"layers": [layer]}));
    let lists: Vec<_> = (0..2000).map(|neuron| engine.sources(1, neuron)).collect();
    assert!(lists.iter().all(|it| it.len() == 100 && it.is_sorted_by(|a, b| a.neuron < b.neuron)));
    let sources = |neuron: usize| Vec::from_iter(lists[neuron].iter().map(|it| it.neuron));
    assert!((1..2000).all(|neuron| sources(neuron) != sources(neuron - 1)));
    for source in [0, 1, 77, INPUT.neurons() - 1] {
        let fed = lists.iter().enumerate().filter_map(|(neuron, list)| {
            let weight = list.iter().find(|it| it.neuron == Some((0, source)))?.weight;
            Some(Connection { neuron: Some((1, neuron)), weight })
        });
        let found = engine.destinations(0, source);
        assert!(found.len() > 900 && found == Vec::from_iter(fed), "{source}");
    }
    assert!(engine.measure_projections()[0].bytes <= 14 * 200_000);
}

#[test]
fn given_weights_drive_and_bad_ones_are_refused() {
    let config = json!({"layers": [{"areas": 2, "area_size": 3, "field": sparse(10)}]});
    let (mut engine, frame) = (new(&config), vec![vec![255; INPUT.neurons()]]);
    engine.set_weights(0, &[0.5; 60]).unwrap();
    engine.check().unwrap();
    engine.predict(&inputs(&frame), &mut [0.0; CLASSES]);
    assert!(engine.drives(1).up.iter().all(|up| (up - (10.0_f32 / 10.1).sqrt()).abs() < 1e-6));
    assert_eq!(engine.imagine(&vec![None; INPUT.neurons()], Some(0)).values.len(), INPUT.neurons());

    for refused in
        [engine.cut(0, Cut::Weakest(0.5)).map(drop), engine.set_weights(0, &[f32::NAN; 60])]
    {
        assert!(refused.unwrap_err().to_string().contains("cannot be cut, as a sparse field"));
    }
    for weights in [vec![0.5_f32; 59], vec![-1.0; 60]] {
        let mut arrays = engine.save();
        arrays.put("input-layer0", "weights", weights);
        assert!(
            new(&config).load(arrays).unwrap_err().to_string().contains("input-layer0.weights")
        );
    }
}

#[test]
fn what_it_cannot_be_combined_with_is_refused() {
    let with = |key: &str, value: Value| json!({"layers": [{"field": sparse(10), key: value}]});
    let beside = |key: &str, value: Value| json!({"layers": [{"field": sparse(10)}], key: value});
    let field = |key: &str, value: Value| with("field", json!({"kind": "sparse", key: value}));
    let above = |lower: Value, upper: Value| json!({"layers": [lower, upper]});
    let taught = json!({"field": {"kind": "sparse", "taught_by": "both"}});
    for (config, words) in [
        (with("tied", json!(true)), "an untied layer"),
        (with("match", json!("centred")), "`cosine` or `sum`"),
        (with("pooling", json!("mean")), "no moves"),
        (beside("precision", json!("float")), "precision `byte`"),
        (beside("pruning", json!({"enabled": true})), "pruning.enabled"),
        (beside("pruning", json!({"sort": true})), "pruning.sort"),
        (field("sources", json!(181)), "input has 180 neurons"),
        (field("sources", json!(0)), "layers.0.field.sources"),
        (field("normalise", json!("whiten")), "normalise"),
        (above(json!({"areas": 4}), taught), "taught_by"),
        (above(json!({"areas": 4, "guidance": 0.1}), json!({"field": sparse(10)})), "flows down"),
        (
            above(json!({"areas": 4}), json!({"field": sparse(10), "expectation": 0.1})),
            "settle first",
        ),
    ] {
        let message = try_new(&config, 1, Isa::best()).err().expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
}
