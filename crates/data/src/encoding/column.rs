//! What a table's column holds, and how its cells become numbers and categories.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::scale::Scale;
use crate::array::{Array, kept, spread};
use crate::calendar::{self, DAY, Stamp};
use crate::cell::{EXACT_BELOW, folded, is_missing, names_nothing, plain_spelling, word_key};
use crate::error::quoted;

/// How many rows are looked at to fit a scale.
pub(super) const SAMPLE: usize = 20_000;

/// The encoding of one column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    Number(Scale),
    /// The word of each channel, the commonest first.
    Words(Vec<String>),
    Time(TimeCode),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TimeCode {
    /// How a moment is written, if it is a number.
    stamp: Option<Stamp>,
    day_first: Option<bool>,
    /// Of seconds since 1970.
    trend: Scale,
    /// Of seconds since midnight, unless that is always the same.
    clock: Option<Scale>,
    cycles: Vec<Cycle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cycle {
    Hour,
    Weekday,
    Day,
    Month,
}

/// A number or a category of a row. A column gives one, or several if it holds moments.
#[derive(Clone, Copy)]
pub(super) enum Attribute<'a> {
    Number(&'a Scale),
    /// An index below this count.
    Category(usize),
}

/// Turns a filled cell into a number, a word's channel or seconds, and one that is unknown into NaN.
pub(super) type Reader = Box<dyn Fn(f64) -> f64 + Sync>;

impl Code {
    /// A column of text gets a channel for at most `most_words`.
    pub fn fit(array: &Array, column: usize, most_words: usize) -> Result<Self, String> {
        let cells = spread(array.len(), SAMPLE).map(|row| array.number(row, column));
        let mut cells: Vec<_> = cells.filter(|cell| !cell.is_nan()).collect();
        let (mut stamp, mut day_first, mut is_time) = (None, None, false);
        if let Some(words) = array.words_of(column) {
            let may_be_other = !array.hints.text_columns.contains(&column);
            is_time = may_be_other && calendar::are_moments(words);
            let numbers = if is_time {
                let seconds;
                (seconds, day_first) = seconds_of(array, column, words, None)?;
                seconds
            } else if may_be_other && are_long_measurements(words, cells.len()) {
                numbers_of(array, column, words)?
            } else {
                return Ok(Self::Words(common_words(array, column, words, most_words)));
            };
            cells =
                cells.iter().map(|&at| numbers[at as usize]).filter(|it| !it.is_nan()).collect();
        }
        if cells.is_empty() {
            return Ok(Self::Words(Vec::new()));
        }
        if !is_time {
            stamp = Stamp::of(cells.iter().copied());
            let Some(stamp) = stamp else {
                return Ok(Self::Number(Scale::fit(cells, array.width)));
            };
            cells.iter_mut().for_each(|cell| *cell = stamp.seconds(*cell));
        }
        let (first, last) =
            cells.iter().fold((f64::MAX, f64::MIN), |(a, b), &it| (a.min(it), b.max(it)));
        let recurs = |cycle: &Cycle| {
            last - first >= cycle.least_span()
                && cells.iter().any(|&it| cycle.of(it) != cycle.of(first))
        };
        let cycles = [Cycle::Hour, Cycle::Weekday, Cycle::Day, Cycle::Month];
        let cycles = cycles.into_iter().filter(recurs).collect();
        let clock = Scale::fit(cells.iter().map(|it| it.rem_euclid(DAY)).collect(), array.width);
        let clock = Some(clock).filter(|clock| !clock.is_constant() && last - first > DAY);
        Ok(Self::Time(TimeCode {
            stamp,
            day_first,
            trend: Scale::fit(cells, array.width),
            clock,
            cycles,
        }))
    }

    pub fn attributes(&self) -> Vec<Attribute<'_>> {
        match self {
            Self::Number(scale) => vec![Attribute::Number(scale)],
            Self::Words(words) => vec![Attribute::Category(words.len())],
            Self::Time(time) => {
                let numbers = [&time.trend].into_iter().chain(&time.clock).map(Attribute::Number);
                numbers
                    .chain(time.cycles.iter().map(|it| Attribute::Category(it.count())))
                    .collect()
            }
        }
    }

    /// Appends the value of each attribute, given what the [`reader`](Self::reader) made of a cell.
    pub fn expand(&self, cell: f64, values: &mut Vec<f64>) {
        values.push(cell);
        if let Self::Time(time) = self {
            values.extend(time.clock.as_ref().map(|_| cell.rem_euclid(DAY)));
            values.extend(time.cycles.iter().map(|cycle| cycle.of(cell)));
        }
    }

    pub fn takes_number(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Time(TimeCode { stamp: Some(_), .. }))
    }

    /// A column that was text in training may hold only numbers now, or the reverse. Unless the
    /// encoding `is_exact`, numbers are rounded to `f32` first.
    pub fn reader(&self, array: &Array, column: usize, is_exact: bool) -> Result<Reader, String> {
        let round = if is_exact { kept } else { |number: f64| f64::from(number as f32) };
        let words = array.words_of(column);
        let by_index = |table: Vec<f64>| Box::new(move |cell: f64| table[cell as usize]) as Reader;
        let stamp = match self {
            Self::Number(_) => None,
            Self::Time(TimeCode { stamp: stamp @ Some(_), .. }) => *stamp,
            Self::Time(time) => {
                return match words {
                    Some(words) => {
                        Ok(by_index(seconds_of(array, column, words, time.day_first)?.0))
                    }
                    None if (0..array.len()).all(|row| array.number(row, column).is_nan()) => {
                        Ok(Box::new(|cell| cell))
                    }
                    None => Err(format!(
                        "column {} holds numbers, but the model takes a date or a time there",
                        array.column_name(column)
                    )),
                };
            }
            Self::Words(known) => {
                // A data frame turns the code `007` into 7, so a number also goes by its value.
                let valued = known.iter().enumerate().rev().filter_map(|(channel, word)| {
                    Some((round(word.parse().ok()?).to_bits(), channel as f64))
                });
                let valued: HashMap<_, _> = valued.collect();
                let by_value =
                    move |it: f64| *valued.get(&round(it).to_bits()).unwrap_or(&f64::NAN);
                let Some(words) = words else { return Ok(Box::new(by_value)) };
                let channels: HashMap<_, _> =
                    known.iter().map(String::as_str).zip(0u32..).collect();
                // A new spelling goes to the only word of its letters. The first models kept no case.
                let mut caseless = HashMap::new();
                for (word, channel) in known.iter().zip(0u32..) {
                    caseless
                        .entry(folded(word))
                        .and_modify(|it| *it = f64::NAN)
                        .or_insert(channel.into());
                }
                let channel = |word: &String| {
                    let exact = channels.get(word_key(word).as_str()).map(|&it| f64::from(it));
                    let similar = || caseless.get(&folded(&plain_spelling(word))).copied();
                    exact.or_else(similar).unwrap_or_else(|| {
                        (word.trim().parse().ok())
                            .filter(|number: &f64| !is_exact || number.abs() < EXACT_BELOW)
                            .map_or(f64::NAN, &by_value)
                    })
                };
                return Ok(by_index(words.iter().map(channel).collect()));
            }
        };
        let read = move |number| stamp.map_or(round(number), |stamp| stamp.seconds(number));
        Ok(match words {
            Some(words) => {
                by_index(numbers_of(array, column, words)?.into_iter().map(read).collect())
            }
            None => Box::new(read),
        })
    }
}

impl Cycle {
    fn count(self) -> usize {
        match self {
            Self::Hour => 24,
            Self::Weekday => 7,
            Self::Day => 31,
            Self::Month => 12,
        }
    }

    /// In less time than this, a cycle tells no more than the trend does.
    fn least_span(self) -> f64 {
        match self {
            Self::Hour => 0.0,
            Self::Weekday => 2.0 * DAY,
            Self::Day | Self::Month => 60.0 * DAY,
        }
    }

    /// The index from 0 of a moment's hour, weekday, day or month.
    fn of(self, seconds: f64) -> f64 {
        let Some(date) = calendar::date_of(seconds) else { return f64::NAN };
        match self {
            Self::Hour => (seconds / 3600.0).floor().rem_euclid(24.0),
            Self::Weekday => date.weekday().to_monday_zero_offset().into(),
            Self::Day => f64::from(date.day() - 1),
            Self::Month => f64::from(date.month() - 1),
        }
    }
}

/// The seconds of each word, and the order of day and month. The user's word on that goes before
/// the `known` one.
fn seconds_of(
    array: &Array,
    column: usize,
    words: &[String],
    known: Option<bool>,
) -> Result<(Vec<f64>, Option<bool>), String> {
    let (moments, day_first) = calendar::moments(words, array.hints.day_first.or(known))
        .map_err(|problem| format!("column {}: {problem}", array.column_name(column)))?;
    Ok((moments.iter().map(|moment| moment.map_or(f64::NAN, |it| it.local)).collect(), day_first))
}

fn numbers_of(array: &Array, column: usize, words: &[String]) -> Result<Vec<f64>, String> {
    let number = |word: &String| match word.trim().parse::<f64>() {
        Ok(number) if (number as f32).is_finite() => Ok(number),
        _ if is_missing(word.trim()) => Ok(f64::NAN),
        _ => Err(format!(
            "column {} holds {}, but the model takes a number there",
            array.column_name(column),
            quoted(word)
        )),
    };
    words.iter().map(number).collect()
}

/// Numbers too long for an `f64` come as words. They are codes if they are all long, and repeat.
fn are_long_measurements(words: &[String], cells: usize) -> bool {
    let filled = words.iter().filter(|word| !is_missing(word.trim()));
    let numbers: Option<Vec<f64>> = filled.map(|word| word.trim().parse().ok()).collect();
    let numbers = numbers.unwrap_or_default();
    let long =
        numbers.iter().filter(|it| (EXACT_BELOW..f32::MAX.into()).contains(&it.abs())).count();
    long > 0 && (long * 2 <= numbers.len() || numbers.len() * 2 > cells)
}

/// The words that get a channel. Where nearly every cell is unique, as names are, only common ones do.
fn common_words(array: &Array, column: usize, words: &[String], most: usize) -> Vec<String> {
    let mut uses = vec![0; words.len()];
    let cells = (0..array.len()).map(|row| array.number(row, column)).filter(|it| !it.is_nan());
    cells.for_each(|cell| uses[cell as usize] += 1);
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (word, uses) in words.iter().zip(uses).filter(|it| it.1 > 0 && !names_nothing(it.0.trim()))
    {
        *counts.entry(word_key(word)).or_default() += uses;
    }
    let is_unique = counts.len() > 8 && counts.len() * 5 > counts.values().sum::<usize>() * 4;
    let mut counts: Vec<_> = counts.into_iter().filter(|it| !is_unique || it.1 >= 5).collect();
    counts.sort_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then(a.cmp(b)));
    counts.into_iter().take(most).map(|(word, _)| word).collect()
}
