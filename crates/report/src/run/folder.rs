//! What a run's folder holds, whether the run is finished or not.

use std::path::Path;

use areanet_experiment::record::Details;
use areanet_experiment::{Score, Unfinished};
use serde_json::Value;

use super::curves::Metrics;
use super::details;
use super::summary::Summary;
use crate::table::Table;
use crate::{Error, files};

pub struct Folder {
    pub is_finished: bool,
    pub summary: Summary,
    pub config: Value,
    pub details: Details,
    /// A run that learns numbers has none.
    pub metrics: Option<Metrics>,
    /// Nor has a learner without projections these.
    pub histograms: Option<Table>,
}

impl Folder {
    pub fn is_at(dir: &Path) -> bool {
        dir.join("summary.json").exists() || dir.join("run.json").exists()
    }

    pub fn read(dir: &Path) -> Result<Self, Error> {
        if !dir.join("summary.json").exists() {
            return Self::unfinished(dir);
        }
        let summary = files::read_json(&dir.join("summary.json"))?;
        let config: Value = files::read_json(&dir.join("config.json"))?;
        let metrics = || Metrics::new(Table::read(&dir.join("metrics.csv"))?);
        let metrics = (!learns_numbers(&config)).then(metrics).transpose()?;
        // A sweep's job keeps only its figures.
        let is_job = !dir.join("details.json").exists() && dir.join("../../sweep.json").exists();
        let details = (!is_job).then(|| details::read(&dir.join("details.json"))).transpose()?;
        let mut details = details.unwrap_or_default();
        details.complete_from(dir);
        let histograms = Some(dir.join("histograms.csv")).filter(|path| path.exists());
        let histograms = histograms.map(|path| Table::read(&path)).transpose()?;
        Ok(Self { is_finished: true, summary, config, details, metrics, histograms })
    }

    fn unfinished(dir: &Path) -> Result<Self, Error> {
        let Unfinished { config, figures, history, details } = Unfinished::read(dir)?;
        let path = dir.join("checkpoint.safetensors");
        Ok(Self {
            is_finished: false,
            summary: serde_json::from_value(figures).map_err(|it| Error::damaged(&path, it))?,
            config,
            details,
            metrics: Some(Metrics::new(Table::parse(&path, &history.metrics_csv())?)?),
            histograms: Some(Table::parse(&path, &history.histograms_csv())?),
        })
    }

    /// From the confusion matrix, so that a folder whose summary lacks these figures has them too.
    pub fn score(&self) -> Option<Score> {
        Score::of_confusion(&self.details.classes, &self.details.confusion)
    }
}

fn learns_numbers(config: &Value) -> bool {
    !config["data"]["read"]["value_column"].is_null()
}
