//! The main kernel: each active source word is pushed to all its destinations.

use fearless_simd::prelude::*;
use fearless_simd::{Level, u32x16};

use crate::buffers::Line;
use crate::simd::{LANES, dot_words, store, word_sums};

/// The most moves whose sums are held in registers together.
pub(crate) const MAX_MOVES: usize = 6;

/// Up to [`MAX_MOVES`] neighbouring moves of one area, with the tile rows that are active in any.
pub(crate) struct Push<'a> {
    /// The source from the first move's first cell on.
    source: &'a [u8],
    /// The bytes from one move to the next.
    step: usize,
    moves: usize,
    /// `(offset in the source, row)`.
    active: &'a [[u32; 2]],
    rows: usize,
}

impl<'a> Push<'a> {
    /// Lists the active rows in `scratch`. `offsets` must ascend. Panics if one lies past the source.
    #[inline(always)]
    pub(crate) fn new(
        source: &'a [u8],
        step: usize,
        moves: usize,
        offsets: &[u32],
        scratch: &'a mut Vec<[u32; 2]>,
    ) -> Self {
        if scratch.len() < offsets.len() {
            scratch.resize(offsets.len(), [0; 2]);
        }
        // All the moves' words lie in this many bytes; most grey pictures need just one load.
        let reach = (moves - 1) * step + 4;
        let last = offsets.last().map_or(0, |&offset| offset as usize);
        assert!(last + reach.max(8) <= source.len() && (1..=MAX_MOVES).contains(&moves));
        let mut count = 0;
        let mut list = |is_active: &dyn Fn(usize) -> bool| {
            for (row, &offset) in offsets.iter().enumerate() {
                let offset = last.min(offset as usize);
                scratch[count] = [offset as u32, row as u32];
                count += usize::from(is_active(offset));
            }
        };
        if reach <= 8 {
            let mask = u64::MAX >> (64 - 8 * reach);
            list(&|offset| u64::from_le_bytes(read(source, offset)) & mask != 0);
        } else {
            let word = |offset| u32::from_ne_bytes(read(source, offset));
            list(&|offset| (0..moves).fold(0, |any, shift| any | word(offset + shift * step)) != 0);
        }
        Self { source, step, moves, active: &scratch[..count], rows: offsets.len() }
    }

    /// Whether all the moves see only zeros.
    #[inline(always)]
    pub(crate) fn is_silent(&self) -> bool {
        self.active.is_empty()
    }

    /// Writes `Σ a·w` for each move and neuron to `sums`, move by move.
    #[inline(always)]
    pub(crate) fn run<S: Simd, const BYTES: bool>(&self, simd: S, tile: &[Line], sums: &mut [f32]) {
        let blocks = tile.len() / self.rows;
        let mut first = 0;
        while first < blocks {
            let (tile, sums) = (&tile[first * self.rows..], &mut sums[first * LANES..]);
            macro_rules! run_widest {
                ($($moves:literal x $width:literal),*) => {
                    match (self.moves, (blocks - first).min(registers(simd) / self.moves).clamp(1, 4)) {
                        $(($moves, $width) if $width == 1 || $moves * $width <= registers(simd) => {
                            self.run_blocks::<S, BYTES, $moves, $width>(simd, tile, sums, blocks * LANES);
                            $width
                        })*
                        _ => unreachable!("every shape that fits is listed"),
                    }
                };
            }
            first += run_widest!(
                1 x 1, 1 x 2, 1 x 3, 1 x 4, 2 x 1, 2 x 2, 2 x 3, 2 x 4, 3 x 1, 3 x 2, 3 x 3, 3 x 4,
                4 x 1, 4 x 2, 4 x 3, 4 x 4, 5 x 1, 5 x 2, 5 x 3, 5 x 4, 6 x 1, 6 x 2, 6 x 3, 6 x 4
            );
        }
    }

    /// The same for `WIDTH` blocks of 16 neurons, whose sums stay in registers across all rows.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn run_blocks<S: Simd, const BYTES: bool, const MOVES: usize, const WIDTH: usize>(
        &self,
        simd: S,
        tile: &[Line],
        out: &mut [f32],
        stride: usize,
    ) {
        assert!(MOVES == self.moves && tile.len() >= WIDTH * self.rows);
        let mut sums = [[u32x16::splat(simd, 0); WIDTH]; MOVES];
        for &[offset, row] in self.active {
            let mut weights = [u32x16::splat(simd, 0); WIDTH];
            for (block, weights) in weights.iter_mut().enumerate() {
                // SAFETY: `new` lists only rows below `self.rows`, and the tile's size is asserted.
                *weights =
                    unsafe { tile.get_unchecked(block * self.rows + row as usize) }.load(simd);
            }
            for (shift, sums) in sums.iter_mut().enumerate() {
                let word = read(self.source, offset as usize + shift * self.step);
                let word = u32x16::splat(simd, u32::from_ne_bytes(word));
                for (sum, &weights) in sums.iter_mut().zip(&weights) {
                    *sum = dot_words::<S, BYTES>(*sum, word, weights);
                }
            }
        }
        for (shift, sums) in sums.iter().enumerate() {
            let out = &mut out[shift * stride..][..WIDTH * LANES];
            for (block, &sum) in sums.iter().enumerate() {
                store(word_sums::<S, BYTES>(sum), out, block * LANES);
            }
        }
    }
}

/// How many vectors of sums fit in registers beside the operands.
#[inline(always)]
fn registers<S: Simd>(simd: S) -> usize {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => 24,
        Level::Fallback(_) => 2,
        _ => 5,
    }
}

/// The `N` bytes at `offset`. Private to [`Push`], whose constructor bounds every offset.
#[inline(always)]
#[allow(unsafe_code)]
fn read<const N: usize>(source: &[u8], offset: usize) -> [u8; N] {
    debug_assert!(offset + N <= source.len());
    // SAFETY: `Push::new` clamps each offset to the last, and asserts that the words of all moves
    // from there lie within the source.
    unsafe { source.as_ptr().add(offset).cast::<[u8; N]>().read() }
}
