//! What `run`, `eval` and `predict` print of a model of numbers.

use std::io::Write;

use areanet_data::Dataset;
use areanet_experiment::{Estimate, Setting, Unfamiliarity, ValueScore, text_cell};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::eval::percent;
use crate::console::{self, print};
use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct ValueColumn {
    /// For a model of numbers, the column of true values [default: the one that it learned from]
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
}

impl ValueColumn {
    /// `settings`, after the one that it stands for.
    pub fn before(&self, settings: &[Setting]) -> Vec<Setting> {
        self.value.iter().map(|column| value_setting(column)).chain(settings.to_vec()).collect()
    }

    /// Fails if it was given for a model of classes.
    pub fn require_none(&self) -> Outcome {
        let problem = "the model predicts classes, so it takes no --value";
        self.value.iter().try_for_each(|_| Err(Failure::BadInput(problem.into())))
    }
}

pub fn value_setting(column: &str) -> Setting {
    Setting::new("data.read.value_column", column)
}

/// To five digits.
pub fn amount(value: f64) -> String {
    json!(format!("{value:.4e}").parse().unwrap_or(value)).to_string()
}

pub fn print_errors(score: &ValueScore) -> Outcome {
    print(format!("rmse         {} on {} test items", amount(score.rmse), score.test_items))?;
    print(format!("baseline     {}, by always answering their mean", amount(score.baseline_rmse)))?;
    print(format!("mean error   {}", amount(score.mean_error)))?;
    score.r2.iter().try_for_each(|r2| print(format!("r2           {r2:.4}")))?;
    let coverage = score.coverage.map(percent);
    coverage
        .iter()
        .try_for_each(|it| print(format!("interval     holds {it} of the values, for 90%")))
}

pub fn warn_of_mean(score: &ValueScore) {
    if score.r2.is_some_and(|r2| r2 <= 0.0) {
        console::say("warning: always answering the mean would have done as well");
    }
}

/// Both are null where the model cannot tell.
#[derive(Serialize)]
pub struct Judged {
    surprise: Option<f64>,
    unknown: Option<bool>,
}

impl From<Option<Unfamiliarity>> for Judged {
    fn from(judged: Option<Unfamiliarity>) -> Self {
        let surprise = judged.map(|it| (f64::from(it.surprise) * 1e4).round() / 1e4);
        Self { surprise, unknown: judged.map(Unfamiliarity::is_unknown) }
    }
}

/// As lines of JSON if each row's surprise is given, and else as CSV.
pub fn print_estimates(
    data: &Dataset,
    estimates: &[Estimate],
    judged: Option<Vec<Option<Unfamiliarity>>>,
) -> Outcome {
    let rows = estimates.iter().enumerate().map(|(index, estimate)| {
        let (low, high) = estimate.interval.unzip();
        (data.item_name(index), estimate.value, low, high)
    });
    let mut out = console::data_output();
    if let Some(judged) = judged {
        for ((item, value, low, high), judged) in rows.zip(judged) {
            let Judged { surprise, unknown } = judged.into();
            let line = json!({
                "item": item, "value": value, "low": low, "high": high,
                "surprise": surprise, "unknown": unknown,
            });
            writeln!(out, "{line}")?;
        }
        return Ok(out.flush()?);
    }
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    csv.serialize(("item", "value", "low", "high"))?;
    for (item, value, low, high) in rows {
        csv.serialize((text_cell(&item), value, low, high))?;
    }
    Ok(csv.flush()?)
}
