//! `areanet sweep`.

use std::path::PathBuf;

use areanet_experiment::sweep::{self, Axis, Resources, Results, Shard, Variations};
use areanet_experiment::{Mean, Score, plain};
use clap::{Args, value_parser};

use super::run::with_way_on;
use crate::console::{self, print};
use crate::failure::{Failure, Outcome};
use crate::options::{RecipeOptions, Threads};

/// How many settings of the ranking are printed.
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
    /// Also keep the plan as plans/NAME.json in the sweep's folder, for --resume
    #[arg(long, value_name = "NAME", conflicts_with = "resume")]
    plan: Option<String>,
    /// Continue the sweep in this folder, or that of a file which --plan kept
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
    /// Print the rows of results.csv as JSON instead of the best settings as text
    #[arg(long)]
    json: bool,
}

impl Sweep {
    pub fn execute(self) -> Outcome {
        let jobs = usize::from(self.jobs);
        let shard = self.shard.unwrap_or(Shard::ALL);
        let resources = Resources { jobs, threads: self.threads.for_each_of(jobs), shard };
        let grid = Variations { axes: self.vary, zip: self.zip, seeds: self.seeds };
        let mut sweep = match &self.resume {
            Some(folder) => sweep::Sweep::resume(folder)?,
            None => sweep::Sweep::new(&self.recipe.into(), grid, self.out.as_deref())?
                .keep_models(self.keep_models),
        };
        if let Some(name) = &self.plan {
            sweep = sweep.keep_plan(name)?;
        }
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
        if let Some(warning) = baseline_warning(&results) {
            console::say(&format!("warning: {warning}"));
        }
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

/// Prints the best settings in aligned columns.
fn rank(results: &Results) -> Outcome {
    let figures = match results.rows.iter().any(|row| row.contains_key("validation_rmse")) {
        true => ["validation_rmse", "rmse", "r2"],
        false => ["validation_accuracy", "accuracy", "balanced_accuracy"],
    };
    const AMOUNTS: [(&str, usize); 2] = [("train_seconds", 2), ("live_connections", 0)];
    let mut paths: Vec<&str> = results.paths.iter().map(String::as_str).collect();
    paths.retain(|&path| path != "seed" || results.paths.len() == 1);
    let headings =
        paths.iter().copied().chain(["seeds"]).chain(figures).chain(AMOUNTS.map(|it| it.0));
    let mut lines: Vec<Vec<String>> = vec![headings.map(String::from).collect()];
    let ranking = results.ranking();
    for seeds in ranking.iter().take(BEST_ROWS) {
        let values = paths.iter().map(|&path| match &seeds.0[0][path] {
            serde_json::Value::Null => "null".into(),
            value => plain(value).into_owned(),
        });
        let shares = figures.map(|name| match seeds.mean(name) {
            Some(Mean { mean, deviation: Some(deviation) }) => {
                format!("{mean:.4} ± {deviation:.4}")
            }
            Some(Mean { mean, .. }) => format!("{mean:.4}"),
            None => "-".into(),
        });
        let amounts = AMOUNTS.map(|(name, digits)| {
            seeds.mean(name).map_or("-".into(), |it| format!("{:.digits$}", it.mean))
        });
        lines
            .push(values.chain([seeds.0.len().to_string()]).chain(shares).chain(amounts).collect());
    }
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
    for line in &lines {
        let padded = line.iter().enumerate().map(|(at, cell)| format!("{cell:>0$}", width(at)));
        print(padded.collect::<Vec<_>>().join("  "))?;
    }
    if ranking.iter().any(|seeds| seeds.0.len() > 1) {
        console::say("figures are means over seeds, ± their sample standard deviation");
    }
    Ok(())
}

fn baseline_warning(results: &Results) -> Option<String> {
    let best = results.ranking().into_iter().next()?;
    let mean = |figure| Some(best.mean(figure)?.mean);
    Score::sweep_warning(mean("accuracy")?, mean("baseline_accuracy")?, mean("test_items")?)
}
