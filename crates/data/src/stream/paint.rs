//! Computes the frames that are not plain data: variations, then noise, then occlusion.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::cursor::{Origin, Step};
use super::layout::Content;
use super::warp::{LONGEST_SIDE, Motion, Value, Warper};
use super::{Purpose, Stream, StreamConfig, StreamError, Variations};
use crate::{Frame, Row, Shape};

/// Refuses steps that frames of this shape cannot take.
pub(super) fn check_fit(config: &StreamConfig, shape: Shape) -> Result<(), StreamError> {
    let Shape { height, width, .. } = shape;
    if let Some(occlusion) = config.occlusion.filter(|square| square.size > height.min(width)) {
        let (size, largest) = (occlusion.size, height.min(width));
        let problem = format!("found {size}, but frames of {height}×{width} fit at most {largest}");
        return Err(StreamError::new("occlusion.size", problem));
    }
    let is_image = height > 1 && height.max(width) <= LONGEST_SIDE;
    if config.variations.is_some_and(|variations| variations.moves()) && !is_image {
        let problem = format!(
            "frames are {height}×{width}, but only images of two rows or more and at most \
             {LONGEST_SIDE} pixels a side can move"
        );
        return Err(StreamError::new("variations", problem));
    }
    if let Some(Variations { shift, whole_pixels: true, .. }) = config.variations
        && shift > 0.0
        && shift * height.max(width) as f32 <= 0.5
    {
        let problem = format!(
            "found {shift}, which moves frames of {height}×{width} by no whole pixel; raise it, or \
             set whole_pixels to false"
        );
        return Err(StreamError::new("variations.shift", problem));
    }
    Ok(())
}

fn changes_items(config: &StreamConfig) -> bool {
    config.variations.is_some_and(|variations| variations.moves())
        || config.occlusion.is_some()
        || config.noise > 0.0
}

/// Whether any frame of the stream has to be computed.
pub(super) fn computes_frames(stream: &Stream) -> bool {
    changes_items(&stream.config)
        || stream.layout.segments.iter().any(|segment| segment.content == Content::Noise)
}

/// Where a frame's values lie.
enum Location<'s> {
    Data(Row<'s>),
    Bytes(Range<usize>),
    Floats(Range<usize>),
}

struct Entry<'s> {
    location: Location<'s>,
    item: Option<usize>,
    label: Option<u32>,
    reset: bool,
    ends_clip: bool,
}

/// Consecutive frames, which own the values that were computed and borrow the rest.
#[derive(Default)]
pub(super) struct Chunk<'s> {
    entries: Vec<Entry<'s>>,
    bytes: Vec<u8>,
    floats: Vec<f32>,
}

impl Chunk<'_> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// A frame and the item that it was made from.
    pub fn frame(&self, index: usize) -> (Frame<'_>, Option<usize>) {
        let Entry { ref location, item, label, reset, ends_clip } = self.entries[index];
        let values = match location {
            Location::Data(row) => *row,
            Location::Bytes(range) => Row::Bytes(&self.bytes[range.clone()]),
            Location::Floats(range) => Row::Floats(&self.floats[range.clone()]),
        };
        (Frame { values, label, reset, ends_clip }, item)
    }
}

/// Turns recipes into frames. It owns only scratch space.
pub(super) struct Painter<'s> {
    stream: &'s Stream<'s>,
    warper: Warper,
    random_bytes: Vec<u8>,
}

impl<'s> Painter<'s> {
    pub fn new(stream: &'s Stream<'s>) -> Self {
        Self { stream, warper: Warper::new(stream.shape), random_bytes: Vec::new() }
    }

    /// Makes a chunk of `steps`, of which there are at most `frames`.
    pub fn paint(&mut self, steps: impl Iterator<Item = Step<'s>>, frames: usize) -> Chunk<'s> {
        let size = self.stream.shape.size();
        let plain = !changes_items(&self.stream.config);
        let mut chunk = Chunk { entries: Vec::with_capacity(frames), ..Chunk::default() };
        let mut black = None;
        for step in steps {
            let location = match step.origin {
                Origin::Item { values, .. } if plain => Location::Data(values),
                Origin::Item { values: Row::Bytes(image), .. } => {
                    let range = append(&mut chunk.bytes, size, frames);
                    self.change(image, &step, &mut chunk.bytes[range.clone()]);
                    Location::Bytes(range)
                }
                Origin::Item { values: Row::Floats(image), .. } => {
                    let range = append(&mut chunk.floats, size, frames);
                    self.change(image, &step, &mut chunk.floats[range.clone()]);
                    Location::Floats(range)
                }
                Origin::Noise => {
                    let range = append(&mut chunk.bytes, size, frames);
                    let mut rng = self.stream.rng(Purpose::NoiseFrame, &[step.place]);
                    rng.fill_bytes(&mut chunk.bytes[range.clone()]);
                    Location::Bytes(range)
                }
                Origin::Black => Location::Bytes(
                    black.get_or_insert_with(|| append(&mut chunk.bytes, size, 1)).clone(),
                ),
            };
            let Step { item, label, reset, ends_clip, .. } = step;
            chunk.entries.push(Entry { location, item, label, reset, ends_clip });
        }
        chunk
    }

    fn change<T: Value>(&mut self, image: &[T], step: &Step, frame: &mut [T]) {
        let Stream { config, shape, .. } = self.stream;
        match (config.variations.filter(|variations| variations.moves()), step.origin) {
            (Some(variations), Origin::Item { clip, progress, .. }) => {
                let motion = Motion::new(variations, &mut self.stream.rng(Purpose::Motion, &clip));
                self.warper.warp(image, &motion, progress, frame);
            }
            _ => frame.copy_from_slice(image),
        }
        if config.noise > 0.0 {
            self.random_bytes.resize(frame.len(), 0);
            self.stream.rng(Purpose::Noise, &[step.place]).fill_bytes(&mut self.random_bytes);
            let scale = config.noise * T::WHITE / 127.5;
            for (value, &random) in frame.iter_mut().zip(&self.random_bytes) {
                *value = T::nearest((*value).into() + (f32::from(random) - 127.5) * scale);
            }
        }
        if let Some(occlusion) = config.occlusion {
            let mut rng = self.stream.rng(Purpose::Occlusion, &[step.place]);
            let top = rng.random_range(0..=shape.height - occlusion.size);
            let left = rng.random_range(0..=shape.width - occlusion.size);
            let rows = frame.chunks_exact_mut(shape.width * shape.channels);
            for row in rows.skip(top).take(occlusion.size) {
                row[left * shape.channels..][..occlusion.size * shape.channels].fill(T::default());
            }
        }
    }
}

/// Adds a black frame of `size` values and says where it lies. The first makes room for `frames`.
fn append<T: Value>(values: &mut Vec<T>, size: usize, frames: usize) -> Range<usize> {
    let start = values.len();
    values.reserve((size * frames).saturating_sub(start));
    values.resize(start + size, T::default());
    start..start + size
}
