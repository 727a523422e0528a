//! Distance areas under the numeric head, and how both are fitted to examples.

use areanet_data::{Recoding, room};
use areanet_network::graph::Grid;
use areanet_network::*;
use serde::{Deserialize, Serialize};

use super::shuffled;
use crate::learner::{Learner, Size};
use crate::learners::network::isa;
use crate::parts::{damaged, put_json, put_part, take_json, take_part};
use crate::surprise::{Unfamiliarity, Yardstick};
use crate::{Config, Control, Error, Result, Stage};

/// The deviations that the range of an input spans. A coordinate is held within it.
const SPAN: f32 = 128.0;
const REACH: f32 = 63.0;
/// The constant feature. It is large, so that the ridge hardly holds it back.
const CONSTANT: f32 = 4.0;
/// What areas attend to, in turn: the power of the linear weights that says how much each input
/// counts, and the squared width of their kernels.
const ASPECTS: [(i32, f32); 4] = [(1, 0.5), (2, 1.0), (1, 2.0), (0, 1.0)];
/// The ridges that cross-validation tries, as long as it finds better ones.
const RIDGES: [f32; 11] = [1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01];
pub(super) const FOLDS: usize = 5;
/// The most rows that cross-validation answers, and that move the prototypes.
const MOST_CHECKED: usize = 4096;
const ROWS_FOR_A_NEURON: usize = 16;
const BATCH: usize = 128;
const MOST_FEATURES: usize = 8192;

/// The network for a table of so many rows.
pub(crate) fn layers_for(rows: usize) -> NetworkConfig {
    let area_size = match rows {
        ..2000 => (rows / 4).next_multiple_of(16).clamp(16, 64),
        2000..10_000 => 128,
        _ => 256,
    };
    let layer = LayerConfig {
        areas: Extent::One(ASPECTS.len() as u32),
        area_size: area_size as u32,
        field: FieldConfig {
            from: Some("input".into()),
            kind: FieldKind::All,
            ..Default::default()
        },
        matching: Match::Distance,
        epsilon: 1.0 / (SPAN * SPAN),
        threshold: 0.0,
        ..Default::default()
    };
    NetworkConfig { layers: vec![layer], precision: Precision::Float, ..Default::default() }
}

/// Refuses a config that cannot learn numbers.
pub(crate) fn check(config: &Config) -> Result<()> {
    config.check()?;
    let layers = &config.network.layers;
    let problem = match () {
        () if config.from.is_some() => "from: a model of numbers goes on with `stream --learn`",
        () if config.data.unlabelled.is_some() || config.data.labels_per_class.is_some() => {
            "data: unlabelled data and `labels_per_class` serve only classes"
        }
        () if config.backprop.is_some() => "backprop: the baseline learns only classes",
        () if layers.iter().any(|layer| layer.matching != Match::Distance) => {
            "layers: numbers need the `distance` match; leave the config out to have one chosen"
        }
        () => return Ok(()),
    };
    Err(Error::Input(problem.into()))
}

/// The deviations from its column's mean that a code of a stream's table stands for.
pub(super) fn coordinate(code: f32) -> f32 {
    let code = (code - 0.5).clamp(-0.49, 0.49);
    16.0 * code / (1.0 - 2.0 * code.abs())
}

/// Rows of coordinates, each with its value.
pub(super) struct Examples {
    /// By coordinate, what brings it to about unit variance.
    pub gains: Vec<f32>,
    /// How many of the first coordinates an area sees if it does not go by the linear weights.
    plain: usize,
    pub rows: Vec<f32>,
    pub values: Vec<f64>,
    /// The square roots of their weights.
    roots: Vec<f32>,
    folds: Vec<usize>,
}

impl Examples {
    pub fn new(gains: Vec<f32>, plain: usize) -> Self {
        let (rows, values, roots, folds) = Default::default();
        Self { gains, plain, rows, values, roots, folds }
    }

    pub fn add(&mut self, row: impl Iterator<Item = f32>, value: f64, weight: f32, fold: usize) {
        self.rows.extend(row);
        self.values.push(value);
        self.roots.push(weight.sqrt());
        self.folds.push(fold);
    }

    fn select(&self, rows: &[usize]) -> Vec<f32> {
        let width = self.gains.len();
        rows.iter().flat_map(|row| &self.rows[row * width..][..width]).copied().collect()
    }
}

/// All that a fit settles beside weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Scales {
    /// By coordinate, its centre and its gain.
    inputs: Vec<(f32, f32)>,
    /// The mean and the deviation of the values.
    value: (f64, f64),
    ridge: f32,
    yardstick: Yardstick,
}

pub(super) struct ValueNetwork {
    scales: Scales,
    engine: Engine,
    head: LeastSquares,
}

impl ValueNetwork {
    fn blank(config: &Config, scales: Scales, threads: usize) -> Result<Self> {
        let input = Grid { height: 1, width: scales.inputs.len(), size: 1 };
        room::require(Engine::memory_needed(&config.network, input, 0, threads)?, "the network")?;
        let engine = Engine::new(&config.network, input, 0, config.seed, threads.max(1), isa()?)?;
        let features = 1 + engine.graph().layers.iter().map(|it| it.grid.neurons()).sum::<usize>();
        if features > MOST_FEATURES {
            return Err(Error::Input(format!(
                "layers: the numeric head would read {features} inputs and neurons, and its limit \
                 is {MOST_FEATURES}"
            )));
        }
        Ok(Self { scales, head: LeastSquares::new(engine.isa(), features), engine })
    }

    /// The network, and the errors that it made in cross-validation.
    pub fn fit(
        config: &Config,
        examples: &Examples,
        threads: usize,
        control: Control,
    ) -> Result<(Self, Vec<f64>)> {
        let (count, width) = (examples.values.len(), examples.gains.len());
        let mean = |values: &mut dyn Iterator<Item = f64>| values.sum::<f64>() / count as f64;
        let centre = |at| mean(&mut examples.rows[at..].iter().step_by(width).map(|&it| it.into()));
        let inputs = (0..width).map(|at| (centre(at) as f32, examples.gains[at])).collect();
        let centre = mean(&mut examples.values.iter().copied());
        let deviation =
            mean(&mut examples.values.iter().map(|it| (it - centre) * (it - centre))).sqrt();
        let value = (centre, if deviation > 0.0 { deviation } else { centre.abs().max(1e-30) });
        let scales = Scales { inputs, value, ridge: 1.0, yardstick: Yardstick::default() };
        let mut network = Self::blank(config, scales, threads)?;

        let order = shuffled(count, count, config.seed);
        network.attend(examples, &order[..count.min(4 * MOST_CHECKED)]);
        network.learn_prototypes(examples, &order);
        let errors = network.learn_head(examples, &order, control)?;
        Ok((network, errors))
    }

    /// Gives each area its aspect, by the weights of a linear fit.
    fn attend(&mut self, examples: &Examples, rows: &[usize]) {
        let width = self.width();
        let (mut linear, mut variances) =
            (LeastSquares::new(self.engine.isa(), width), vec![0.0; width]);
        for batch in rows.chunks(BATCH) {
            let inputs = self.standardised(&examples.select(batch));
            let targets: Vec<_> =
                batch.iter().map(|&row| self.target(examples.values[row])).collect();
            linear.add(&inputs, &targets);
            let cells = inputs.iter().zip((0..width).cycle());
            cells.for_each(|(input, at)| variances[at] += input * input / rows.len() as f32);
        }
        linear.solve(0.05 * rows.len() as f32);
        let mut aspects = ASPECTS.iter().cycle();
        self.engine.set_relevances(|relevances| {
            let &(power, kernel) = aspects.next().expect("a cycle has no end");
            for (at, (relevance, weight)) in relevances.iter_mut().zip(linear.weights()).enumerate()
            {
                *relevance = match power {
                    0 => f32::from(at < examples.plain),
                    1 => weight.abs(),
                    _ => weight * weight,
                };
            }
            let mean = (relevances.iter().sum::<f32>() / width as f32).max(1e-20);
            let floor = if power == 0 { 0.0 } else { 0.1 };
            relevances.iter_mut().for_each(|it| *it = *it / mean + floor);
            let spread: f32 = relevances.iter().zip(&variances).map(|(it, of)| it * of).sum();
            relevances.iter_mut().for_each(|it| *it /= kernel * spread.max(1e-6));
        });
    }

    /// The areas learn from all folds but the first, which shows how far known rows lie from them.
    fn learn_prototypes(&mut self, examples: &Examples, order: &[usize]) {
        let largest = self.engine.graph().layers.iter().map(|layer| layer.grid.size).max();
        let (held, kept): (Vec<_>, Vec<_>) =
            order.iter().partition(|&&row| examples.folds[row] == 0);
        let kept = &kept[..kept.len().min(ROWS_FOR_A_NEURON * largest.unwrap_or(1))];
        let codes = codes(&self.standardised(&examples.select(kept)));
        self.engine.learn(&frames(&codes, self.width()), &mut []);
        let held = examples.select(&held[..held.len().min(MOST_CHECKED / 4)]);
        self.scales.yardstick = Yardstick::of(&self.signs(&held));
    }

    /// Sums each fold apart, so that every ridge can be tried on rows that it was not fitted to.
    fn learn_head(
        &mut self,
        examples: &Examples,
        order: &[usize],
        control: Control,
    ) -> Result<Vec<f64>> {
        let mut folds = Vec::new();
        let mut done = 0;
        for fold in 0..FOLDS {
            let (mut sums, mut checked) = (self.head.clone(), Vec::new());
            let rows: Vec<_> =
                order.iter().copied().filter(|&row| examples.folds[row] == fold).collect();
            for batch in rows.chunks(BATCH) {
                control.check()?;
                let mut features = self.features(&examples.select(batch));
                let mut targets = Vec::new();
                for (&row, features) in batch.iter().zip(features.chunks_mut(self.side())) {
                    let (target, root) = (self.target(examples.values[row]), examples.roots[row]);
                    if checked.len() < MOST_CHECKED / FOLDS {
                        checked.push((features.to_vec(), target, root));
                    }
                    features.iter_mut().for_each(|feature| *feature *= root);
                    targets.push(root * target);
                }
                sums.add(&features, &targets);
                done += batch.len() as u64;
                control.progress(Stage::Training, done, order.len() as u64);
            }
            folds.push((sums, checked));
        }
        let others = |fold| {
            let mut sums = self.head.clone();
            let others = folds.iter().enumerate().filter(|&(at, _)| at != fold);
            others.for_each(|(_, other)| sums.merge(&other.0));
            sums
        };
        let mut trials: Vec<_> = (0..FOLDS).map(others).collect();
        let (mut least, mut best_errors, mut misses) = (f64::INFINITY, Vec::new(), 0);
        for ridge in RIDGES {
            control.check()?;
            let (mut errors, mut loss) = (Vec::new(), 0.0);
            for (trial, (_, checked)) in trials.iter_mut().zip(&folds) {
                trial.solve(ridge);
                for (features, target, root) in checked {
                    let error = f64::from(target - trial.answer(features));
                    loss += f64::from(root * root) * error * error;
                    errors.push(error * self.scales.value.1);
                }
            }
            misses += 1;
            if loss < least {
                (least, best_errors, misses, self.scales.ridge) = (loss, errors, 0, ridge);
            } else if misses == 2 {
                break;
            }
        }
        folds.iter().for_each(|(sums, _)| self.head.merge(sums));
        self.head.solve(self.scales.ridge);
        Ok(best_errors)
    }

    /// Lets the head learn more rows, after which those so far count by `share` of what they did.
    pub fn learn(&mut self, rows: &[f32], values: &[f64], share: f32) {
        let features = self.features(rows);
        let targets: Vec<_> = values.iter().map(|&value| self.target(value)).collect();
        self.head.fade(share);
        self.head.add(&features, &targets);
        self.head.solve(self.scales.ridge);
    }

    /// A value for each row of coordinates.
    pub fn answer(&mut self, rows: &[f32]) -> Vec<f64> {
        let (features, (centre, deviation)) = (self.features(rows), self.scales.value);
        let value = |features| centre + deviation * f64::from(self.head.answer(features));
        features.chunks(self.side()).map(value).collect()
    }

    pub fn judge(&mut self, rows: &[f32]) -> Vec<Option<Unfamiliarity>> {
        self.signs(rows).into_iter().map(|signs| self.scales.yardstick.judge(signs, 1.0)).collect()
    }

    fn signs(&mut self, rows: &[f32]) -> Vec<Signs> {
        let codes = codes(&self.standardised(rows));
        let frames = frames(&codes, self.width());
        let mut signs = vec![Signs::default(); frames.len()];
        self.engine.predict_with_signs(&frames, &Expectation::default(), signs.as_flattened_mut());
        signs
    }

    /// For each row: the constant, the standardised coordinates, and each layer's activations.
    fn features(&mut self, rows: &[f32]) -> Vec<f32> {
        let (inputs, width, side) = (self.standardised(rows), self.width(), self.side());
        let layers: Vec<_> = (1..self.engine.graph().layers.len()).collect();
        let (count, neurons) = (inputs.len() / width, side - width - 1);
        let mut activations = vec![0.0; count * neurons];
        self.engine.transform(&frames(&codes(&inputs), width), &layers, &mut activations);
        let mut features = Vec::with_capacity(count * side);
        for (row, inputs) in inputs.chunks(width).enumerate() {
            features.push(CONSTANT);
            features.extend_from_slice(inputs);
            features.extend_from_slice(&activations[row * neurons..][..neurons]);
        }
        features
    }

    fn standardised(&self, rows: &[f32]) -> Vec<f32> {
        let cells = rows.iter().zip(self.scales.inputs.iter().cycle());
        let cells = cells.map(|(cell, (centre, gain))| gain * (cell - centre));
        cells.map(|it| if it.is_nan() { 0.0 } else { it.clamp(-REACH, REACH) }).collect()
    }

    fn target(&self, value: f64) -> f32 {
        ((value - self.scales.value.0) / self.scales.value.1).clamp(-1e3, 1e3) as f32
    }

    /// The mean and the deviation of the values that it was fitted to.
    pub fn value_scale(&self) -> (f64, f64) {
        self.scales.value
    }

    /// By coordinate, its centre and its gain.
    pub fn input_scales(&self) -> &[(f32, f32)] {
        &self.scales.inputs
    }

    /// Follows a change of a column's scale, so that the same cell gives the same answer.
    pub fn recode(&mut self, recoding: &Recoding) {
        let Some((centre, gain)) = self.scales.inputs.get_mut(recoding.input) else { return };
        let new = |old: f32| coordinate(recoding.apply(0.5 + old / (16.0 + 2.0 * old.abs())));
        let slope = new(*centre + 1.0) - new(*centre);
        (*centre, *gain) =
            (new(*centre), if slope > 1e-6 { (*gain / slope).min(1e12) } else { 0.0 });
    }

    /// How many coordinates a row has.
    pub fn width(&self) -> usize {
        self.scales.inputs.len()
    }

    /// How many features the head reads.
    pub fn side(&self) -> usize {
        self.head.weights().len()
    }

    pub fn size(&self) -> Size {
        let (size, side) = (Learner::size(&self.engine), self.side() as u64);
        Size {
            initial_connections: size.initial_connections + side,
            live_connections: size.live_connections + side,
            graph_bytes: size.graph_bytes + 2 * side * side,
        }
    }

    pub fn save(&self, arrays: &mut Arrays) {
        // The state would hold the last row that was asked.
        let mut engine = self.engine.save();
        for (_, array) in engine.iter_mut().filter(|(name, _)| name.starts_with("state.")) {
            if let Array::F32(values) = array {
                values.fill(0.0);
            }
        }
        put_part(arrays, "network.", engine);
        self.head.save("value", arrays);
        put_json(arrays, "value.scales", &self.scales);
    }

    pub fn load(config: &Config, arrays: &mut Arrays, threads: usize) -> Result<Option<Self>> {
        if !arrays.has("value", "scales") {
            return Ok(None);
        }
        let mut network = Self::blank(config, take_json(arrays, "value.scales")?, threads)?;
        network.engine.load(take_part(arrays, "network.")).map_err(damaged)?;
        network.head.load("value", arrays).map_err(damaged)?;
        Ok(Some(network))
    }
}

fn codes(standardised: &[f32]) -> Vec<f32> {
    standardised.iter().map(|input| 0.5 + input / SPAN).collect()
}

fn frames(codes: &[f32], width: usize) -> Vec<Input<'_>> {
    let frame = |codes| Input { values: Values::Floats(codes), label: None, reset: true };
    codes.chunks(width).map(frame).collect()
}
