//! A model as a file. `docs/model-format.md` describes it.

use std::path::{Path, PathBuf};

use areanet_data::Encoding;
use areanet_data::limits::MAX_CLASSES;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::calibration::Evidence;
use super::{FORMAT_VERSION, History, Model, StreamState, container};
use crate::files::{self, Outlast};
use crate::learner::{Array, Arrays};
use crate::parts::{put_json, take_json};
use crate::run::folder::MODEL;
use crate::surprise::Watcher;
use crate::{Config, Error, Regressor, Result};

const RECENT_SCORES: &str = "calibration.scores";
const RECENT_LABELS: &str = "calibration.labels";
/// Only where the answers are of a later row.
const AHEAD: &str = "ahead";
/// Only in a checkpoint: the training's [`History`], as JSON.
const HISTORY: &str = "checkpoint.history";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u64,
    written_by: String,
    classes: Vec<String>,
    temperature: f32,
    frames_learned: u64,
    network_seed: u64,
    encoding: Encoding,
    config: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stream: Option<StreamState>,
}

impl Model {
    /// Writes the model to a file. If that fails, what the file held before is still whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::replace(path.as_ref(), &self.to_bytes()?, Outlast::PowerCut)
    }

    /// Reads a model file, or the one in a run's folder.
    pub fn load(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        Self::load_under(path.as_ref(), None, threads)
    }

    /// The model file that `path` stands for: itself, or the one in a run's folder.
    pub fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join(MODEL) } else { path.into() }
    }

    /// Fails if the model could not be saved, or not be loaded again, however it is trained.
    pub(crate) fn require_savable(&self) -> Result<()> {
        require_savable(&self.encoding, &self.classes)
    }

    /// What [`save`](Self::save) would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.pack(self.learner.save(), None)
    }

    /// The model that [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8], threads: usize) -> Result<Self> {
        Self::unpack(bytes, None, threads).map(|(model, _)| model)
    }

    /// Loads what a model has learned, to go on under `config` if there is one.
    pub(super) fn load_under(path: &Path, config: Option<&Config>, threads: usize) -> Result<Self> {
        let path = Self::file_at(path);
        let loaded = Self::unpack(&container::read(&path)?, config, threads);
        loaded.map(|(model, _)| model).map_err(|error| error.within(path.display()))
    }

    pub(crate) fn load_checkpoint(path: &Path, threads: usize) -> Result<(Self, History)> {
        let loaded = Self::unpack(&container::read(path)?, None, threads);
        let (model, history) = loaded.map_err(|error| error.within(path.display()))?;
        let Some(Array::U8(history)) = history else {
            return Err(Error::in_file(
                path,
                "it is a model, but no checkpoint; restore the right one",
            ));
        };
        let history = serde_json::from_slice(&history);
        Ok((
            model,
            history.map_err(|problem| Error::in_file(path, format!("{HISTORY}: {problem}")))?,
        ))
    }

    /// The file of a model whose learner gave `arrays`; with a history, a checkpoint.
    pub(crate) fn pack(&self, mut arrays: Arrays, history: Option<&History>) -> Result<Vec<u8>> {
        arrays.insert(RECENT_SCORES.into(), Array::F32(self.recent.scores.clone()));
        arrays.insert(RECENT_LABELS.into(), Array::U32(self.recent.labels.clone()));
        self.familiar.save(&mut arrays);
        self.watcher.save(&mut arrays);
        self.ahead.iter().for_each(|ahead| put_json(&mut arrays, AHEAD, ahead));
        if let Some(history) = history {
            let text = serde_json::to_vec(history).expect("a history is plain data");
            arrays.insert(HISTORY.into(), Array::U8(text));
        }
        let header = Header {
            format_version: FORMAT_VERSION,
            written_by: concat!("areanet ", env!("CARGO_PKG_VERSION")).into(),
            classes: self.classes.clone(),
            temperature: self.temperature,
            frames_learned: self.frames_learned,
            network_seed: self.network_seed,
            encoding: self.encoding.clone(),
            config: self.config.to_value(),
            stream: self.stream.clone(),
        };
        container::pack(&json!(header), arrays)
    }

    fn unpack(
        bytes: &[u8],
        under: Option<&Config>,
        threads: usize,
    ) -> Result<(Self, Option<Array>)> {
        Self::from_parts(container::unpack(bytes)?, under, threads)
    }

    pub(crate) fn from_parts(
        (header, mut arrays): (Value, Arrays),
        under: Option<&Config>,
        threads: usize,
    ) -> Result<(Self, Option<Array>)> {
        let damaged = |problem: String| Error::Input(format!("the model is damaged: {problem}"));
        if Regressor::wrote(&header) {
            let problem = "the model predicts numbers; `predict`, `eval` and `stream` take it";
            return Err(Error::Input(problem.into()));
        }
        let header: Header =
            serde_path_to_error::deserialize(header).map_err(|error| damaged(error.to_string()))?;
        let stream = header.stream;
        if stream.as_ref().is_some_and(|stream| !stream.is_sound()) {
            return Err(damaged("its stream's calibration is out of range".into()));
        }
        let Header { classes, temperature, frames_learned, network_seed, encoding, config, .. } =
            header;
        if classes.len() > MAX_CLASSES {
            let count = classes.len();
            return Err(damaged(format!("it has {count} classes, and the limit is {MAX_CLASSES}")));
        }
        if !(temperature.is_normal() && temperature > 0.0) {
            return Err(damaged(format!("its temperature is {temperature}, not above 0")));
        }
        let recent = take_recent(&mut arrays, classes.len())
            .ok_or_else(|| damaged(format!("`{RECENT_SCORES}` does not fit `{RECENT_LABELS}`")))?;
        let history = arrays.remove(HISTORY);

        let own =
            Config::from_value(&config).map_err(|error| error.within("the model's config"))?;
        let mut model =
            Self::blank(under.cloned().unwrap_or(own), encoding, classes, network_seed, threads)?;
        let mut familiar = arrays.extract_if(.., |name, _| name.starts_with("surprise.")).collect();
        model.watcher = Watcher::load(&mut arrays)?;
        model.ahead =
            arrays.contains_key(AHEAD).then(|| take_json(&mut arrays, AHEAD)).transpose()?;
        model.learner.load(arrays).map_err(|problem| match under {
            Some(_) => Error::Input(format!(
                "the config describes another network than the model's ({problem}); \
                 leave the network's sizes as they were"
            )),
            None => damaged(problem.to_string()),
        })?;
        model.familiar.load(&mut familiar)?;
        Ok((Self { temperature, frames_learned, recent, stream, ..model }, history))
    }
}

/// Fails unless a model file has room for `encoding` and `classes`.
pub(crate) fn require_savable(encoding: &Encoding, classes: &[String]) -> Result<()> {
    if classes.len() > MAX_CLASSES {
        let count = classes.len();
        return Err(Error::Input(format!(
            "the model would have {count} classes, and the limit is {MAX_CLASSES}"
        )));
    }
    container::require_room(&json!([encoding, classes]))
}

fn take_recent(arrays: &mut Arrays, classes: usize) -> Option<Evidence> {
    let (Array::F32(scores), Array::U32(labels)) =
        (arrays.remove(RECENT_SCORES)?, arrays.remove(RECENT_LABELS)?)
    else {
        return None;
    };
    let fits = scores.len() == labels.len() * classes
        && labels.iter().all(|&label| (label as usize) < classes)
        && scores.iter().all(|score| score.is_finite());
    fits.then_some(Evidence { scores, labels })
}
