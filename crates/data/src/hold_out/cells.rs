//! The cells of tables, as rows are compared by them.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::sketch::Part;
use crate::array::Array;
use crate::cell::folded;
use crate::dataset::Content;

/// A column with more distinct numbers than this is a measurement.
const MOST_LEVELS: usize = 10;

/// Tables with the same columns, each with the place of every column of the first.
pub(super) struct Table<'a> {
    pub parts: Vec<(&'a Array<'a>, Vec<usize>)>,
}

impl<'a> Table<'a> {
    pub fn new(parts: &'a [Part]) -> Option<Self> {
        let array_of = |part: &'a Part| match &part.data.content {
            Content::Array(array) => Some(array),
            Content::Pictures(_) => None,
        };
        let first = array_of(&parts[0])?;
        let place = |part| {
            let array = array_of(part)?;
            if first.headings.is_empty() || array.headings.is_empty() {
                return (array.width == first.width).then(|| (array, (0..first.width).collect()));
            }
            let places: HashMap<_, _> =
                array.headings.iter().map(|it| folded(it)).zip(0..).collect();
            let columns =
                first.headings.iter().map(|heading| places.get(&folded(heading)).copied());
            Some((array, columns.collect::<Option<_>>()?))
        };
        Some(Self { parts: parts.iter().map(place).collect::<Option<_>>()? })
    }

    /// A number, NaN for nothing, or the hash of a word.
    pub fn cell(&self, (part, row): (usize, usize), column: usize) -> f64 {
        let (array, places) = &self.parts[part];
        let (column, stored) = (places[column], array.number(row, places[column]));
        match array.words_of(column) {
            _ if stored.is_nan() => f64::NAN,
            Some(words) => (xxh3_64(words[stored as usize].as_bytes()) >> 12) as f64,
            // Adding 0 makes −0 the same.
            None => stored + 0.0,
        }
    }
}

pub(super) struct Column {
    /// Some of its cells, sorted, with the empty ones last.
    sample: Vec<f64>,
    pub is_text: bool,
    median: f64,
    /// About its standard deviation, whatever outliers it has.
    scale: f64,
}

impl Column {
    pub fn new(mut sample: Vec<f64>, is_text: bool) -> Self {
        sample.sort_unstable_by(f64::total_cmp);
        let numbers = &sample[..sample.partition_point(|cell| !cell.is_nan())];
        let quartile =
            |which: usize| numbers.get(numbers.len() * which / 4).copied().unwrap_or(0.0);
        let median = quartile(2);
        let squares: f64 = numbers.iter().map(|number| (number - median).powi(2)).sum();
        let scales = [(quartile(3) - quartile(1)) / 1.35, (squares / numbers.len() as f64).sqrt()];
        let scale = scales.into_iter().find(|&scale| scale > 0.0).unwrap_or(1.0);
        Self { sample, is_text, median, scale }
    }

    pub fn is_measurement(&self) -> bool {
        !self.is_text && self.sample.windows(2).filter(|it| it[0] < it[1]).count() >= MOST_LEVELS
    }

    /// The chance that two rows have the same cell here.
    pub fn coincidence(&self) -> f64 {
        let runs = self.sample.chunk_by(|a, b| a.to_bits() == b.to_bits());
        runs.map(|run| run.len().pow(2)).sum::<usize>() as f64 / self.sample.len().pow(2) as f64
    }

    pub fn standardised(&self, cell: f64) -> f32 {
        if cell.is_nan() {
            5.0
        } else {
            ((cell - self.median) / self.scale).clamp(-1e4, 1e4) as f32
        }
    }

    pub fn share_of(&self, cell: f64) -> f32 {
        let from = self.sample.partition_point(|other| other.total_cmp(&cell).is_lt());
        let count = self.sample[from..].partition_point(|other| other.total_cmp(&cell).is_eq());
        count.max(1) as f32 / self.sample.len() as f32
    }
}
