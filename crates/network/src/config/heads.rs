//! The settings of the label and of other heads.

use std::collections::BTreeMap;

use areanet_graph::Bank;
use areanet_kernels::{Isa, Match, Precision};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::field::TaughtBy;
use super::layer::MatchName;
use super::limits::MAX_LAYERS;
use crate::error::{Error, Result, within};
use crate::heads::{Head, HeadSetup, NewHead};
use crate::registry::{Named, Settings};

/// The one label rule that needs no head: the label is then an ordinary area.
pub const WINNER: &str = "winner";

/// The label: the head whose answer is the prediction. It is also a layer of one area.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LabelConfig {
    /// How it learns.
    #[schemars(schema_with = "label_rules")]
    pub rule: String,
    /// The rule's own numbers, by name.
    pub rule_settings: BTreeMap<String, f32>,
    /// The layers it reads, each whole. By default it reads the top one.
    pub from: Vec<String>,
    /// Under `margin`: whether each source counts by how far it is from its running mean, in
    /// standard deviations.
    pub standardise: bool,
    /// Under `margin`: a frame whose class was predicted with more than this lead is not taught,
    /// which saves time. It is from 0.001 to 1000. By default every frame is.
    pub enough: Option<f32>,
    /// Whether each hidden layer also gets a linear probe: a head that reads it alone, for `metrics.csv`. They cost
    /// time and room in the model file, and change no prediction.
    pub solo: bool,
    /// Whether a frame with no label is taught the last one given since the state was cleared.
    pub carry: bool,
    /// Under `winner`: which ends teach its weights.
    pub taught_by: TaughtBy,
    /// Under `winner`: how weights are compared with activations.
    #[serde(rename = "match", with = "MatchName")]
    pub matching: Match,
    /// Under `winner`: where its `scaled` activation cuts off.
    pub threshold: f32,
    /// Under `winner`: the floor of the learning rate.
    pub min_rate: f32,
}

impl Default for LabelConfig {
    fn default() -> Self {
        Self {
            rule: "margin".into(),
            rule_settings: BTreeMap::new(),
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

impl LabelConfig {
    /// Its settings as a head's, unless its rule is `winner`.
    pub(crate) fn head(&self) -> Option<HeadConfig> {
        let Self { rule, rule_settings, from, standardise, enough, .. } = self.clone();
        (rule != WINNER).then_some(HeadConfig { rule, rule_settings, from, standardise, enough })
    }

    /// Its head on one neuron, to ask what that can do.
    pub(crate) fn specimen(&self) -> Option<Box<dyn Head>> {
        self.head()?.specimen().ok()
    }

    pub(super) fn check(&self) -> Result<()> {
        within("threshold", self.threshold, 0.0..=0.999)?;
        within("min_rate", self.min_rate, 0.0..=1.0)?;
        if self.matching == Match::Distance {
            return Err(Error::config("match", "is `distance`, which only a hidden layer can use"));
        }
        within("from: its length", self.from.len(), 0..=MAX_LAYERS + 1)?;
        match self.head().map(|head| head.check()) {
            None => Settings::read(WINNER, &self.rule_settings, |_| Ok(())),
            Some(Err(Error::Config { key, problem })) if key == "rule" => {
                Err(Error::config(key, format!("{problem}, {WINNER}")))
            }
            Some(checked) => checked,
        }
    }
}

fn label_rules(generator: &mut SchemaGenerator) -> Schema {
    let about = "The label is an ordinary area, and winners learn as everywhere else.";
    let winner = json_schema!({"type": "string", "const": WINNER, "description": about});
    json_schema!({"oneOf": [Named::<NewHead>::schema(generator), winner]})
}

/// A head beside the label. It drives nothing, and its accuracy is measured as the network learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HeadConfig {
    /// How it answers and learns.
    #[schemars(schema_with = "Named::<NewHead>::schema")]
    pub rule: String,
    /// The rule's own numbers, by name.
    pub rule_settings: BTreeMap<String, f32>,
    /// The layers it reads, each whole. By default it reads the top one.
    pub from: Vec<String>,
    /// As `label.standardise`.
    pub standardise: bool,
    /// As `label.enough`.
    pub enough: Option<f32>,
}

impl Default for HeadConfig {
    fn default() -> Self {
        LabelConfig::default().head().expect("the default label has a head")
    }
}

impl HeadConfig {
    pub(crate) fn new_head(&self, setup: HeadSetup) -> Result<Box<dyn Head>> {
        let new = Named::<NewHead>::find("rule", &self.rule)?;
        let setup = HeadSetup { standardise: self.standardise, enough: self.enough, ..setup };
        Settings::read(&self.rule, &self.rule_settings, |settings| new(&setup, settings))
    }

    pub(super) fn check(&self) -> Result<()> {
        within("enough", self.enough.unwrap_or(1.0), 1e-3..=1e3)?;
        within("from: its length", self.from.len(), 0..=MAX_LAYERS + 1)?;
        self.specimen().map(drop)
    }

    fn specimen(&self) -> Result<Box<dyn Head>> {
        self.new_head(HeadSetup::new(
            &[Bank::full(1, 1)],
            &[false],
            1,
            Precision::Byte,
            Isa::best(),
        ))
    }
}
