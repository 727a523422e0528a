//! `areanet run`.

mod closing;

use std::path::{Path, PathBuf};

use areanet_experiment::{self as experiment, Config, Error, Summary};
use clap::Args;

use super::eval::{percent, print_score, warn_of_baseline};
use super::numbers::{amount, print_errors, warn_of_mean};
use crate::console::{self, pasteable, print};
use crate::failure::{Failure, Outcome};
use crate::options::{RecipeOptions, Threads};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    recipe: RecipeOptions,
    /// The run folder, which must be new or empty [default: runs/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Continue the stopped run in this folder, to the very same result
    #[arg(long, value_name = "DIR", conflicts_with_all = ["recipe", "out"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    /// Print summary.json instead of text
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self) -> Outcome {
        let threads = self.threads.count();
        // An earlier page may be of the run before it was finished.
        let was_finished = self.resume.as_ref().is_some_and(|it| it.join("summary.json").exists());
        let (folder, summary) = console::watch_until_stopped(|control| -> Outcome<_> {
            let run = match &self.resume {
                Some(folder) => experiment::Run::resume(folder)?,
                None => experiment::Run::create(&self.recipe.into(), self.out.as_deref())?,
            };
            let folder = run.folder().to_owned();
            let summary = run.finish(threads, control);
            let summary = summary.map_err(|error| with_way_on(error, "run", &folder))?;
            Ok((folder, summary))
        })??;
        // The figures come first, so that a report that fails does not hide them.
        let printed = if self.json { console::print_json(&summary) } else { describe(&summary) };
        summary.test.iter().for_each(warn_of_baseline);
        summary.errors.iter().for_each(warn_of_mean);
        let report = match folder.join("report.html") {
            earlier if was_finished && earlier.exists() => earlier,
            _ => areanet_report::write(&folder)?,
        };
        console::say(&closing::words(&summary, &Config::of_run(&folder)?, &folder, &report));
        printed
    }
}

/// Adds the command that continues the work, where one would.
pub fn with_way_on(error: Error, command: &str, folder: &Path) -> Failure {
    match error {
        Error::Stopped | Error::Write { .. } if folder.join(format!("{command}.json")).exists() => {
            let folder = pasteable(folder);
            Failure::Other(format!("{error}; go on with: areanet {command} --resume {folder}"))
        }
        other => other.into(),
    }
}

fn describe(summary: &Summary) -> Outcome {
    let Summary { train_frames, train_seconds, threads, simd, label_rule, .. } = summary;
    match (&summary.test, summary.groups) {
        (Some(score), _) => print_score(score)?,
        _ if let Some(errors) = &summary.errors => print_errors(errors)?,
        (None, Some(groups)) => print(format!(
            "groups       {groups}; groups.csv has each item's, and under `ask` those to label first"
        ))?,
        (None, None) => {
            print("accuracy     not tested, since nothing was held out or given as --test")?
        }
    }
    if let Some(old_classes) = &summary.old_classes {
        print(format!("old classes  {old_classes}"))?;
    }
    if let Some(accuracy) = summary.validation_accuracy {
        print(format!("validation   {}", percent(accuracy)))?;
    }
    if let Some(rmse) = summary.validation_rmse {
        print(format!("validation   {}", amount(rmse)))?;
    }
    print(format!(
        "training     {train_frames} frames in {train_seconds:.2} s \
         (label rule {label_rule}, threads {threads}, {simd})"
    ))?;
    if let Some(frame) = summary.resumed_from_frame {
        print(format!("resumed      from frame {frame}"))?;
    }
    print(format!(
        "connections  {} of {}, in {:.1} MB",
        summary.live_connections,
        summary.initial_connections,
        summary.graph_bytes as f64 / 1e6
    ))?;
    print(format!("digest       {}", summary.model_digest))
}
