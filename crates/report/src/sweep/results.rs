//! A sweep's jobs, gathered into settings: the jobs that differ only in their seed.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use areanet_experiment::Mean;
use serde::Deserialize;

use crate::chart::{Point, extent};
use crate::table::Table;
use crate::text::{Unit, shorten};
use crate::{Error, files};

/// A figure of each job that the report draws.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Validation,
    Accuracy,
    Balanced,
    Baseline,
    ValidationRmse,
    Rmse,
    R2,
    TestItems,
    TrainingTime,
    TestSpeed,
    Connections,
    Memory,
}

impl Measure {
    pub const ALL: [Self; 12] = [
        Self::Validation,
        Self::Accuracy,
        Self::Balanced,
        Self::Baseline,
        Self::ValidationRmse,
        Self::Rmse,
        Self::R2,
        Self::TestItems,
        Self::TrainingTime,
        Self::TestSpeed,
        Self::Connections,
        Self::Memory,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Validation => "Validation accuracy",
            Self::Accuracy => "Test accuracy",
            Self::Balanced => "Balanced accuracy",
            Self::Baseline => "Baseline",
            Self::ValidationRmse => "Validation RMSE",
            Self::Rmse => "Test RMSE",
            Self::R2 => "Test R²",
            Self::TestItems => "Test items",
            Self::TrainingTime => "Training time",
            Self::TestSpeed => "Test speed",
            Self::Connections => "Live connections",
            Self::Memory => "Memory",
        }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::Validation | Self::Accuracy | Self::Balanced | Self::Baseline => Unit::Share,
            Self::ValidationRmse | Self::Rmse | Self::R2 => Unit::Amount,
            Self::TrainingTime => Unit::Seconds,
            Self::TestItems | Self::TestSpeed | Self::Connections => Unit::Count,
            Self::Memory => Unit::Bytes,
        }
    }

    /// Whether less is better.
    pub fn is_error(self) -> bool {
        matches!(self, Self::ValidationRmse | Self::Rmse)
    }

    fn read(self, table: &Table) -> Result<Vec<Option<f64>>, Error> {
        match self {
            Self::Validation => table.numbers("validation_accuracy"),
            Self::Accuracy => table.numbers("accuracy"),
            Self::Balanced => table.numbers("balanced_accuracy"),
            Self::Baseline => table.numbers("baseline_accuracy"),
            Self::ValidationRmse => table.numbers("validation_rmse"),
            Self::Rmse => table.numbers("rmse"),
            Self::R2 => table.numbers("r2"),
            Self::TestItems => table.numbers("test_items"),
            Self::TrainingTime => table.numbers("train_seconds"),
            Self::Connections => table.numbers("live_connections"),
            Self::Memory => table.numbers("graph_bytes"),
            Self::TestSpeed => {
                let jobs =
                    table.numbers("test_items")?.into_iter().zip(table.numbers("test_seconds")?);
                Ok(jobs
                    .map(|(items, seconds)| Some(items? / seconds.filter(|&s| s > 0.0)?))
                    .collect())
            }
        }
    }
}

/// A varied path and its values: text in alphabetical order, then numbers and lists, rising.
pub struct Varied {
    pub path: String,
    pub values: Vec<String>,
    /// The values again, if all are numbers.
    pub numbers: Option<Vec<f64>>,
}

pub struct Setting {
    /// For each varied path, an index into its values.
    pub choice: Vec<usize>,
    /// The rows of its finished jobs.
    pub jobs: Vec<usize>,
}

pub struct Failure {
    pub choice: Vec<usize>,
    pub seed: String,
    pub reason: String,
}

/// A measure over some jobs.
#[derive(Clone, Copy)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation, if there are several jobs.
    pub deviation: Option<f64>,
    pub low: f64,
    pub high: f64,
}

pub struct Results {
    pub varied: Vec<Varied>,
    pub settings: Vec<Setting>,
    pub failures: Vec<Failure>,
    /// By measure, then by row.
    figures: Vec<Vec<Option<f64>>>,
}

#[derive(Deserialize)]
struct SweepFile {
    paths: Vec<String>,
}

impl Results {
    pub fn read(dir: &Path) -> Result<Self, Error> {
        let SweepFile { mut paths } = files::read_json(&dir.join("sweep.json"))?;
        let table = Table::read(&dir.join("results.csv"))?;
        paths.iter().try_for_each(|path| table.require(path))?;
        if paths.len() > 1 {
            paths.retain(|path| path != "seed");
        }
        let (varied, indices): (Vec<_>, Vec<_>) =
            paths.iter().map(|path| Varied::new(path, &table.texts(path))).unzip();

        let mut settings = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        let mut failures = Vec::new();
        let rows = table.texts("error").into_iter().zip(table.texts("seed"));
        for (row, (reason, seed)) in rows.enumerate() {
            let choice = indices.iter().map(|column| column[row]).collect();
            match reason {
                "" => settings.entry(choice).or_default().push(row),
                _ => failures.push(Failure { choice, seed: seed.into(), reason: reason.into() }),
            }
        }
        let settings =
            settings.into_iter().map(|(choice, jobs)| Setting { choice, jobs }).collect();
        let figures = Measure::ALL.iter().map(|m| m.read(&table)).collect::<Result<_, _>>()?;
        Ok(Self { varied, settings, failures, figures })
    }

    /// Where `path` is among the varied paths.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.varied.iter().position(|varied| varied.path == path)
    }

    pub fn has(&self, measure: Measure) -> bool {
        self.figures[measure as usize].iter().any(Option::is_some)
    }

    /// The accuracy or the error on validation data, if any was held out.
    pub fn validation(&self) -> Option<Measure> {
        [Measure::Validation, Measure::ValidationRmse].into_iter().find(|&it| self.has(it))
    }

    /// The figure to compare settings by: that, or else the test's.
    pub fn score(&self) -> Measure {
        let test = if self.has(Measure::Rmse) { Measure::Rmse } else { Measure::Accuracy };
        self.validation().unwrap_or(test)
    }

    pub fn spread(&self, jobs: &[usize], measure: Measure) -> Option<Spread> {
        let values = jobs.iter().filter_map(|&row| self.figures[measure as usize][row]);
        let (low, high) = extent(values.clone())?;
        Mean::of(values).map(|Mean { mean, deviation }| Spread { mean, deviation, low, high })
    }

    /// The jobs of all settings, gathered by a key.
    pub fn jobs_by<K: Ord>(&self, key: impl Fn(&[usize]) -> K) -> BTreeMap<K, Vec<usize>> {
        let mut groups = BTreeMap::<K, Vec<usize>>::new();
        for setting in &self.settings {
            groups.entry(key(&setting.choice)).or_default().extend(&setting.jobs);
        }
        groups
    }

    /// Such as `areas 4, area_size 64`.
    pub fn describe(&self, choice: &[usize]) -> String {
        let parts = self.varied.iter().zip(choice).map(|(varied, &index)| varied.describe(index));
        parts.collect::<Vec<_>>().join(", ")
    }

    /// The value of each varied path.
    pub fn values<'a>(&'a self, choice: &'a [usize]) -> impl Iterator<Item = String> {
        self.varied.iter().zip(choice).map(|(varied, &index)| shorten(&varied.values[index], 60))
    }
}

impl Varied {
    /// The path, and each cell's index among its values.
    fn new(path: &str, cells: &[&str]) -> (Self, Vec<usize>) {
        let mut values = Vec::from_iter(cells.iter().copied().collect::<BTreeSet<_>>());
        values.sort_by(|a, b| numbers_in(a).partial_cmp(&numbers_in(b)).unwrap_or(Ordering::Equal));
        let numbers = values.iter().map(|value| serde_json::from_str(value).ok()).collect();
        let places: HashMap<_, _> = values.iter().copied().zip(0..).collect();
        let indices = cells.iter().map(|cell| places[cell]).collect();
        let values = values.into_iter().map(String::from).collect();
        (Self { path: shorten(path, 80), values, numbers }, indices)
    }

    /// Such as `area_size 64`.
    pub fn describe(&self, index: usize) -> String {
        let last_part = self.path.rsplit('.').next().unwrap_or_default();
        format!("{last_part} {}", shorten(&self.values[index], 60))
    }
}

impl Spread {
    pub fn at(self, x: f64) -> Point {
        Point { x, y: self.mean, spread: (self.low < self.high).then_some((self.low, self.high)) }
    }
}

/// The numbers of a value such as `7` or `[7,7]`.
pub fn numbers_in(value: &str) -> Option<Vec<f64>> {
    serde_json::from_str(value)
        .map(|number| vec![number])
        .or_else(|_| serde_json::from_str(value))
        .ok()
}
