//! Online k-means.

use std::sync::Arc;

use super::rule::LearningRule;
use crate::registry::Named;

inventory::submit!(Named::rule(
    "centroid",
    "Online k-means: the winner moves towards the pattern.",
    |_| Ok(Arc::new(Centroid)),
));

/// The k-means rule: `w += rate · (pattern − w)`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Centroid;

impl LearningRule for Centroid {
    #[inline(always)]
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        for (weight, target) in weights.iter_mut().zip(pattern) {
            *weight += rate * (target - *weight);
        }
    }
}
