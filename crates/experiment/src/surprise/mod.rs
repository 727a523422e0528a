//! Surprise: of an item beside all that was learned, and of a stream's frame beside its past.
//! `docs/surprise.md` has the formulas.

mod column;
mod familiar;
mod lookout;
mod watcher;

pub(crate) use familiar::{Familiar, Yardstick};
pub(crate) use watcher::{Row, Watcher};

/// How unlike all that a model has learned an item is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unfamiliarity {
    /// From 0 to 1. About 2 in 100 items of the kind that were learned reach ½.
    pub surprise: f32,
}

impl Unfamiliarity {
    /// Whether the item is like nothing that was learned.
    pub fn is_unknown(self) -> bool {
        self.surprise > 0.5
    }
}

/// How surprising a stream's frame was.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surprise {
    /// From 0 to 1.
    pub level: f32,
    /// Whether it is high enough for an alarm, and the last alarm is over 30 frames ago.
    pub is_alarm: bool,
    /// On an alarm, the columns or the areas that were most surprised, the most first.
    pub sources: Vec<String>,
    /// The frame's first measurement, which a report draws.
    pub(crate) series: Option<f64>,
}
