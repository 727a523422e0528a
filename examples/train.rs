//! Trains a model on the built-in sample, tests it, and saves it if a path is given.
//!
//! `cargo run --release --example train -- model.safetensors`

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Model, Setting};

fn main() -> areanet::Result<()> {
    // `areanet::data::read` takes your own files, and `Dataset::from_array` your own arrays.
    let train = named::load("sample", Split::Train, &|_| {})?;
    let test = named::load("sample", Split::Test, &|_| {})?;

    let (threads, control) = (areanet::available_threads(), Control::default());
    let config = Config::load("sample")?.with(&[Setting::new("layers.0.area_size", 32)])?;
    let (mut model, history) = Model::fit(&config, &train, threads, control)?;
    println!("frames learned: {}", history.frames);
    println!("test accuracy: {:.3}", model.evaluate(&test, control)?.score.accuracy);

    for (item, answer) in model.predict(&test, control)?.iter().enumerate().take(3) {
        let class = &model.classes()[answer.class as usize];
        println!("item {item} is a {class}, with confidence {:.2}", answer.confidence);
    }
    std::env::args_os().nth(1).map_or(Ok(()), |path| model.save(path))
}
