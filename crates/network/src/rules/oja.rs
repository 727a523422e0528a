//! Oja's rule.

use std::sync::Arc;

use super::centroid::Centroid;
use super::rule::LearningRule;
use crate::registry::Named;

inventory::submit!(Named::rule(
    "oja",
    "Oja's rule: the winner turns towards the first principal component of the patterns that it wins.",
    |_| Ok(Arc::new(Oja)),
));

/// `w += rate · y · (pattern − y · w) / max(1, ‖pattern‖²)`, with `y = w · pattern`. The division
/// keeps it stable under the `sum` match, whose patterns are not of unit length.
struct Oja;

impl LearningRule for Oja {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        let dot = |one: &[f32]| one.iter().zip(pattern).map(|(a, b)| a * b).sum::<f32>();
        let (response, energy) = (dot(weights), dot(pattern).max(1.0));
        if response == 0.0 {
            // Weights start at zero, where the rule would leave them.
            return Centroid.learn(weights, pattern, rate / energy.sqrt());
        }
        for (weight, seen) in weights.iter_mut().zip(pattern) {
            *weight += rate / energy * response * (seen - response * *weight);
        }
    }
}
