//! When the next frames are due.

use std::num::NonZeroU32;
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// About how long a training takes when no rate is given.
const SECONDS: usize = 120;
/// Above so many frames a second, they come in batches.
const TICKS: u32 = 50;

/// Frames a second. None is as many as the machine can do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rate(pub Option<NonZeroU32>);

impl Rate {
    pub(crate) fn of(frames: usize) -> Self {
        Self(NonZeroU32::new(frames.clamp(1, u32::MAX as usize) as u32))
    }

    /// The rate at which there is time to watch so many frames.
    pub(crate) fn for_training(frames: usize) -> Self {
        Self::of((frames / SECONDS).max(5))
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = || text.parse().map_err(|_| "expected frames a second, from 1, or `full`");
        Ok(Self(if text == "full" { None } else { Some(number()?) }))
    }
}

pub struct Pace {
    pub rate: Rate,
    pub is_paused: bool,
    /// Whether one frame may pass in spite of the pause.
    pub has_step: bool,
    /// When the latest frames were due.
    last: Instant,
}

pub enum Turn {
    Frames(usize),
    Wait(Duration),
}

impl Pace {
    pub fn new(rate: Rate) -> Self {
        Self { rate, is_paused: false, has_step: false, last: Instant::now() }
    }

    pub fn turn(&mut self) -> Turn {
        let rate = match self.rate.0 {
            _ if std::mem::take(&mut self.has_step) => return Turn::Frames(1),
            _ if self.is_paused => return Turn::Wait(Duration::from_secs(1)),
            None => return Turn::Frames(usize::MAX),
            Some(rate) => rate.get(),
        };
        let (frames, now) = (rate.div_ceil(TICKS), Instant::now());
        let period = Duration::from_secs(frames.into()) / rate;
        let due = self.last + period;
        if now < due {
            return Turn::Wait(due - now);
        }
        // Time that was lost is not made up for.
        self.last = if now - due > period { now } else { due };
        Turn::Frames(frames as usize)
    }
}
