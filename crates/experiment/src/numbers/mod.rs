//! Predicting numbers: from a table's columns, and from a series' own past. `docs/numbers.md` has
//! the formulas.

mod interval;
mod lags;
mod network;
mod saving;
mod score;
mod series;

use std::path::Path;

use areanet_data::stream::Splitter;
use areanet_data::{Column, Dataset, Encoding, Record, Row, room};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::learner::Size;
use crate::surprise::{Unfamiliarity, Watcher};
use crate::{Config, Control, Error, Result, Setting, Stage, reading};
use interval::Interval;
use network::{Examples, FOLDS, ValueNetwork, coordinate};
pub(crate) use network::{check, layers_for};
pub use saving::AnyModel;
pub(crate) use score::Errors;
pub use score::ValueScore;
use series::Series;
pub use series::{Forecast, MOST_AHEAD};

/// The rows that are answered between two looks at the stop flag.
const BATCH: usize = 1024;

/// A predicted number, and an interval that holds nine in ten true ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The likeliest value.
    pub value: f64,
    /// The interval's ends. There is none until errors have been measured.
    pub interval: Option<(f64, f64)>,
}

/// A model that predicts a number, and is saved as one file.
///
/// ```
/// use areanet_data::Dataset;
/// use areanet_experiment::{Control, Regressor};
///
/// let sides: Vec<f64> = (0..400).map(|at| f64::from(at * 37 % 101) / 10.0).collect();
/// let areas = sides.chunks(2).map(|sides| sides[0] * sides[1]).collect();
/// let data = Dataset::from_doubles(&[200, 2], &sides, vec![], vec![])?.with_targets(areas)?;
/// let config = Regressor::config_for(&data, &[])?;
/// let mut model = Regressor::fit(&config, &data, 1, Control::default())?;
/// assert!(model.evaluate(&data, Control::default())?.r2 > Some(0.99));
/// # Ok::<(), areanet_experiment::Error>(())
/// ```
pub struct Regressor {
    config: Config,
    encoding: Encoding,
    /// None until a stream has had a few values.
    network: Option<ValueNetwork>,
    interval: Interval,
    series: Series,
    watcher: Watcher,
    rows_learned: u64,
    threads: usize,
}

impl Regressor {
    /// The config that `areanet run --value` picks for `train`, with `settings` made last.
    pub fn config_for(train: &Dataset, settings: &[Setting]) -> Result<Config> {
        Config { network: layers_for(train.len()), ..Config::default() }.with(settings)
    }

    /// A model that has learned the [`targets`](Dataset::targets) of a table's rows.
    pub fn fit(config: &Config, data: &Dataset, threads: usize, control: Control) -> Result<Self> {
        check(config)?;
        let is_known = |&row: &usize| {
            data.targets().get(row).is_some_and(|it| !it.is_nan())
                && data.weights().get(row) != Some(&0.0)
        };
        let mut rows = shuffled(data.len(), data.len(), config.seed);
        rows.retain(is_known);
        if rows.is_empty() {
            return Err(Error::Input(format!("{}: no row has a value to learn", data.origin())));
        }
        let mut encoding = Encoding::for_table_of_numbers();
        for &row in &rows {
            let (headings, cells) = data.cells(row).ok_or_else(|| no_table(data))?;
            let observed = encoding.observe(Record { headings, cells: &cells }, true);
            observed.map_err(|error| Error::from(error).within(data.origin()))?;
        }
        let width = encoding.shape().width;
        room::require(8 * (width * rows.len()) as u64, "its encoding")?;
        let frames = encoding.encode(data, &[])?;
        // Copies and groups stay in one fold, or the interval would be too narrow.
        let splitter = Splitter::new(data, config.data.split);
        let groups = splitter.group_numbers();
        let mut folds = vec![None; data.len()];
        let mut examples = Examples::new(vec![1.0; width], width);
        for (count, &row) in rows.iter().enumerate() {
            let fold = *folds[groups[row] as usize].get_or_insert(count % FOLDS);
            let weight = data.weights().get(row).copied().unwrap_or(1.0);
            examples.add(coordinates(frames.frame(row).values), data.targets()[row], weight, fold);
        }
        let (network, errors) = ValueNetwork::fit(config, &examples, threads, control)?;
        Ok(Self {
            config: config.clone(),
            encoding,
            network: Some(network),
            interval: Interval::of(errors),
            series: Series::default(),
            watcher: Watcher::default(),
            rows_learned: rows.len() as u64,
            threads,
        })
    }

    /// An estimate for each row, in order.
    pub fn predict(&mut self, data: &Dataset, control: Control) -> Result<Vec<Estimate>> {
        let interval = self.interval.clone();
        self.each_batch(data, control, |network, rows| {
            network.answer(rows).into_iter().map(|value| interval.around(value)).collect()
        })
    }

    /// How unlike the training rows each row is. A model of very few rows cannot tell.
    pub fn judge(
        &mut self,
        data: &Dataset,
        control: Control,
    ) -> Result<Vec<Option<Unfamiliarity>>> {
        self.each_batch(data, control, ValueNetwork::judge)
    }

    /// Scores the model on the rows of `data` that have a value.
    pub fn evaluate(&mut self, data: &Dataset, control: Control) -> Result<ValueScore> {
        Self::score(&self.predict(data, control)?, data)
    }

    /// The same, given the `estimates` for its rows.
    pub(crate) fn score(estimates: &[Estimate], data: &Dataset) -> Result<ValueScore> {
        let mut errors = Errors::default();
        let pairs = estimates.iter().zip(data.targets());
        pairs.for_each(|(&estimate, &value)| errors.add(estimate, value));
        errors.score().ok_or_else(|| {
            let remedy = "--value names its column";
            Error::Input(format!("{}: no row has a value to compare with; {remedy}", data.origin()))
        })
    }

    fn each_batch<T>(
        &mut self,
        data: &Dataset,
        control: Control,
        mut work: impl FnMut(&mut ValueNetwork, &[f32]) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let network = match &mut self.network {
            Some(network) if !self.series.looks_back() => network,
            Some(_) => {
                let problem = "the model answers from the rows before; give them to `stream`";
                return Err(Error::Input(problem.into()));
            }
            None => return Err(Error::Input("the model has met too few values to answer".into())),
        };
        let (frames, width) = (self.encoding.encode(data, &[])?, network.width());
        let mut all = Vec::with_capacity(frames.len());
        for start in (0..frames.len()).step_by(BATCH) {
            control.check()?;
            let batch = start..frames.len().min(start + BATCH);
            let row =
                |at| coordinates(frames.frame(at).values).chain(std::iter::repeat(0.0)).take(width);
            all.extend(work(network, &batch.flat_map(row).collect::<Vec<_>>()));
            control.progress(Stage::Predicting, all.len() as u64, frames.len() as u64);
        }
        Ok(all)
    }

    /// Reads a table as the training data was, but for `settings` of the paths under `data.read`.
    pub fn read(
        &self,
        path: &Path,
        settings: &[Setting],
        control: Control,
    ) -> Result<Dataset<'static>> {
        reading::read_for_model(path, (&self.config, &self.encoding), settings, control)
    }

    /// The config that it learned under.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// How it turns rows into frames.
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// The heading of its column of values or, where there was no header, that's number from 1.
    pub fn column(&self) -> Option<String> {
        Some(match self.config.data.read.value_column.as_ref()? {
            Column::Heading(heading) => heading.clone(),
            Column::Number(number) => number.to_string(),
        })
    }

    /// Whether it answers from the rows before.
    pub(crate) fn is_series(&self) -> bool {
        self.series.looks_back()
    }

    /// How many rows with a value it has learned.
    pub fn rows_learned(&self) -> u64 {
        self.rows_learned
    }

    /// How large it is.
    pub fn size(&self) -> Size {
        let nothing = Size { initial_connections: 0, live_connections: 0, graph_bytes: 0 };
        self.network.as_ref().map_or(nothing, ValueNetwork::size)
    }
}

fn no_table(data: &Dataset) -> Error {
    Error::Input(format!(
        "{}: it holds pictures, and numbers are learned from tables",
        data.origin()
    ))
}

fn coordinates(codes: Row<'_>) -> impl Iterator<Item = f32> {
    let codes = if let Row::Floats(codes) = codes { codes } else { &[] };
    codes.iter().copied().map(coordinate)
}

/// Up to `count` of the numbers below `len`, in a random order.
pub(crate) fn shuffled(len: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut all: Vec<_> = (0..len).collect();
    all.partial_shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed), count).0.to_vec()
}
