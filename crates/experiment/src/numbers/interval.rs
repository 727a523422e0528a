//! The interval around an answer.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Estimate;

/// The interval that has held nine in ten errors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Interval {
    /// A stream's latest errors: each true value less its answer.
    errors: VecDeque<f64>,
    ends: Option<(f64, f64)>,
}

impl Interval {
    const OUTSIDE: f64 = 0.05;
    const FEWEST_ERRORS: usize = 8;
    const MOST_ERRORS: usize = 512;

    pub fn of(mut errors: Vec<f64>) -> Self {
        Self { errors: VecDeque::new(), ends: Self::ends_of(&mut errors) }
    }

    /// The ends are those of split conformal prediction, and always take in the answer itself.
    fn ends_of(errors: &mut [f64]) -> Option<(f64, f64)> {
        errors.sort_unstable_by(f64::total_cmp);
        let rank = ((Self::OUTSIDE * (errors.len() + 1) as f64) as usize).max(1);
        (errors.len() >= Self::FEWEST_ERRORS)
            .then(|| (errors[rank - 1].min(0.0), errors[errors.len() - rank].max(0.0)))
    }

    /// Takes a stream's error. The ends follow at the next [`refresh`](Self::refresh).
    pub fn add(&mut self, error: f64) {
        self.errors.drain(..self.errors.len().saturating_sub(Self::MOST_ERRORS - 1));
        self.errors.push_back(error);
    }

    /// Sets the ends by the stream's errors, once there are at least `fewest`.
    pub fn refresh(&mut self, fewest: usize) {
        if self.errors.len() >= fewest {
            self.ends = Self::ends_of(&mut Vec::from(self.errors.clone())).or(self.ends);
        }
    }

    /// Whether the latest `count` errors are over four times as large as those before.
    pub fn has_jumped(&self, count: usize) -> bool {
        let earlier = self.errors.len().saturating_sub(count);
        let sum = |errors: &mut dyn Iterator<Item = &f64>| errors.map(|it| it.abs()).sum::<f64>();
        let (before, now) =
            (sum(&mut self.errors.range(..earlier)), sum(&mut self.errors.range(earlier..)));
        earlier >= count && now * earlier as f64 > 4.0 * before * count as f64
    }

    pub fn around(&self, value: f64) -> Estimate {
        Estimate { value, interval: self.ends.map(|(low, high)| (value + low, value + high)) }
    }
}
