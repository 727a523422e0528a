//! Drive from below: `up = max over moves of match(kernel, source activations under that move)`.

use areanet_graph::{Bank, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::floats::Floats;
use crate::pool::Pooler;
use crate::push::Active;
use crate::runs::Runs;
use crate::simd::{Isa, LANES, Vector, load_vector, vectors_mut};
use crate::tile::{Tile, encode};
use crate::tiled::{Matches, Tiled};
use crate::view::View;

/// Buffers that [`Up`] reuses.
#[derive(Clone, Debug, Default)]
pub struct UpScratch {
    pub(crate) active: Active,
    pub(crate) every_move: Floats,
    gathered: Floats,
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
    pub fn best(
        self,
        isa: Isa,
        up: &mut [f32],
        best_moves: Option<&mut [f32]>,
        scratch: &mut UpScratch,
    ) {
        let best_moves = best_moves.filter(|_| self.fields.moves().len() > 1).unwrap_or_default();
        let Some(live) = &self.tile.gathered else {
            return self.fill(isa, &self.view.runs, [up, best_moves, &mut []], scratch);
        };
        let (mut room, width) = (std::mem::take(&mut scratch.gathered), self.tile.scales.len());
        let (fits, moves) = room.at_least(2 * width).split_at_mut(width);
        let moves = if best_moves.is_empty() { &mut [] } else { moves };
        if width > 0 {
            self.fill(isa, &self.view.runs, [fits, moves, &mut []], scratch);
        }
        for (spread, gathered) in [(up, fits), (best_moves, moves)] {
            spread.fill(0.0);
            live.iter().zip(gathered).for_each(|(&neuron, value)| spread[neuron as usize] = *value);
        }
        scratch.gathered = room;
    }

    /// Writes the matches move by move, short of their kernels' scales and of being raised to zero.
    pub(crate) fn every_move(
        self,
        isa: Isa,
        runs: &Runs,
        fits: &mut [f32],
        scratch: &mut UpScratch,
    ) {
        fits.fill(0.0);
        self.fill(isa, runs, [&mut [], &mut [], fits], scratch);
    }

    fn fill(self, isa: Isa, runs: &Runs, out: [&mut [f32]; 3], scratch: &mut UpScratch) {
        let (Self { tile, fields, view, area, .. }, [up, best_moves, every_move]) =
            (self, out.map(vectors_mut));
        let mut out = Matches {
            first: area,
            count: 1,
            blocks: tile.scales.len() / LANES,
            up,
            best_moves,
            moves_apart: 0,
            every_move,
        };
        if tile.walks_lists() {
            let mut pool = Pooler::new(tile, view, View::spot(fields, area), &mut out, 0);
            return dispatch!(isa, simd => self.walk_lists(simd, &mut pool, &mut scratch.lists));
        }
        let tiled = Tiled { tiles: std::slice::from_ref(tile), fields, view };
        tiled.run(isa, runs, &[area as u32], &mut out, &mut scratch.active);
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
            self.view.pattern(Isa(simd.level()), self.fields, self.area, shift, to_codes, pattern);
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
