//! Adds a head, which any config of this program can then name as `label.rule` or in `heads`.
//!
//! `cargo run --release --example new_head`

use areanet::data::named::{self, Split};
use areanet::graph::Bank;
use areanet::{Codes, Config, Control, Head, Model, Named, Sample, Setting};

areanet::register!(Named::head("class_mean", "The nearest class mean.", |_, _| Ok(Box::new(Mean))));

/// Each class's weights are a running mean of its samples. The engine keeps and saves them.
struct Mean;

impl Head for Mean {
    /// `w·a − ‖w‖² / 2` is highest for the mean that is nearest to `a`.
    fn answer(&self, banks: &[Bank], sources: &[&Codes], scores: &mut [f32]) {
        for (bank, source) in banks.iter().zip(sources) {
            for (class, score) in scores.iter_mut().enumerate() {
                let kernel = bank.kernel(class);
                kernel.for_each_slot(|place, slot| {
                    let weight = kernel.weights[place];
                    *score += weight * (source.get(slot) - weight / 2.0);
                });
            }
        }
    }

    fn learn(&mut self, banks: &mut [Bank], sample: &Sample) {
        for (bank, source) in banks.iter_mut().zip(sample.sources) {
            bank.update(sample.label as usize, |slot, weight| {
                weight + 0.02 * (source.get(slot) - weight)
            });
        }
    }
}

fn main() -> areanet::Result<()> {
    let train = named::load("sample", Split::Train, &|_| {})?;
    let test = named::load("sample", Split::Test, &|_| {})?;
    for rule in ["margin", "class_mean"] {
        let config = Config::load("sample")?.with(&[Setting::new("label.rule", rule)])?;
        let (model, _) = Model::fit(&config, &train, 2, Control::default())?;
        let mut loaded = Model::from_bytes(&model.to_bytes()?, 2)?;
        let accuracy = loaded.evaluate(&test, Control::default())?.score.accuracy;
        println!("{rule}, model {}, accuracy: {accuracy:.3}", loaded.digest());
    }
    Ok(())
}
