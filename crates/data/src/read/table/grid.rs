//! Parsing a table's body, on all threads, into numbers and indices of words.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::blocks::split;
use super::dialect::Dialect;
use super::rows::{Block, Words, parse_block};
use crate::cell::is_missing;
use crate::{Progress, Step, Values};

/// An `f32` holds every index below this exactly.
const MOST_WORDS: usize = 1 << 24;

/// All of a table's cells. A number is itself, a word is its index, and an empty cell is NaN.
pub(super) struct Grid {
    pub width: usize,
    /// Runs of whole rows.
    blocks: Vec<Vec<f32>>,
    /// The words of each column of text.
    pub words: Vec<Option<Words>>,
}

impl Grid {
    /// Parses the body. Columns that are `is_text`, or that turn out to have text, keep their words.
    pub fn parse(
        text: &str,
        dialect: &Dialect,
        mut is_text: Vec<bool>,
        progress: Progress,
    ) -> Result<Self, String> {
        let (done, total) = (AtomicU64::new(0), (text.len() - dialect.body) as u64);
        let parse = |range: Range<usize>| {
            let block = parse_block(text, range.clone(), dialect, &is_text);
            let done = done.fetch_add(range.len() as u64, Relaxed) + range.len() as u64;
            progress(Step { task: "reading the table", done, total });
            block
        };
        // Collected in order first, so that the error reported is the first in the file.
        let blocks: Vec<_> =
            split(text, dialect.body, dialect.separator)?.into_par_iter().map(parse).collect();
        let blocks: Vec<_> = blocks.into_iter().collect::<Result<_, _>>()?;
        if blocks.iter().any(|block| block.surprises.contains(&true)) {
            for block in blocks {
                is_text.iter_mut().zip(block.surprises).for_each(|(is, found)| *is |= found);
            }
            return Self::parse(text, dialect, is_text, progress);
        }

        let words = is_text.iter().map(|&is_text| is_text.then(Words::default)).collect();
        let mut grid = Self { width: dialect.width, blocks: Vec::new(), words };
        blocks.into_iter().for_each(|block| grid.append(block));
        if grid.words.iter().flatten().any(|words| words.list.len() > MOST_WORDS) {
            return Err(format!("a column has more than {MOST_WORDS} distinct words, the limit"));
        }
        Ok(grid)
    }

    fn append(&mut self, mut block: Block) {
        for (column, (all, own)) in self.words.iter_mut().zip(block.words).enumerate() {
            let (Some(all), Some(own)) = (all, own) else { continue };
            let indices: Vec<_> = own.list.iter().map(|(word, at)| all.index(word, *at)).collect();
            let cells = block.cells.iter_mut().skip(column).step_by(self.width);
            cells.filter(|cell| !cell.is_nan()).for_each(|cell| *cell = indices[*cell as usize]);
        }
        self.blocks.push(block.cells);
    }

    pub fn rows(&self) -> usize {
        self.blocks.iter().map(Vec::len).sum::<usize>() / self.width
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> + Clone {
        self.blocks
            .iter()
            .flat_map(move |block| block.iter().skip(column).step_by(self.width))
            .copied()
    }

    /// Each cell of a column as text.
    pub fn texts(&self, column: usize) -> Vec<Cow<'_, str>> {
        let text = |cell: f32| match &self.words[column] {
            _ if cell.is_nan() => "".into(),
            Some(words) => words.list[cell as usize].0.as_str().into(),
            None => cell.to_string().into(),
        };
        self.column(column).map(text).collect()
    }

    /// The given columns, row by row, and the words of each. Pixels take a byte each.
    pub fn into_columns(
        mut self,
        columns: &[usize],
    ) -> (Values<'static>, Vec<Option<Vec<String>>>) {
        let mut words = Vec::new();
        for &column in columns {
            let list = self.words[column].take().map(|words| words.list.into_iter().map(|it| it.0));
            let list: Option<Vec<_>> = list.map(Iterator::collect);
            // Only now is it known to be no label, where `none` or `NA` may name a class.
            if let Some(list) = &list {
                let cells = self
                    .blocks
                    .iter_mut()
                    .flat_map(|it| it.iter_mut().skip(column).step_by(self.width));
                let missing =
                    cells.filter(|cell| !cell.is_nan() && is_missing(&list[**cell as usize]));
                missing.for_each(|cell| *cell = f32::NAN);
            }
            words.push(list);
        }
        let has_bytes = |row: &[f32]| columns.iter().all(|&at| f32::from(row[at] as u8) == row[at]);
        let values = if self.blocks.par_iter().all(|block| block.chunks(self.width).all(has_bytes))
        {
            Values::Bytes(self.project(columns, |cell| cell as u8).into())
        } else {
            Values::Floats(self.project(columns, |cell| cell).into())
        };
        (values, if words.iter().any(Option::is_some) { words } else { Vec::new() })
    }

    fn project<T: Copy + Default + Send>(
        self,
        columns: &[usize],
        convert: impl Fn(f32) -> T + Sync,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.rows() * columns.len()];
        let mut rest = &mut values[..];
        let with_place = |block: Vec<f32>| {
            let place = rest.split_off_mut(..block.len() / self.width * columns.len());
            (block, place.unwrap_or_default())
        };
        let blocks: Vec<_> = self.blocks.into_iter().map(with_place).collect();
        blocks.into_par_iter().for_each(|(block, place)| {
            for (row, place) in block.chunks(self.width).zip(place.chunks_mut(columns.len())) {
                place.iter_mut().zip(columns).for_each(|(value, &at)| *value = convert(row[at]));
            }
        });
        values
    }
}
