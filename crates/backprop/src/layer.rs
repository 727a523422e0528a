//! One layer's weights, and the three matrix products that use them.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{BackpropConfig, Init, Unit};

/// Below this batch size, packing the weights for a matrix product costs more than it saves.
const SMALLEST_PACKED_BATCH: usize = 8;

#[derive(Clone)]
pub(crate) struct Layer {
    /// A row for each input and a column for each neuron.
    pub weights: Array2<f32>,
    pub biases: Array1<f32>,
    /// Fixed by the config and not by the rows at hand, since the two products round differently.
    packed: bool,
}

impl Layer {
    /// A layer with no neurons yet.
    pub fn new(config: &BackpropConfig, inputs: usize) -> Self {
        let packed = config.batch_size >= SMALLEST_PACKED_BATCH;
        Self { weights: Array2::zeros((inputs, 0)), biases: Array1::zeros(0), packed }
    }

    /// Adds neurons, `neurons` in all. Each starts the same way whenever it is added.
    pub fn grow(&mut self, neurons: usize, config: &BackpropConfig, seed: u64) {
        let (inputs, known) = self.weights.dim();
        let gain = if config.unit == Unit::Relu { 2.0 } else { 1.0 };
        let (deviation, bias) = match config.init {
            Init::Scaled => ((gain / inputs as f32).sqrt(), 0.0),
            Init::Original => (1.0, 0.1),
        };
        let mut weights = Array2::zeros((inputs, neurons));
        let mut biases = Array1::from_elem(neurons, bias);
        weights.slice_mut(s![.., ..known]).assign(&self.weights);
        biases.slice_mut(s![..known]).assign(&self.biases);
        for (neuron, mut column) in weights.axis_iter_mut(Axis(1)).enumerate().skip(known) {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(neuron as u64));
            for weight in &mut column {
                *weight = rng.sample::<f32, _>(StandardNormal) * deviation + config.weight_offset;
            }
        }
        (self.weights, self.biases) = (weights, biases);
    }

    /// `sums = inputs · weights + biases`, with a row for each frame.
    pub fn forward(&self, inputs: ArrayView2<f32>, mut sums: ArrayViewMut2<f32>) {
        sums.assign(&self.biases);
        add_product(self.packed, 1.0, inputs, self.weights.view(), sums);
    }

    /// The errors at the inputs: `errors · weightsᵀ`.
    pub fn backward(&self, errors: &Array2<f32>) -> Array2<f32> {
        errors.dot(&self.weights.t())
    }

    /// `weights −= rate · inputsᵀ · errors`, and the same for the biases with an input of 1.
    pub fn descend(&mut self, rate: f32, inputs: &Array2<f32>, errors: &Array2<f32>) {
        add_product(self.packed, -rate, inputs.t(), errors.view(), self.weights.view_mut());
        self.biases.scaled_add(-rate, &errors.sum_axis(Axis(0)));
    }
}

/// `sum += factor · left · right`. A row of the result does not depend on the other rows.
fn add_product(
    packed: bool,
    factor: f32,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    mut sum: ArrayViewMut2<f32>,
) {
    if packed {
        return general_mat_mul(factor, &left, &right, 1.0, &mut sum);
    }
    for (left, mut sum) in left.outer_iter().zip(sum.outer_iter_mut()) {
        for (index, value) in left.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            sum.scaled_add(factor * value, &right.row(index));
        }
    }
}
