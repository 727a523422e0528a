//! Streams, through their public interface.

mod animations;
mod order;
mod pictures;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value as Json;

use crate::stream::{Sources, Stream, StreamConfig, StreamError};
use crate::{Frames, Row, Shape, Values};

const CLASSES: [&str; 4] = ["0", "1", "cat", "dog"];

/// A frame as the learner saw it, with its values from 0 to 255.
#[derive(Clone, Debug, PartialEq)]
struct Seen {
    values: Vec<f32>,
    item: Option<usize>,
    label: Option<u32>,
    reset: bool,
    ends_clip: bool,
}

/// Stills of `[height, width, channels]` whose classes take turns.
fn stills([height, width, channels]: [usize; 3], bytes: Vec<u8>) -> Frames<'static> {
    let shape = Shape { height, width, channels };
    let labels = (0..bytes.len() / shape.size()).map(|item| Some((item % CLASSES.len()) as u32));
    Frames {
        shape,
        labels: labels.collect(),
        values: Values::Bytes(bytes.into()),
        clip_starts: Vec::new(),
    }
}

/// Random stills with no black pixel.
fn random(count: usize, shape: [usize; 3]) -> Frames<'static> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    let values = count * shape.iter().product::<usize>();
    stills(shape, (0..values).map(|_| rng.random_range(1..=255)).collect())
}

fn as_floats(data: &Frames) -> Frames<'static> {
    let Values::Bytes(bytes) = &data.values else { panic!("they are floats already") };
    Frames {
        shape: data.shape,
        values: Values::Floats(bytes.iter().map(|&byte| f32::from(byte) / 255.0).collect()),
        labels: data.labels.clone(),
        clip_starts: data.clip_starts.clone(),
    }
}

fn sources<'a>(own: &'a Frames) -> Sources<'a> {
    static NAMES: std::sync::LazyLock<[String; 4]> =
        std::sync::LazyLock::new(|| CLASSES.map(String::from));
    Sources { cache: None, ..Sources::new(own, &*NAMES) }
}

fn try_stream<'a>(config: Json, sources: &Sources<'a>) -> Result<Stream<'a>, StreamError> {
    Stream::new(&serde_json::from_value::<StreamConfig>(config).unwrap(), 7, sources)
}

/// All the frames from `start` on, taken in intervals.
fn read(stream: &Stream, start: usize, interval: usize) -> Vec<Seen> {
    let mut seen = Vec::new();
    stream.read(start, |reader| {
        for end in (start..stream.len()).step_by(interval).map(|from| from + interval) {
            while let Some(batch) = reader.next_batch(end) {
                assert_eq!(batch.start, start + seen.len());
                seen.extend(batch.frames.iter().zip(batch.items).map(|(frame, item)| Seen {
                    values: levels(frame.values),
                    item,
                    label: frame.label,
                    reset: frame.reset,
                    ends_clip: frame.ends_clip,
                }));
            }
            assert_eq!(reader.position(), end.min(stream.len()));
        }
        assert!(reader.next_batch(usize::MAX).is_none());
    });
    seen
}

fn levels(row: Row) -> Vec<f32> {
    match row {
        Row::Bytes(bytes) => bytes.iter().copied().map(f32::from).collect(),
        Row::Floats(floats) => floats.iter().map(|value| value * 255.0).collect(),
    }
}

fn watch(config: Json, data: &Frames) -> Vec<Seen> {
    read(&try_stream(config, &sources(data)).unwrap(), 0, 1000)
}

fn items(seen: &[Seen]) -> Vec<usize> {
    seen.iter().filter_map(|frame| frame.item).collect()
}

fn sorted(mut items: Vec<usize>) -> Vec<usize> {
    items.sort_unstable();
    items
}

fn clips(seen: &[Seen]) -> Vec<&[Seen]> {
    seen.split_inclusive(|frame| frame.ends_clip).collect()
}
