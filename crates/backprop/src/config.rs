//! The baseline's settings, and their ranges.

use areanet_network::{Error, within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_LAYERS: usize = 64;
const WIDEST_LAYER: usize = 1 << 16;
const LARGEST_BATCH: usize = 1 << 14;
const LARGEST_RATE: f32 = 100.0;
const LARGEST_OFFSET: f32 = 100.0;

/// A fully connected network that learns by backpropagation and gradient descent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BackpropConfig {
    /// The neurons in each hidden layer. The data gives the sizes of the input and the output.
    pub hidden: Vec<usize>,
    /// What a neuron makes of the sum of its inputs.
    pub unit: Unit,
    /// What learning makes smaller.
    pub cost: Cost,
    /// How the weights start.
    pub init: Init,
    /// Added to every starting weight.
    pub weight_offset: f32,
    /// Labelled frames in a step. With 1, every frame is a step.
    pub batch_size: usize,
    /// The size of the first step, as a multiple of the batch's mean gradient.
    pub rate: f32,
    /// The rate halves smoothly over this many labelled frames. Left out, it stays as it is.
    pub rate_half_life: Option<u64>,
}

impl Default for BackpropConfig {
    fn default() -> Self {
        Self {
            hidden: vec![256],
            unit: Unit::Relu,
            cost: Cost::CrossEntropy,
            init: Init::Scaled,
            weight_offset: 0.0,
            batch_size: 32,
            rate: 0.1,
            rate_half_life: None,
        }
    }
}

/// What a neuron makes of the sum `z` of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// `1 / (1 + exp(−z))`.
    Sigmoid,
    /// `tanh(z)`.
    Tanh,
    /// `max(0, z)`.
    Relu,
}

/// What learning makes smaller, given the sums `z` of the output layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cost {
    /// `½ Σ (unit(z) − target)²`, with a target of 1 for the true class and 0 for the others.
    Quadratic,
    /// `−ln softmax(z)` of the true class.
    CrossEntropy,
}

/// How the weights start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Init {
    /// Normal with variance `1 / inputs`, or twice that under ReLU. Biases are 0.
    Scaled,
    /// Normal with variance 1. Biases are 0.1.
    Original,
}

impl BackpropConfig {
    /// Refuses settings out of range, with a message that starts with the setting's key.
    pub fn check(&self) -> Result<(), Error> {
        within("hidden: its length", self.hidden.len(), 0..=MOST_LAYERS)?;
        for (index, &size) in self.hidden.iter().enumerate() {
            within(&format!("hidden.{index}"), size, 1..=WIDEST_LAYER)?;
        }
        within("weight_offset", self.weight_offset, -LARGEST_OFFSET..=LARGEST_OFFSET)?;
        within("batch_size", self.batch_size, 1..=LARGEST_BATCH)?;
        within("rate", self.rate, 1e-12..=LARGEST_RATE)?;
        within("rate_half_life", self.rate_half_life.unwrap_or(1), 1..=u64::MAX)
    }
}
