//! The main kernel: each active source word is pushed to all its destinations.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::floats::Line;
use crate::pool::Pooler;
use crate::runs::Runs;
use crate::simd::{dot_words, registers, word_sums};

/// With no more rows than this, a mispredicted branch costs more than skipping zeros saves.
const FEW_ROWS: usize = 6;

/// One area's window, with the tile rows that are active under each run of moves.
pub(crate) struct Push<'a> {
    /// The source from the window's first cell on.
    source: &'a [u8],
    cell_bytes: usize,
    runs: &'a Runs,
    /// Each tile row's offset in the source.
    rows: &'a [u32],
    /// For each run, a bit for each row that is not all zeros under it. Empty with [`FEW_ROWS`].
    active: &'a [u64],
}

impl<'a> Push<'a> {
    /// Finds the active rows, unless the source is dense. No row's offset may exceed the last's, as in every [`crate::Tile`].
    /// Panics if a word would lie past the source.
    #[inline(always)]
    pub(crate) fn new(
        (source, is_dense): (&'a [u8], bool),
        cell_bytes: usize,
        runs: &'a Runs,
        rows: &'a [u32],
        scratch: &'a mut Vec<u64>,
    ) -> Self {
        let step = runs.step * cell_bytes;
        // The words of a run lie in this many bytes; most grey pictures need just one load.
        let reach = (runs.length - 1) * step + 4;
        let farthest = runs.starts[runs.starts.len() - 1][1] as usize * cell_bytes
            + rows[rows.len() - 1] as usize;
        assert!(farthest + reach.max(8) <= source.len());
        scratch.clear();
        for &[_, cell] in runs.starts.iter().take_while(|_| rows.len() > FEW_ROWS) {
            let start = cell as usize * cell_bytes;
            for rows in rows.chunks(64) {
                scratch.push(if is_dense {
                    u64::MAX >> (64 - rows.len())
                } else if reach <= 8 {
                    let mask = u64::MAX >> (64 - 8 * reach);
                    bits(
                        rows,
                        #[inline(always)]
                        |row| u64::from_le_bytes(read(source, start + row)) & mask,
                    )
                } else {
                    let word = |offset| u64::from(u32::from_ne_bytes(read(source, start + offset)));
                    bits(
                        rows,
                        #[inline(always)]
                        |row| (0..runs.length).fold(0, |any, shift| any | word(row + shift * step)),
                    )
                });
            }
        }
        Self { source, cell_bytes, runs, rows, active: scratch }
    }

    /// Gives `pool` the `Σ a·w` of every neuron under every move that sees anything.
    #[inline(always)]
    pub(crate) fn run<S: Simd, const BYTES: bool>(
        &self,
        simd: S,
        tile: &[Line],
        pool: &mut Pooler,
    ) {
        macro_rules! run_each_length {
            ($($moves:literal)*) => {
                match self.runs.length {
                    $($moves => self.run_widest::<S, BYTES, $moves>(simd, tile, pool),)*
                    _ => unreachable!("no run is longer"),
                }
            };
        }
        run_each_length!(1 2 3 4 5 6 7)
    }

    /// Takes as many blocks of 16 neurons at a time as the registers hold.
    #[inline(always)]
    fn run_widest<S: Simd, const BYTES: bool, const MOVES: usize>(
        &self,
        simd: S,
        tile: &[Line],
        pool: &mut Pooler,
    ) {
        let (blocks, mut first) = (pool.blocks(), 0);
        macro_rules! run_each_width {
            ($($width:literal)*) => {$(
                while blocks - first >= $width && ($width == 1 || MOVES * $width <= registers(simd)) {
                    self.run_apart::<S, BYTES, MOVES, $width>(simd, tile, first, pool);
                    first += $width;
                }
            )*};
        }
        run_each_width!(4 3 2 1);
    }

    /// Each shape is a function of its own, so that it has all the registers to itself.
    #[inline(never)]
    fn run_apart<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        &self,
        simd: S,
        tile: &[Line],
        first: usize,
        pool: &mut Pooler,
    ) {
        simd.vectorize(
            #[inline(always)]
            || self.run_blocks::<S, BYTES, MOVES, WIDTH>(simd, tile, first, pool),
        );
    }

    /// `WIDTH` blocks from `first` on. A run's sums stay in registers across all rows.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn run_blocks<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        &self,
        simd: S,
        tile: &[Line],
        first: usize,
        pool: &mut Pooler,
    ) {
        let (count, step) = (self.rows.len(), self.runs.step * self.cell_bytes);
        let blocks: [&[Line]; WIDTH] =
            std::array::from_fn(|block| &tile[(first + block) * count..][..count]);
        let mut active = self.active;
        let mut best = pool.begin::<S, WIDTH>(simd, first);
        let all = [(1 << count.min(FEW_ROWS)) - 1];
        for &[shift, cell] in &self.runs.starts {
            let masks = active.split_off(..count.div_ceil(64)).unwrap_or(&all);
            if masks == [0] {
                continue;
            }
            let start = cell as usize * self.cell_bytes;
            let mut sums = [[u32x16::splat(simd, 0); WIDTH]; MOVES];
            for (word, mut mask) in masks.iter().copied().enumerate() {
                while mask != 0 {
                    let row = word * 64 + mask.trailing_zeros() as usize;
                    mask &= mask - 1;
                    // SAFETY: a bit is set only for a row, and each block has a line for each.
                    let (offset, lines) = unsafe {
                        (
                            *self.rows.get_unchecked(row),
                            blocks.map(|block| block.get_unchecked(row)),
                        )
                    };
                    for (shift, sums) in sums.iter_mut().enumerate() {
                        let word = read(self.source, start + offset as usize + shift * step);
                        let word = u32x16::splat(simd, u32::from_ne_bytes(word));
                        for (sum, line) in sums.iter_mut().zip(lines) {
                            *sum = dot_words::<S, BYTES>(*sum, word, line.load(simd));
                        }
                    }
                }
            }
            let mut floats = [[f32x16::splat(simd, 0.0); WIDTH]; MOVES];
            for (floats, sums) in floats.iter_mut().zip(sums) {
                for (float, sum) in floats.iter_mut().zip(sums) {
                    *float = word_sums::<S, BYTES>(sum);
                }
            }
            pool.take(&mut best, floats, shift as usize, (cell as usize, self.runs.step));
        }
        pool.end(best);
    }
}

/// A bit for each of at most 64 rows, set where `words` of its offset is not zero.
#[inline(always)]
fn bits(rows: &[u32], words: impl Fn(usize) -> u64) -> u64 {
    rows.iter().rev().fold(
        0,
        #[inline(always)]
        |bits, &row| 2 * bits + u64::from(words(row as usize) != 0),
    )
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
