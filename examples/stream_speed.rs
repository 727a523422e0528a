//! Times a config on MNIST one frame at a time, each predicted before it is learned.
//!
//! `cargo run --release --example stream_speed -- CONFIG SEED`

use std::time::Instant;

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Model};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut config = Config::load(arguments.next().as_deref().unwrap_or("mnist"))?;
    config.seed = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    let name = config.data.name.as_deref().unwrap_or("sample");
    let [train, test] = [Split::Train, Split::Test].map(|part| named::load(name, part, &|_| {}));
    let train = train?;

    let start = Instant::now();
    let mut model = Model::new(&config, &train, 1)?;
    let frames = model.encode(&train)?;

    for index in 0..frames.len() {
        model.step(frames.frame(index), true)?;
    }
    let speed = frames.len() as f64 / start.elapsed().as_secs_f64();

    let accuracy = model.evaluate(&test?, Control::default())?.score.accuracy;
    println!(r#"{{"accuracy": {accuracy}, "frames_per_second": {speed:.0}}}"#);
    Ok(())
}
