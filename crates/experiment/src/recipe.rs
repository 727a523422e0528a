//! From what a user asked for to a whole config.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use areanet_data::Dataset;
use areanet_data::named::SAMPLE;
use serde::{Deserialize, Serialize};

use crate::library::Library;
use crate::run::folder::PLAN;
use crate::{Config, Control, DataConfig, Error, Model, Result, Setting, auto, files};

/// What to run, as a command line says it. The default is the built-in sample.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// A config file, or the name of a built-in config. With no `train`, a folder or a file that is
    /// no JSON stands for that.
    pub config: Option<PathBuf>,
    /// Training data, in place of the config's. With no config, one is chosen to suit it.
    pub train: Option<PathBuf>,
    /// Data with no labels, to learn first. With no config, one is chosen to suit it.
    pub unlabelled: Option<PathBuf>,
    /// Test data, in place of the config's.
    pub test: Option<PathBuf>,
    /// A saved model to teach more. With no config, its own is used.
    pub from: Option<PathBuf>,
    /// Changes to the config, made last and in order.
    pub settings: Vec<Setting>,
}

/// A recipe that no longer depends on the working folder or on a config file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    #[serde(deserialize_with = "crate::migration::config")]
    pub config: Config,
    /// Where the network is still to be chosen from the data: the settings that override
    /// the choice.
    pub choose: Option<Vec<Setting>>,
}

impl Recipe {
    /// The config that a run of this recipe would have. Reads the data if it must choose one.
    pub fn to_config(&self, threads: usize, control: Control) -> Result<Config> {
        let config = self.request()?.settle(&Library::default(), threads, control)?;
        config.warnings().iter().for_each(|warning| control.note(warning));
        Ok(config)
    }

    pub(crate) fn request(&self) -> Result<Request> {
        if let Some(path) = self.config.as_ref().filter(|it| self.train.is_none() && is_data(it)) {
            if path.join(PLAN).exists() {
                let problem = "it is a run's folder; give its config.json to run it again, or \
                               continue it with --resume";
                return Err(Error::in_file(path, problem));
            }
            return Self { config: None, train: Some(path.clone()), ..self.clone() }.request();
        }
        let own_data = self.train.as_ref().or(self.unlabelled.as_ref());
        let mut config = match (&self.config, &self.from, own_data) {
            (Some(source), ..) => Config::load(source)?,
            (None, Some(model), Some(_)) => {
                // It has learned its own data already.
                let mut config = Model::load(model, 1)?.config().clone();
                let has_links = config.network.layers.iter().any(|it| it.lateral.is_some());
                if self.unlabelled.is_some() && !has_links {
                    let problem = "it has no lateral links, so unlabelled data could only \
                                   unsettle it; give --unlabelled to a new run instead";
                    return Err(Error::in_file(model, problem));
                }
                let data = &mut config.data;
                (data.unlabelled, data.labels_per_class, config.train.unlabelled_frames) =
                    Default::default();
                if self.train.is_none() {
                    (data.name, data.train, data.test, data.test_labels_file) = Default::default();
                }
                config
            }
            (None, Some(_), None) => {
                return Err(Error::Input(
                    "--from needs the data to learn: add --train PATH or --unlabelled PATH".into(),
                ));
            }
            (None, None, Some(_)) => Config::default(),
            (None, None, None) => Config::built_in(SAMPLE)?,
        };
        if let Some(train) = &self.train {
            config.data.name = None;
            config.data.test = None;
            config.data.test_labels_file = None;
            if config.data.train.replace(train.clone()).is_some() {
                // Those were the labels of the data that is being replaced.
                config.data.read.labels_file = None;
            }
        }
        if self.train.is_some() && !config.description.is_empty() {
            config.description += " Then given other training data.";
        }
        config.data.unlabelled = self.unlabelled.clone().or(config.data.unlabelled);
        config.data.test = self.test.clone().or(config.data.test);
        config.from = self.from.clone().or(config.from);
        let choose = self.config.is_none() && self.from.is_none() && own_data.is_some();
        let settings = if choose { &before_a_choice(&self.settings) } else { &self.settings };
        Ok(Request {
            config: anchored(config.with(settings)?)?,
            choose: choose.then(|| self.settings.clone()),
        })
    }

    /// A word for the run, fit to be a folder's name.
    pub(crate) fn name(&self) -> String {
        let source = self.train.as_ref().or(self.unlabelled.as_ref()).or(self.config.as_ref());
        let source = source.and_then(|path| files::absolute(path).ok());
        let stem = source.as_deref().and_then(Path::file_stem);
        folder_name(&stem.map_or(SAMPLE.into(), |stem| stem.to_string_lossy()))
    }
}

impl Request {
    /// The whole config, with any choice made.
    pub fn settle(&self, library: &Library, threads: usize, control: Control) -> Result<Config> {
        self.config.check()?;
        let Some(settings) = &self.choose else { return Ok(self.config.clone()) };
        let data = library.data(&self.config, control)?;
        if self.config.data.read.value_column.is_some() {
            let network = crate::numbers::layers_for(data.train.len());
            let config = Config { network, ..self.config.clone() }.with(settings)?;
            return Ok(Config { data: self.config.data.clone(), ..config });
        }
        let mut config = auto::choose(&self.config, settings, &data.train, threads, control)?;
        // The settings hold paths as they were typed, perhaps in another working folder.
        config.data = DataConfig { encoding: config.data.encoding, ..self.config.data.clone() };
        Ok(config)
    }
}

impl Config {
    /// The config that `areanet run --train` picks for `train`, with `settings` made last.
    pub fn choose(
        train: &Dataset,
        settings: &[Setting],
        threads: usize,
        control: Control,
    ) -> Result<Self> {
        auto::choose(
            &Self::default().with(&before_a_choice(settings))?,
            settings,
            train,
            threads,
            control,
        )
    }
}

/// Whether what was given in place of a config is data. A built-in name wins over a folder.
fn is_data(path: &Path) -> bool {
    if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
        return false;
    }
    if path.is_dir() {
        return Config::built_in(&path.to_string_lossy()).is_err();
    }
    if !path.is_file() {
        // A pipe can be read only once, and a missing `rows.csv` is best named by the reader of data.
        return !path.exists() && path.extension().is_some();
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start).trim_ascii_start();
    read.is_ok() && !text.starts_with(b"{")
}

/// The settings that can be made before a network is chosen. A rule's numbers wait for their rule.
fn before_a_choice(settings: &[Setting]) -> Vec<Setting> {
    settings.iter().filter(|it| !it.path.starts_with("label.rule_settings")).cloned().collect()
}

/// `config` with paths that mean the same from any working folder.
pub(crate) fn anchored(mut config: Config) -> Result<Config> {
    config.anchor_paths(&files::absolute(Path::new("."))?);
    config.check_paths().map(|()| config)
}

/// `text` with only what any file system and shell take in a name.
pub(crate) fn folder_name(text: &str) -> String {
    let plain = |letter: char| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' };
    text.chars().take(48).map(plain).collect()
}
