//! The units and the costs. A new one is a variant in the config and an arm in each match here.

use crate::{Cost, Unit};

/// Smaller errors teach nothing, and their products would be subnormal numbers, which are slow.
const NEGLIGIBLE: f32 = 1e-15;

impl Unit {
    /// The activation for the sum `z`.
    pub(crate) fn activation(self, z: f32) -> f32 {
        match self {
            Self::Sigmoid => significant(1.0 / (1.0 + (-z).exp())),
            Self::Tanh => z.tanh(),
            Self::Relu => z.max(0.0),
        }
    }

    /// The error at a neuron's sum: the error at its activation `a`, times the unit's slope there.
    pub(crate) fn error_at_sum(self, error: f32, a: f32) -> f32 {
        let slope = match self {
            Self::Sigmoid => a * (1.0 - a),
            Self::Tanh => 1.0 - a * a,
            Self::Relu => f32::from(a > 0.0),
        };
        significant(error * slope)
    }
}

impl Cost {
    /// Replaces one frame's output sums by the cost's derivative with respect to each.
    pub(crate) fn differentiate(self, unit: Unit, sums: &mut [f32], label: usize) {
        let target = |class| f32::from(class == label);
        match self {
            Self::Quadratic => {
                for (class, z) in sums.iter_mut().enumerate() {
                    let a = unit.activation(*z);
                    *z = unit.error_at_sum(a - target(class), a);
                }
            }
            Self::CrossEntropy => {
                let largest = sums.iter().copied().fold(f32::MIN, f32::max);
                sums.iter_mut().for_each(|z| *z = (*z - largest).exp());
                let total: f32 = sums.iter().sum();
                for (class, z) in sums.iter_mut().enumerate() {
                    *z = significant(*z / total - target(class));
                }
            }
        }
    }
}

fn significant(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
