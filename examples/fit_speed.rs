//! Prints the seconds that `Model::fit` takes for a config, with its data in memory.
//!
//! `cargo run --release --example fit_speed -- CONFIG THREADS`

use std::time::Instant;

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let config = Config::load(arguments.next().as_deref().unwrap_or("sample"))?;
    let threads = arguments.next().map_or(Ok(2), |threads| threads.parse())?;
    let train = match (&config.data.train, config.data.name.as_deref()) {
        (Some(path), _) => areanet::data::read(path, &config.data.read, &|_| {})?,
        (None, name) => named::load(name.unwrap_or("sample"), Split::Train, &|_| {})?,
    };

    let start = Instant::now();
    Model::fit(&config, &train, threads, Control::default())?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
