//! Signed guidance under `rms` pooling: the gradient of a head's loss in a tied layer's kernels.

use areanet_graph::{Field, valid_weight};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use crate::floats::Floats;
use crate::mean::{RMS_GAIN, Row, Rows};
use crate::simd::{Isa, LANES, dot, load, load_vector, total, vectors, vectors_mut};
use crate::view::View;

/// What a sum counts for a gradient of 1, and the most that one frame adds.
const UNIT: f32 = (1 << 20) as f32;
const MOST: f32 = (1 << 24) as f32;

/// Is added to `up` where the gradient divides by it.
const FLOOR: f32 = 0.02;

/// The share of a kernel's running mean square that its latest gradient gets.
const FORGETTING: f32 = 0.05;

/// The gradient of a tied layer's kernels, summed over up to 127 frames.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    /// By neuron and slot, or empty before the first frame. They are whole numbers, so that their
    /// total does not depend on which thread took which frame.
    pub sums: Vec<i32>,
    /// What each neuron's activation is worth: in each area, along one row of positions in each
    /// column of areas, and at one position.
    by_area: Floats,
    by_column: Floats,
    at_position: Floats,
    /// By neuron, where each patch at which it is active starts in the view, and its weight.
    patches: Vec<Vec<(u32, f32)>>,
    /// One neuron's gradient in one frame.
    kernel: Floats,
}

/// A tied layer that has settled on a frame.
pub struct Settled<'a> {
    /// Its positions.
    pub layout: &'a Rows,
    /// Their matches.
    pub rows: &'a [Row],
    /// What they saw.
    pub view: &'a View,
    /// Each area's `up`, padded to whole vectors.
    pub up: &'a [f32],
}

impl Gradient {
    /// Adds a frame in which each neuron's `up` has this `worth` to the head. Each position's `θ`
    /// is taken as fixed.
    pub fn add(&mut self, isa: Isa, layer: &Settled, worth: &[f32]) {
        let Rows { grid, fields, .. } = layer.layout;
        self.sums.resize(grid.size * fields.slots(), 0);
        self.patches.resize(grid.size, Vec::new());
        dispatch!(isa, simd => self.find_patches(simd, layer, worth));
        dispatch!(isa, simd => self.sum_patches(simd, layer));
    }

    #[inline(always)]
    fn find_patches<S: Simd>(&mut self, simd: S, layer: &Settled, worth: &[f32]) {
        let Rows { fields, grid, moves, stride, .. } = layer.layout;
        let padded = grid.size.next_multiple_of(LANES);
        let share = RMS_GAIN * RMS_GAIN / (moves[0] * moves[1]) as f32;
        let by_area = self.by_area.at_least(grid.areas() * padded);
        let areas = worth.chunks_exact(grid.size).zip(layer.up.chunks_exact(padded));
        for (out, (worth, up)) in by_area.chunks_exact_mut(padded).zip(areas) {
            for ((out, worth), up) in out.iter_mut().zip(worth).zip(up) {
                *out = worth * share / (up + FLOOR);
            }
        }
        let by_column = self.by_column.at_least(grid.width * padded);
        let here = self.at_position.at_least(padded);
        for (y, row) in layer.rows.iter().enumerate() {
            sum_windows(simd, by_area, [y, moves[0], stride[0]], by_column);
            for (x, (&offset, &cut)) in fields.moves().iter().zip(&row.cuts).enumerate() {
                let spot = fields.origin(y) + offset as usize;
                let (start, scale) =
                    ((spot * fields.source().size) as u32, layer.view.scales[spot]);
                sum_windows(simd, by_column, [x, moves[1], stride[1]], here);
                // The end of each run of bits is a mispredicted branch, so runs are long.
                let matches = row.matches[x * padded..][..padded].chunks(64);
                for (first, matches) in (0..).step_by(64).zip(matches) {
                    let mut active = 0;
                    for (block, vector) in vectors(matches).iter().enumerate() {
                        let bits = load_vector(simd, vector).simd_gt(cut).to_bitmask();
                        active |= bits << (block * LANES);
                    }
                    while active != 0 {
                        let lane = active.trailing_zeros() as usize;
                        active &= active - 1;
                        let weight = here[first + lane] * scale * (matches[lane] - cut);
                        self.patches[first + lane].push((start, weight));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn sum_patches<S: Simd>(&mut self, simd: S, layer: &Settled) {
        let fields = &layer.layout.fields;
        let Field::Window(window) = fields.field() else { return };
        let (slots, size) = (fields.slots(), fields.source().size);
        let (run, kernel) = (window.kernel[1] * size, self.kernel.at_least(slots + LANES));
        for (patches, sums) in self.patches.iter_mut().zip(self.sums.chunks_exact_mut(slots)) {
            if patches.is_empty() {
                continue;
            }
            // Whole vectors are written, and each row overwrites what the one before left over.
            for row in 0..window.kernel[0] {
                let values = &layer.view.values[row * fields.padded().width * size..];
                let out = &mut kernel[row * run..][..run.next_multiple_of(LANES)];
                let done = weigh::<S, 4>(simd, patches, values, out, 0);
                let done = weigh::<S, 2>(simd, patches, values, out, done);
                weigh::<S, 1>(simd, patches, values, out, done);
            }
            let (full, rest) = sums.as_chunks_mut::<LANES>();
            for (sums, terms) in full.iter_mut().zip(vectors(kernel)) {
                (i32x16::load_array_ref(simd, sums) + whole(load_vector(simd, terms)))
                    .store_array(sums);
            }
            let last = whole(load(simd, kernel, full.len() * LANES)).to_array();
            rest.iter_mut().zip(last).for_each(|(sum, term)| *sum = sum.wrapping_add(term));
            patches.clear();
        }
    }
}

/// Writes the weighted sum of the `patches` of `values` to `out`, from `done` on and `WIDTH` vectors
/// at a time. Returns how far that got.
#[inline(always)]
fn weigh<S: Simd, const WIDTH: usize>(
    simd: S,
    patches: &[(u32, f32)],
    values: &[f32],
    out: &mut [f32],
    mut done: usize,
) -> usize {
    while out.len() - done >= WIDTH * LANES {
        let (mut sums, values) = ([f32x16::splat(simd, 0.0); WIDTH], &values[done..]);
        for &(start, weight) in patches {
            let patch = vectors(&values[start as usize..start as usize + WIDTH * LANES]);
            for (sum, part) in sums.iter_mut().zip(patch) {
                *sum += load_vector(simd, part) * weight;
            }
        }
        for (sum, out) in sums.iter().zip(vectors_mut(&mut out[done..])) {
            sum.store_array(out);
        }
        done += WIDTH * LANES;
    }
    done
}

#[inline(always)]
fn whole<S: Simd>(gradient: f32x16<S>) -> i32x16<S> {
    (gradient * UNIT).max(-MOST).min(MOST).to_int()
}

/// Sums those of the `windows` that cover a position, along an axis on which each has this extent
/// and stride.
#[inline(always)]
fn sum_windows<S: Simd>(
    simd: S,
    windows: &[f32],
    [position, extent, stride]: [usize; 3],
    out: &mut [f32],
) {
    let first = (position + stride).saturating_sub(extent) / stride;
    let mut covering = windows.chunks_exact(out.len()).take(position / stride + 1).skip(first);
    out.copy_from_slice(covering.next().expect("windows leave no gaps"));
    for window in covering {
        for (sum, term) in vectors_mut(out).iter_mut().zip(vectors(window)) {
            (load_vector(simd, sum) + load_vector(simd, term)).store_array(sum);
        }
    }
}

/// Turns a kernel's shape along the gradient in `sums`, by about this `angle`, and says whether there
/// was one. `square` is the running mean of the gradient's squared length, and `gradient` is scratch.
pub fn turn(
    isa: Isa,
    weights: &mut [f32],
    (sums, square): (&mut [i32], &mut f32),
    angle: f32,
    gradient: &mut Vec<f32>,
) -> bool {
    gradient.resize(weights.len(), 0.0);
    dispatch!(isa, simd => {
        for (it, sum) in gradient.iter_mut().zip(sums) {
            *it = std::mem::take(sum) as f32 / UNIT;
        }
        if dot(simd, gradient, gradient) == 0.0 {
            return false;
        }
        let slots = weights.len() as f32;
        for values in [&mut *weights, &mut gradient[..]] {
            let mean = total(simd, values) / slots;
            values.iter_mut().for_each(|it| *it -= mean);
        }
        let scale = 1.0 / (dot(simd, weights, weights).sqrt() + 1e-12);
        // A match does not depend on its kernel's length.
        let along = dot(simd, weights, gradient) * scale * scale;
        gradient.iter_mut().zip(&*weights).for_each(|(it, weight)| *it -= along * weight);
        let fresh = dot(simd, gradient, gradient).min(1e15);
        *square = if *square == 0.0 { fresh } else { *square + FORGETTING * (fresh - *square) };
        let step = angle / (square.sqrt() + 1e-6);
        for (weight, it) in weights.iter_mut().zip(&*gradient) {
            *weight = *weight * scale + step * it;
        }
        // Nor does it depend on its level, so the least weight becomes zero and the codes are finest.
        let (mut least, (full, rest)) = (f32x16::splat(simd, 0.0), weights.as_chunks::<LANES>());
        for vector in full {
            least = least.min(load_vector(simd, vector));
        }
        let least = rest.iter().fold(least.reduce_min(), |least, &it| least.min(it));
        let scale = 1.0 / ((dot(simd, weights, weights) + slots * least * least).sqrt() + 1e-12);
        weights.iter_mut().for_each(|weight| *weight = valid_weight((*weight - least) * scale));
        true
    })
}
