//! `areanet predict`.

use std::io::Write;
use std::path::PathBuf;

use areanet_experiment::{Model, Setting, text_cell};
use clap::Args;
use serde_json::{Map, json};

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
    /// Also print every class's probability
    #[arg(long)]
    probabilities: bool,
    /// Print a line of JSON for each item instead of CSV
    #[arg(long)]
    json: bool,
}

impl Predict {
    pub fn execute(self) -> Outcome {
        let mut model = Model::load(&self.model, self.threads.count())?;
        let (data, predictions, probabilities) = console::watch(|control| -> Outcome<_> {
            let data = model.read(&self.path, &self.settings, control)?;
            let (mut predictions, mut probabilities) = (Vec::new(), Vec::new());
            model.predict_each(&data, control, |prediction, all| {
                predictions.push(prediction);
                probabilities.extend_from_slice(if self.probabilities { all } else { &[] });
            })?;
            Ok((data, predictions, probabilities))
        })?;
        let classes = if self.probabilities { model.classes() } else { &[] };
        let rows = predictions.iter().enumerate().map(|(index, prediction)| {
            let label = &model.classes()[prediction.class as usize];
            let all = probabilities[index * classes.len()..][..classes.len()].iter().map(rounded);
            (data.item_name(index), label, rounded(&prediction.confidence), all)
        });
        let mut out = console::data_output();
        if self.json {
            for (item, label, confidence, all) in rows {
                let mut line = json!({"item": item, "label": label, "confidence": confidence});
                if self.probabilities {
                    let by_class: Map<_, _> =
                        classes.iter().cloned().zip(all.map(Into::into)).collect();
                    line["probabilities"] = by_class.into();
                }
                writeln!(out, "{line}")?;
            }
            return Ok(out.flush()?);
        }
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        let headings: Vec<_> = classes.iter().map(|class| format!("p({class})")).collect();
        csv.serialize(("item", "label", "confidence", headings))?;
        for (item, label, confidence, all) in rows {
            csv.serialize((text_cell(&item), text_cell(label), confidence, Vec::from_iter(all)))?;
        }
        Ok(csv.flush()?)
    }
}

fn rounded(probability: &f32) -> f64 {
    (f64::from(*probability) * 1e4).round() / 1e4
}
