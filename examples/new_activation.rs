//! Adds an activation, which any config of this program can then name.
//!
//! `cargo run --release --example new_activation`

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Levels, Model, Named, Setting};

areanet::register!(Named::activation("top_eight", "Only the best eight are active.", top_eight));

/// k-winners-take-all: each score's lead over the ninth best.
fn top_eight(scores: &mut [f32], _: Levels) {
    let mut ranked = scores.to_vec();
    ranked.sort_unstable_by(|one, other| other.total_cmp(one));
    let ninth = ranked.get(8).copied().unwrap_or(0.0);
    scores.iter_mut().for_each(|score| *score = (*score - ninth).max(0.0));
}

fn main() -> areanet::Result<()> {
    let train = named::load("sample", Split::Train, &|_| {})?;
    let test = named::load("sample", Split::Test, &|_| {})?;
    for name in ["graded", "top_eight"] {
        let config = Config::load("sample")?.with(&[Setting::new("layers.0.activation", name)])?;
        let (mut model, _) = Model::fit(&config, &train, 2, Control::default())?;
        let accuracy = model.evaluate(&test, Control::default())?.score.accuracy;
        println!("{name}, model {}, accuracy: {accuracy:.3}", model.digest());
    }
    Ok(())
}
