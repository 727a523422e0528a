//! `areanet predict`.

use std::io::Write;
use std::path::PathBuf;

use areanet_experiment::{AnyModel, Regressor, Setting, text_cell};
use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value};

use super::numbers::{Judged, ValueColumn, print_estimates};
use crate::console;
use crate::failure::{Failure, Outcome};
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
    value: ValueColumn,
    #[command(flatten)]
    threads: Threads,
    /// Also print every class's probability
    #[arg(long)]
    probabilities: bool,
    /// Print a line of JSON for each item instead of CSV, with its surprise too
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    item: String,
    label: &'a str,
    confidence: f64,
    #[serde(flatten)]
    judged: Judged,
    #[serde(skip_serializing_if = "Option::is_none")]
    probabilities: Option<Map<String, Value>>,
}

impl Predict {
    pub fn execute(self) -> Outcome {
        let mut model = match AnyModel::load(&self.model, self.threads.count())? {
            AnyModel::Classes(model) => model,
            AnyModel::Numbers(mut model) => return self.predict_numbers(&mut model),
        };
        self.value.require_none()?;
        let (data, predictions, probabilities) = console::watch(|control| -> Outcome<_> {
            let data = model.read(&self.path, &self.settings, control)?;
            let (mut predictions, mut probabilities) = (Vec::new(), Vec::new());
            let take = |prediction, all: &[f32], judged| {
                predictions.push((prediction, judged));
                probabilities.extend_from_slice(if self.probabilities { all } else { &[] });
            };
            model.judge_each(&data, control, take)?;
            Ok((data, predictions, probabilities))
        })?;
        let classes = if self.probabilities { model.classes() } else { &[] };
        let rows = predictions.iter().enumerate().map(|(index, (prediction, _))| {
            let label = &model.classes()[prediction.class as usize];
            let all = probabilities[index * classes.len()..][..classes.len()].iter().map(rounded);
            (data.item_name(index), label, rounded(&prediction.confidence), all)
        });
        let mut out = console::data_output();
        if self.json {
            for ((item, label, confidence, all), (_, judged)) in rows.zip(&predictions) {
                let by_class = || classes.iter().cloned().zip(all.map(Into::into)).collect();
                let probabilities = self.probabilities.then(by_class);
                let line =
                    Line { item, label, confidence, judged: Judged::from(*judged), probabilities };
                serde_json::to_writer(&mut out, &line).map_err(std::io::Error::from)?;
                writeln!(out)?;
            }
            return Ok(out.flush()?);
        }
        let judgements = predictions.iter().filter_map(|it| it.1);
        if let unknown @ 1.. = judgements.filter(|it| it.is_unknown()).count() {
            console::say(&format!(
                "unknown: {unknown} of the {} items are like nothing that was learned, and get the \
                 nearest class; --json marks them",
                predictions.len()
            ));
        }
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        let headings: Vec<_> = classes.iter().map(|class| format!("p({class})")).collect();
        csv.serialize(("item", "label", "confidence", headings))?;
        for (item, label, confidence, all) in rows {
            csv.serialize((text_cell(&item), text_cell(label), confidence, Vec::from_iter(all)))?;
        }
        Ok(csv.flush()?)
    }

    fn predict_numbers(&self, model: &mut Regressor) -> Outcome {
        if self.probabilities {
            return Err(Failure::BadInput(
                "the model predicts numbers, which have no --probabilities".into(),
            ));
        }
        let (data, estimates, judged) = console::watch(|control| -> Outcome<_> {
            let data = model.read(&self.path, &self.value.before(&self.settings), control)?;
            let estimates = model.predict(&data, control)?;
            let judged = self.json.then(|| model.judge(&data, control)).transpose()?;
            Ok((data, estimates, judged))
        })?;
        print_estimates(&data, &estimates, judged)
    }
}

fn rounded(probability: &f32) -> f64 {
    (f64::from(*probability) * 1e4).round() / 1e4
}
