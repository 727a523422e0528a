//! What a reader can learn from a run's folder beyond its finished files. It takes no lock.

use std::path::Path;

use serde_json::{Value, json};

use super::folder::{CHECKPOINT, CONFIG, MODEL, PLAN};
use super::{RunPlan, details};
use crate::record::Details;
use crate::{Config, History, Model, Result, files, learners, migration};

/// A run that is stopped or under way, as far as its last checkpoint. With none, only its config is known.
#[derive(Default)]
pub struct Unfinished {
    /// Its config.
    pub config: Value,
    /// Those figures of `summary.json` that are known already.
    pub figures: Value,
    /// What it has measured.
    pub history: History,
    /// What `details.json` would hold, with no test.
    pub details: Details,
}

impl Unfinished {
    /// Reads the run in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let plan: RunPlan = files::read_record(&folder.join(PLAN))?;
        let config = plan.request.config;
        let begun = Self {
            config: config.to_value(),
            figures: json!({"seed": config.seed}),
            ..Self::default()
        };
        if !folder.join(CHECKPOINT).exists() {
            return Ok(begun);
        }
        let (model, history) = Model::load_checkpoint(&folder.join(CHECKPOINT), 1)?;
        let size = model.size();
        let figures = json!({
            "train_frames": history.frames, "train_seconds": history.seconds,
            "initial_connections": size.initial_connections, "live_connections": size.live_connections,
            "graph_bytes": size.graph_bytes, "seed": config.seed, "label_rule": learners::label_rule(&config),
        });
        Ok(Self { figures, details: details::of_model(&model, history.clone()), history, ..begun })
    }
}

impl Details {
    /// Where they describe neither the data nor the network, as in the first release, takes those
    /// from the model in `folder`, if it has one that opens.
    pub fn complete_from(&mut self, folder: &Path) {
        if self.data.is_none()
            && let Ok(model) = Model::load(folder.join(MODEL), 1)
        {
            let Self { data, architecture, .. } = details::of_model(&model, History::default());
            (self.data, self.architecture) = (data, architecture);
        }
    }
}

impl Config {
    /// The config that the run in `folder` has, with the keys that an earlier release lacked.
    pub fn of_run(folder: &Path) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct Stored(#[serde(deserialize_with = "migration::config")] Config);

        match folder.join(CONFIG) {
            path if path.exists() => files::read_record(&path).map(|Stored(config)| config),
            _ => files::read_record(&folder.join(PLAN)).map(|it: RunPlan| it.request.config),
        }
    }
}
