//! Feeds a network one frame at a time. Each is predicted first, and learned afterwards.
//!
//! `cargo run --release --example stream`

use areanet::data::named::{self, Split};
use areanet::{Config, Model};

const REPORT_EVERY: usize = 500;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = named::load("sample", Split::Train, &|_| {})?;
    let mut model = Model::new(&Config::load("sample")?, &data, 1)?;
    let frames = model.encode(&data)?;

    let mut right = 0;
    for index in 0..frames.len() {
        // A frame with `reset: false` would start from the state that the last one left.
        let frame = frames.frame(index);
        let prediction = model.step(frame, true)?;
        right += usize::from(frame.label == Some(prediction.class));
        if (index + 1) % REPORT_EVERY == 0 {
            let accuracy = std::mem::take(&mut right) as f64 / REPORT_EVERY as f64;
            println!("frame {}, accuracy: {accuracy:.3}", index + 1);
        }
    }

    let engine = model.engine()?;
    let winners = engine.winners(engine.layer_index("layer0")?);
    println!("on the last frame, {} areas had a winner", winners.iter().flatten().count());
    Ok(())
}
