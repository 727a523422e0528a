//! The settings of a projection.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{FLOORS, MAX_DELAY, MAX_SIDE};
use crate::error::{Result, within};

/// The part of a source layer that an area sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    /// A kernel that moves within a window.
    #[default]
    Window,
    /// The whole source.
    All,
    /// A random subset of the source's positions.
    Random,
    /// A subset drawn around the area's own place.
    Gaussian,
    /// A few single sources for each neuron, its own, from all over the source.
    Sparse,
}

/// Which ends of a projection teach it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaughtBy {
    /// The winners of the layer it ends at learn their incoming weights.
    #[default]
    Destination,
    /// The winners of the layer it starts from learn their outgoing weights.
    Source,
    /// Both.
    Both,
}

/// A projection into a hidden layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FieldConfig {
    /// `input` or an earlier layer; with a `delay`, any layer, this one and `label` too. By default
    /// it is the layer just below.
    pub from: Option<String>,
    /// How many frames earlier the source is read. Before a clip began, it was silent.
    pub delay: u32,
    /// The kind of field.
    pub kind: FieldKind,
    /// For a window: the kernel's side, in source positions.
    pub kernel: Extent,
    /// For a window: how many places the kernel tries along each side.
    pub moves: Extent,
    /// For a window: how many positions one move shifts the kernel.
    pub step: u32,
    /// For a window: the distance between neighbouring areas. By default they span the source.
    pub stride: Option<Extent>,
    /// For a subset: the share of the source's positions in it.
    pub share: f32,
    /// For a Gaussian subset: its standard deviation, as a share of the source's side.
    pub spread: f32,
    /// For a sparse field: how many sources each neuron has.
    pub sources: u32,
    /// Which ends teach it.
    pub taught_by: TaughtBy,
    /// What is done to each source area's activations first. It needs the `centred` match.
    pub normalise: Normalise,
    /// What `normalise` adds to every variance, as a share of their mean. Higher evens them out less.
    pub floor: f32,
    /// How many frames `joint` and `slow` learn from, once, before the layer's kernels begin.
    pub normalise_frames: u64,
    /// Under the `distance` match: whether each area learns from the labels how much each source
    /// counts. It needs the `trust` label.
    pub relevance: bool,
}

impl Default for FieldConfig {
    fn default() -> Self {
        Self {
            from: None,
            delay: 0,
            kind: FieldKind::Window,
            kernel: Extent::One(7),
            moves: Extent::One(4),
            step: 1,
            stride: None,
            share: 0.25,
            spread: 0.15,
            sources: 100,
            taught_by: TaughtBy::Destination,
            normalise: Normalise::None,
            floor: 0.1,
            normalise_frames: 4000,
            relevance: false,
        }
    }
}

/// One number, or `[down, across]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, or two as [down, across]")]
pub enum Extent {
    /// One number.
    One(u32),
    /// `[down, across]`.
    Two([u32; 2]),
}

/// What is done to each source area's activations before a projection reads them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Normalise {
    /// Nothing.
    #[default]
    None,
    /// Each neuron's running mean is taken off, and its variance evened out. In the input and in a
    /// tied layer, all areas share these.
    Standardise,
    /// The same, and what the area's neurons have in common is taken out too (ZCA whitening).
    Whiten,
    /// The whole source is whitened as one, and each frame is then scaled to one length.
    Joint,
    /// The same, but by the covariance of its change from one frame of a clip to the next. What
    /// changes fades and what stays stands out, as in slow feature analysis.
    Slow,
}

impl Normalise {
    /// Whether it takes the source as a whole.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Joint | Self::Slow)
    }
}

impl FieldConfig {
    pub(super) fn check(&self) -> Result<()> {
        within("delay", self.delay, 0..=MAX_DELAY)?;
        within("share", self.share, 1e-6..=1.0)?;
        within("spread", self.spread, 1e-3..=1e3)?;
        within("floor", self.floor, FLOORS)?;
        within("normalise_frames", self.normalise_frames, 2..=u64::from(u32::MAX))?;
        within("step", self.step, 1..=MAX_SIDE)
    }
}
