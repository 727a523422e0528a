//! Learning numbers from a stream, which may be a series.
//!
//! The head learns every row. Now and then, the latest rows are gone through again to find the
//! periods and to fit the areas anew.

use std::collections::VecDeque;
use std::iter::repeat;

use areanet_data::{Column, Encoding, Record, Row};
use areanet_network::Store;
use serde::{Deserialize, Serialize};

use super::lags::{LONGEST_PERIOD, Lags, usual_range};
use super::network::{Examples, FOLDS, ValueNetwork, coordinate, layers_for};
use super::{Estimate, Regressor};
use crate::learner::Arrays;
use crate::learners::network::isa;
use crate::parts::{damaged, put_json, take_json};
use crate::surprise::{self, Watcher};
use crate::{Config, Control, Error, Result, Surprise};

/// The most rows that an answer may lie ahead.
pub const MOST_AHEAD: usize = 1024;
/// The rows that a fit learns, which is also about what the head remembers.
const MEMORY: usize = 4096;
/// The rows between two fits grow by half, within these counts.
const PAUSES: (u64, u64) = (2, 2048);
const FEWEST_EXAMPLES: usize = 4;
/// The most rows that the head waits for before it learns them, in a network of the usual size.
const LONGEST_WAIT: u64 = 64;
/// A change or a lag is wild from so many deviations on.
const REACH: f64 = 12.0;

/// What came of one row of a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// The answer, which is of the row [`ahead`](Regressor::ahead); none before the first value.
    pub answer: Option<Estimate>,
    /// The answer that was given for this row, now or that many rows ago.
    pub for_this_row: Option<Estimate>,
}

struct Past {
    /// The row's other columns, encoded.
    codes: Vec<f32>,
    /// Its value, or NaN.
    value: f64,
    /// The latest value up to this row.
    level: f64,
}

/// An estimate, as it is saved.
type Answer = Option<(f64, Option<(f64, f64)>)>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    ahead: usize,
    /// Whether it began as a stream. A model from a run keeps its areas and its scales.
    refits: bool,
    lags: Option<Lags>,
    /// The rows since the last fit, and how many there will be until the next.
    since_fit: u64,
    pause: u64,
    /// How many of the latest rows the head has not learned.
    unlearned: u64,
    /// The answers for the rows to come.
    answers: VecDeque<Answer>,
}

#[derive(Default)]
pub(super) struct Series {
    state: State,
    past: VecDeque<Past>,
}

impl Series {
    /// Whether an answer needs the rows before it.
    pub fn looks_back(&self) -> bool {
        self.state.lags.is_some()
    }

    /// The value that the answer for `row` is a change of, and that answer's coordinates. `codes`
    /// are those of the row that gives the answer, of which the network takes so many `inputs`.
    fn example(&self, row: usize, codes: &[f32], inputs: usize) -> (f64, Vec<f32>) {
        let mut coordinates: Vec<_> =
            codes.iter().copied().map(coordinate).chain(repeat(0.0)).take(inputs).collect();
        let Some(lags) = &self.state.lags else { return (0.0, coordinates) };
        let latest = row.saturating_sub(self.state.ahead.max(1));
        let back =
            |rows: usize| self.past.get(latest.saturating_sub(rows)).map_or(0.0, |it| it.level);
        coordinates.extend(lags.coordinates(back));
        (back(0), coordinates)
    }

    /// For each of `rows` that has a value: that, as a change, and its coordinates.
    fn examples(
        &self,
        rows: std::ops::Range<usize>,
        inputs: usize,
    ) -> impl Iterator<Item = (f64, Vec<f32>)> {
        let ahead = self.state.ahead;
        let known = rows.filter(move |&row| row >= ahead && !self.past[row].value.is_nan());
        known.map(move |row| {
            let (base, coordinates) = self.example(row, &self.past[row - ahead].codes, inputs);
            (self.past[row].value - base, coordinates)
        })
    }

    /// How many of a network's coordinates are the other columns'.
    fn inputs_of(&self, network: &ValueNetwork) -> usize {
        network.width() - self.state.lags.as_ref().map_or(0, Lags::width)
    }

    fn push(&mut self, codes: &[f32], value: Option<f64>) {
        let last = self.past.back().map_or(f64::NAN, |it| it.level);
        let level = value.unwrap_or(last);
        if last.is_nan() && !level.is_nan() {
            self.past.iter_mut().for_each(|past| past.level = level);
        }
        let most = MEMORY + LONGEST_PERIOD + self.state.ahead;
        self.past.drain(..self.past.len().saturating_sub(most));
        self.past.push_back(Past {
            codes: codes.to_vec(),
            value: value.unwrap_or(f64::NAN),
            level,
        });
    }

    pub fn save(&self, arrays: &mut Arrays) {
        put_json(arrays, "series.state", &(&self.state, self.past.len()));
        let values = self.past.iter().flat_map(|it| [it.value, it.level].map(f64::to_bits));
        arrays.put("series", "values", values.collect());
        arrays.put("series", "widths", self.past.iter().map(|it| it.codes.len() as u16).collect());
        arrays.put("series", "codes", self.past.iter().flat_map(|it| it.codes.clone()).collect());
    }

    pub fn load(arrays: &mut Arrays, network: Option<&ValueNetwork>) -> Result<Self> {
        let (state, rows): (State, usize) = take_json(arrays, "series.state")?;
        let lags = state.lags.as_ref().map_or(0, Lags::width);
        if state.ahead > MOST_AHEAD || network.is_some_and(|it| it.width() < lags) {
            return Err(damaged("its lags do not fit its network"));
        }
        let widths: Vec<u16> = arrays.take("series", "widths", rows, |_| true)?;
        let is_value = |bits| !(f64::from_bits(bits) as f32).is_infinite();
        let values = arrays.take("series", "values", 2 * rows, is_value)?;
        let count = widths.iter().map(|&width| usize::from(width)).sum();
        let mut codes = arrays.take("series", "codes", count, f32::is_finite)?.into_iter();
        let past = widths.iter().zip(values.as_chunks().0).map(|(&width, &[value, level])| Past {
            codes: codes.by_ref().take(width.into()).collect(),
            value: f64::from_bits(value),
            level: f64::from_bits(level),
        });
        Ok(Self { state, past: past.collect() })
    }
}

impl Regressor {
    /// A model that knows nothing, for a stream whose values are under `heading`. Each answer is
    /// of the row `ahead` rows later.
    ///
    /// ```
    /// use areanet_data::Record;
    /// use areanet_experiment::Regressor;
    ///
    /// let mut model = Regressor::for_stream("load", 3, 1)?;
    /// let (nothing_else, load) = (Record { headings: &[], cells: &[] }, |row| f64::from(row % 17));
    /// let mut answer = None;
    /// for row in 0..400 {
    ///     answer = model.step(nothing_else, Some(load(row)), true)?.answer;
    /// }
    /// assert!((answer.unwrap().value - load(402)).abs() < 0.1);
    /// # Ok::<(), areanet_experiment::Error>(())
    /// ```
    pub fn for_stream(heading: &str, ahead: usize, threads: usize) -> Result<Self> {
        areanet_network::within("the rows ahead", ahead, 0..=MOST_AHEAD)?;
        let mut config = Config { network: layers_for(1000), ..Config::default() };
        config.data.read.value_column = Some(Column::Heading(heading.into()));
        let state = State { ahead, refits: true, ..State::default() };
        Ok(Self {
            config,
            encoding: Encoding::for_table_stream(),
            network: None,
            interval: Default::default(),
            series: Series { state, past: VecDeque::new() },
            watcher: Watcher::default(),
            rows_learned: 0,
            threads,
        })
    }

    /// How many rows ahead its answers are.
    pub fn ahead(&self) -> usize {
        self.series.state.ahead
    }

    /// The periods that it has found in its series, in rows, the strongest first.
    pub fn periods(&self) -> &[usize] {
        self.series.state.lags.as_ref().map_or(&[], |lags| &lags.periods)
    }

    /// How surprising the latest row of its stream was, with its value.
    pub fn surprise(&self) -> &Surprise {
        &self.watcher.latest
    }

    /// The answer that a row would get if it came next with no value. Nothing changes.
    pub fn estimate(&mut self, record: Record) -> Result<Option<Estimate>> {
        let codes = self.encode(record)?;
        Ok(self.answer(self.series.past.len() + self.ahead(), &codes))
    }

    /// Takes the next row of a stream, and `learns` it if told to. With nothing ahead, the answer
    /// does not see `value`. A row that is refused changes nothing.
    pub fn step(&mut self, record: Record, value: Option<f64>, learns: bool) -> Result<Forecast> {
        if let Some(value) = value.filter(|&value| !(value as f32).is_finite()) {
            return Err(Error::Input(format!("its value is {value:e}; expected one below 3.4e38")));
        }
        if learns && self.series.state.refits {
            self.observe(record)?;
        }
        let codes = self.encode(record)?;
        let (heading, encoding) = (self.column().unwrap_or_default(), &self.encoding);
        let named = value.map(|value| (heading.as_str(), value));
        let row =
            surprise::Row { encoding, record, frame: &codes, value: named, is_unlabelled: false };
        self.watcher.watch_row(row, true)?;
        self.watcher.conclude();

        let (ahead, rows) = (self.ahead(), self.series.past.len());
        let answers = &mut self.series.state.answers;
        let for_this_row = match ahead {
            0 => self.answer(rows, &codes),
            _ if answers.len() < ahead => None,
            _ => {
                answers.pop_front().flatten().map(|(value, interval)| Estimate { value, interval })
            }
        };
        self.series.push(&codes, value);
        if learns {
            for_this_row
                .zip(value)
                .inspect(|(answer, value)| self.interval.add(value - answer.value));
            self.rows_learned = self.rows_learned.saturating_add(value.is_some().into());
            self.learn_latest()?;
        }
        if ahead == 0 {
            return Ok(Forecast { answer: for_this_row, for_this_row });
        }
        let answer = self.answer(self.series.past.len() - 1 + ahead, &codes);
        self.series.state.answers.push_back(answer.map(|it| (it.value, it.interval)));
        Ok(Forecast { answer, for_this_row })
    }

    fn encode(&self, record: Record) -> Result<Vec<f32>> {
        let values = self.encoding.encode_record(record)?.0;
        Ok(if let Row::Floats(codes) = values.as_row() { codes.to_vec() } else { Vec::new() })
    }

    /// Lets the encoding learn from a row, and keeps the past and the network in step with it.
    fn observe(&mut self, record: Record) -> Result<()> {
        for recoding in self.encoding.observe(record, true)? {
            let codes =
                self.series.past.iter_mut().filter_map(|it| it.codes.get_mut(recoding.input));
            codes.for_each(|code| *code = recoding.apply(*code));
            let is_taken = |it: &&mut ValueNetwork| recoding.input < self.series.inputs_of(it);
            self.network.iter_mut().filter(is_taken).for_each(|it| it.recode(&recoding));
        }
        Ok(())
    }

    /// Until there is a network, the answer is the latest value.
    fn answer(&mut self, row: usize, codes: &[f32]) -> Option<Estimate> {
        let value = match &mut self.network {
            Some(network) => {
                let (base, coordinates) =
                    self.series.example(row, codes, self.series.inputs_of(network));
                base + network.answer(&coordinates)[0]
            }
            None => self.series.past.back()?.level,
        };
        value.is_finite().then(|| self.interval.around(value))
    }

    fn learn_latest(&mut self) -> Result<()> {
        let Self { series, network, interval, rows_learned, .. } = self;
        let state = &mut series.state;
        state.since_fit = state.since_fit.saturating_add(1);
        state.unlearned = state.unlearned.saturating_add(1);
        // Solving costs the cube of the head's size, so a large one waits longer.
        let side = network.as_ref().map_or(0, |it| it.side() as u64);
        let wait = (*rows_learned / 16).clamp(1, LONGEST_WAIT) * (side / 400).pow(2).max(1);
        let is_due = state.unlearned >= wait;
        if is_due {
            interval.refresh(if state.refits { 0 } else { 256 });
        }
        let has_changed =
            is_due && state.since_fit >= 2 * wait && interval.has_jumped(LONGEST_WAIT as usize);
        if state.refits && (state.since_fit >= state.pause || has_changed) {
            return self.refit();
        }
        if let Some(network) = network.as_mut().filter(|_| is_due) {
            let (end, count) = (series.past.len(), std::mem::take(&mut series.state.unlearned));
            let ((centre, deviation), mut rows, mut values) =
                (network.value_scale(), vec![], vec![]);
            let latest = end.saturating_sub(count as usize)..end;
            let inputs = series.inputs_of(network);
            let is_tame = |row: &[f32]| !is_wild(&row[inputs..], &network.input_scales()[inputs..]);
            for (value, coordinates) in series.examples(latest, inputs).filter(|it| is_tame(&it.1))
            {
                values.push(value.max(centre - REACH * deviation).min(centre + REACH * deviation));
                rows.extend(coordinates);
            }
            let forgotten =
                if series.state.refits { values.len() as f32 / MEMORY as f32 } else { 0.0 };
            if !values.is_empty() {
                network.learn(&rows, &values, 1.0 / (1.0 + forgotten));
            }
        }
        Ok(())
    }

    /// Finds the lags, and fits a new network to the latest rows.
    fn refit(&mut self) -> Result<()> {
        let (end, series) = (self.series.past.len(), &mut self.series);
        let (start, ahead) = (end.saturating_sub(MEMORY), series.state.ahead);
        let known =
            series.past.range(start.max(ahead).min(end)..).filter(|it| !it.value.is_nan()).count();
        (series.state.since_fit, series.state.pause) =
            (0, (end as u64 / 2).clamp(PAUSES.0, PAUSES.1));
        if known < FEWEST_EXAMPLES {
            series.state.pause = PAUSES.0;
            return Ok(());
        }
        let levels: Vec<_> = series.past.iter().map(|past| past.level).collect();
        // A value that is carried over many empty cells would look like a smooth series.
        let is_series = ahead > 0 || 2 * known > end - start;
        let lags = is_series
            .then(|| Ok::<_, Error>(Lags::find(isa()?, &levels, ahead.max(1), ahead == 0)));
        let lags = lags.transpose()?.flatten();
        series.state.unlearned = 0;
        // Where other columns may tell the value, the past must prove that it helps.
        let has_rivals = lags.is_some() && ahead == 0 && self.encoding.input_width() > 0;
        let plain = has_rivals.then(|| self.fit_with(None, known)).transpose()?;
        let own = self.fit_with(lags, known)?;
        let best = plain.filter(|plain| plain.loss <= own.loss).unwrap_or(own);
        (self.series.state.lags, self.network) = (best.lags, Some(best.network));
        Ok(())
    }

    /// Fits a network to the latest rows, of which so many are `known` to have a value.
    fn fit_with(&mut self, mut lags: Option<Lags>, known: usize) -> Result<Fit> {
        let (end, series) = (self.series.past.len(), &mut self.series);
        let start = end.saturating_sub(MEMORY);
        // Rows whose lags reach before the stream's start are left out, if enough others remain.
        let first = lags.as_ref().map_or(0, |lags| lags.reach() + series.state.ahead.max(1));
        let later = series.past.range(first.clamp(start, end)..).filter(|it| !it.value.is_nan());
        let start = if later.count() >= known / 2 { start.max(first) } else { start };
        let inputs = self.encoding.shape().width;
        let width = inputs + lags.as_ref().map_or(0, Lags::width);
        std::mem::swap(&mut series.state.lags, &mut lags);
        let all: Vec<_> = series.examples(start..end, inputs).collect();
        std::mem::swap(&mut series.state.lags, &mut lags);

        let column = |at: usize| all.iter().map(|it| it.1[at].into()).collect();
        let scales: Vec<_> = (inputs..width).map(|at| scale_of(column(at))).collect();
        let gains = std::iter::repeat_n(1.0, inputs).chain(scales.iter().map(|scale| scale.1));
        let mut examples = Examples::new(gains.collect(), inputs + Lags::PLAIN);
        let changes = all.iter().map(|it| it.0).collect();
        let (low, high) = usual_range(changes).unwrap_or((f64::MIN, f64::MAX));
        let mut tame: Vec<_> = all.iter().filter(|it| !is_wild(&it.1[inputs..], &scales)).collect();
        if tame.len() < FEWEST_EXAMPLES {
            tame = all.iter().collect();
        }
        for (at, (value, coordinates)) in tame.iter().enumerate() {
            // Neighbours in time are alike, so each fold is one stretch.
            let fold = at * FOLDS / tame.len();
            examples.add(coordinates.iter().copied(), value.clamp(low, high), 1.0, fold);
        }
        let (network, errors) =
            ValueNetwork::fit(&self.config, &examples, self.threads, Control::default())?;
        let loss = errors.iter().map(|error| error.abs()).sum::<f64>() / errors.len() as f64;
        Ok(Fit { lags, network, loss })
    }
}

/// A network for some lags, and its mean error in cross-validation.
struct Fit {
    lags: Option<Lags>,
    network: ValueNetwork,
    loss: f64,
}

/// Whether a wild value is among a row's lags, given each one's centre and gain. The few rows that
/// look back at it would outweigh all others.
fn is_wild(lags: &[f32], scales: &[(f32, f32)]) -> bool {
    lags.iter()
        .zip(scales)
        .any(|(lag, (centre, gain))| (gain * (lag - centre)).abs() > REACH as f32)
}

/// The mean of `values` and one over their deviation. The wild ones are held back.
fn scale_of(values: Vec<f64>) -> (f32, f32) {
    let Some((low, high)) = usual_range(values.clone()) else { return (0.0, 0.0) };
    let held = || values.iter().map(|value| value.clamp(low, high));
    let mean = held().sum::<f64>() / values.len() as f64;
    let squares = held().map(|value| (value - mean) * (value - mean)).sum::<f64>();
    (mean as f32, (values.len() as f64 / squares).sqrt().min(1e37) as f32)
}
