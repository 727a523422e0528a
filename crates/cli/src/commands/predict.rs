//! `areanet predict`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use areanet_experiment::{Model, Setting, text_cell};
use clap::Args;
use serde_json::json;

use crate::console;
use crate::failure::Outcome;
use crate::options::{READING, Threads, setting_in};

#[derive(Args)]
pub struct Predict {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// The data, with or without labels
    path: PathBuf,
    /// Change how the data is read, as in data.read.labels_file=labels.txt; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE")]
    #[arg(value_parser = setting_in(&[READING]))]
    settings: Vec<Setting>,
    #[command(flatten)]
    threads: Threads,
    /// Print a line of JSON for each item instead of CSV
    #[arg(long)]
    json: bool,
}

impl Predict {
    pub fn execute(self) -> Outcome {
        let mut model = Model::load(&self.model, self.threads.count())?;
        let (data, predictions) = console::watch(|control| {
            let data = model.read(&self.path, &self.settings, control)?;
            model.predict(&data, control).map(|predictions| (data, predictions))
        })?;
        let rows = predictions.iter().enumerate().map(|(index, prediction)| {
            let label = &model.classes()[prediction.class as usize];
            (data.item_name(index), label, (f64::from(prediction.confidence) * 1e4).round() / 1e4)
        });
        if self.json {
            let mut out = BufWriter::new(io::stdout().lock());
            for (item, label, confidence) in rows {
                writeln!(
                    out,
                    "{}",
                    json!({"item": item, "label": label, "confidence": confidence})
                )?;
            }
            return Ok(out.flush()?);
        }
        let mut csv = csv::Writer::from_writer(io::stdout().lock());
        csv.write_record(["item", "label", "confidence"])?;
        for (item, label, confidence) in rows {
            csv.serialize((text_cell(&item), text_cell(label), confidence))?;
        }
        Ok(csv.flush()?)
    }
}
