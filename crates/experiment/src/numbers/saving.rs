//! A model of numbers as a file. `docs/model-format.md` describes it.

use std::path::Path;

use areanet_data::Encoding;
use areanet_network::Store;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Regressor;
use super::interval::Interval;
use super::network::ValueNetwork;
use super::series::Series;
use crate::files::{self, Outlast};
use crate::learner::Arrays;
use crate::model::container;
use crate::parts::{damaged, take_part};
use crate::surprise::Watcher;
use crate::{Config, Error, FORMAT_VERSION, Model, Result};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u64,
    written_by: String,
    /// Only a model of numbers has it.
    interval: Interval,
    frames_learned: u64,
    encoding: Encoding,
    config: Value,
}

/// What a model file holds.
pub enum AnyModel {
    /// A model of classes.
    Classes(Box<Model>),
    /// A model of numbers.
    Numbers(Box<Regressor>),
}

impl AnyModel {
    /// Reads a model file, or the one in a run's folder.
    pub fn load(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        let path = Model::file_at(path.as_ref());
        let bytes = container::read(&path)?;
        let loaded = container::unpack(&bytes).and_then(|parts| match Regressor::wrote(&parts.0) {
            true => Ok(Self::Numbers(Regressor::from_parts(parts, threads)?.into())),
            false => Ok(Self::Classes(Model::from_parts(parts, None, threads)?.0.into())),
        });
        loaded.map_err(|error| error.within(path.display()))
    }
}

impl Regressor {
    /// Writes the model to a file. If that fails, what the file held before is still whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::replace(path.as_ref(), &self.to_bytes()?, Outlast::PowerCut)
    }

    /// Reads a model file, or the one in a run's folder.
    pub fn load(path: impl AsRef<Path>, threads: usize) -> Result<Self> {
        let path = Model::file_at(path.as_ref());
        Self::from_bytes(&container::read(&path)?, threads).map_err(|it| it.within(path.display()))
    }

    /// What [`save`](Self::save) would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut arrays = self.learned();
        self.series.save(&mut arrays);
        self.watcher.save(&mut arrays);
        let header = Header {
            format_version: FORMAT_VERSION,
            written_by: concat!("areanet ", env!("CARGO_PKG_VERSION")).into(),
            interval: self.interval.clone(),
            frames_learned: self.rows_learned,
            encoding: self.encoding.clone(),
            config: self.config.to_value(),
        };
        container::pack(&json!(header), arrays)
    }

    /// The model that [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8], threads: usize) -> Result<Self> {
        Self::from_parts(container::unpack(bytes)?, threads)
    }

    /// A hash of all that it has learned, as `model_digest` in a run's summary.
    pub fn digest(&self) -> String {
        let mut arrays = self.learned();
        take_part(&mut arrays, "network.state.");
        crate::model::digest(&arrays)
    }

    fn learned(&self) -> Arrays {
        let mut arrays = Arrays::new();
        self.network.iter().for_each(|network| network.save(&mut arrays));
        arrays
    }

    /// Whether a model file's header is that of a model of numbers.
    pub(crate) fn wrote(header: &Value) -> bool {
        header.get("interval").is_some()
    }

    fn from_parts((header, mut arrays): (Value, Arrays), threads: usize) -> Result<Self> {
        if !Self::wrote(&header) {
            return Err(Error::Input("the model predicts classes, and no numbers".into()));
        }
        let Header { interval, frames_learned, encoding, config, .. } =
            serde_path_to_error::deserialize(header).map_err(damaged)?;
        let config = Config::from_value(&config).map_err(|it| it.within("the model's config"))?;
        super::check(&config)?;
        if !encoding.is_online() {
            return Err(damaged("its encoding is not that of a model of numbers"));
        }
        let network = ValueNetwork::load(&config, &mut arrays, threads)?;
        let series = Series::load(&mut arrays, network.as_ref())?;
        let watcher = Watcher::load(&mut arrays)?;
        arrays.finish().map_err(damaged)?;
        let rows_learned = frames_learned;
        Ok(Self { config, encoding, network, interval, series, watcher, rows_learned, threads })
    }
}
