//! Adds a learning rule, and compares it with the built-in one.
//!
//! `cargo run --release --example new_rule`

use std::sync::Arc;

use areanet::data::named::{self, Split};
use areanet::{Centroid, Config, Control, LearningRule, Model};

/// Oja's rule: `w += rate · y · (pattern − y · w)`, with `y = w · pattern`. A winner's weights turn
/// towards the first principal component of the patterns that it wins, rather than their mean.
struct Oja;

impl LearningRule for Oja {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        let response: f32 = weights.iter().zip(pattern).map(|(weight, seen)| weight * seen).sum();
        if response == 0.0 {
            // Weights start at zero, where the rule would leave them.
            return Centroid.learn(weights, pattern, rate);
        }
        for (weight, seen) in weights.iter_mut().zip(pattern) {
            *weight += rate * response * (seen - response * *weight);
        }
    }
}

fn main() -> areanet::Result<()> {
    let train = named::load("sample", Split::Train, &|_| {})?;
    let test = named::load("sample", Split::Test, &|_| {})?;
    let (config, control) = (Config::load("sample")?, Control::default());

    let rules: [(_, Arc<dyn LearningRule>); 2] =
        [("centroid", Arc::new(Centroid)), ("Oja", Arc::new(Oja))];
    for (name, rule) in rules {
        let mut model = Model::new(&config, &train, areanet::available_threads())?;
        model.engine_mut()?.set_rule(rule);
        model.learn(&train, control)?;
        let accuracy = model.evaluate(&test, control)?.score.accuracy;
        println!("{name}, model {}, accuracy: {accuracy:.3}", model.digest());
    }
    Ok(())
}
