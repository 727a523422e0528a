//! `areanet eval`.

use std::path::PathBuf;

use areanet_data::stream::StreamConfig;
use areanet_experiment::{Model, Score, Setting};
use clap::Args;

use crate::console::{self, print};
use crate::failure::Outcome;
use crate::options::{READING, Threads, setting_in};

#[derive(Args)]
pub struct Eval {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// Labelled data, or a named data set for its test part
    path: PathBuf,
    /// Show the data as the run's `test` section did, with its clips, noise or occlusion
    #[arg(long)]
    as_tested: bool,
    /// Change how the data is read or shown, as in test.noise=0.2; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE")]
    #[arg(value_parser = setting_in(&[READING, "test", "record.smoothing"]))]
    settings: Vec<Setting>,
    #[command(flatten)]
    threads: Threads,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn execute(self) -> Outcome {
        let mut model = Model::load(&self.model, self.threads.count())?;
        let mut config = model.config().clone();
        if !self.as_tested {
            config.test = StreamConfig::in_order();
        }
        let stream = config.with(&self.settings)?.test;
        let score = console::watch(|control| {
            let data = model.read(&self.path, &self.settings, control)?;
            let evaluation = model.evaluate_stream(&data, &stream, control);
            evaluation.map(|evaluation| evaluation.score)
        })?;
        if self.json { console::print_json(&score) } else { print_score(&score) }
    }
}

pub fn print_score(score: &Score) -> Outcome {
    print(format!(
        "accuracy     {:.2}% of {} test items",
        100.0 * score.accuracy,
        score.test_items
    ))?;
    match score.last_frame_accuracy {
        Some(accuracy) => print(format!("last frames  {:.2}%", 100.0 * accuracy)),
        None => Ok(()),
    }
}
