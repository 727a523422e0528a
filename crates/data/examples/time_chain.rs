//! Prints the seconds that it takes to chain images, with no cache and ignoring labels.
//!
//! The images are bytes on stdin, and the one argument is the size of each.

use std::error::Error;
use std::io::Read;
use std::num::NonZeroUsize;
use std::time::Instant;

use areanet_data::stream::{Animations, Sources, Stream, StreamConfig};
use areanet_data::{Frames, Shape, Values};

fn main() -> Result<(), Box<dyn Error>> {
    let size: NonZeroUsize = std::env::args().nth(1).ok_or("give an image's size")?.parse()?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let images = Frames {
        shape: Shape { height: 1, width: size.get(), channels: 1 },
        labels: vec![None; bytes.len() / size],
        values: Values::Bytes(bytes.into()),
        clip_starts: Vec::new(),
    };
    let animations = Some(Animations { within_class: false, ..Animations::default() });
    let config = StreamConfig { animations, ..StreamConfig::default() };
    let sources = Sources { cache: None, ..Sources::new(&images, &[]) };
    let start = Instant::now();
    Stream::new(&config, 0, &sources)?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}
