//! A run as it is watched: its training with no folder, or the folder of one that is under way.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use areanet_data::Dataset;

use super::folder::{CHECKPOINT, METRICS, MODEL, PLAN};
use crate::library::{Data, Library};
use crate::model::TrainingSet;
use crate::{Config, Control, Error, History, Model, Onlooker, Recipe, Result};

/// A config with its data, which can be trained again and again and writes nothing.
pub struct Training {
    config: Config,
    library: Library,
    data: Arc<Data>,
}

impl Training {
    /// Reads what `recipe` names, and chooses a config if it has none.
    pub fn of(recipe: &Recipe, threads: usize, control: Control) -> Result<Self> {
        let library = Library::default();
        let config = recipe.request()?.settle(&library, threads, control)?;
        Ok(Self { data: library.data(&config, control)?, config, library })
    }

    /// The data that `model` last learned, unless that was a stream or an array in memory.
    pub fn behind(model: &Model, control: Control) -> Result<Option<Self>> {
        let (config, library) = (model.config().clone(), Library::default());
        let data = &config.data;
        if model.is_streaming()
            || data.name.is_none() && data.train.is_none() && data.unlabelled.is_none()
        {
            return Ok(None);
        }
        Ok(Some(Self { data: library.data(&config, control)?, config, library }))
    }

    /// Its whole config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The test data, unless there is none.
    pub fn test(&self) -> Option<&Dataset<'static>> {
        Some(&*self.data.test).filter(|test| !test.is_empty())
    }

    /// Trains the very model that a run gives, unless `onlooker` changes it.
    pub fn train(
        &self,
        threads: usize,
        control: Control,
        mut onlooker: &mut dyn Onlooker,
    ) -> Result<Model> {
        let Self { config, library, data } = self;
        let set = TrainingSet::sharing(config, &data.train, &data.splitter);
        let mut model = Model::begin(config, set.train(), threads)?;
        model.engine()?;
        model.share_named_sets(&library.named);
        let train = model.encode_training(set.train(), (&config.train, false), control)?;
        train.require_two_classes()?;
        model.train(&set, &train, &mut History::default(), control, &mut onlooker)?;
        Ok(model)
    }
}

/// Reads the models that a run leaves in its folder, and never disturbs it.
pub struct Follower {
    folder: PathBuf,
    /// The file that was last read, and when that was written.
    read: Option<(&'static str, SystemTime)>,
}

impl Follower {
    /// None unless a run was begun in `folder`.
    pub fn of(folder: &Path) -> Option<Self> {
        folder.join(PLAN).exists().then(|| Self { folder: folder.into(), read: None })
    }

    /// Whether the last model that it gave is the run's result.
    pub fn is_finished(&self) -> bool {
        self.read.is_some_and(|(name, _)| name == MODEL)
    }

    /// The run's `metrics.csv`.
    pub fn metrics(&self) -> PathBuf {
        self.folder.join(METRICS)
    }

    /// The run's latest model, if that is not the one that it gave before.
    pub fn next_model(&mut self, threads: usize) -> Result<Option<Model>> {
        let written = |name| Some((name, self.folder.join(name).metadata().ok()?.modified().ok()?));
        let latest = written(MODEL).or_else(|| written(CHECKPOINT));
        let Some((name, _)) = latest.filter(|_| latest != self.read) else { return Ok(None) };
        let path = self.folder.join(name);
        match Model::load(&path, threads) {
            // A run that ends takes its checkpoint away.
            Err(Error::Input(_) | Error::Other(_)) if !path.exists() => Ok(None),
            loaded => {
                self.read = latest;
                loaded.map(Some)
            }
        }
    }
}
