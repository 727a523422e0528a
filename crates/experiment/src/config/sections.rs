//! The config's `data` and `record` sections.

use std::path::PathBuf;

use areanet_data::{EncodingOptions, ReadOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many intervals a training has, unless the config says how long one is.
const USUAL_INTERVALS: usize = 30;
/// The most intervals that a training has, whatever the config says.
const MOST_INTERVALS: usize = 10_000;

/// Which data is used, and how it is read and encoded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataConfig {
    /// A named data set, such as `mnist`. With neither this nor `train`, it is the built-in
    /// `sample`.
    pub name: Option<String>,
    /// A file or folder to learn from.
    pub train: Option<PathBuf>,
    /// A file or folder to test on. Left out, it is a named set's test part, or a share of `train`.
    pub test: Option<PathBuf>,
    /// The labels of `test`, where they are in a file of their own.
    pub test_labels_file: Option<PathBuf>,
    /// The share of `train` that is held out to test on, where there is no `test`.
    pub test_share: f64,
    /// Picks that share. It is apart from `seed`, so that runs with different seeds have one test.
    pub test_seed: u64,
    /// The share of the training data held out for choosing settings. Left out, it is none in a
    /// run and 0.1 in a sweep.
    pub validation: Option<f64>,
    /// How files are read.
    pub read: ReadOptions,
    /// How items become frames.
    pub encoding: EncodingOptions,
}

impl Default for DataConfig {
    fn default() -> Self {
        Self {
            name: None,
            train: None,
            test: None,
            test_labels_file: None,
            test_share: 0.2,
            test_seed: 0,
            validation: None,
            read: ReadOptions::default(),
            encoding: EncodingOptions::default(),
        }
    }
}

impl DataConfig {
    pub(super) fn check(&self) -> Result<(), String> {
        if self.name.is_some() && self.train.is_some() {
            return Err("name: a named set and `data.train` are both given; set one to null".into());
        }
        let (test, validation) = (self.test_share, self.validation.unwrap_or(0.0));
        require("test_share", test, test > 0.0 && test < 1.0, "above 0 and below 1")?;
        require("validation", validation, (0.0..1.0).contains(&validation), "from 0 to below 1")
    }
}

/// What is measured and saved on the way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RecordConfig {
    /// Frames for each row of `metrics.csv`. Left out, there are 30 rows; there are at most 10,000.
    pub interval: Option<usize>,
    /// Seconds between checkpoints. Left out, it is 3, or longer where they would take over 4% of
    /// the time.
    pub checkpoint_seconds: Option<f64>,
    /// A control for tests on clips: the share of the last frame's smoothed label scores that is
    /// added to this frame's. It gives `smoothed_accuracy`, and leaves `accuracy` as it is.
    pub smoothing: f32,
}

impl Default for RecordConfig {
    fn default() -> Self {
        Self { interval: None, checkpoint_seconds: None, smoothing: 0.7 }
    }
}

impl RecordConfig {
    /// The frames in an interval of a training that has `frames` in all.
    pub(crate) fn interval_of(&self, frames: usize) -> usize {
        let asked = self.interval.unwrap_or(frames.div_ceil(USUAL_INTERVALS));
        asked.max(frames.div_ceil(MOST_INTERVALS)).max(1)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let (seconds, smoothing) = (self.checkpoint_seconds.unwrap_or(0.0), self.smoothing);
        require("interval", 0, self.interval != Some(0), "at least 1")?;
        require(
            "checkpoint_seconds",
            seconds,
            (0.0..=1e6).contains(&seconds),
            "from 0 to 1000000",
        )?;
        require("smoothing", smoothing, (0.0..=1.0).contains(&smoothing), "from 0 to 1")
    }
}

fn require(key: &str, found: impl ToString, fine: bool, allowed: &str) -> Result<(), String> {
    if fine {
        return Ok(());
    }
    Err(format!("{key}: found {}, but it must be {allowed}", found.to_string()))
}
