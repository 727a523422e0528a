//! The baseline, through its public interface.

use areanet_backprop::{Backprop, BackpropConfig, Cost, Init, Unit};
use areanet_data::{Frame, Frames, Row, Shape, Values};
use areanet_network::{Array, Arrays};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const UNITS: [Unit; 3] = [Unit::Sigmoid, Unit::Tanh, Unit::Relu];
const COSTS: [Cost; 2] = [Cost::Quadratic, Cost::CrossEntropy];
const CLASSES: usize = 3;

/// Random rows whose class is the largest of their first three values.
fn rows(count: usize, width: usize) -> Frames<'static> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let values: Vec<f32> = (0..count * width).map(|_| rng.random()).collect();
    Frames {
        shape: Shape { height: 1, width, channels: 1 },
        labels: values.chunks(width).map(|row| Some(largest(&row[..CLASSES]))).collect(),
        values: Values::Floats(values.into()),
        clip_starts: Vec::new(),
    }
}

fn largest(values: &[f32]) -> u32 {
    (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap() as u32
}

fn all<'a>(data: &'a Frames) -> Vec<Frame<'a>> {
    (0..data.len()).map(|index| data.frame(index)).collect()
}

fn learn(network: &mut Backprop, frames: &[Frame]) -> Vec<f32> {
    let mut scores = vec![f32::NAN; frames.len() * network.classes()];
    network.learn(frames, &mut scores);
    scores
}

fn predict(network: &mut Backprop, frames: &[Frame]) -> Vec<f32> {
    let mut scores = vec![f32::NAN; frames.len() * network.classes()];
    network.predict(frames, &mut scores);
    scores
}

/// Each layer's weights, then its biases.
fn parameters(saved: &Arrays) -> Vec<Vec<f64>> {
    let names =
        (0..3).flat_map(|it| ["weights", "biases"].map(|part| format!("layers.{it}.{part}")));
    let values = |name| match &saved[&name] {
        Array::F32(values) => values.iter().copied().map(f64::from).collect(),
        other => panic!("{name} is {other:?}"),
    };
    names.map(values).collect()
}

/// The cost of one frame, in double precision and with none of the crate's code.
fn plain_cost(parameters: &[Vec<f64>], config: &BackpropConfig, frame: &Frame) -> f64 {
    let unit = |z: &f64| match config.unit {
        Unit::Sigmoid => 1.0 / (1.0 + (-z).exp()),
        Unit::Tanh => z.tanh(),
        Unit::Relu => z.max(0.0),
    };
    let Row::Floats(input) = frame.values else { panic!("the rows are floats") };
    let mut activations: Vec<_> = input.iter().copied().map(f64::from).collect();
    let mut sums = Vec::new();
    for [weights, biases] in parameters.as_chunks().0 {
        sums = biases.clone();
        for (a, row) in activations.iter().zip(weights.chunks(biases.len())) {
            sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += a * weight);
        }
        activations = sums.iter().map(unit).collect();
    }
    let label = frame.label.unwrap() as usize;
    match config.cost {
        Cost::CrossEntropy => sums.iter().map(|z| z.exp()).sum::<f64>().ln() - sums[label],
        Cost::Quadratic => {
            activations[label] -= 1.0;
            activations.iter().map(|miss| miss * miss / 2.0).sum()
        }
    }
}

#[test]
fn a_step_follows_finite_differences_for_every_unit_and_cost() {
    let choices = UNITS.into_iter().flat_map(|unit| COSTS.map(|cost| (unit, cost)));
    for ((unit, cost), batch_size) in choices.flat_map(|choice| [(choice, 1), (choice, 9)]) {
        let hidden = vec![7, 6];
        let config = BackpropConfig {
            hidden,
            unit,
            cost,
            batch_size,
            rate: 1.0,
            weight_offset: 0.1,
            ..BackpropConfig::default()
        };
        let data = rows(batch_size, 5);
        let frames = all(&data);
        let mut network = Backprop::new(&config, 5, CLASSES, 2).unwrap();
        let before = parameters(&network.save());
        learn(&mut network, &frames);
        for (array, after) in parameters(&network.save()).iter().enumerate() {
            assert_ne!(*after, before[array], "{config:?} left array {array} as it was");
            for (index, after) in after.iter().enumerate() {
                let cost_at = |change| {
                    let mut moved = before.clone();
                    moved[array][index] += change;
                    frames.iter().map(|frame| plain_cost(&moved, &config, frame)).sum::<f64>()
                };
                let slope = (cost_at(1e-6) - cost_at(-1e-6)) / 2e-6 / batch_size as f64;
                let step = before[array][index] - after;
                assert!((step - slope).abs() < 1e-5 * slope.abs().max(1.0), "{config:?}");
            }
        }
    }
}

#[test]
fn every_unit_cost_and_start_learns() {
    let data = rows(20_000, 4);
    let frames = all(&data);
    let (train, test) = frames.split_at(19_000);
    let scaled = UNITS.into_iter().flat_map(|unit| COSTS.map(|cost| (unit, cost, Init::Scaled)));
    for (unit, cost, init) in scaled.chain(COSTS.map(|cost| (Unit::Sigmoid, cost, Init::Original)))
    {
        let (hidden, batch_size) = (vec![24], 2);
        let config = BackpropConfig { hidden, unit, cost, init, batch_size, ..Default::default() };
        let mut network = Backprop::new(&config, 4, CLASSES, 0).unwrap();
        learn(&mut network, train);
        let scores = predict(&mut network, test);
        let answers = scores.chunks(CLASSES).zip(test);
        let right = answers.filter(|(row, frame)| Some(largest(row)) == frame.label).count();
        assert!(right > 850, "{config:?} got {right} of 1000");
    }
}

#[test]
fn cutting_saving_and_loading_change_no_bit() {
    let mut data = rows(1500, 300);
    data.labels.iter_mut().step_by(3).for_each(|label| *label = None);
    let frames = all(&data);
    for batch_size in [1, 5, 32, 400] {
        let (hidden, rate_half_life) = (vec![37], Some(500));
        let config = BackpropConfig { hidden, batch_size, rate_half_life, ..Default::default() };
        let new = || Backprop::new(&config, 300, CLASSES, 3).unwrap();
        let mut whole = new();
        let expected = learn(&mut whole, &frames);
        for cut in [1, 17, 700] {
            let (mut network, mut scores) = (new(), Vec::new());
            for (index, frames) in frames.chunks(cut).enumerate() {
                scores.extend(learn(&mut network, frames));
                if index % 20 == 0 {
                    predict(&mut network, frames);
                    let saved = std::mem::replace(&mut network, new()).save();
                    network.load(saved).unwrap();
                }
            }
            assert!(scores == expected && network.save() == whole.save(), "{batch_size} {cut}");
        }
    }
}

#[test]
fn a_score_comes_before_its_label() {
    let config = BackpropConfig { batch_size: 1, ..BackpropConfig::default() };
    let mut network = Backprop::new(&config, 4, CLASSES, 0).unwrap();
    for frame in all(&rows(5, 4)) {
        let before = predict(&mut network, &[frame]);
        assert_eq!(learn(&mut network, &[frame]), before);
        assert_ne!(predict(&mut network, &[frame]), before);
    }
}

#[test]
fn growing_keeps_what_was_learned() {
    let data = rows(100, 4);
    let frames = all(&data);
    let new = |classes| Backprop::new(&BackpropConfig::default(), 4, classes, 0).unwrap();
    let mut network = new(0);
    learn(&mut network, &[Frame { label: None, ..frames[0] }]);
    network.grow(CLASSES);
    assert_eq!(network.save(), new(CLASSES).save());

    learn(&mut network, &frames);
    let before = predict(&mut network, &frames[..1]);
    network.grow(5);
    assert_eq!(predict(&mut network, &frames[..1])[..CLASSES], before);
    let mut loaded = new(5);
    loaded.load(network.save()).unwrap();
    assert_eq!(learn(&mut loaded, &frames), learn(&mut network, &frames));
}

#[test]
fn a_diverged_network_still_scores_and_loads() {
    let config = BackpropConfig {
        hidden: vec![16; 6],
        cost: Cost::Quadratic,
        init: Init::Original,
        rate: 100.0,
        ..BackpropConfig::default()
    };
    let mut network = Backprop::new(&config, 4, CLASSES, 0).unwrap();
    assert!(learn(&mut network, &all(&rows(2000, 4))).iter().all(|score| score.is_finite()));
    network.load(network.save()).unwrap();
}

#[test]
fn damaged_state_is_refused_by_name() {
    let mut network = Backprop::new(&BackpropConfig::default(), 4, CLASSES, 0).unwrap();
    learn(&mut network, &all(&rows(40, 4)));
    let whole = network.save();
    let damages = [
        ("layers.2.weights", Array::F32(vec![0.0])),
        ("layers.0.weights", Array::F32(vec![0.0])),
        ("layers.1.biases", Array::F32(vec![f32::NAN; CLASSES])),
        ("waiting_labels", Array::U32(vec![3; 8])),
        ("waiting_labels", Array::U32(vec![0; 32])),
        ("waiting_inputs", Array::F32(Vec::new())),
        ("waiting_inputs", Array::F32(vec![2.0; 32])),
    ];
    for (name, array) in damages {
        let mut saved = whole.clone();
        saved.insert(name.into(), array);
        let message = network.load(saved).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn bad_settings_are_refused_by_key() {
    let refused = |key: &str, change: fn(&mut BackpropConfig)| {
        let mut config = BackpropConfig::default();
        change(&mut config);
        let message = Backprop::new(&config, 4, CLASSES, 0).err().unwrap();
        assert!(message.to_string().starts_with(key), "{message}");
    };
    refused("hidden.1", |config| config.hidden = vec![3, 0]);
    refused("hidden", |config| config.hidden = vec![65_536; 2]);
    refused("rate", |config| config.rate = f32::NAN);
    refused("weight_offset", |config| config.weight_offset = f32::NAN);
    refused("batch_size", |config| config.batch_size = 0);
    refused("rate_half_life", |config| config.rate_half_life = Some(0));
}
