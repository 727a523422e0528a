//! The settings of a hidden layer.

use std::collections::BTreeMap;
use std::sync::Arc;

use areanet_kernels::{Activation, Match};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::{Extent, FieldConfig};
use super::lateral::LateralConfig;
use super::limits::{MAX_AREAS, MAX_LAYERS};
use super::signed::SignedGuidance;
use crate::error::{Result, inside, within};
use crate::registry::{Named, Settings};
use crate::rules::{LearningRule, NewRule};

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
    /// Links between its own neurons, which a `spread` label flows along. It needs one area.
    pub lateral: Option<LateralConfig>,
    /// Whether all areas share one set of kernels.
    pub tied: bool,
    /// How weights are compared with activations.
    #[serde(rename = "match", with = "MatchName")]
    pub matching: Match,
    /// The `ε` of the match. In the cosine, it keeps faint input from matching well.
    pub epsilon: f32,
    /// How the matches at a kernel's moves become its `up`.
    pub pooling: Pooling,
    /// How scores become activations.
    #[schemars(schema_with = "Named::<Activation>::schema")]
    pub activation: String,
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
    /// How its neurons learn.
    #[schemars(schema_with = "Named::<NewRule>::schema")]
    pub rule: String,
    /// The rule's own numbers, by name.
    pub rule_settings: BTreeMap<String, f32>,
    /// The floor of the learning rate `1 / wins`.
    pub min_rate: f32,
    /// When a neuron takes an input whole.
    pub recruit: Recruit,
    /// The first frame that the layer learns from.
    pub learn_from: u64,
    /// How many frames it learns from before it is fixed. By default it never stops.
    pub learn_frames: Option<u64>,
    /// Also shapes its kernels by what their neurons say of the classes, whatever `learn_frames` is.
    pub signed_guidance: Option<SignedGuidance>,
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
            lateral: None,
            tied: false,
            matching: Match::Cosine,
            epsilon: 0.1,
            pooling: Pooling::Max,
            activation: "graded".into(),
            threshold: 0.3,
            temperature: 0.1,
            expectation: 0.0,
            guidance: None,
            hold: 0.0,
            fairness: Fairness::default(),
            rule: "centroid".into(),
            rule_settings: BTreeMap::new(),
            min_rate: 0.002,
            recruit: Recruit::AtOnce,
            learn_from: 0,
            learn_frames: None,
            signed_guidance: None,
            random_kernels: false,
        }
    }
}

impl LayerConfig {
    /// Each projection into the layer, with its key.
    pub fn fields(&self) -> impl Iterator<Item = (String, &FieldConfig)> {
        let more = self.more_fields.iter().enumerate();
        let more = more.map(|(index, field)| (format!("more_fields.{index}"), field));
        [("field".into(), &self.field)].into_iter().chain(more)
    }

    pub(crate) fn new_rule(&self) -> Result<Arc<dyn LearningRule>> {
        Settings::read(&self.rule, &self.rule_settings, Named::<NewRule>::find("rule", &self.rule)?)
    }

    pub(super) fn check(&self) -> Result<()> {
        within("area_size", self.area_size, 1..=MAX_AREAS)?;
        within("epsilon", self.epsilon, 1e-9..=1e6)?;
        within("threshold", self.threshold, 0.0..=0.999)?;
        within("temperature", self.temperature, 1e-4..=1e4)?;
        within("expectation", self.expectation, 0.0..=100.0)?;
        within("guidance", self.guidance.unwrap_or(0.0), 0.0..=100.0)?;
        self.signed_guidance
            .iter()
            .try_for_each(SignedGuidance::check)
            .map_err(inside("signed_guidance"))?;
        within("hold", self.hold, 0.0..=1.0)?;
        within("fairness.counter", self.fairness.counter, 0.0..=100.0)?;
        within("fairness.tally", self.fairness.tally, 0.0..=100.0)?;
        within("fairness.timer", self.fairness.timer, 0.0..=100.0)?;
        within("min_rate", self.min_rate, 0.0..=1.0)?;
        within("more_fields: their number", self.more_fields.len(), 0..=MAX_LAYERS)?;
        Named::<Activation>::find("activation", &self.activation)?;
        self.new_rule()?;
        self.lateral.iter().try_for_each(LateralConfig::check).map_err(inside("lateral"))?;
        self.fields().try_for_each(|(key, field)| field.check().map_err(inside(key)))
    }
}

/// When a neuron takes an input whole: one that never won or, in the last three ways, any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recruit {
    /// From the first frames, in order.
    #[default]
    AtOnce,
    /// The same, but only frames with a label recruit from the last eighth, so labels that come
    /// late still find neurons of their own.
    WithReserve,
    /// Each class has an equal run of the area's neurons, which only its own frames recruit, so
    /// classes that come late still find room.
    ByClass,
    /// The same, but only from frames whose label was missed.
    OnMistakes,
    /// Once all are in use, the longest idle takes each frame whose winner stands for another
    /// class than the label. It needs the `trust` label.
    WhenWrong,
    /// The same for every labelled frame, so the area holds the latest ones.
    EveryFrame,
    /// An unused neuron, or else the longest idle, takes each frame whose winner scores below ½,
    /// labelled or not. It needs the `distance` match, whose `epsilon` is then the vigilance.
    WhenNovel,
}

impl Recruit {
    /// Whether neurons that have won are recruited anew.
    pub fn recycles(self) -> bool {
        matches!(self, Self::WhenWrong | Self::EveryFrame | Self::WhenNovel)
    }
}

/// The form of `match`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Match", rename_all = "snake_case")]
pub(super) enum MatchName {
    /// `Σ a·w / (|w| · sqrt(|a|² + ε))`.
    Cosine,
    /// The cosine after each side's mean over the kernel is taken away, and at least zero.
    /// Drive from above uses the plain cosine.
    Centred,
    /// `Σ a·w / Σ w`, times the area size on that side.
    Sum,
    /// `ε / (ε + Σ relevance · (a − w)²)`, for inputs that are coordinates, as a table's are.
    Distance,
}

/// How the matches at a kernel's moves become its `up`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    /// The best of them. The neurons then compete.
    #[default]
    Max,
    /// The neurons compete at every move, with the `graded` activation, and `up` is the square root of
    /// the mean. It is passed on as it is. This suits photographs.
    Mean,
    /// The same, but `up` is twice the root mean square (L2 pooling). Signed guidance works through it.
    Rms,
}

/// What fairness changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FairnessTarget {
    /// Only who learns, so it does not blur what is passed on.
    #[default]
    Learning,
    /// The scores before the activation, and so who learns too.
    Activation,
}

/// Keeps every neuron of an area in use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fairness {
    /// A neuron with win rate `f` in an area of `K` loses `counter · (K·f − 1)`.
    pub counter: f32,
    /// A neuron loses this for each win that it has more than its area's least winner. Unlike
    /// `counter` it never forgets, so it grows until all win alike.
    pub tally: f32,
    /// A neuron gains `timer · (frames since it last won) / K`. Keep it weak: forced winners learn noise.
    pub timer: f32,
    /// What the three change.
    pub acts_on: FairnessTarget,
}

impl Fairness {
    pub(crate) fn strengths(self) -> [f32; 3] {
        [self.counter, self.tally, self.timer]
    }
}

impl Default for Fairness {
    fn default() -> Self {
        Self { counter: 0.02, tally: 0.0, timer: 0.0, acts_on: FairnessTarget::Learning }
    }
}
