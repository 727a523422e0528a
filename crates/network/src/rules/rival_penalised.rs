//! A push on the losers.

use std::sync::Arc;

use super::area::LearningArea;
use super::centroid::Centroid;
use super::rule::LearningRule;
use crate::registry::Named;

inventory::submit!(Named::rule(
    "rival_penalised",
    "The winner moves towards the pattern, and the next `rivals` (1) away from it, at `push` (0.05) times their rate.",
    |settings| {
        let rivals = settings.count("rivals", 1, 1..=1024)?;
        Ok(Arc::new(RivalPenalised { rivals, push: settings.number("push", 0.05, 0.0..=1.0)? }))
    },
));

/// Rival penalised competitive learning. A rival is scaled back to its length afterwards, or one
/// that seldom wins would grow without end.
struct RivalPenalised {
    rivals: usize,
    push: f32,
}

impl LearningRule for RivalPenalised {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        Centroid.learn(weights, pattern, rate);
    }

    fn learn_area(&self, area: &mut LearningArea) {
        let length =
            |weights: &[f32]| weights.iter().map(|it| it.max(0.0).powi(2)).sum::<f32>().sqrt();
        Centroid.learn_area(area);
        for rival in area.runners_up(self.rivals) {
            area.update(rival, |weights, pattern, rate| {
                let before = length(weights);
                self.learn(weights, pattern, -self.push * rate);
                let scale = before / length(weights);
                weights.iter_mut().for_each(|weight| *weight *= scale);
            });
        }
    }
}
