//! What is watched.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use areanet_data::Dataset;
use areanet_experiment::{Control, Error, Follower, Model, Recipe, Result, Training};

use crate::items::items_for;

pub enum Subject {
    Config(Box<Training>),
    /// A model, with its test items or the reason that it has none.
    Saved(Box<Model>, Box<Result<Dataset<'static>>>),
    /// A run under way, with the path of its test data if that was given.
    Run(Follower, Option<Box<Path>>),
}

impl Subject {
    pub fn of(recipe: &Recipe, threads: usize, control: Control) -> Result<Self> {
        let Recipe { config, train, unlabelled, test, settings, .. } = recipe;
        let Some(path) = config.as_deref().filter(|it| is_trained(it)) else {
            let training = Training::of(recipe, threads, control)?;
            let config = training.config();
            let kind = match (&config.data.read.value_column, &config.backprop) {
                (None, None) => return Ok(Self::Config(Box::new(training))),
                (Some(_), _) => "predicts numbers",
                _ => "is the backpropagation baseline",
            };
            return Err(Error::Input(format!(
                "watch shows areas that learn classes, but this config {kind}; use areanet run"
            )));
        };
        if train.is_some() || unlabelled.is_some() || !settings.is_empty() {
            let problem = "a model or a run is shown as it is, and takes only --test";
            return Err(Error::Input(problem.into()).within(path.display()));
        }
        if let Some(follower) = Follower::of(path) {
            return Ok(Self::Run(follower, test.as_deref().map(Box::from)));
        }
        let model = Model::load(path, threads)?;
        model.engine()?;
        match items_for(&model, test.as_deref(), control) {
            Err(error) if test.is_some() => Err(error),
            items => Ok(Self::Saved(Box::new(model), Box::new(items))),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        if let Self::Saved(model, _) = self { Some(model) } else { None }
    }
}

/// Whether `path` is a run's folder or a model file, which begins with a length and then JSON.
fn is_trained(path: &Path) -> bool {
    let mut start = [0; 9];
    let is_read = File::open(Model::file_at(path)).and_then(|mut it| it.read_exact(&mut start));
    path.extension().is_some_and(|it| it == "safetensors")
        || is_read.is_ok() && start.ends_with(b"\0\0\0\0{")
        || Follower::of(path).is_some()
}
