//! Parsing a table's body, on all threads, into numbers and indices of words.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::blocks::split;
use super::dialect::Dialect;
use super::number::Notation;
use super::rows::{Block, Words, parse_block};
use crate::array::{Array, is_long, kept};
use crate::cell::names_nothing;
use crate::{Progress, Step, Values, room};

/// An `f32` holds every index below this exactly.
const MOST_WORDS: usize = 1 << 24;

/// All of a table's cells. A number is itself, a word is its index, and an empty cell is NaN.
pub(super) struct Body {
    pub width: usize,
    runs: Vec<Run>,
    /// The words of each column of text.
    pub words: Vec<Option<Words>>,
    /// The offsets of the rows that are no data, but for blank lines.
    pub skipped: Vec<usize>,
    /// The column of each cell in which a formula has failed.
    pub failures: Vec<usize>,
}

/// The cells of some whole rows, in no more memory than they need.
enum Run {
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
}

impl Run {
    fn new(mut cells: Vec<f64>) -> Self {
        if cells.iter().fold(false, |found, &cell| found | is_long(cell)) {
            cells.iter_mut().for_each(|cell| *cell = kept(*cell));
            return Self::Doubles(cells);
        }
        Self::Singles(cells.iter().map(|&cell| cell as f32).collect())
    }

    fn len(&self) -> usize {
        match self {
            Self::Singles(cells) => cells.len(),
            Self::Doubles(cells) => cells.len(),
        }
    }

    fn get(&self, at: usize) -> f64 {
        match self {
            Self::Singles(cells) => cells[at].into(),
            Self::Doubles(cells) => cells[at],
        }
    }

    /// Puts `new[index]` in the place of each index in a column of words.
    fn renumber(&mut self, column: usize, width: usize, new: &[f64]) {
        for at in (column..self.len()).step_by(width) {
            let index = self.get(at);
            match self {
                _ if index.is_nan() => {}
                Self::Singles(cells) => cells[at] = new[index as usize] as f32,
                Self::Doubles(cells) => cells[at] = new[index as usize],
            }
        }
    }
}

impl Body {
    /// Parses the body. Columns that are `is_text`, or that turn out to have text, keep their words.
    pub fn parse(
        text: &str,
        dialect: &Dialect,
        mut is_text: Vec<bool>,
        progress: Progress,
    ) -> Result<Self, String> {
        let (done, total) = (AtomicU64::new(0), (text.len() - dialect.body) as u64);
        room::require(2 * total, "its cells").map_err(|error| error.to_string())?;
        let parse = |range: Range<usize>| {
            let block = parse_block(text, range.clone(), dialect, &is_text);
            let done = done.fetch_add(range.len() as u64, Relaxed) + range.len() as u64;
            progress(Step { task: "reading the table", done, total });
            block.map(|mut block| (Run::new(std::mem::take(&mut block.cells)), block))
        };
        // Collected in order first, so that the error reported is the first in the file.
        let blocks: Vec<_> =
            split(text, dialect.body, dialect.separator)?.into_par_iter().map(parse).collect();
        let blocks: Vec<_> = blocks.into_iter().collect::<Result<_, _>>()?;
        if blocks.iter().any(|(_, block)| block.surprises.contains(&true)) {
            for (_, block) in blocks {
                is_text.iter_mut().zip(block.surprises).for_each(|(is, found)| *is |= found);
            }
            return Self::parse(text, dialect, is_text, progress);
        }

        let words = is_text.iter().map(|&is_text| is_text.then(Words::default)).collect();
        let mut body = Self {
            width: dialect.width,
            runs: Vec::new(),
            words,
            skipped: Vec::new(),
            failures: Vec::new(),
        };
        blocks.into_iter().for_each(|(run, block)| body.append(run, block));
        if body.words.iter().flatten().any(|words| words.list.len() > MOST_WORDS) {
            return Err(format!("a column has more than {MOST_WORDS} distinct words, the limit"));
        }
        Ok(body)
    }

    fn append(&mut self, mut run: Run, block: Block) {
        for (column, (all, own)) in self.words.iter_mut().zip(block.words).enumerate() {
            let (Some(all), Some(own)) = (all, own) else { continue };
            let indices = own.list.iter().zip(own.offsets).map(|(word, at)| all.index(word, at));
            run.renumber(column, self.width, &indices.collect::<Vec<_>>());
        }
        self.runs.push(run);
        self.skipped.extend(block.skipped);
        self.failures.extend(block.failures);
    }

    pub fn rows(&self) -> usize {
        self.runs.iter().map(Run::len).sum::<usize>() / self.width
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        let width = self.width;
        self.runs
            .iter()
            .flat_map(move |run| (column..run.len()).step_by(width).map(|at| run.get(at)))
    }

    /// Each cell of a column as text.
    pub fn texts(&self, column: usize) -> Vec<Cow<'_, str>> {
        let text = |cell: f64| match &self.words[column] {
            _ if cell.is_nan() => "".into(),
            Some(words) => words.list[cell as usize].as_str().into(),
            None => cell.to_string().into(),
        };
        self.column(column).map(text).collect()
    }

    /// Spells the numbers among a column's words with a decimal point, as an encoding reads them.
    pub fn respell_numbers(&mut self, column: usize, notation: Notation) {
        for word in self.words[column].iter_mut().flat_map(|words| &mut words.list) {
            if let Some(plain) = word.contains(',').then(|| notation.with_point(word)).flatten() {
                *word = plain;
            }
        }
    }

    /// The given columns. Pixels take a byte each.
    pub fn into_array(mut self, columns: &[usize]) -> Result<Array<'static>, String> {
        let mut words = Vec::new();
        for &column in columns {
            let list = self.words[column].take().map(|words| words.list);
            if let Some(list) = &list {
                let index = |at: usize| if names_nothing(&list[at]) { f64::NAN } else { at as f64 };
                let indices: Vec<_> = (0..list.len()).map(index).collect();
                self.runs.iter_mut().for_each(|run| run.renumber(column, self.width, &indices));
            }
            words.push(list);
        }
        if words.iter().all(Option::is_none) {
            words.clear();
        }
        let has_long = |run: &Run| {
            matches!(run, Run::Doubles(_)) && !self.all_in(run, columns, |it| !is_long(it))
        };
        let needs_doubles = self.runs.par_iter().any(has_long);
        let has_bytes = |run: &Run| self.all_in(run, columns, |cell| f64::from(cell as u8) == cell);
        let are_bytes = self.runs.par_iter().all(has_bytes);
        let size = if are_bytes { 1 } else { 4 + 8 * usize::from(needs_doubles) };
        let bytes = (self.rows() * columns.len() * size) as u64;
        room::require(bytes, "its cells").map_err(|error| error.to_string())?;

        let values = match are_bytes {
            true => Values::Bytes(self.project(columns, |cell| cell as u8).into()),
            false => Values::Floats(self.project(columns, |cell| cell as f32).into()),
        };
        let doubles = if needs_doubles { self.project(columns, |cell| cell) } else { Vec::new() };
        Ok(Array { words, doubles: doubles.into(), ..Array::new(values, columns.len(), None) })
    }

    fn all_in(&self, run: &Run, columns: &[usize], holds: impl Fn(f64) -> bool) -> bool {
        (0..run.len())
            .step_by(self.width)
            .all(|row| columns.iter().all(|at| holds(run.get(row + at))))
    }

    fn project<T: Copy + Default + Send>(
        &self,
        columns: &[usize],
        convert: impl Fn(f64) -> T + Sync,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.rows() * columns.len()];
        let mut rest = &mut values[..];
        let place = |run: &Run| {
            rest.split_off_mut(..run.len() / self.width * columns.len()).unwrap_or_default()
        };
        let places: Vec<_> = self.runs.iter().map(place).collect();
        self.runs.par_iter().zip(places).for_each(|(run, place)| {
            for (row, place) in place.chunks_mut(columns.len()).enumerate() {
                let cells = columns.iter().map(|at| convert(run.get(row * self.width + at)));
                place.iter_mut().zip(cells).for_each(|(value, cell)| *value = cell);
            }
        });
        values
    }
}
