//! Several winners.

use std::sync::Arc;

use super::area::LearningArea;
use super::centroid::Centroid;
use super::rule::LearningRule;
use crate::registry::Named;

inventory::submit!(Named::rule(
    "neural_gas",
    "So many `winners` (3) move towards the pattern, each `falloff` (0.1) times as fast as the one before.",
    |settings| {
        let winners = settings.count("winners", 3, 1..=1024)?;
        Ok(Arc::new(NeuralGas { winners, falloff: settings.number("falloff", 0.1, 0.0..=1.0)? }))
    },
));

/// The k-means rule at `falloff^rank` times a neuron's rate, for the first few ranks.
struct NeuralGas {
    winners: usize,
    falloff: f32,
}

impl LearningRule for NeuralGas {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        Centroid.learn(weights, pattern, rate);
    }

    fn learn_area(&self, area: &mut LearningArea) {
        let mut share = 1.0;
        for neuron in [area.winner()].into_iter().chain(area.runners_up(self.winners - 1)) {
            area.update(neuron, |weights, pattern, rate| {
                self.learn(weights, pattern, share * rate)
            });
            share *= self.falloff;
        }
    }
}
