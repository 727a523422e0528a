//! How far numbers were missed.

use serde::{Deserialize, Serialize};

use super::Estimate;

/// How well a model predicted numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueScore {
    /// The mean absolute error.
    pub mean_error: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The share of the values' variance that was explained; none if they were all alike.
    pub r2: Option<f64>,
    /// The RMSE of always answering the mean of these values.
    pub baseline_rmse: f64,
    /// The share of the values that lay within their 90% interval.
    pub coverage: Option<f64>,
    /// How many values there were.
    pub test_items: u64,
}

/// Sums over answers and their true values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Errors {
    count: u64,
    absolute: f64,
    squares: f64,
    /// The values' mean, and the sum of their squared distances from it.
    mean: f64,
    spread: f64,
    /// How many had an interval, and how many lay within it.
    intervals: (u64, u64),
}

impl Errors {
    /// NaN is no value.
    pub fn add(&mut self, estimate: Estimate, value: f64) {
        if value.is_nan() {
            return;
        }
        let (error, distance) = (value - estimate.value, value - self.mean);
        self.count += 1;
        self.absolute += error.abs();
        self.squares += error * error;
        self.mean += distance / self.count as f64;
        self.spread += distance * (value - self.mean);
        if let Some((low, high)) = estimate.interval {
            self.intervals.0 += 1;
            self.intervals.1 += u64::from((low..=high).contains(&value));
        }
    }

    pub fn score(&self) -> Option<ValueScore> {
        let (count, (intervals, held)) = (self.count as f64, self.intervals);
        (self.count > 0).then(|| ValueScore {
            mean_error: self.absolute / count,
            rmse: (self.squares / count).sqrt(),
            r2: (self.spread > 0.0).then(|| 1.0 - self.squares / self.spread),
            baseline_rmse: (self.spread / count).sqrt(),
            coverage: (intervals > 0).then(|| held as f64 / intervals as f64),
            test_items: self.count,
        })
    }
}
