//! A stream's dates and times, as the hour and the weekday.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::inputs::{Inputs, NEUTRAL};
use crate::calendar::{DAY, Moment};
use crate::encoding::running_scale::RunningScale;

/// Each cycle is a point on a circle, so that midnight lies next to the hour before it.
pub(super) const CLOCK_INPUTS: usize = 4;
/// Opposite points of a circle are as far apart as two categories.
pub(super) const RADIUS: f32 = (RunningScale::CATEGORY - NEUTRAL) * std::f32::consts::FRAC_1_SQRT_2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Clock {
    /// The first of its inputs.
    pub input: usize,
    /// Known once a date such as 13/01/2024 has come.
    day_first: Option<bool>,
}

/// A cell's moment if days come first, and if months do.
pub(super) type Readings = [Option<Moment>; 2];

impl Clock {
    pub fn new(inputs: &mut Inputs) -> Self {
        Self { input: inputs.take(CLOCK_INPUTS), day_first: None }
    }

    pub fn observe(&mut self, [day, month]: Readings) {
        if day.is_some() != month.is_some() {
            self.day_first = Some(day.is_some());
        }
    }

    /// A date that could be read in two ways gives only its hour.
    pub fn encode(&self, readings: Readings, frame: &mut [f32]) {
        let (moment, is_dated) = match (readings, self.day_first) {
            ([Some(day), Some(month)], None) => (day, day == month),
            ([_, Some(month)], Some(false)) | ([None, Some(month)], _) => (month, true),
            ([Some(day), _], _) => (day, true),
            ([None, None], _) => return,
        };
        let days = moment.local / DAY;
        let mut draw = |at: usize, turns: f64| {
            let (sine, cosine) = libm::sincos(TAU * turns.fract());
            frame[self.input + at] = NEUTRAL + RADIUS * sine as f32;
            frame[self.input + at + 1] = NEUTRAL + RADIUS * cosine as f32;
        };
        draw(0, days);
        if is_dated {
            draw(2, days.floor() / 7.0);
        }
    }
}
