//! Drive from below: `up = max over moves of match(kernel, source activations under that move)`.

use areanet_graph::{Bank, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::codes::Precision;
use crate::floats::Floats;
use crate::pool::Pooler;
use crate::push::{Active, Push, push_all};
use crate::runs::Runs;
use crate::simd::{Isa, LANES, Vector, load_vector, vectors_mut};
use crate::tile::{Tile, encode};
use crate::view::View;

/// A tile of so many lines is small.
const FEW_LINES: usize = 64;

/// Buffers that [`Up`] reuses.
#[derive(Clone, Debug, Default)]
pub struct UpScratch {
    active: Active,
    pub(crate) every_move: Floats,
    lists: ListScratch,
}

#[derive(Clone, Debug, Default)]
struct ListScratch {
    patches: Vec<Vector>,
    pattern: Vec<f32>,
    codes: Vec<f32>,
}

/// One area's connections from one projection, and what they see.
#[derive(Clone, Copy)]
pub struct Up<'a> {
    /// The connections.
    pub bank: &'a Bank,
    /// Their cache.
    pub tile: &'a Tile,
    /// The projection's fields.
    pub fields: &'a Fields,
    /// The measured source.
    pub view: &'a View,
    /// The area's place in its grid.
    pub area: usize,
}

impl Up<'_> {
    /// Writes each neuron's `up` and, if asked, its first best move as a whole float.
    /// Both are padded to whole vectors.
    #[inline(always)]
    pub fn best(
        self,
        isa: Isa,
        up: &mut [f32],
        best_moves: Option<&mut [f32]>,
        scratch: &mut UpScratch,
    ) {
        let has_moves = self.fields.moves().len() > 1;
        if !has_moves && (1..=FEW_LINES).contains(&self.tile.lines.len()) {
            return self.unmoved(isa, up);
        }
        let best_moves = best_moves.filter(|_| has_moves);
        let spot = View::spot(self.fields, self.area);
        let pool = Pooler::new(self.tile, self.view, spot, up, best_moves, &mut []);
        self.fill(isa, &self.view.runs, pool, scratch);
    }

    /// The same for a small tile with no moves, which takes less time than setting the main kernel up.
    #[inline(always)]
    fn unmoved(self, isa: Isa, up: &mut [f32]) {
        let (tile, view, spot) = (self.tile, self.view, View::spot(self.fields, self.area));
        let cell_bytes = self.fields.source().size * tile.precision.width();
        let source = &view.codes.bytes()[self.fields.origin(self.area) * cell_bytes..];
        dispatch!(isa, simd => {
            let mut pool = Pooler::new(tile, view, spot, up, None, &mut []);
            for block in 0..pool.blocks() {
                let lines = &tile.lines[block * tile.rows.len()..];
                let sums = match tile.precision {
                    Precision::Byte => push_all::<_, true>(simd, source, &tile.rows, lines),
                    Precision::Float => push_all::<_, false>(simd, source, &tile.rows, lines),
                };
                let mut best = pool.begin::<_, 1>(simd, block);
                pool.take(&mut best, [[sums]], 0, (0, 0));
                pool.end(best);
            }
        });
    }

    /// Writes the matches move by move, short of their kernels' scales and of being raised to zero.
    pub(crate) fn every_move(
        self,
        isa: Isa,
        runs: &Runs,
        fits: &mut [f32],
        scratch: &mut UpScratch,
    ) {
        let spot = View::spot(self.fields, self.area);
        let pool = Pooler::new(self.tile, self.view, spot, &mut [], None, vectors_mut(fits));
        self.fill(isa, runs, pool, scratch);
    }

    fn fill(self, isa: Isa, runs: &Runs, mut pool: Pooler, scratch: &mut UpScratch) {
        if self.tile.walks_lists() {
            return dispatch!(isa, simd => self.walk_lists(simd, &mut pool, &mut scratch.lists));
        }
        let cell_bytes = self.fields.source().size * self.tile.precision.width();
        let source = &self.view.codes.bytes()[self.fields.origin(self.area) * cell_bytes..];
        let (rows, active) = (&self.tile.rows, &mut scratch.active);
        let push = Push::new((source, self.view.is_dense), cell_bytes, runs, rows, active);
        with_token!(isa, simd => match self.tile.precision {
            Precision::Byte => push.run::<_, true>(simd, &self.tile.lines, &mut pool),
            Precision::Float => push.run::<_, false>(simd, &self.tile.lines, &mut pool),
        });
    }

    /// Each neuron walks its own list, with 16 moves in the lanes.
    #[inline(always)]
    fn walk_lists<S: Simd>(self, simd: S, pool: &mut Pooler, scratch: &mut ListScratch) {
        let (table, ListScratch { patches, pattern, codes }) = (self.fields.moves(), scratch);
        let (slots, to_codes) = (self.bank.slots(), 1.0 / self.tile.precision.unit());
        patches.resize(
            if table.len() > 1 { table.len().div_ceil(LANES) * slots } else { 0 },
            [0.0; LANES],
        );
        for shift in 0..table.len() {
            self.view.pattern(self.fields, self.area, shift, to_codes, pattern);
            let patches = patches.iter_mut().skip(shift / LANES * slots);
            patches.zip(&*pattern).for_each(|(patch, &value)| patch[shift % LANES] = value);
        }
        for block in 0..pool.blocks() {
            let mut best = pool.begin::<S, 1>(simd, block);
            for (group, cells) in table.chunks(LANES).enumerate() {
                let mut by_move = [[0.0; LANES]; LANES];
                for (lane, neuron) in (block * LANES..self.bank.neurons()).take(LANES).enumerate() {
                    let kernel = self.bank.kernel(neuron);
                    encode(simd, kernel, self.tile.precision, codes);
                    if table.len() == 1 {
                        let mut sum = 0.0;
                        kernel.for_each_slot(
                            #[inline(always)]
                            |place, slot| sum += pattern[slot] * codes[place],
                        );
                        by_move[0][lane] = sum;
                    } else {
                        let (patches, mut sums) =
                            (&patches[group * slots..], f32x16::splat(simd, 0.0));
                        kernel.for_each_slot(
                            #[inline(always)]
                            |place, slot| sums += load_vector(simd, &patches[slot]) * codes[place],
                        );
                        by_move
                            .iter_mut()
                            .zip(sums.to_array())
                            .for_each(|(sums, sum)| sums[lane] = sum);
                    }
                }
                for ((shift, &cell), sums) in (group * LANES..).zip(cells).zip(&by_move) {
                    pool.take(&mut best, [[load_vector(simd, sums)]], shift, (cell as usize, 0));
                }
            }
            pool.end(best);
        }
    }
}
