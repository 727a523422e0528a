//! The backpropagation baseline that areanet is compared with.

mod config;
mod formulas;
mod layer;
mod saved;

use areanet_data::{Frame, Row};
use areanet_network::{Error, within};
use ndarray::{Array2, ArrayViewMut1, aview1, s};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub use config::{BackpropConfig, Cost, Init, Unit};
use layer::Layer;

/// How many frames are scored at once when no step is due sooner.
const SCORED_AT_ONCE: usize = 256;
/// The most weights, or activations of a batch, that a new network may have: 4 GB of them.
const MOST_VALUES: usize = 1 << 30;
/// An error or activation beyond this means that the network has diverged.
const DIVERGED: f32 = 1e9;

/// The values of each layer, the input first, with a row for each frame. The last holds the output
/// sums, and those between hold activations.
type Activations = Vec<Array2<f32>>;

/// A fully connected network that learns from a stream by gradient descent.
///
/// No result depends on how the stream is cut into calls: a batch that is not full waits.
#[derive(Clone)]
pub struct Backprop {
    config: BackpropConfig,
    seed: u64,
    layers: Vec<Layer>,
    steps: u64,
    /// The labels of the frames that wait for the next step.
    labels: Vec<u32>,
    /// Their activations, in as many rows from the top.
    batch: Activations,
    scratch: Activations,
}

impl Backprop {
    /// A new network for frames of `inputs` values. An error starts with the key to change.
    pub fn new(
        config: &BackpropConfig,
        inputs: usize,
        classes: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        config.check()?;
        let sizes = [&[inputs], &config.hidden[..], &[classes]].concat();
        let sum =
            |total: usize, pair: &[usize]| total.saturating_add(pair[0].saturating_mul(pair[1]));
        let weights = sizes.windows(2).fold(0, sum);
        let activations = sizes.iter().sum::<usize>().saturating_mul(config.batch_size);
        within("hidden: the number of weights", weights, 0..=MOST_VALUES)?;
        within("batch_size: the values of a batch", activations, 0..=MOST_VALUES)?;
        let layers = sizes.windows(2).enumerate().map(|(index, pair)| {
            let mut layer = Layer::new(config, pair[0]);
            layer.grow(pair[1], config, layer_seed(seed, index));
            layer
        });
        let rows = |rows| sizes.iter().map(|&size| Array2::zeros((rows, size))).collect();
        Ok(Self {
            config: config.clone(),
            seed,
            layers: layers.collect(),
            steps: 0,
            labels: Vec::new(),
            batch: rows(config.batch_size),
            scratch: rows(SCORED_AT_ONCE),
        })
    }

    /// How many classes it tells apart.
    pub fn classes(&self) -> usize {
        self.layers[self.layers.len() - 1].biases.len()
    }

    /// How many weights it has, without the biases.
    pub fn connections(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len()).sum()
    }

    /// The bytes of its weights and biases.
    pub fn bytes(&self) -> usize {
        let biases: usize = self.layers.iter().map(|layer| layer.biases.len()).sum();
        (self.connections() + biases) * size_of::<f32>()
    }

    /// Makes room for new classes after the known ones, `classes` in all.
    pub fn grow(&mut self, classes: usize) {
        if classes > self.classes() {
            let last = self.layers.len() - 1;
            self.layers[last].grow(classes, &self.config, layer_seed(self.seed, last));
            self.batch[last + 1] = Array2::zeros((self.config.batch_size, classes));
            self.scratch[last + 1] = Array2::zeros((SCORED_AT_ONCE, classes));
            forward(&self.layers, self.config.unit, &mut self.batch, self.labels.len());
        }
    }

    /// Writes each frame's output sums into its row of `scores`, which has a column for each class.
    pub fn predict(&mut self, frames: &[Frame], scores: &mut [f32]) {
        let classes = self.classes();
        for (index, frames) in frames.chunks(SCORED_AT_ONCE).enumerate() {
            for (frame, row) in frames.iter().zip(self.scratch[0].outer_iter_mut()) {
                write_input(frame.values, row);
            }
            forward(&self.layers, self.config.unit, &mut self.scratch, frames.len());
            let scores = &mut scores[index * SCORED_AT_ONCE * classes..][..frames.len() * classes];
            for (score, &sum) in scores.iter_mut().zip(&self.scratch[self.layers.len()]) {
                *score = if sum.is_finite() { sum } else { 0.0 };
            }
        }
    }

    /// Scores each frame as [`Self::predict`] does, then learns from it if it has a label.
    pub fn learn(&mut self, mut frames: &[Frame], mut scores: &mut [f32]) {
        while !frames.is_empty() {
            // The weights stay as they are up to the frame that fills the batch.
            let room = self.config.batch_size - self.labels.len();
            let at_once = &frames[..frames.len().min(SCORED_AT_ONCE)];
            let mut labelled = (0..at_once.len()).filter(|&row| at_once[row].label.is_some());
            let count = labelled.nth(room - 1).map_or(at_once.len(), |row| row + 1);
            self.predict(&frames[..count], scores);
            for (row, frame) in frames[..count].iter().enumerate() {
                let Some(label) = frame.label else { continue };
                for (batch, scratch) in self.batch.iter_mut().zip(&self.scratch) {
                    batch.row_mut(self.labels.len()).assign(&scratch.row(row));
                }
                self.labels.push(label);
            }
            if self.labels.len() == self.config.batch_size {
                self.step();
            }
            (frames, scores) = (&frames[count..], &mut scores[count * self.classes()..]);
        }
    }

    /// Sends the full batch's errors back through the layers, and moves each against its gradient.
    fn step(&mut self) {
        let BackpropConfig { unit, cost, batch_size, .. } = self.config;
        let rate = self.rate() / batch_size as f32;
        self.steps = self.steps.saturating_add(1);
        let mut errors = self.batch[self.layers.len()].clone();
        for (mut sums, label) in errors.outer_iter_mut().zip(self.labels.drain(..)) {
            let sums = sums.as_slice_mut().expect("the batch lies row by row");
            cost.differentiate(unit, sums, label as usize);
        }
        for (index, (layer, inputs)) in self.layers.iter_mut().zip(&self.batch).enumerate().rev() {
            // Stopping here keeps every weight a number, so that even a diverged model loads.
            if has_diverged(&errors) || (index > 0 && has_diverged(inputs)) {
                return;
            }
            let below = (index > 0).then(|| layer.backward(&errors));
            layer.descend(rate, inputs, &errors);
            if let Some(below) = below {
                errors = below;
                errors.zip_mut_with(inputs, |error, &a| *error = unit.error_at_sum(*error, a));
            }
        }
    }

    /// `rate · 2^(−labelled frames so far / rate_half_life)`.
    fn rate(&self) -> f32 {
        let frames = self.steps as f64 * self.config.batch_size as f64;
        let halvings = self.config.rate_half_life.map_or(0.0, |life| frames / life as f64);
        self.config.rate * (-halvings).exp2() as f32
    }
}

/// Fills the first `rows` rows of every layer from those of the input.
fn forward(layers: &[Layer], unit: Unit, activations: &mut Activations, rows: usize) {
    for (index, layer) in layers.iter().enumerate() {
        let (below, above) = activations.split_at_mut(index + 1);
        let mut sums = above[0].slice_mut(s![..rows, ..]);
        layer.forward(below[index].slice(s![..rows, ..]), sums.view_mut());
        if index + 1 < layers.len() {
            sums.mapv_inplace(|z| unit.activation(z));
        }
    }
}

fn write_input(values: Row, mut input: ArrayViewMut1<f32>) {
    match values {
        Row::Bytes(bytes) => {
            input.zip_mut_with(&aview1(bytes), |to, &b| *to = f32::from(b) / 255.0)
        }
        Row::Floats(floats) => input.assign(&aview1(floats)),
    }
}

fn has_diverged(values: &Array2<f32>) -> bool {
    !values.fold(true, |tame, value| tame & (value.abs() < DIVERGED))
}

fn layer_seed(seed: u64, layer: usize) -> u64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..=layer).fold(0, |_, _| rng.next_u64())
}
