//! The main kernel: each active source word is pushed to all its destinations.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::floats::Line;
use crate::pool::Pooler;
use crate::runs::Runs;
use crate::simd::{dot_words, registers, word_sums};

/// With no more rows than this, a mispredicted branch costs more than skipping zeros saves.
const FEW_ROWS: usize = 6;

/// Room for what a [`Push`] finds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Active {
    /// Tile rows, each with its offset in the source. It only grows, and runs say what is in use.
    rows: Vec<[u32; 2]>,
    runs: Vec<ActiveRun>,
}

/// A run of moves that sees something, and where its rows lie in [`Active::rows`].
#[derive(Clone, Copy, Debug)]
struct ActiveRun {
    shift: u32,
    cell: u32,
    rows: [u32; 2],
}

/// One area's window, with the tile rows that are active under each run of moves.
#[derive(Clone, Copy)]
pub(crate) struct Push<'a> {
    /// The source from the window's first cell on.
    source: &'a [u8],
    cell_bytes: usize,
    /// The moves in a run, and the cells from one to the next.
    length: usize,
    step: usize,
    /// How many rows the tile has.
    height: usize,
    rows: &'a [[u32; 2]],
    runs: &'a [ActiveRun],
}

impl<'a> Push<'a> {
    /// Finds the active rows, unless the source is dense. No row's offset may exceed the last's, as in every [`crate::Tile`].
    /// Panics if a word would lie past the source.
    #[inline(always)]
    pub(crate) fn new(
        (source, is_dense): (&'a [u8], bool),
        cell_bytes: usize,
        runs: &Runs,
        offsets: &[u32],
        active: &'a mut Active,
    ) -> Self {
        let (step, height) = (runs.step * cell_bytes, offsets.len());
        // The words of a run lie in this many bytes; most grey pictures need just one load.
        let reach = (runs.length - 1) * step + 4;
        let farthest = runs.starts[runs.starts.len() - 1][1] as usize * cell_bytes
            + offsets[height - 1] as usize;
        assert!(farthest + reach.max(8) <= source.len());
        active.runs.clear();
        let mut end = 0;
        if is_dense || height <= FEW_ROWS {
            end = list(&mut active.rows, 0, offsets, |_| 1);
            let rows = [0, end as u32];
            active.runs.extend(runs.starts.iter().map(|&[shift, cell]| ActiveRun { shift, cell, rows }));
        } else {
            for &[shift, cell] in &runs.starts {
                let (start, first) = (cell as usize * cell_bytes, end);
                end = if reach <= 8 {
                    let mask = u64::MAX >> (64 - 8 * reach);
                    list(
                        &mut active.rows,
                        first,
                        offsets,
                        #[inline(always)]
                        |row| u64::from_le_bytes(read(source, start + row)) & mask,
                    )
                } else {
                    let word = |offset| u64::from(u32::from_ne_bytes(read(source, start + offset)));
                    list(
                        &mut active.rows,
                        first,
                        offsets,
                        #[inline(always)]
                        |row| (0..runs.length).fold(0, |any, shift| any | word(row + shift * step)),
                    )
                };
                active.runs.push(ActiveRun { shift, cell, rows: [first as u32, end as u32] });
                active.runs.truncate(active.runs.len() - usize::from(end == first));
            }
        }
        let (length, step, rows) = (runs.length, runs.step, &active.rows[..end]);
        Self { source, cell_bytes, length, step, height, rows, runs: &active.runs }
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
                match self.length {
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
                if blocks - first >= $width && ($width == 1 || MOVES * $width <= registers(simd)) {
                    first = self.run_apart::<S, BYTES, MOVES, $width>(simd, tile, first, pool);
                }
            )*};
        }
        run_each_width!(4 3 2 1);
        debug_assert_eq!(first, blocks);
    }

    /// Takes `WIDTH` blocks at a time from `first` on, and gives the first that is left. Each shape
    /// is a function of its own, so that it has all the registers to itself.
    #[inline(never)]
    fn run_apart<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        &self,
        simd: S,
        tile: &[Line],
        mut first: usize,
        pool: &mut Pooler,
    ) -> usize {
        simd.vectorize(
            #[inline(always)]
            move || {
                // No store can change these copies, so nothing is read twice.
                let (push, mut pool) = (*self, pool.reborrow());
                while pool.blocks() - first >= WIDTH {
                    push.run_blocks::<S, BYTES, MOVES, WIDTH>(simd, tile, first, &mut pool);
                    first += WIDTH;
                }
                first
            },
        )
    }

    /// `WIDTH` blocks from `first` on. A run's sums stay in registers across all rows.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn run_blocks<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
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
        for &ActiveRun { shift, cell, rows: [from, to] } in self.runs {
            let start = cell as usize * self.cell_bytes;
            let mut sums = [[u32x16::splat(simd, 0); WIDTH]; MOVES];
            for &[row, offset] in &self.rows[from as usize..to as usize] {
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

/// The `Σ a·w` of one block, over all the rows at these `offsets`.
#[inline(always)]
pub(crate) fn push_all<S: Simd, const BYTES: bool>(
    simd: S,
    source: &[u8],
    offsets: &[u32],
    lines: &[Line],
) -> f32x16<S> {
    let mut sum = u32x16::splat(simd, 0);
    for (&offset, line) in offsets.iter().zip(lines) {
        let word = bytemuck::pod_read_unaligned(&source[offset as usize..offset as usize + 4]);
        sum = dot_words::<S, BYTES>(sum, u32x16::splat(simd, word), line.load(simd));
    }
    word_sums::<S, BYTES>(sum)
}

/// Lists in `rows`, from `first` on, each row where `words` of its offset is not zero. Gives their end.
#[inline(always)]
fn list(
    rows: &mut Vec<[u32; 2]>,
    first: usize,
    offsets: &[u32],
    words: impl Fn(usize) -> u64,
) -> usize {
    if rows.len() < first + offsets.len() {
        rows.resize(first + offsets.len(), [0; 2]);
    }
    let (rows, mut count) = (&mut rows[first..][..offsets.len()], 0);
    for (row, &offset) in offsets.iter().enumerate() {
        // Which are active cannot be predicted, so the list grows with no branch.
        rows[count] = [row as u32, offset];
        count += usize::from(words(offset as usize) != 0);
    }
    first + count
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
