//! Frames as a learner takes them: encoded, of one shape, every value in 0..1.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The size of a frame. Values lie row by row, with a position's channels side by side.
///
/// A table's row has height 1, a position for each column, and that column's code as channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// Rows of positions.
    pub height: usize,
    /// Positions in a row.
    pub width: usize,
    /// Values at a position.
    pub channels: usize,
}

impl Shape {
    /// How many values a frame of this shape has.
    pub fn size(self) -> usize {
        self.height * self.width * self.channels
    }
}

/// The values of many frames, one after another. They may be borrowed, so arrays are not copied.
#[derive(Clone, Debug, PartialEq)]
pub enum Values<'a> {
    /// 0..=255, standing for 0..=1.
    Bytes(Cow<'a, [u8]>),
    /// 0..=1.
    Floats(Cow<'a, [f32]>),
}

/// The values of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row<'a> {
    /// 0..=255, standing for 0..=1.
    Bytes(&'a [u8]),
    /// 0..=1.
    Floats(&'a [f32]),
}

/// One input of a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame<'a> {
    /// What the learner sees.
    pub values: Row<'a>,
    /// The index of its class, if it has one.
    pub label: Option<u32>,
    /// Whether the learner's state is cleared first. True for every still.
    pub reset: bool,
    /// Whether it is the last frame of a clip. True for every still.
    pub ends_clip: bool,
}

/// A set of encoded frames in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Frames<'a> {
    /// The shape of every frame.
    pub shape: Shape,
    /// `labels.len()` frames of `shape.size()` values.
    pub values: Values<'a>,
    /// Each frame's class, if it has one.
    pub labels: Vec<Option<u32>>,
    /// The first frame of each clip, ascending from 0. Empty when the frames are stills.
    pub clip_starts: Vec<usize>,
}

impl Frames<'_> {
    /// How many frames there are.
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// The frame at `index`. Panics past the end.
    pub fn frame(&self, index: usize) -> Frame<'_> {
        let range = index * self.shape.size()..(index + 1) * self.shape.size();
        let starts_clip =
            |index| self.clip_starts.is_empty() || self.clip_starts.binary_search(&index).is_ok();
        Frame {
            values: match &self.values {
                Values::Bytes(bytes) => Row::Bytes(&bytes[range]),
                Values::Floats(floats) => Row::Floats(&floats[range]),
            },
            label: self.labels[index],
            reset: starts_clip(index),
            ends_clip: index + 1 == self.len() || starts_clip(index + 1),
        }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}×{}×{}", self.height, self.width, self.channels)
    }
}

impl Values<'_> {
    /// All the values as one row.
    pub fn as_row(&self) -> Row<'_> {
        self.slice(0..self.count())
    }

    /// The same values, copied if they were borrowed.
    pub fn into_owned(self) -> Values<'static> {
        match self {
            Self::Bytes(bytes) => Values::Bytes(bytes.into_owned().into()),
            Self::Floats(floats) => Values::Floats(floats.into_owned().into()),
        }
    }

    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Floats(floats) => floats.len(),
        }
    }

    pub(crate) fn slice(&self, range: std::ops::Range<usize>) -> Row<'_> {
        match self {
            Self::Bytes(bytes) => Row::Bytes(&bytes[range]),
            Self::Floats(floats) => Row::Floats(&floats[range]),
        }
    }

    /// A copy in which each item of `order.len()` values has them in that order.
    pub(crate) fn reordered(&self, order: &[usize]) -> Values<'static> {
        fn reorder<T: Copy>(values: &[T], order: &[usize]) -> Vec<T> {
            let mut reordered = Vec::with_capacity(values.len());
            for item in values.chunks(order.len()) {
                reordered.extend(order.iter().map(|&index| item[index]));
            }
            reordered
        }
        match self {
            Self::Bytes(bytes) => Values::Bytes(reorder(bytes, order).into()),
            Self::Floats(floats) => Values::Floats(reorder(floats, order).into()),
        }
    }
}

impl Row<'_> {
    /// The number stored at `index`, unscaled.
    pub(crate) fn stored(self, index: usize) -> f32 {
        match self {
            Self::Bytes(bytes) => bytes[index].into(),
            Self::Floats(floats) => floats[index],
        }
    }
}
