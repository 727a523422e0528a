//! Drive from below: `up = max over moves of match(kernel, source activations under that move)`.

use areanet_graph::{Bank, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::buffers::{Floats, Precision};
use crate::push::{MAX_MOVES, Push};
use crate::simd::{Isa, LANES, load, store};
use crate::tile::{Tile, encode};
use crate::view::View;

/// Buffers that [`Up::compute`] reuses.
#[derive(Clone, Debug, Default)]
pub struct UpScratch {
    active: Vec<[u32; 2]>,
    sums: Floats,
    patches: Floats,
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
    pub fn compute(
        self,
        isa: Isa,
        up: &mut [f32],
        best_moves: Option<&mut [f32]>,
        scratch: &mut UpScratch,
    ) {
        let best_moves = best_moves.filter(|_| self.fields.moves().len() > 1);
        if self.tile.walks_lists() {
            dispatch!(isa, simd => self.walk_lists(simd, up, best_moves, scratch));
        } else if self.tile.precision == Precision::Byte {
            dispatch!(isa, simd => self.push_sources::<_, true>(simd, up, best_moves, scratch));
        } else {
            dispatch!(isa, simd => self.push_sources::<_, false>(simd, up, best_moves, scratch));
        }
    }

    #[inline(always)]
    fn push_sources<S: Simd, const BYTES: bool>(
        self,
        simd: S,
        up: &mut [f32],
        mut best_moves: Option<&mut [f32]>,
        scratch: &mut UpScratch,
    ) {
        reserve(&mut scratch.sums, MAX_MOVES * up.len());
        let cell_bytes = self.fields.source().size * self.tile.precision.width();
        let source = &self.view.codes.bytes()[self.fields.origin(self.area) * cell_bytes..];
        let (across, step) = self.fields.move_row();
        let at_once = across.div_ceil(across.div_ceil(MAX_MOVES));
        let (table, mut first, mut row_end, mut fresh) = (self.fields.moves(), 0, across, true);
        while first < table.len() {
            let count = at_once.min(row_end - first);
            let source = &source[table[first] as usize * cell_bytes..];
            let push =
                Push::new(source, step * cell_bytes, count, &self.tile.rows, &mut scratch.active);
            if !push.is_silent() {
                push.run::<S, BYTES>(simd, &self.tile.lines, &mut scratch.sums);
                self.pool(
                    simd,
                    &scratch.sums,
                    first..first + count,
                    fresh,
                    up,
                    best_moves.as_deref_mut(),
                );
                fresh = false;
            }
            first += count;
            row_end += if first == row_end { across } else { 0 };
        }
        self.finish(simd, fresh, up, best_moves);
    }

    /// Each neuron walks its own list, with 16 moves in the lanes.
    #[inline(always)]
    fn walk_lists<S: Simd>(
        self,
        simd: S,
        up: &mut [f32],
        mut best_moves: Option<&mut [f32]>,
        scratch: &mut UpScratch,
    ) {
        let (moves, slots) = (self.fields.moves().len(), self.bank.slots());
        reserve(&mut scratch.sums, LANES * up.len());
        reserve(&mut scratch.patches, if moves > 1 { LANES * slots } else { 0 });
        scratch.sums.fill(0.0);
        let (to_codes, mut pattern) = (1.0 / self.tile.precision.unit(), Vec::new());
        for first in (0..moves).step_by(LANES) {
            let shifts = first..moves.min(first + LANES);
            for shift in shifts.clone() {
                self.view.pattern(self.fields, self.area, shift, to_codes, &mut pattern);
                if moves > 1 {
                    let lane = scratch.patches[shift - first..].iter_mut().step_by(LANES);
                    lane.zip(&pattern).for_each(|(patch, &value)| *patch = value);
                }
            }
            for neuron in 0..self.bank.neurons() {
                let kernel = self.bank.kernel(neuron);
                encode(simd, kernel, self.tile.precision, &mut scratch.codes);
                let (codes, patches) = (&scratch.codes, &scratch.patches);
                let mut sums = f32x16::splat(simd, 0.0);
                if moves > 1 {
                    kernel.for_each_slot(
                        #[inline(always)]
                        |place, slot| sums += load(simd, patches, slot * LANES) * codes[place],
                    );
                } else {
                    let mut sum = 0.0;
                    kernel.for_each_slot(
                        #[inline(always)]
                        |place, slot| sum += pattern[slot] * codes[place],
                    );
                    sums = f32x16::splat(simd, sum);
                }
                for (lane, sum) in sums.to_array().into_iter().enumerate().take(shifts.len()) {
                    scratch.sums[lane * up.len() + neuron] = sum;
                }
            }
            self.pool(simd, &scratch.sums, shifts, first == 0, up, best_moves.as_deref_mut());
        }
        self.finish(simd, false, up, best_moves);
    }

    /// Raises `best` to the best match among `shifts`, short of the kernels' scales.
    /// While `fresh`, it holds nothing yet.
    #[inline(always)]
    fn pool<S: Simd>(
        self,
        simd: S,
        sums: &[f32],
        shifts: std::ops::Range<usize>,
        fresh: bool,
        best: &mut [f32],
        mut best_moves: Option<&mut [f32]>,
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let (spot, stride) = (View::spot(self.fields, self.area), best.len());
        let (scales, totals) = (&self.view.scales[spot..], &self.view.sums[spot..]);
        let offsets = &self.fields.moves()[shifts.clone()];
        let centred = !self.tile.means.is_empty();
        for start in (0..stride).step_by(LANES) {
            let means = if centred {
                load(simd, &self.tile.means, start) * (1.0 / self.tile.precision.unit())
            } else {
                zero
            };
            let mut highest = if fresh { zero } else { load(simd, best, start) };
            let mut its_move = match &best_moves {
                Some(moves) if !fresh => load(simd, moves, start),
                _ => zero,
            };
            for (index, &offset) in offsets.iter().enumerate() {
                let mut sum = load(simd, sums, index * stride + start);
                if centred {
                    sum -= means * totals[offset as usize];
                }
                let fit = sum * scales[offset as usize];
                if best_moves.is_some() {
                    let shift = f32x16::splat(simd, (shifts.start + index) as i32 as f32);
                    its_move = fit.simd_gt(highest).select(shift, its_move);
                }
                highest = fit.max(highest);
            }
            store(highest, best, start);
            if let Some(moves) = &mut best_moves {
                store(its_move, moves, start);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(
        self,
        simd: S,
        silent: bool,
        up: &mut [f32],
        best_moves: Option<&mut [f32]>,
    ) {
        let unit = if silent { 0.0 } else { self.tile.precision.unit() };
        for start in (0..up.len()).step_by(LANES) {
            store(load(simd, up, start) * unit * load(simd, &self.tile.scales, start), up, start);
        }
        if let Some(moves) = best_moves.filter(|_| silent) {
            moves.fill(0.0);
        }
    }
}

#[inline(always)]
fn reserve(buffer: &mut Floats, len: usize) {
    if buffer.len() < len {
        *buffer = Floats::zeros(len);
    }
}
