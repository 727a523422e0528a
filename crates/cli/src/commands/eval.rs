//! `areanet eval`.

use std::path::PathBuf;

use areanet_data::stream::StreamConfig;
use areanet_experiment::{AnyModel, Areas, Cutting, Error, Model, Regressor, Score, Setting};
use clap::Args;

use super::numbers::{ValueColumn, print_errors, warn_of_mean};
use crate::console::{self, print};
use crate::failure::Outcome;
use crate::options::{READING, Threads};

/// With more classes, only those of the lowest recall are printed.
const MOST_CLASSES: usize = 20;
/// The parts of a config that say how data is read and shown. Any other setting is the network's.
const OF_THE_DATA: [&str; 3] = [READING, "test", "record.smoothing"];

#[derive(Args)]
pub struct Eval {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// Labelled data, or a named data set for its test part
    path: PathBuf,
    /// Show the data as the run's `test` section did, with its clips, noise or occlusion
    #[arg(long)]
    as_tested: bool,
    /// Change how the data is read or shown, as in test.noise=0.2, or how the network runs, as in
    /// expectation=0.5, hold=0.8, order=layered or sweeps=1; repeatable. The saved model stays as it is
    #[arg(long = "set", value_name = "PATH=VALUE")]
    settings: Vec<Setting>,
    /// Silence a hidden layer, or some of its areas, as in layer0:3,7-13; repeatable
    #[arg(long, value_name = "LAYER[:AREAS]")]
    silence: Vec<Areas>,
    /// Cut the weakest share of each neuron's connections, as in 50% or input-layer0=50%; repeatable
    #[arg(long, value_name = "[PROJECTION=]SHARE")]
    cut: Vec<Cutting>,
    /// Let --cut take as many connections at random, which is its control
    #[arg(long, requires = "cut")]
    at_random: bool,
    #[command(flatten)]
    value: ValueColumn,
    #[command(flatten)]
    threads: Threads,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn execute(self) -> Outcome {
        let (of_data, of_network): (Vec<_>, Vec<_>) =
            self.settings.iter().cloned().partition(|it| it.is_under(&OF_THE_DATA));
        let operates = !(of_network.is_empty() && self.silence.is_empty() && self.cut.is_empty());
        let mut model = match AnyModel::load(&self.model, self.threads.count())? {
            AnyModel::Classes(model) => model,
            AnyModel::Numbers(_) if operates => {
                let problem = "a model of numbers takes no --silence or --cut, and no --set but \
                               of paths in data.read";
                return Err(Error::Input(problem.into()).into());
            }
            AnyModel::Numbers(mut model) => return self.score_numbers(&mut model),
        };
        self.value.require_none()?;
        self.operate(&mut model, &of_network)?;
        let mut config = model.config().clone();
        if !self.as_tested {
            config.test = StreamConfig::in_order();
        }
        let stream = config.with(&of_data)?.test;
        let score = console::watch(|control| {
            let data = model.read(&self.path, &of_data, control)?;
            let evaluation = model.evaluate_stream(&data, &stream, control);
            evaluation.map(|evaluation| evaluation.score)
        })?;
        let printed = if self.json { console::print_json(&score) } else { print_score(&score) };
        warn_of_baseline(&score);
        printed
    }

    fn operate(&self, model: &mut Model, settings: &[Setting]) -> Outcome {
        model.set(settings)?;
        self.silence.iter().try_for_each(|areas| model.silence(areas))?;
        let before = model.size().live_connections;
        for cutting in &self.cut {
            model.cut(&Cutting { at_random: self.at_random, ..cutting.clone() })?;
        }
        if !self.cut.is_empty() {
            let left = model.size().live_connections;
            console::say(&format!("cut {} of {before} connections", before - left));
        }
        Ok(())
    }

    fn score_numbers(&self, model: &mut Regressor) -> Outcome {
        let score = console::watch(|control| {
            let data = model.read(&self.path, &self.value.before(&self.settings), control)?;
            model.evaluate(&data, control)
        })?;
        let printed = if self.json { console::print_json(&score) } else { print_errors(&score) };
        warn_of_mean(&score);
        printed
    }
}

pub fn warn_of_baseline(score: &Score) {
    for warning in score.warnings() {
        console::say(&format!("warning: {warning}"));
    }
}

pub fn print_score(score: &Score) -> Outcome {
    print(format!("accuracy     {} of {} test items", percent(score.accuracy), score.test_items))?;
    let always = score.commonest().map(|it| format!(", by always answering {:?}", it.class));
    let figures = [
        ("balanced", score.balanced_accuracy, ", the mean of the classes' recalls".into()),
        ("weighted", score.weighted_accuracy, String::new()),
        ("baseline", score.baseline_accuracy, always.unwrap_or_default()),
        ("last frames", score.last_frame_accuracy, String::new()),
    ];
    for (name, figure, note) in figures {
        if let Some(figure) = figure {
            print(format!("{name:<13}{}{note}", percent(figure)))?;
        }
    }
    print_classes(score)
}

fn print_classes(score: &Score) -> Outcome {
    let shown = score.weakest_classes(MOST_CLASSES);
    if !shown.is_empty() {
        print("  precision   recall    items  class")?;
    }
    for class in &shown {
        let [precision, recall] =
            [class.precision, class.recall].map(|it| it.map_or("-".into(), percent));
        // A name may hold a line break, which must not start a row.
        let name = class.class.replace('\n', "\\n");
        print(format!("{precision:>11}{recall:>9}{:>9}  {name}", class.items))?;
    }
    match score.per_class.len() {
        all if all > shown.len() => print(format!(
            "  (the {} lowest recalls of {all} classes; --json has all)",
            shown.len()
        )),
        _ => Ok(()),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}
