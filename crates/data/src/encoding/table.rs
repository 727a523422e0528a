//! Encoding a table's columns as positions of a frame.
//!
//! Weights are non-negative and matching is by cosine, so a number cannot be given as a strength.
//! It is given as a place instead: a bump over the channels of one position, of length 1. Near
//! numbers overlap and far ones do not. A word lights one channel, and an empty cell none.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::EncodingOptions;
use crate::array::{Array, folded, spread};
use crate::error::quoted;
use crate::limits::MAX_BYTES;
use crate::picture::to_byte;
use crate::read::table::is_missing;
use crate::{Shape, Values};

const DEFAULT_CHANNELS: usize = 8;
/// How far a bump reaches to each side, as a share of a column's scale.
const BUMP_REACH: f32 = 0.5;
/// How much of a number's place comes from its rank; the rest comes from its value.
const RANK_SHARE: f32 = 0.5;
/// The share of numbers at each end that count as outliers, and share the end's place.
const OUTLIERS: f32 = 0.005;
const QUANTILES: usize = 16;
/// Only a column's commonest words get a channel.
const MOST_WORDS: usize = 64;
/// How many rows are looked at to fit.
const SAMPLE: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableEncoding {
    channels: usize,
    /// How far a bump reaches to each side, as a share of a column's scale.
    reach: f32,
    columns: Vec<Code>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Code {
    /// Pairs of a value and its place in 0..1, ascending. Places between them are interpolated.
    Number(Vec<[f32; 2]>),
    /// The word of each channel, over as many positions as they need.
    Words(Vec<String>),
}

impl TableEncoding {
    pub fn fit(array: &Array, options: &EncodingOptions) -> Result<Self, String> {
        let fit_column = |column| {
            let cells = spread(array.len(), SAMPLE).map(|row| array.row(row).stored(column));
            let cells: Vec<_> = cells.filter(|cell| !cell.is_nan()).collect();
            match array.words_of(column) {
                Some(words) => Code::Words(common_words(&cells, words)),
                None if cells.is_empty() => Code::Words(Vec::new()),
                None => Code::Number(knots(cells)),
            }
        };
        let channels = options.channels.unwrap_or(DEFAULT_CHANNELS);
        let reach = BUMP_REACH.max(1.0 / (channels.max(2) - 1) as f32);
        let columns = (0..array.width).into_par_iter().map(fit_column).collect();
        Ok(Self { channels, reach, columns })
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
        if self.shape().width == 0 {
            return Err("no column holds numbers or repeated words to learn from".into());
        }
        Ok(())
    }

    pub fn shape(&self) -> Shape {
        let width = self.columns.iter().map(|code| self.positions(code)).sum();
        Shape { height: 1, width, channels: self.channels }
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
        frames.par_chunks_mut(size).enumerate().for_each(|(index, mut frame)| {
            let row = array.row(index);
            for ((code, read), &column) in self.columns.iter().zip(&readers).zip(&columns) {
                let (channels, rest) = frame.split_at_mut(self.positions(code) * self.channels);
                frame = rest;
                let cell = row.stored(column);
                match (code, if cell.is_nan() { None } else { read(cell) }) {
                    (Code::Number(knots), Some(value)) => self.bump(place(knots, value), channels),
                    (Code::Words(_), Some(word)) => channels[word as usize] = u8::MAX,
                    (_, None) => {}
                }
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

    /// `(1 − (distance / reach)²)²` at each channel's centre, scaled to length 1. A polynomial
    /// gives the same bytes on every machine, which `exp` would not.
    fn bump(&self, place: f32, channels: &mut [u8]) {
        let height = |channel: usize| {
            let distance = (channel as f32 / (self.channels - 1) as f32 - place) / self.reach;
            let parabola = (1.0 - distance * distance).max(0.0);
            parabola * parabola
        };
        let length = (0..self.channels).map(|at| height(at) * height(at)).sum::<f32>().sqrt();
        for (channel, value) in channels.iter_mut().enumerate() {
            *value = to_byte(255.0 * height(channel) / length);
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

/// The column's quantiles, each with a place that blends its rank and its value. Rank evens out a
/// skewed column, and value keeps the gaps between its clusters.
fn knots(mut cells: Vec<f32>) -> Vec<[f32; 2]> {
    cells.sort_unstable_by(f32::total_cmp);
    let quantiles = |outliers: f32| {
        let share =
            |step: usize| outliers + (1.0 - 2.0 * outliers) * step as f32 / QUANTILES as f32;
        let index = |step| (share(step) * (cells.len() - 1) as f32).round() as usize;
        let mut values: Vec<_> = (0..=QUANTILES).map(|step| cells[index(step)]).collect();
        values.dedup();
        values
    };
    // In a column that is nearly constant, the outliers are all there is to learn from.
    let values =
        Some(quantiles(OUTLIERS)).filter(|it| it.len() > 1).unwrap_or_else(|| quantiles(0.0));
    let (low, high) = (values[0], values[values.len() - 1]);
    if low == high {
        return vec![[low, 0.5]];
    }
    let rank = |value: f32| {
        (cells.partition_point(|&it| it < value) + cells.partition_point(|&it| it <= value)) as f32
    };
    let place = |value: f32| {
        RANK_SHARE * share_between(rank(value), rank(low), rank(high))
            + (1.0 - RANK_SHARE) * share_between(value, low, high)
    };
    values.iter().map(|&value| [value, place(value)]).collect()
}

fn place(knots: &[[f32; 2]], value: f32) -> f32 {
    match knots.partition_point(|knot| knot[0] < value) {
        0 => knots[0][1],
        above if above == knots.len() => knots[above - 1][1],
        above => {
            let ([low, from], [high, to]) = (knots[above - 1], knots[above]);
            from + (to - from) * share_between(value, low, high)
        }
    }
}

/// In `f64`, since the distance between two `f32` can overflow.
fn share_between(value: f32, low: f32, high: f32) -> f32 {
    ((f64::from(value) - f64::from(low)) / (f64::from(high) - f64::from(low))) as f32
}
