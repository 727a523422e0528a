//! The main kernel: each active source word is pushed to all its destinations.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::floats::Line;
use crate::pool::Pooler;
use crate::runs::{Run, Runs};
use crate::simd::{dot_words, word_sums};
use crate::tile::Tile;

/// With no more rows than this, or products of whole vectors, a mispredicted branch costs more than
/// skipping zeros saves.
const FEW_ROWS: usize = 6;
const FEW_PRODUCTS: usize = 48;

/// Room for what a [`Push`] finds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Active {
    /// Tile rows. It only grows, and the runs say what is in use.
    rows: Vec<[u32; 2]>,
    runs: Vec<Run>,
}

/// One area's window, with the tile rows that are active under each run of moves.
#[derive(Clone, Copy)]
pub(crate) struct Push<'a> {
    /// The source from the window's first cell on.
    source: &'a [u8],
    cell_bytes: usize,
    /// The cells from one move to the next.
    step: usize,
    /// How many rows the tile has.
    height: usize,
    rows: &'a [[u32; 2]],
    runs: &'a [Run],
}

impl<'a> Push<'a> {
    /// Finds the active rows, unless the source is dense. Panics if a word would lie past the source.
    #[inline(always)]
    pub(crate) fn new<const MOVES: usize>(
        (source, is_dense): (&'a [u8], bool),
        cell_bytes: usize,
        runs: &'a Runs,
        tile: &'a Tile,
        active: &'a mut Active,
    ) -> Self {
        let (step, runs, rows, height) =
            (runs.step, &runs.starts[..], &*tile.rows, tile.rows.len());
        let reach = (MOVES - 1) * step * cell_bytes + 4;
        let farthest =
            runs[runs.len() - 1].cell as usize * cell_bytes + rows[height - 1][1] as usize;
        assert!(farthest + reach.max(8) <= source.len());
        let is_small = height <= FEW_ROWS || runs.len() * MOVES * tile.lines.len() <= FEW_PRODUCTS;
        if !is_dense && !is_small {
            active.find::<MOVES>(source, [cell_bytes, step * cell_bytes], rows, runs);
            return Self {
                source,
                cell_bytes,
                step,
                height,
                rows: &active.rows,
                runs: &active.runs,
            };
        }
        Self { source, cell_bytes, step, height, rows, runs }
    }

    /// Gives `pool` the `Σ a·w` of `WIDTH` blocks from `first` on, under every move that sees anything.
    /// `MOVES` must be what it was made for. A run's sums stay in registers across all rows.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(crate) fn run_blocks<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        self,
        simd: S,
        tile: &[Line],
        first: usize,
        pool: &mut Pooler,
    ) {
        let (height, step) = (self.height, self.step * self.cell_bytes);
        let blocks: [&[Line]; WIDTH] =
            std::array::from_fn(|block| &tile[(first + block) * height..][..height]);
        let mut best = pool.begin::<S, WIDTH>(simd, first);
        for &Run { shift, cell, rows: [from, to] } in self.runs {
            let start = cell as usize * self.cell_bytes;
            let mut sums = [[u32x16::splat(simd, 0); WIDTH]; MOVES];
            for &[row, offset] in &self.rows[from as usize..self.rows.len().min(to as usize)] {
                // SAFETY: only the tile's rows are listed, and each block has a line for each.
                let lines = unsafe { blocks.map(|block| block.get_unchecked(row as usize)) };
                for (shift, sums) in sums.iter_mut().enumerate() {
                    let word = read(self.source, start + offset as usize + shift * step);
                    let word = u32x16::splat(simd, u32::from_ne_bytes(word));
                    for (sum, line) in sums.iter_mut().zip(lines) {
                        *sum = dot_words::<S, BYTES>(*sum, word, line.load(simd));
                    }
                }
            }
            let mut floats = [[f32x16::splat(simd, 0.0); WIDTH]; MOVES];
            for (floats, sums) in floats.iter_mut().zip(sums) {
                for (float, sum) in floats.iter_mut().zip(sums) {
                    *float = word_sums::<S, BYTES>(sum);
                }
            }
            pool.take(&mut best, floats, shift as usize, (cell as usize, self.step));
        }
        pool.end(best);
    }
}

impl Active {
    /// Lists the `rows`, and the `runs` of `MOVES` moves, whose words are not all zero.
    #[inline(never)]
    fn find<const MOVES: usize>(
        &mut self,
        source: &[u8],
        [cell_bytes, step]: [usize; 2],
        rows: &[[u32; 2]],
        runs: &[Run],
    ) {
        if self.rows.len() < runs.len() * rows.len() {
            self.rows.resize(runs.len() * rows.len(), [0; 2]);
        }
        self.runs.clear();
        let (reach, mut end) = ((MOVES - 1) * step + 4, 0);
        for &run in runs {
            let (start, room) = (run.cell as usize * cell_bytes, &mut self.rows[end..]);
            // Most grey pictures need just one load for the words of a row.
            let count = if reach <= 8 {
                let mask = u64::MAX >> (64 - 8 * reach);
                list(room, rows, |row| u64::from_le_bytes(read(source, start + row)) & mask != 0)
            } else {
                let word = |offset| u32::from_ne_bytes(read(source, start + offset));
                list(room, rows, |row| {
                    (0..MOVES).fold(0, |any, shift| any | word(row + shift * step)) != 0
                })
            };
            self.runs.push(Run { rows: [end as u32, (end + count) as u32], ..run });
            self.runs.truncate(self.runs.len() - usize::from(count == 0));
            end += count;
        }
    }
}

/// Copies to `room` the rows whose offset `is_active`, and counts them.
#[inline(always)]
fn list(room: &mut [[u32; 2]], rows: &[[u32; 2]], is_active: impl Fn(usize) -> bool) -> usize {
    let (room, mut count) = (&mut room[..rows.len()], 0);
    for &row in rows {
        // Which are active cannot be predicted, so the list grows with no branch.
        room[count] = row;
        count += usize::from(is_active(row[1] as usize));
    }
    count
}

/// The `N` bytes at `offset`. Private to [`Push`], whose constructor bounds every offset.
#[inline(always)]
#[allow(unsafe_code)]
fn read<const N: usize>(source: &[u8], offset: usize) -> [u8; N] {
    debug_assert!(offset + N <= source.len());
    // SAFETY: runs and rows ascend, and `Push::new` asserts that all the words of the last row
    // under the last run lie within the source.
    unsafe { source.as_ptr().add(offset).cast::<[u8; N]>().read() }
}
