//! `results.csv`: a row for each job that has ended, those of the best setting first.

use std::collections::{HashMap, HashSet};

use super::job::Job;
use crate::table::{self, Figures, Mean};

/// The columns that follow the varied paths, even before any job has ended.
const LEADING: [&str; 4] = ["seed", "validation_accuracy", "accuracy", "test_items"];
const LEADING_FOR_NUMBERS: [&str; 4] = ["seed", "validation_rmse", "rmse", "test_items"];
/// The figures that tell whether two jobs came to the same.
const OUTCOME: [&str; 4] = ["model_digest", "accuracy", "test_items", "smoothed_accuracy"];

/// Where a sweep stands after one process has done its share.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// The varied paths.
    pub paths: Vec<String>,
    /// The rows of `results.csv`, other shards' included.
    pub rows: Vec<Figures>,
    /// How many jobs the whole sweep has.
    pub jobs: usize,
    /// How many this process ran to their end.
    pub ran: usize,
    /// How many of its share were finished before.
    pub reused: usize,
    /// How many of its share failed.
    pub failed: usize,
}

/// The jobs that differ only in their seed.
#[derive(Clone, Debug)]
pub struct Seeds<'a>(pub Vec<&'a Figures>);

impl Seeds<'_> {
    /// A figure of `summary.json` over those jobs that have it.
    pub fn mean(&self, figure: &str) -> Option<Mean> {
        Mean::of(self.0.iter().filter_map(|row| row.get(figure)?.as_f64()))
    }
}

impl Results {
    /// The finished jobs of each setting, ranked by their mean validation accuracy.
    pub fn ranking(&self) -> Vec<Seeds<'_>> {
        ranked(&self.paths, &self.rows)
    }

    /// The varied paths whose values all gave the same model and accuracy, wherever the other
    /// paths and the seed were alike.
    pub fn idle_paths(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().filter(|&path| path != "seed" && self.changed_nothing(path))
    }

    fn changed_nothing(&self, path: &str) -> bool {
        let others = self.paths.iter().map(String::as_str).filter(|&other| other != path);
        let mut alike = HashMap::<Vec<_>, (HashSet<_>, HashSet<_>)>::new();
        for row in self.rows.iter().filter(|row| row.contains_key("model_digest")) {
            let rest = others.clone().chain(["seed"]).map(|name| row.get(name)).collect();
            let (values, outcomes) = alike.entry(rest).or_default();
            values.insert(row.get(path));
            outcomes.insert(OUTCOME.map(|name| row.get(name)));
        }
        alike.values().any(|(values, _)| values.len() > 1)
            && alike.values().all(|(_, outcomes)| outcomes.len() == 1)
    }
}

/// By validation accuracy or error, never by the test's. Ties keep their order.
fn ranked<'a>(paths: &[String], rows: &'a [Figures]) -> Vec<Seeds<'a>> {
    let (mut settings, mut places) = (Vec::new(), HashMap::new());
    for row in rows.iter().filter(|row| row["error"].is_null()) {
        let varied = paths.iter().filter(|&path| path != "seed" || paths.len() == 1);
        let setting: Vec<_> = varied.map(|path| row.get(path)).collect();
        let place = *places.entry(setting).or_insert(settings.len());
        settings.resize(settings.len().max(place + 1), Seeds(Vec::new()));
        settings[place].0.push(row);
    }
    let score = |seeds: &Seeds| {
        let by_error = || Some(-seeds.mean("validation_rmse")?.mean);
        seeds.mean("validation_accuracy").map(|it| it.mean).or_else(by_error).unwrap_or(f64::MIN)
    };
    settings.sort_by(|a, b| score(b).total_cmp(&score(a)));
    settings
}

/// Setting by setting as they rank, and then the failures.
pub(super) fn rows(jobs: &[Job]) -> Vec<Figures> {
    let mut rows = Vec::new();
    for job in jobs {
        let summary = job.summary();
        let failure = summary.is_none().then(|| job.failure()).flatten();
        if summary.is_none() && failure.is_none() {
            continue;
        }
        let settings = job.settings.iter();
        let mut row: Figures =
            settings.map(|setting| (setting.path.clone(), setting.value.clone())).collect();
        row.insert("seed".into(), job.config.seed.into());
        row.extend(summary.iter().flat_map(table::figures).filter(|(name, _)| name != "per_class"));
        row.insert("job".into(), job.id.as_str().into());
        row.insert("error".into(), failure.into());
        rows.push(row);
    }
    let settings = jobs.first().into_iter().flat_map(|job| &job.settings);
    let paths: Vec<_> = settings.map(|setting| setting.path.clone()).collect();
    let finished = ranked(&paths, &rows).into_iter().flat_map(|seeds| seeds.0);
    finished.chain(rows.iter().filter(|row| !row["error"].is_null())).cloned().collect()
}

pub(super) fn to_csv(paths: &[String], rows: &[Figures]) -> Vec<u8> {
    let mut columns: Vec<&str> = paths.iter().map(String::as_str).collect();
    let has_numbers = rows.iter().any(|row| row.contains_key("rmse"));
    let leading = if has_numbers { &LEADING_FOR_NUMBERS } else { &LEADING };
    columns.extend(leading.iter().filter(|&name| !paths.iter().any(|path| path == name)));
    table::to_csv(&columns, rows)
}
