//! The config's `data` and `record` sections.

use std::path::PathBuf;

use areanet_data::stream::SplitRule;
use areanet_data::{EncodingOptions, ReadOptions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::class_weight::ClassWeight;
use crate::reading::named_set;
use crate::{Error, Result};

/// How many intervals a training has, unless the config says how long one is.
const USUAL_INTERVALS: usize = 30;
/// The most intervals that a training has, whatever the config says.
const MOST_INTERVALS: usize = 10_000;

/// Which data is used, and how it is read and encoded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataConfig {
    /// A named data set, such as `mnist`. With none of this, `train` and `unlabelled`, it is
    /// the built-in `sample`.
    pub name: Option<String>,
    /// A file or folder to learn from.
    pub train: Option<PathBuf>,
    /// A file or folder of stills, clips or rows to learn from with no labels, before `train`.
    pub unlabelled: Option<PathBuf>,
    /// Keeps the labels of only so many items of each class, drawn by `seed`. All the training data
    /// is then learned as `unlabelled` first.
    pub labels_per_class: Option<usize>,
    /// A file or folder to test on. Left out, it is a named set's test part, or a share of `train`.
    pub test: Option<PathBuf>,
    /// The labels of `test`, where they are in a file of their own.
    pub test_labels_file: Option<PathBuf>,
    /// The share of `train` that is held out to test on, where there is no `test`. With 0,
    /// all of it is learned and nothing is tested.
    pub test_share: f64,
    /// Picks that share. It is apart from `seed`, so that runs with different seeds have one test.
    pub test_seed: u64,
    /// The share of the training data held out for choosing settings. Left out, it is none in a
    /// run and 0.1 in a sweep.
    pub validation: Option<f64>,
    /// Which items are held out, for the test, validation, calibration and the automatic choice.
    pub split: SplitRule,
    /// How much each class counts in training: `"balanced"`, or weights by name, as in `{"cat": 3}`.
    pub class_weight: Option<ClassWeight>,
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
            unlabelled: None,
            labels_per_class: None,
            test: None,
            test_labels_file: None,
            test_share: 0.2,
            test_seed: 0,
            validation: None,
            split: SplitRule::Auto,
            class_weight: None,
            read: ReadOptions::default(),
            encoding: EncodingOptions::default(),
        }
    }
}

impl DataConfig {
    /// Whether a run takes its test out of the training data.
    pub fn holds_test_out(&self) -> bool {
        self.has_no_test_data() && self.test_share > 0.0
    }

    /// Whether it names unlabelled data and no other to learn.
    pub(crate) fn has_no_labels(&self) -> bool {
        self.unlabelled.is_some() && self.train.is_none() && self.name.is_none()
    }

    pub(super) fn has_no_test_data(&self) -> bool {
        self.test.is_none() && self.train.as_deref().is_some_and(|path| named_set(path).is_none())
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.name.is_some() && self.train.is_some() {
            let problem = "a named set and `data.train` are both given; set one to null";
            return Err(Error::Input(format!("data.name: {problem}")));
        }
        if self.unlabelled.is_some() && self.labels_per_class.is_some() {
            let problem = "makes its own unlabelled data, so `data.unlabelled` cannot be given too";
            return Err(Error::Input(format!("data.labels_per_class: {problem}")));
        }
        require("data.labels_per_class", 0, self.labels_per_class != Some(0), "at least 1")?;
        let (test, validation) = (self.test_share, self.validation.unwrap_or(0.0));
        require("data.test_share", test, (0.0..1.0).contains(&test), "from 0 to below 1")?;
        for (name, weight) in self.class_weight.iter().flat_map(ClassWeight::named) {
            let fine = weight.is_finite() && *weight >= 0.0;
            require(&format!("data.class_weight.{name}"), weight, fine, "0 or more")?;
        }
        require(
            "data.validation",
            validation,
            (0.0..1.0).contains(&validation),
            "from 0 to below 1",
        )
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

    pub(super) fn check(&self) -> Result<()> {
        let (seconds, smoothing) = (self.checkpoint_seconds.unwrap_or(0.0), self.smoothing);
        require("record.interval", 0, self.interval != Some(0), "at least 1")?;
        require(
            "record.checkpoint_seconds",
            seconds,
            (0.0..=1e6).contains(&seconds),
            "from 0 to 1000000",
        )?;
        require("record.smoothing", smoothing, (0.0..=1.0).contains(&smoothing), "from 0 to 1")
    }
}

fn require(key: &str, found: impl ToString, fine: bool, allowed: &str) -> Result<()> {
    if fine {
        return Ok(());
    }
    Err(Error::Input(format!("{key}: found {}, but it must be {allowed}", found.to_string())))
}
