//! `results.csv`: a row for each job that has ended, the best first.

use std::collections::{HashMap, HashSet};

use super::job::Job;
use crate::table::{self, Figures};

/// The columns that follow the varied paths, even before any job has ended.
const LEADING: [&str; 4] = ["seed", "validation_accuracy", "accuracy", "test_items"];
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

impl Results {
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

/// Ranked by validation accuracy, never by the test's. Ties keep the grid's order; failures
/// are last.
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
        row.extend(summary.iter().flat_map(table::figures));
        row.insert("job".into(), job.id.as_str().into());
        row.insert("error".into(), failure.into());
        let rank = summary.map_or(-1.0, |summary| summary.validation_accuracy.unwrap_or(0.0));
        rows.push((rank, row));
    }
    rows.sort_by(|(a, _), (b, _)| f64::total_cmp(b, a));
    rows.into_iter().map(|(_, row)| row).collect()
}

pub(super) fn to_csv(paths: &[String], rows: &[Figures]) -> Vec<u8> {
    let mut columns: Vec<&str> = paths.iter().map(String::as_str).collect();
    columns.extend(LEADING.iter().filter(|&name| !paths.iter().any(|path| path == name)));
    table::to_csv(&columns, rows)
}
