//! Signed guidance under `rms` pooling, against the formulas of `docs/model.md`.

use areanet_network::graph::Bank;
use areanet_network::*;

use crate::cases::{Case, Dice, SMALL, Scale, descend, inputs};
use crate::model::{centred, dot, fit, theta};

const START: u64 = 40;
const FRAMES: u64 = 100;

/// Networks of so many layers that all descend, whose first starts from random kernels.
fn case(seed: u64, layers: u32) -> Case {
    let area_sizes = &[3, 7, 17, 70];
    let scale =
        Scale { hidden_layers: layers..=layers, area_sizes, frames: 150, work: 200_000, ..SMALL };
    Case::draw(seed, &scale, |config, dice: &mut Dice| {
        descend(config, dice);
        (config.retina, config.precision, config.label.carry) = (None, Precision::Float, false);
        (config.label.from, config.label.enough) = (Vec::new(), None);
        let first = &mut config.layers[0];
        (first.random_kernels, first.learn_frames, first.hold) = (true, Some(0), 0.0);
        first.field.normalise = Normalise::None;
        first.signed_guidance =
            Some(SignedGuidance { start: START, frames: Some(FRAMES), rate: 0.5 });
    })
}

fn weights(bank: &Bank) -> Vec<Vec<f64>> {
    let kernel = |neuron| bank.kernel(neuron).weights.iter().map(|&it| it.into()).collect();
    (0..bank.neurons()).map(kernel).collect()
}

fn kernels(engine: &Engine, projection: usize) -> Vec<Vec<f64>> {
    weights(engine.graph().bank(projection, 0))
}

fn unit(values: &[f64]) -> Vec<f64> {
    values.iter().map(|it| it / dot(values, values).sqrt()).collect()
}

/// By class, its error in a frame with these scores.
fn errors(scores: &[f32], label: usize) -> Vec<f64> {
    let margin = |class| if class == label { 0.5 } else { 0.0 };
    let odds = (0..scores.len()).map(|it| (3.0 * (f64::from(scores[it]) - margin(it))).exp());
    let shares = odds.clone().map(|it| it / odds.clone().sum::<f64>()).enumerate();
    let rival =
        |(class, share): (usize, f64)| if class == label || share < 0.01 { 0.0 } else { -share };
    let mut errors: Vec<f64> = shares.map(rival).collect();
    errors[label] = -errors.iter().sum::<f64>();
    if errors[label] < 0.05 { vec![0.0; scores.len()] } else { errors }
}

/// Adds the gradient of the frame that `engine` has just settled, which it read with these weights.
fn add_gradient(
    (engine, layer): (&Engine, &LayerConfig),
    [kernels, votes]: &[Vec<Vec<f64>>; 2],
    errors: &[f64],
    sums: &mut [Vec<f64>],
) {
    let (fields, input) = (&engine.graph().projections[0].fields, engine.activations(0));
    let (up, moves) = (engine.scores(1), fields.moves().len());
    for (area, shift) in (0..fields.areas()).flat_map(|area| (0..moves).map(move |it| (area, it))) {
        let source = |slot| fields.source_neuron(area, shift, slot).map_or(0.0, |it| input[it]);
        let patch: Vec<f64> = (0..fields.slots()).map(|slot| source(slot).into()).collect();
        let fits: Vec<f64> = kernels.iter().map(|it| fit(layer, it, &patch, 1).max(0.0)).collect();
        let (theta, shape) = (theta(layer.threshold, &fits), centred(&patch));
        let length = (dot(&shape, &shape) + f64::from(layer.epsilon)).sqrt();
        for (neuron, sums) in sums.iter_mut().enumerate().filter(|it| fits[it.0] > theta) {
            let index = area * kernels.len() + neuron;
            let worth: f64 = errors.iter().zip(votes).map(|(error, it)| error * it[index]).sum();
            let slope = 4.0 * (fits[neuron] - theta) / moves as f64 / (f64::from(up[index]) + 0.02);
            sums.iter_mut().zip(&shape).for_each(|(sum, it)| *sum += worth * slope * it / length);
        }
    }
}

#[test]
fn each_batch_turns_the_kernels_along_the_gradient() {
    let (mut compared, mut turned) = (0, 0);
    for case in (0..24).map(|seed| case(seed, 1)) {
        let mut engine = case.engine(1, Isa::best());
        let zeros: Vec<_> = kernels(&engine, 0).iter().map(|it| vec![0.0; it.len()]).collect();
        let (mut sums, mut squares) = (zeros.clone(), vec![0.0; zeros.len()]);
        for (number, frame) in (0..).zip(&case.frames) {
            let before = [0, 1].map(|projection| kernels(&engine, projection));
            let mut scores = vec![0.0; case.classes];
            engine.learn(&[frame.input()], &mut scores);
            let is_guided = (START..START + FRAMES).contains(&number);
            if let Some(label) = frame.label.filter(|_| is_guided) {
                let errors = errors(&scores, label as usize);
                add_gradient((&engine, &case.config.layers[0]), &before, &errors, &mut sums);
            }
            let after = kernels(&engine, 0);
            if !is_guided || number % 64 != 63 && number + 1 != START + FRAMES {
                assert!(after == before[0], "kernels moved in frame {number} of {case}");
                continue;
            }
            let angle = 0.3 * 0.5 * (START + FRAMES - number) as f64 / FRAMES as f64;
            for (neuron, sum) in std::mem::replace(&mut sums, zeros.clone()).iter().enumerate() {
                let shape = unit(&centred(&before[0][neuron]));
                let across = sum.iter().zip(&shape).map(|(it, w)| it - dot(sum, &shape) * w);
                let (across, square) = (across.collect::<Vec<_>>(), &mut squares[neuron]);
                let fresh = dot(&across, &across);
                if fresh > 0.0 {
                    *square += if *square == 0.0 { fresh } else { 0.05 * (fresh - *square) };
                }
                // A faint gradient is lost in the rounding of its sums.
                if fresh < 1e-4 {
                    continue;
                }
                let moved = shape.iter().zip(&across).map(|(w, it)| w + angle * it / square.sqrt());
                let least = moved.clone().fold(0.0, f64::min);
                let expected = unit(&moved.map(|it| it - least).collect::<Vec<_>>());
                let gaps = expected.iter().zip(&after[neuron]).map(|(one, other)| one - other);
                let gap = gaps.map(|it| it * it).sum::<f64>().sqrt();
                assert!(gap < 0.02 * angle, "{gap} in frame {number} of {case}");
                compared += 1;
                turned += usize::from(dot(&shape, &unit(&centred(&after[neuron]))) < 0.999);
            }
        }
    }
    assert!(compared > 300 && turned > 100, "{compared} compared, {turned} turned");
}

#[test]
fn nothing_above_a_layer_changes_what_its_probe_teaches_it() {
    let mut moved = 0;
    for mut case in (100..108).map(|seed| case(seed, 2)) {
        let learned = |case: &Case| {
            let mut engine = case.engine(1, Isa::best());
            let born = kernels(&engine, 0);
            engine.learn(&inputs(&case.frames), &mut vec![0.0; case.frames.len() * case.classes]);
            (born, kernels(&engine, 0))
        };
        case.config.label.solo = false;
        let (born, under_another) = learned(&case);
        case.config.layers.truncate(1);
        for (one, other) in under_another.iter().zip(learned(&case).1) {
            assert!(dot(&unit(one), &unit(&other)) > 0.99999, "in {case}");
        }
        moved += usize::from(born != under_another);
    }
    assert!(moved >= 4, "{moved}");
}
