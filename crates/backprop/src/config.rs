//! The baseline's settings, and their ranges.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;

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
        let refuse = |key: &str, found: &dyn std::fmt::Display, allowed: String| {
            Err(Error::Config(format!("{key}: found {found}, but it must be {allowed}")))
        };
        if self.hidden.len() > MOST_LAYERS {
            return refuse("hidden", &self.hidden.len(), format!("at most {MOST_LAYERS} layers"));
        }
        for (index, size) in self.hidden.iter().enumerate() {
            if !(1..=WIDEST_LAYER).contains(size) {
                return refuse(
                    &format!("hidden.{index}"),
                    size,
                    format!("from 1 to {WIDEST_LAYER}"),
                );
            }
        }
        if !(-LARGEST_OFFSET..=LARGEST_OFFSET).contains(&self.weight_offset) {
            let allowed = format!("from -{LARGEST_OFFSET} to {LARGEST_OFFSET}");
            return refuse("weight_offset", &self.weight_offset, allowed);
        }
        if !(1..=LARGEST_BATCH).contains(&self.batch_size) {
            return refuse("batch_size", &self.batch_size, format!("from 1 to {LARGEST_BATCH}"));
        }
        if !(self.rate > 0.0 && self.rate <= LARGEST_RATE) {
            return refuse("rate", &self.rate, format!("above 0 and at most {LARGEST_RATE}"));
        }
        if self.rate_half_life == Some(0) {
            return refuse("rate_half_life", &0, "at least 1".into());
        }
        Ok(())
    }
}
