//! Adds a learning rule, which any config of this program can then name.
//!
//! `cargo run --release --example new_rule`

use std::sync::Arc;

use areanet::data::named::{self, Split};
use areanet::{Config, Control, LearningRule, Model, Named, Setting};

areanet::register!(Named::rule("clipped", "k-means with steps of at most `limit`.", |settings| {
    Ok(Arc::new(Clipped { limit: settings.number("limit", 0.1, 0.0..=1.0)? }))
}));

/// `w += rate · clip(pattern − w)`, so that an outlier moves a kernel no further than any other.
struct Clipped {
    limit: f32,
}

impl LearningRule for Clipped {
    fn learn(&self, weights: &mut [f32], pattern: &[f32], rate: f32) {
        let limit = if rate < 1.0 { self.limit } else { f32::MAX };
        for (weight, target) in weights.iter_mut().zip(pattern) {
            *weight += rate * (target - *weight).clamp(-limit, limit);
        }
    }
}

fn main() -> areanet::Result<()> {
    let train = named::load("sample", Split::Train, &|_| {})?;
    let test = named::load("sample", Split::Test, &|_| {})?;
    for rule in ["centroid", "clipped"] {
        let config = Config::load("sample")?.with(&[Setting::new("layers.0.rule", rule)])?;
        let (mut model, _) = Model::fit(&config, &train, 2, Control::default())?;
        let accuracy = model.evaluate(&test, Control::default())?.score.accuracy;
        println!("{rule}, model {}, accuracy: {accuracy:.3}", model.digest());
    }
    Ok(())
}
