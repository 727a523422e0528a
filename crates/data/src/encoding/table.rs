//! Encoding a table's columns as positions of a frame.
//!
//! Weights are non-negative and matching is by cosine, so a number cannot be given as a strength.
//! It is given as a place instead: a bump over the channels of one position, of length 1. Near
//! numbers overlap and far ones do not. A word lights one channel, and an empty cell none.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::EncodingOptions;
use super::derived::Derivation;
use super::sample::Sample;
use super::scale::{knots, place, plain_place};
use crate::array::{Array, folded, spread};
use crate::cell::is_missing;
use crate::error::quoted;
use crate::limits::MAX_BYTES;
use crate::picture::to_byte;
use crate::{Shape, Values};

const DEFAULT_CHANNELS: usize = 8;
/// How far a bump reaches to each side, as a share of a column's scale.
const BUMP_REACH: f32 = 0.5;
/// Only a column's commonest words get a channel.
const MOST_WORDS: usize = 64;
/// How many rows are looked at to fit.
const SAMPLE: usize = 20_000;
/// How many values are looked at to weigh and derive columns, unless that leaves under 100 rows.
const LABELLED_VALUES: usize = 1 << 21;
/// The strength of a table's own columns beside derived ones.
const BESIDE_DERIVED: f32 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableEncoding {
    channels: usize,
    /// How far a bump reaches to each side, as a share of a column's scale.
    reach: f32,
    columns: Vec<Code>,
    /// The length of each column's code, where they are not all 1.
    #[serde(default)]
    strengths: Vec<f32>,
    /// The columns that follow the table's own.
    #[serde(default)]
    derived: Derivation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Code {
    /// Pairs of a value and its place in 0..1, ascending. Places between them are interpolated.
    Number(Vec<[f32; 2]>),
    /// The word of each channel, over as many positions as they need.
    Words(Vec<String>),
}

impl Code {
    /// How many numbers stand for the column in statistics: one, or one for each word.
    fn features(&self) -> usize {
        match self {
            Self::Number(_) => 1,
            Self::Words(words) => words.len(),
        }
    }

    /// The one among them that a cell sets, and its value. An empty number counts as the middle.
    fn feature(&self, cell: Option<f32>) -> Option<(usize, f32)> {
        match self {
            Self::Number(knots) => {
                Some((0, plain_place(knots, cell.unwrap_or(knots[knots.len() / 2][0]))))
            }
            Self::Words(_) => cell.map(|word| (word as usize, 1.0)),
        }
    }
}

impl TableEncoding {
    pub fn fit(
        array: &Array,
        labels: &[Option<u32>],
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let fit_column = |column| {
            let cells = spread(array.len(), SAMPLE).map(|row| array.row(row).stored(column));
            let cells: Vec<_> = cells.filter(|cell| !cell.is_nan()).collect();
            match array.words_of(column) {
                Some(words) => Code::Words(common_words(&cells, words)),
                None if cells.is_empty() => Code::Words(Vec::new()),
                None => Code::Number(knots(cells, array.width)),
            }
        };
        let channels = options.channels.unwrap_or(DEFAULT_CHANNELS);
        let reach = BUMP_REACH.max(1.0 / (channels.max(2) - 1) as f32);
        let columns = (0..array.width).into_par_iter().map(fit_column).collect();
        let (strengths, derived) = Default::default();
        let mut encoding = Self { channels, reach, columns, strengths, derived };
        let is_weighted = options.weighted == Some(true);
        if !is_weighted && options.derived.is_none() {
            return Ok(encoding);
        }
        let sample = encoding.sample(array, labels)?;
        let relevance = sample.relevance();
        // Columns may tell only together, as in parity. Weighing them by chance could hide one.
        let is_weighted = is_weighted && relevance.iter().any(|&it| it > sample.chance_relevance());
        if let Some(kind) = options.derived {
            encoding.derived = Derivation::fit(kind, sample, &relevance);
        }
        let mut rest = relevance.iter();
        let sum = |code: &Code| rest.by_ref().take(code.features()).sum();
        let tells: Vec<f32> = encoding.columns.iter().map(sum).collect();
        let best = tells.iter().copied().fold(0.0, f32::max);
        let full = if encoding.derived.columns() > 0 { BESIDE_DERIVED } else { 1.0 };
        let share = |tells: &f32| if is_weighted && best > 0.0 { tells / best } else { 1.0 };
        encoding.strengths = tells.iter().map(|it| full * share(it).sqrt().sqrt()).collect();
        Ok(encoding)
    }

    fn sample(&self, array: &Array, labels: &[Option<u32>]) -> Result<Sample, String> {
        let mut rows: Vec<_> = (0..array.len()).filter(|&row| labels[row].is_some()).collect();
        let count: usize = self.columns.iter().map(Code::features).sum();
        let most = (LABELLED_VALUES / count.max(1)).clamp(100, SAMPLE);
        rows.sort_by_key(|&row| labels[row]);
        let rows: Vec<_> = spread(rows.len(), most).map(|at| rows[at]).collect();
        let classes = rows.chunk_by(|&a, &b| labels[a] == labels[b]).scan(0, |end, class| {
            *end += class.len();
            Some(*end - class.len()..*end)
        });
        let mut features = Vec::with_capacity(count);
        for (column, code) in self.columns.iter().enumerate() {
            let (read, first) = (reader(code, array, column)?, features.len());
            features.resize(first + code.features(), vec![0.0; rows.len()]);
            for (at, &row) in rows.iter().enumerate() {
                let cell = Some(array.row(row).stored(column)).filter(|cell| !cell.is_nan());
                if let Some((feature, value)) = code.feature(cell.and_then(&read)) {
                    features[first + feature][at] = value;
                }
            }
        }
        Ok(Sample { features, classes: classes.collect() })
    }

    pub fn check(&self) -> Result<(), String> {
        if !(2..=256).contains(&self.channels) {
            return Err(format!("`channels` is {}; expected 2 to 256", self.channels));
        }
        let is_sound = |code: &Code| match code {
            Code::Number(knots) => {
                !knots.is_empty()
                    && knots.is_sorted_by(|a, b| a[0] < b[0])
                    && knots.iter().all(|[value, place]| value.is_finite() && place.is_finite())
            }
            Code::Words(_) => true,
        };
        if !(self.reach > 0.0 && self.reach.is_finite() && self.columns.iter().all(is_sound)) {
            return Err("the scale of a column is damaged".into());
        }
        if !self.derived.is_sound(self.columns.iter().map(Code::features).sum()) {
            return Err("the derived columns are damaged".into());
        }
        if self.shape().width == 0 {
            return Err("no column holds numbers or repeated words to learn from".into());
        }
        Ok(())
    }

    pub fn shape(&self) -> Shape {
        let own: usize = self.columns.iter().map(|code| self.positions(code)).sum();
        Shape { height: 1, width: own + self.derived.columns(), channels: self.channels }
    }

    pub fn input_width(&self) -> usize {
        self.columns.len()
    }

    pub fn takes_number(&self, column: usize) -> bool {
        matches!(self.columns.get(column), Some(Code::Number(_)))
    }

    pub fn describe(&self) -> String {
        let numeric = self.columns.iter().filter(|code| matches!(code, Code::Number(_))).count();
        let unused = self.columns.iter().filter(|code| self.positions(code) == 0).count();
        let parts = [
            (numeric, format!("numeric, each a bump over {} channels", self.channels)),
            (self.columns.len() - numeric - unused, "of text, with a channel for each word".into()),
            (unused, "left out, since nothing in them repeats".into()),
            (self.derived.columns(), format!("more are derived, {}", self.derived.describe())),
        ];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, kind)| format!("{count} {kind}")).collect();
        format!("A table of {} columns: {}", self.columns.len(), parts.join("; "))
    }

    /// `columns` says where the array has each column of the training data, if headings tell.
    pub fn encode(
        &self,
        array: &Array,
        columns: Option<Vec<usize>>,
    ) -> Result<Values<'static>, String> {
        let wanted = self.columns.len();
        if columns.is_none() && array.width != wanted {
            return Err(format!("it has {} columns, but the model takes {wanted}", array.width));
        }
        let columns = columns.unwrap_or_else(|| (0..wanted).collect());
        let readers = self.columns.iter().zip(&columns).map(|(code, &at)| reader(code, array, at));
        let readers: Vec<_> = readers.collect::<Result<_, _>>()?;

        let size = self.shape().size();
        if array.len() as u64 * size as u64 > MAX_BYTES {
            return Err(format!(
                "{} frames of {size} values pass the limit of 16 GiB",
                array.len()
            ));
        }
        let mut frames = vec![0; array.len() * size];
        let count = self.columns.iter().map(Code::features).sum();
        let is_deriving = self.derived.columns() > 0;
        frames.par_chunks_mut(size).enumerate().for_each(|(index, mut frame)| {
            let row = array.row(index);
            let (mut features, mut first) = (vec![0.0; if is_deriving { count } else { 0 }], 0);
            for (at, code) in self.columns.iter().enumerate() {
                let (channels, rest) = frame.split_at_mut(self.positions(code) * self.channels);
                frame = rest;
                let cell = Some(row.stored(columns[at])).filter(|cell| !cell.is_nan());
                let cell = cell.and_then(&readers[at]);
                let strength = self.strengths.get(at).copied().unwrap_or(1.0);
                match (code, cell) {
                    (Code::Number(knots), Some(value)) => {
                        self.bump(place(knots, value), strength, channels);
                    }
                    (Code::Words(_), Some(word)) => {
                        channels[word as usize] = to_byte(255.0 * strength);
                    }
                    (_, None) => {}
                }
                if is_deriving && let Some((feature, value)) = code.feature(cell) {
                    features[first + feature] = value;
                }
                first += code.features();
            }
            let derived = self.derived.apply(&features);
            for ((place, strength), channels) in derived.iter().zip(frame.chunks_mut(self.channels))
            {
                self.bump(place.clamp(0.0, 1.0), *strength, channels);
            }
        });
        Ok(Values::Bytes(frames.into()))
    }

    fn positions(&self, code: &Code) -> usize {
        match code {
            Code::Number(_) => 1,
            Code::Words(words) => words.len().div_ceil(self.channels),
        }
    }

    /// `(1 − (distance / reach)²)²` at each channel's centre, scaled to length `strength`.
    /// A polynomial gives the same bytes on every machine, which `exp` would not.
    fn bump(&self, place: f32, strength: f32, channels: &mut [u8]) {
        let height = |channel: usize| {
            let distance = (channel as f32 / (self.channels - 1) as f32 - place) / self.reach;
            let parabola = (1.0 - distance * distance).max(0.0);
            parabola * parabola
        };
        let length = (0..self.channels).map(|at| height(at) * height(at)).sum::<f32>().sqrt();
        for (channel, value) in channels.iter_mut().enumerate() {
            *value = to_byte(255.0 * strength * height(channel) / length);
        }
    }
}

/// Turns a filled cell into the number or the word's channel that a code takes.
type Reader = Box<dyn Fn(f32) -> Option<f32> + Sync>;

/// A column that was text in training may hold only numbers now, or the reverse.
fn reader(code: &Code, array: &Array, column: usize) -> Result<Reader, String> {
    let by_index =
        |table: Vec<Option<f32>>| Box::new(move |cell: f32| table[cell as usize]) as Reader;
    Ok(match (code, array.words_of(column)) {
        (Code::Number(_), None) => Box::new(Some),
        (Code::Number(_), Some(words)) => {
            let number = |word: &String| match word.trim().parse::<f32>() {
                Ok(number) if number.is_finite() => Ok(Some(number)),
                _ if is_missing(word.trim()) => Ok(None),
                _ => Err(format!(
                    "column {} holds {}, but the model takes a number there",
                    array.column_name(column),
                    quoted(word)
                )),
            };
            by_index(words.iter().map(number).collect::<Result<_, _>>()?)
        }
        (Code::Words(known), words) => {
            let channels: HashMap<_, _> = known.iter().cloned().zip(0u32..).collect();
            let channel = move |word: &str| channels.get(&word_key(word)).map(|&at| at as f32);
            match words {
                Some(words) => by_index(words.iter().map(|word| channel(word)).collect()),
                None => Box::new(move |number: f32| channel(&number.to_string())),
            }
        }
    })
}

/// A word as it is compared: `Red` is `red`, and `1.0` is `1`.
fn word_key(word: &str) -> String {
    word.trim().parse::<f32>().map_or_else(|_| folded(word), |number| number.to_string())
}

/// The commonest words. Where most cells are unique, as names are, there are none.
fn common_words(cells: &[f32], words: &[String]) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for &cell in cells {
        *counts.entry(word_key(&words[cell as usize])).or_default() += 1;
    }
    let least = if counts.len() > 8 && counts.len() * 2 > cells.len() { 5 } else { 1 };
    let mut counts: Vec<_> = counts.into_iter().filter(|&(_, count)| count >= least).collect();
    counts.sort_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then(a.cmp(b)));
    counts.into_iter().take(MOST_WORDS).map(|(word, _)| word).collect()
}
