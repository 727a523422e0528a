//! The config: everything that decides what a run gives.

mod class_weight;
mod idle;
mod keys;
mod sections;
mod setting;
mod short;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use areanet_backprop::BackpropConfig;
use areanet_data::stream::StreamConfig;
use areanet_network::NetworkConfig;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Result, files, table};
pub(crate) use class_weight::item_weights;
pub use class_weight::{ClassWeight, WeightRule};
pub use sections::{DataConfig, RecordConfig};
pub use setting::Setting;

/// The name and the text of each `configs/*.json`.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// An areanet config. Every key may be left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("additionalProperties" = false))]
pub struct Config {
    /// Where an editor finds this schema. It changes nothing.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// What the config is for. It changes nothing.
    pub description: String,
    /// Seeds everything: the network, the order of updates, the shuffle and the validation share.
    pub seed: u64,
    /// A saved model to go on from. Its network must be this config's, and its encoding is kept.
    pub from: Option<PathBuf>,
    /// Which data is used, and how it is read and encoded.
    pub data: DataConfig,
    /// How the training data is shown.
    pub train: StreamConfig,
    /// How the test data and the validation share are shown.
    pub test: StreamConfig,
    /// The network. Its keys stand at the top level.
    #[serde(flatten)]
    pub network: NetworkConfig,
    /// The backpropagation baseline. If it is given, it learns in place of the network.
    pub backprop: Option<BackpropConfig>,
    /// What is measured and saved on the way. It changes no model.
    pub record: RecordConfig,
}

impl Config {
    /// Reads a config file or, where no file has that name, takes the built-in config that has.
    ///
    /// Paths in a file count from the file's folder.
    pub fn load(source: impl AsRef<Path>) -> Result<Self> {
        let source = source.as_ref();
        if source.is_dir() || !source.exists() {
            return Self::built_in(&source.to_string_lossy());
        }
        let config = Self::from_value(&files::read_json(source)?);
        let mut config = config.map_err(|error| error.within(source.display()))?;
        if let Some(folder) = files::absolute(source)?.parent() {
            config.anchor_paths(folder);
        }
        Ok(config)
    }

    /// The built-in config of this name. A named data set that has none gets the defaults.
    pub fn built_in(name: &str) -> Result<Self> {
        let Some((_, text)) = BUILT_IN.iter().find(|(known, _)| *known == name) else {
            if areanet_data::named::exists(name) {
                return Self::from_value(&json!({"data": {"name": name}}));
            }
            let names: Vec<_> = Self::built_in_names().collect();
            return Err(Error::Input(format!(
                "{name}: no config file and no built-in config has this name; the built-in ones are \
                 {}. To learn your own data, give its file or folder, as in --train PATH",
                names.join(", ")
            )));
        };
        let value = serde_json::from_str(text).map_err(|problem| Error::Input(problem.to_string()));
        value.and_then(|value| Self::from_value(&value)).map_err(|error| error.within(name))
    }

    /// The names of the built-in configs.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    /// The config that `value` describes, checked. An error names the key with its full path.
    pub fn from_value(value: &Value) -> Result<Self> {
        let config = Self::parse(value)?;
        config.check().map(|()| config)
    }

    /// The config as JSON, with every default written out.
    pub fn to_value(&self) -> Value {
        // By way of text, so that the `f32` 0.1 is not widened to 0.10000000149011612.
        let text = serde_json::to_string(self).expect("`check` has seen that paths are text");
        serde_json::from_str(&text).expect("serde_json reads what it wrote")
    }

    /// The config's JSON Schema.
    pub fn schema() -> &'static Value {
        &keys::SCHEMA
    }

    /// A copy with `settings` made in order, checked. Its description names those that changed it.
    pub fn with(&self, settings: &[Setting]) -> Result<Self> {
        self.check_paths()?;
        let (mut value, mut changes) = (self.to_value(), Vec::new());
        for setting in settings {
            let before = value.clone();
            let applied =
                setting.apply(&mut value, |value| Some(Self::parse(value).ok()?.to_value()));
            applied.map_err(|error| error.within(format!("cannot set {setting}")))?;
            if value != before && setting.outdates_a_description() {
                changes.push(setting.to_string());
            }
        }
        let mut config = Self::from_value(&value)?;
        if !changes.is_empty()
            && !self.description.is_empty()
            && config.description == self.description
        {
            config.description += &format!(" Then changed: {}.", changes.join(", "));
        }
        Ok(config)
    }

    /// Refuses values that are wrong for any data.
    pub fn check(&self) -> Result<()> {
        fn section<E: Display>(name: &str, checked: std::result::Result<(), E>) -> Result<()> {
            checked.map_err(|problem| Error::Input(format!("{name}{problem}")))
        }
        self.check_paths()?;
        self.data.check()?;
        section("train.", self.train.check())?;
        section("test.", self.test.check())?;
        self.record.check()?;
        section("backprop.", self.backprop.as_ref().map_or(Ok(()), BackpropConfig::check))?;
        section("", self.network.check())
    }

    /// What the results depend on, given the contents of the files that it names.
    pub(crate) fn essence(&self) -> Value {
        let mut essence = Self { schema: None, description: String::new(), ..self.clone() };
        essence.record.checkpoint_seconds = None;
        essence.paths().for_each(|path| *path = PathBuf::new());
        essence.to_value()
    }

    /// Makes relative paths count from `folder`, unless they stand for a named data set.
    pub(crate) fn anchor_paths(&mut self, folder: &Path) {
        for path in self.paths() {
            let anchored = folder.join(&path);
            if anchored.exists() || !areanet_data::named::exists(&path.to_string_lossy()) {
                *path = anchored;
            }
        }
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let DataConfig { train, unlabelled, test, test_labels_file, read, .. } = &mut self.data;
        [&mut self.from, train, unlabelled, test, test_labels_file, &mut read.labels_file]
            .into_iter()
            .flatten()
    }

    pub(crate) fn check_paths(&self) -> Result<()> {
        match self.clone().paths().find(|path| path.to_str().is_none()) {
            Some(path) => {
                Err(Error::in_file(path, "a config can hold only UTF-8 paths; rename it"))
            }
            None => Ok(()),
        }
    }

    fn parse(value: &Value) -> Result<Self> {
        let no_object = || Error::Input("a config is a JSON object, such as {\"seed\": 1}".into());
        let fields = value.as_object().ok_or_else(no_object)?;
        keys::check(value)?;
        typed(value).map_err(|problem| {
            // Serde loses the path inside a flattened struct, so the network is tried alone.
            let keys = table::figures(&NetworkConfig::default());
            let mut network = fields.clone();
            network.retain(|key, _| keys.contains_key(key));
            typed::<NetworkConfig>(&json!(network)).err().unwrap_or(problem)
        })
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string().replace('[', ".").replace(']', "");
        Error::Input(format!("{path}: {}", error.inner()))
    })
}
