//! `areanet sweep`.

use std::path::PathBuf;

use areanet_experiment::sweep::{self, Axis, Grid, Resources, Results, Shard};
use areanet_experiment::{Figures, plain};
use clap::{Args, value_parser};
use serde_json::Value;

use super::run::with_way_on;
use crate::console::{self, print};
use crate::failure::{Failure, Outcome};
use crate::options::{RecipeOptions, Threads};

/// How many rows of the ranking are printed.
const BEST_ROWS: usize = 10;

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    recipe: RecipeOptions,
    /// Values to try at a path of the config; repeatable. A value may be JSON, as in [64,32]
    #[arg(long, value_name = "PATH=A,B,C")]
    vary: Vec<Axis>,
    /// Take the --vary lists side by side instead of their product
    #[arg(long)]
    zip: bool,
    /// Run each combination with this many seeds, counting up from the config's
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    seeds: u64,
    /// Write a whole run folder for each job, with its model
    #[arg(long)]
    keep_models: bool,
    /// The sweep's folder; jobs that are finished in it are reused [default: runs/sweep-NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Continue the sweep in this folder, as repeating its command would
    #[arg(
        long,
        value_name = "DIR",
        conflicts_with_all = ["recipe", "vary", "zip", "seeds", "keep_models", "out"]
    )]
    resume: Option<PathBuf>,
    /// How many jobs run side by side; they share the cores unless --threads gives each its own
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Run only every Nth job, starting with job I; I counts from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    threads: Threads,
    /// Print the rows of results.csv as JSON instead of the best of them as text
    #[arg(long)]
    json: bool,
}

impl Sweep {
    pub fn execute(self) -> Outcome {
        let jobs = usize::from(self.jobs);
        let shard = self.shard.unwrap_or(Shard::ALL);
        let resources = Resources { jobs, threads: self.threads.for_each_of(jobs), shard };
        let grid = Grid { axes: self.vary, zip: self.zip, seeds: self.seeds };
        let sweep = match &self.resume {
            Some(folder) => sweep::Sweep::resume(folder)?,
            None => sweep::Sweep::new(&self.recipe.into(), grid, self.out.as_deref())?
                .keep_models(self.keep_models),
        };
        let folder = sweep.folder();
        let results = console::watch_until_stopped(|control| sweep.run(resources, control))?
            .map_err(|error| with_way_on(error, "sweep", folder))?;

        let printed = if self.json { console::print_json(&results.rows) } else { rank(&results) };
        let Results { ran, reused, failed, jobs, .. } = results;
        console::say(&format!(
            "{ran} jobs run, {reused} reused, {failed} failed; {} has {} of {jobs}",
            folder.join("results.csv").display(),
            results.rows.len(),
        ));
        for path in results.idle_paths() {
            console::say(&format!(
                "warning: varying {path} changed no model and no accuracy; is its part of the \
                 config in use?"
            ));
        }
        if !results.rows.is_empty() {
            let report = sweep.exclusively(|| areanet_report::write(folder))??;
            console::say(&format!("open {}", report.display()));
        }
        if failed > 0 {
            let advice = "the `error` column says why, and the same command tries them again";
            return Err(Failure::Other(format!("{failed} of the jobs failed; {advice}")));
        }
        printed
    }
}

/// Prints the best rows in aligned columns.
fn rank(results: &Results) -> Outcome {
    let mut columns: Vec<&str> = results.paths.iter().map(String::as_str).collect();
    columns.retain(|&path| path != "seed");
    let varied = columns.len();
    columns.extend([
        "seed",
        "validation_accuracy",
        "accuracy",
        "train_seconds",
        "live_connections",
    ]);
    let cells = |row: &Figures| -> Vec<String> {
        let cell = |(index, name): (usize, &&str)| match row.get(*name) {
            Some(Value::Number(figure)) if index >= varied && figure.is_f64() => {
                format!("{:.4}", figure.as_f64().unwrap_or_default())
            }
            other => other.map_or_else(|| "-".into(), |value| plain(value).into_owned()),
        };
        columns.iter().enumerate().map(cell).collect()
    };
    let mut lines = vec![columns.iter().map(|&name| name.to_owned()).collect()];
    lines.extend(results.rows.iter().take(BEST_ROWS).map(cells));
    let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
    lines.iter().try_for_each(|line| {
        let padded = line.iter().enumerate().map(|(at, cell)| format!("{cell:>0$}", width(at)));
        print(padded.collect::<Vec<_>>().join("  "))
    })
}
