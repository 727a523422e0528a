//! A network as users describe it, and the range of each setting whatever the data.

mod field;
mod heads;
mod lateral;
mod layer;
pub(crate) mod limits;
mod pruning;
mod signed;

use areanet_kernels::Precision;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::field::{Extent, FieldConfig, FieldKind, Normalise, TaughtBy};
pub use self::heads::{HeadConfig, LabelConfig, WINNER};
pub use self::lateral::LateralConfig;
pub use self::layer::{Fairness, FairnessTarget, LayerConfig, Pooling, Recruit};
use self::limits::{FLOORS, MAX_HEADS, MAX_LAYERS};
pub use self::pruning::Pruning;
pub use self::signed::SignedGuidance;
use crate::error::{Error, Result, inside, within};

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
    /// More heads, beside the label. They are named `head0`, `head1` and so on.
    pub heads: Vec<HeadConfig>,
    /// The order in which a frame settles.
    pub schedule: Schedule,
    /// Sorting, cutting and regrowing connections.
    pub pruning: Pruning,
    /// How activations and weights are read when drive is computed.
    #[serde(with = "PrecisionName")]
    pub precision: Precision,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        let (retina, label, heads, schedule, pruning, precision) = Default::default();
        Self {
            retina,
            layers: vec![LayerConfig::default()],
            label,
            heads,
            schedule,
            pruning,
            precision,
        }
    }
}

impl NetworkConfig {
    /// Refuses values that are out of range, naming the key. Shapes are checked once the data is known.
    pub fn check(&self) -> Result<()> {
        within("the number of layers", self.layers.len(), 0..=MAX_LAYERS)?;
        within("the number of heads", self.heads.len(), 0..=MAX_HEADS)?;
        within("schedule.sweeps", self.schedule.sweeps.unwrap_or(1), 1..=1000)?;
        for (index, layer) in self.layers.iter().enumerate() {
            layer.check().map_err(inside(format_args!("layers.{index}")))?;
        }
        for (index, head) in self.heads.iter().enumerate() {
            head.check().map_err(inside(format_args!("heads.{index}")))?;
        }
        self.retina.iter().try_for_each(RetinaConfig::check).map_err(inside("retina"))?;
        self.label.check().map_err(inside("label"))?;
        let is_linear = matches!(&*self.label.rule, "margin" | "discriminant");
        if self.pruning.enabled && self.pruning.neurons < 1.0 && !is_linear {
            let problem = "needs a `margin` or `discriminant` label, whose weights say what a neuron is worth";
            return Err(crate::Error::config("pruning.neurons", problem));
        }
        self.pruning.check().map_err(inside("pruning"))
    }

    /// Whether `other` differs only in settings that a trained network can take on.
    pub fn can_become(&self, other: &Self) -> bool {
        let layer = |(own, new): (&LayerConfig, &LayerConfig)| {
            // These decide which weights there are, or what they mean.
            let shape = |it: &LayerConfig| {
                let links = (it.field.clone(), it.more_fields.clone(), it.lateral.is_some());
                let rest = (it.tied, it.matching, it.pooling, it.recruit, it.random_kernels);
                (it.areas, it.area_size, links, rest)
            };
            shape(own) == shape(new)
        };
        let LabelConfig { enough, solo, carry, threshold, min_rate, .. } = other.label;
        let label = LabelConfig { enough, solo, carry, threshold, min_rate, ..self.label.clone() };
        (self.retina, self.precision, self.layers.len(), &label, &self.heads)
            == (other.retina, other.precision, other.layers.len(), &other.label, &other.heads)
            && self.layers.iter().zip(&other.layers).all(layer)
    }
}

/// How activations and weights are read when drive is computed. Weights are learned as floats.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Precision", rename_all = "snake_case")]
enum PrecisionName {
    /// Activations are rounded to 127ths of 1, and weights to 127ths of their kernel's strongest.
    Byte,
    /// Nothing is rounded.
    Float,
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

impl RetinaConfig {
    fn check(&self) -> Result<()> {
        within("size", self.size, 1..=31)?;
        if self.size.is_multiple_of(2) {
            let problem =
                format!("is {}, but must be odd, so that a patch has a centre", self.size);
            return Err(Error::config("size", problem));
        }
        within("floor", self.floor, FLOORS)?;
        within("learn_frames", self.learn_frames, 8..=u64::MAX)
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
