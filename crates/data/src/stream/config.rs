//! The settings of a stream, and their ranges.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most frames that a made clip may have.
const LONGEST_CLIP: usize = 10_000;

/// A setting that cannot work. The caller puts its section's name and a dot before the message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {problem}")]
pub struct StreamError {
    /// The setting's dotted path within [`StreamConfig`].
    pub key: String,
    /// What was found and what would work.
    pub problem: String,
}

impl StreamError {
    pub(super) fn new(key: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { key: key.into(), problem: problem.into() }
    }
}

/// How data becomes the stream that the learner sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StreamConfig {
    /// How many times the data is shown.
    pub passes: usize,
    /// Ends the stream after this many frames, if it is longer.
    pub max_frames: Option<usize>,
    /// How many frames of `data.unlabelled` are shown, before all else. By default it is one pass.
    /// Where there is no such data, they are of the training data with its labels hidden.
    pub unlabelled_frames: Option<usize>,
    /// Whether each pass has a fresh random order. Clips stay whole.
    pub shuffle: bool,
    /// Parts of the stream, shown one after another. With none, the stream is the run's own data.
    pub phases: Vec<Phase>,
    /// Shows this many classes for all their passes, then the next ones, and never goes back.
    pub classes_at_a_time: Option<usize>,
    /// Lines up similar images into clips.
    pub animations: Option<Animations>,
    /// Makes a clip of each image by moving it.
    pub variations: Option<Variations>,
    /// Hides a fresh square of every frame.
    pub occlusion: Option<Occlusion>,
    /// Moves every value up or down by a random amount of at most this, from 0 to 1.
    pub noise: f32,
    /// The share of frames that keep their label, from 0 to 1.
    pub labels: f32,
    /// Whether the learner's state is cleared before each clip and each still.
    pub reset: bool,
    /// A control: shuffles the very same frames, labels included, into stills.
    pub as_stills: bool,
}

impl Default for StreamConfig {
    fn default() -> Self {
        Self {
            passes: 1,
            max_frames: None,
            unlabelled_frames: None,
            shuffle: true,
            phases: Vec::new(),
            classes_at_a_time: None,
            animations: None,
            variations: None,
            occlusion: None,
            noise: 0.0,
            labels: 1.0,
            reset: true,
            as_stills: false,
        }
    }
}

/// One part of a stream. It goes on where the last phase with the same data and classes stopped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Phase {
    /// A named data set, `noise` or `black`. Left out, it is the run's own data.
    pub data: Option<String>,
    /// The names of the classes to show. With none, all of the data is shown.
    pub classes: Vec<ClassName>,
    /// How many frames to show. Left out, it is what remains of the data's passes.
    pub frames: Option<usize>,
}

impl Phase {
    pub(super) const NOISE: &str = "noise";
    pub(super) const BLACK: &str = "black";

    fn is_filler(&self) -> bool {
        matches!(self.data.as_deref(), Some(Self::NOISE | Self::BLACK))
    }
}

/// The name of a class. A name that is a whole number needs no quotes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a class name, as text or a whole number")]
pub enum ClassName {
    /// A name such as `7`.
    Number(i64),
    /// A name such as `"cat"`.
    Text(String),
}

impl Display for ClassName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// Chains each image to its nearest unused neighbour by pixel difference, and cuts the chain up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Animations {
    /// Frames in a clip.
    pub frames: usize,
    /// Whether each class has a chain of its own. Otherwise one chain ignores the labels.
    pub within_class: bool,
}

impl Default for Animations {
    fn default() -> Self {
        Self { frames: 8, within_class: true }
    }
}

/// Moves an image smoothly from one random pose to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Variations {
    /// Frames made of each still; 1 gives fresh stills. A clip keeps its length and moves as one.
    pub frames: usize,
    /// The largest turn either way, in degrees, up to 180.
    pub rotate: f32,
    /// The largest change of size either way, as a share, up to 0.9.
    pub zoom: f32,
    /// The largest change of width against height either way, as a share, up to 0.9.
    pub stretch: f32,
    /// The largest shift either way, as a share of the width and of the height, up to 1.
    pub shift: f32,
    /// Whether shifts are rounded to whole pixels. With no turn, zoom or stretch, nothing is then blurred.
    pub whole_pixels: bool,
    /// Whether half of the clips are mirrored left to right.
    pub flip: bool,
    /// Whether the image's edge fills what moves into view, as suits photographs. Otherwise black.
    pub extend_edges: bool,
}

impl Default for Variations {
    fn default() -> Self {
        Self {
            frames: 8,
            rotate: 12.0,
            zoom: 0.1,
            stretch: 0.1,
            shift: 0.07,
            whole_pixels: false,
            flip: false,
            extend_edges: false,
        }
    }
}

/// A black square at a fresh place on every frame, wholly inside it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Occlusion {
    /// The square's side, in pixels.
    pub size: usize,
}

impl Default for Occlusion {
    fn default() -> Self {
        Self { size: 14 }
    }
}

impl StreamConfig {
    /// The data once, as it is and in its own order.
    pub fn in_order() -> Self {
        Self { shuffle: false, ..Self::default() }
    }

    /// The named data sets that the phases ask for, each once, in order of appearance.
    pub fn named_sets(&self) -> Vec<&str> {
        let mut names = Vec::new();
        let phases = self.phases.iter().filter(|phase| !phase.is_filler());
        for name in phases.filter_map(|phase| phase.data.as_deref()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Refuses settings that are wrong for any data.
    pub fn check(&self) -> Result<(), StreamError> {
        positive("passes", Some(self.passes))?;
        positive("max_frames", self.max_frames)?;
        positive("classes_at_a_time", self.classes_at_a_time)?;
        positive("occlusion.size", self.occlusion.map(|occlusion| occlusion.size))?;
        within("noise", self.noise, 0.0..=1.0)?;
        within("labels", self.labels, 0.0..=1.0)?;
        if let Some(animations) = self.animations {
            within("animations.frames", animations.frames, 1..=LONGEST_CLIP)?;
        }
        if let Some(variations) = self.variations {
            within("variations.frames", variations.frames, 1..=LONGEST_CLIP)?;
            within("variations.rotate", variations.rotate, 0.0..=180.0)?;
            within("variations.zoom", variations.zoom, 0.0..=0.9)?;
            within("variations.stretch", variations.stretch, 0.0..=0.9)?;
            within("variations.shift", variations.shift, 0.0..=1.0)?;
        }
        if self.classes_at_a_time.is_some() && !self.phases.is_empty() {
            let problem = "cannot be used with phases; give each phase its classes instead";
            return Err(StreamError::new("classes_at_a_time", problem));
        }
        for (index, phase) in self.phases.iter().enumerate() {
            let key = |name| format!("phases.{index}.{name}");
            positive(&key("frames"), phase.frames)?;
            if phase.is_filler() && phase.frames.is_none() {
                let problem = "noise and black frames never run out; say how many to show";
                return Err(StreamError::new(key("frames"), problem));
            }
            if phase.is_filler() && !phase.classes.is_empty() {
                let problem = "noise and black frames have no classes; leave this out";
                return Err(StreamError::new(key("classes"), problem));
            }
        }
        Ok(())
    }
}

fn positive(key: &str, count: Option<usize>) -> Result<(), StreamError> {
    match count {
        Some(0) => Err(StreamError::new(key, "found 0, but it must be at least 1")),
        _ => Ok(()),
    }
}

fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), StreamError> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(StreamError::new(key, format!("found {value}, but it must be from {low} to {high}")))
}
