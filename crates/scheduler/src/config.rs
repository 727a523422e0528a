//! A network as users describe it. Only a checked `Plan` reaches the engine.

pub use areanet_rules::{
    Activation, Fairness, FairnessTarget, Match, Normalise, Pooling, Precision,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A whole network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    /// Whitens each picture and splits it into ON and OFF channels, which then are the input layer.
    pub retina: Option<RetinaConfig>,
    /// The hidden layers, from the input upwards. They are named `layer0`, `layer1` and so on.
    pub layers: Vec<LayerConfig>,
    /// The label: one area with a neuron for each class.
    pub label: LabelConfig,
    /// The order in which a frame settles.
    pub schedule: Schedule,
    /// Sorting, cutting and regrowing connections.
    pub pruning: Pruning,
    /// How activations and weights are read when drive is computed.
    pub precision: Precision,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        let (label, schedule, pruning, precision) = Default::default();
        Self {
            retina: None,
            layers: vec![LayerConfig::default()],
            label,
            schedule,
            pruning,
            precision,
        }
    }
}

/// A retina.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RetinaConfig {
    /// The side of the patch that is whitened around each position. It is odd, and at most 31.
    pub size: u32,
    /// What is added to every variance, as a share of their mean. Higher whitens less.
    pub floor: f32,
    /// How many frames it learns from before it is fixed, at least 8. All-black frames do not count.
    pub learn_frames: u64,
}

impl Default for RetinaConfig {
    fn default() -> Self {
        Self { size: 5, floor: 0.2, learn_frames: 256 }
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

/// A hidden layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LayerConfig {
    /// How many areas. One number is laid out as the grid closest in shape to the source.
    pub areas: Extent,
    /// Neurons in each area.
    pub area_size: u32,
    /// What each area sees.
    pub field: FieldConfig,
    /// Further projections into this layer. `up` is the mean over all.
    pub more_fields: Vec<FieldConfig>,
    /// Whether all areas share one set of kernels.
    pub tied: bool,
    /// How weights are compared with activations.
    #[serde(rename = "match")]
    pub matching: Match,
    /// The `ε` of the cosine, which keeps faint input from matching well.
    pub epsilon: f32,
    /// How the matches at a kernel's moves become its `up`.
    pub pooling: Pooling,
    /// How scores become activations.
    pub activation: Activation,
    /// Where the activation cuts off, from the area's mean score (0) to its best (1).
    pub threshold: f32,
    /// The temperature of the `softmax` activation.
    pub temperature: f32,
    /// The weight of drive from above.
    pub expectation: f32,
    /// The same while the clamped label picks who learns. By default it equals `expectation`.
    pub guidance: Option<f32>,
    /// The share of its previous score that a neuron keeps at least, within a clip.
    pub hold: f32,
    /// What keeps every neuron in use.
    pub fairness: Fairness,
    /// The floor of the learning rate `1 / wins`.
    pub min_rate: f32,
    /// When a neuron that never won takes an input whole.
    pub recruit: Recruit,
    /// The first frame that the layer learns from.
    pub learn_from: u64,
    /// How many frames it learns from before it is fixed. By default it never stops.
    pub learn_frames: Option<u64>,
    /// Starts from uniform random kernels instead of zeros. With `learn_frames` 0, this is the
    /// control for what learning brings.
    pub random_kernels: bool,
}

impl Default for LayerConfig {
    fn default() -> Self {
        Self {
            areas: Extent::One(49),
            area_size: 64,
            field: FieldConfig::default(),
            more_fields: Vec::new(),
            tied: false,
            matching: Match::Cosine,
            epsilon: 0.1,
            pooling: Pooling::Max,
            activation: Activation::Graded,
            threshold: 0.3,
            temperature: 0.1,
            expectation: 0.0,
            guidance: None,
            hold: 0.0,
            fairness: Fairness::default(),
            min_rate: 0.002,
            recruit: Recruit::AtOnce,
            learn_from: 0,
            learn_frames: None,
            random_kernels: false,
        }
    }
}

impl LayerConfig {
    /// Each projection into the layer, with its key.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (String, &FieldConfig)> {
        let more = self.more_fields.iter().enumerate();
        let more = more.map(|(index, field)| (format!("more_fields.{index}"), field));
        [("field".into(), &self.field)].into_iter().chain(more)
    }
}

/// When a neuron that never won takes an input whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recruit {
    /// From the first frames, in order.
    #[default]
    AtOnce,
    /// Each class has an equal run of the area's neurons, which only its own frames recruit, so
    /// classes that come late still find room.
    ByClass,
    /// The same, but only from frames whose label was missed.
    OnMistakes,
}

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
    /// `input` or an earlier layer. By default it is the layer just below.
    pub from: Option<String>,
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
    /// Which ends teach it.
    pub taught_by: TaughtBy,
    /// What is done to each source area's activations first. It needs the `centred` match.
    pub normalise: Normalise,
    /// What `normalise` adds to every variance, as a share of their mean. Higher evens them out less.
    pub floor: f32,
}

impl Default for FieldConfig {
    fn default() -> Self {
        Self {
            from: None,
            kind: FieldKind::Window,
            kernel: Extent::One(7),
            moves: Extent::One(4),
            step: 1,
            stride: None,
            share: 0.25,
            spread: 0.15,
            taught_by: TaughtBy::Destination,
            normalise: Normalise::None,
            floor: 0.1,
        }
    }
}

/// How the label learns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LabelRule {
    /// The true class gains on its strongest rival until it leads by a margin.
    #[default]
    Margin,
    /// Winners learn as everywhere else.
    Winner,
}

/// The label area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LabelConfig {
    /// How it learns.
    pub rule: LabelRule,
    /// The layers it reads, each whole. By default it reads the top one.
    pub from: Vec<String>,
    /// Under `margin`: whether each source counts by how far it is from its running mean, in
    /// standard deviations.
    pub standardise: bool,
    /// Under `margin`: a frame whose class was predicted with more than this lead is not taught,
    /// which saves time. It is from 0.001 to 1000. By default every frame is.
    pub enough: Option<f32>,
    /// Whether each hidden layer also gets a label that reads it alone, for `metrics.csv`. They cost
    /// time and room in the model file, and change no prediction.
    pub solo: bool,
    /// Whether a frame with no label is taught the last one given since the state was cleared.
    pub carry: bool,
    /// Under `winner`: which ends teach its weights.
    pub taught_by: TaughtBy,
    /// Under `winner`: how weights are compared with activations.
    #[serde(rename = "match")]
    pub matching: Match,
    /// Under `winner`: where its `scaled` activation cuts off.
    pub threshold: f32,
    /// Under `winner`: the floor of the learning rate.
    pub min_rate: f32,
}

impl Default for LabelConfig {
    fn default() -> Self {
        Self {
            rule: LabelRule::Margin,
            from: Vec::new(),
            standardise: false,
            enough: None,
            solo: true,
            carry: false,
            taught_by: TaughtBy::Source,
            matching: Match::Cosine,
            threshold: 0.3,
            min_rate: 0.002,
        }
    }
}

/// What is updated at a time, and in what order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Areas, in random order.
    #[default]
    Area,
    /// Single neurons, in random order.
    Neuron,
    /// Layers, from the input upwards.
    Layered,
}

/// How a frame settles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    /// The order of updates.
    pub order: Order,
    /// How often each unit is updated in a frame. By default, two more than there are hidden layers.
    pub sweeps: Option<u32>,
}

/// Sorting, cutting and regrowing connections.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pruning {
    /// Whether to sort lists and cut their weak tails.
    pub enabled: bool,
    /// Sorts lists even when nothing is cut.
    pub sort: bool,
    /// Connections below this share of their neuron's strongest weight are cut.
    pub threshold: f32,
    /// The label's threshold, as a multiple of the hidden layers'.
    pub label_factor: f32,
    /// Instead of `threshold`, uses the lowest one that leaves at most this many connections.
    pub budget: Option<u64>,
    /// The frame at which cutting starts.
    pub start: u64,
    /// The frames over which the threshold rises from zero, or the budget falls from all.
    pub ramp: u64,
    /// The frames between two rounds of cuts.
    pub every: u64,
    /// A neuron is established, and can be pruned, after this many wins...
    pub established_wins: u16,
    /// ...once a pass swaps at most this share of its source lists.
    pub established_swaps: f32,
    /// A winner whose `up` is below this reconnects to the active sources in its field, and so does
    /// a `margin` label that was missed. 0 regrows nothing.
    pub regrow_below: f32,
}

impl Default for Pruning {
    fn default() -> Self {
        Self {
            enabled: false,
            sort: false,
            threshold: 0.5,
            label_factor: 0.15,
            budget: None,
            start: 4000,
            ramp: 0,
            every: 1000,
            established_wins: 10,
            established_swaps: 0.1,
            regrow_below: 0.0,
        }
    }
}
