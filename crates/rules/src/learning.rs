//! How a winner learns.

/// How a winner's weights move towards the pattern that it won.
///
/// It is called for the winner's incoming weights and, where sources teach, its outgoing ones.
pub trait LearningRule: Send + Sync {
    /// Changes `weights`. `pattern` has the neighbour's activation for each, scaled as the layer's
    /// match asks, and `rate` is 1 at the first win and then falls. Whatever comes out negative,
    /// tiny or not a number is set to zero afterwards.
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32);
}

/// The k-means rule: `w += rate · (pattern − w)`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Centroid;

impl LearningRule for Centroid {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        for (weight, target) in weights.iter_mut().zip(pattern) {
            *weight += rate * (target - *weight);
        }
    }
}

impl dyn LearningRule {
    /// Applies the rule and keeps the weights valid. A weight that only decays would turn
    /// subnormal in a long stream, and slow every sum that it is part of.
    pub fn apply(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        self.learn(weights, pattern, rate);
        for weight in weights {
            let kept = if *weight > 1e-12 { *weight } else { 0.0 };
            *weight = if kept < 1e12 { kept } else { 1e12 };
        }
    }
}

/// `max(min_rate, 1 / wins)`, where `wins` counts this one.
pub fn rate(wins: u32, min_rate: f32) -> f32 {
    (1.0 / wins as f32).max(min_rate)
}
