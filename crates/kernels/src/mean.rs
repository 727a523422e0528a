//! Mean pooling: the neurons compete at every move, and `up` is the root of their mean activation.

use areanet_graph::{Field, Fields, Grid, Window};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::activation::Contest;
use crate::floats::Floats;
use crate::runs::Runs;
use crate::simd::{Isa, LANES, Vector, load, load_vector, vectors, vectors_mut};
use crate::up::{Up, UpScratch};

/// What mean pooling needs of an area.
pub struct Mean<'a> {
    /// The activation's threshold.
    pub threshold: f32,
    /// The move to learn at.
    pub shift: usize,
    /// The matches at that move are added here, unless it is empty.
    pub sample: &'a mut [f32],
}

impl Up<'_> {
    /// Writes `up = sqrt(mean over moves of max(0, match − θ))`, with each move's own `θ`.
    pub fn mean(self, isa: Isa, up: &mut [f32], mean: Mean, scratch: &mut UpScratch) {
        let moves = self.fields.moves().len();
        let mut room = std::mem::take(&mut scratch.every_move);
        let fits = room.at_least(moves * up.len());
        self.every_move(isa, &self.view.runs, fits, scratch);
        dispatch!(isa, simd => {
            self.scale(simd, vectors_mut(fits));
            add(mean.sample, &fits[mean.shift * up.len()..]);
            self.compete(simd, vectors_mut(fits), mean.threshold);
            sum(simd, vectors(fits), vectors_mut(up));
            root_of_mean(up, moves);
        });
        scratch.every_move = room;
    }

    /// Turns what [`Up::every_move`] gave into matches.
    #[inline(always)]
    fn scale<S: Simd>(self, simd: S, fits: &mut [Vector]) {
        let (unit, scales) = (self.tile.precision.unit(), vectors(&self.tile.scales));
        for fits in fits.chunks_exact_mut(scales.len()) {
            for (fits, scales) in fits.iter_mut().zip(scales) {
                (load_vector(simd, fits).max(0.0) * (load_vector(simd, scales) * unit))
                    .store_array(fits);
            }
        }
    }

    /// Turns each move's matches into `max(0, match − θ)`.
    #[inline(always)]
    fn compete<S: Simd>(self, simd: S, fits: &mut [Vector], threshold: f32) {
        let size = self.bank.neurons();
        for fits in fits.chunks_exact_mut(size.div_ceil(LANES)) {
            let cut = Contest::new(simd, fits, None, size).summary(Some(threshold)).cut;
            for fits in fits {
                (load_vector(simd, fits) - cut).max(0.0).store_array(fits);
            }
        }
    }
}

/// The windows of a tied layer, cut into rows of positions. Its kernels are the same everywhere, so
/// each position competes once, however many windows cover it.
#[derive(Clone, Debug)]
pub struct Rows {
    /// Each row as an area of its own, with a move for each position.
    fields: Fields,
    runs: Runs,
    grid: Grid,
    /// `[down, across]`, in positions: a window's extent, and the distance to the next.
    moves: [usize; 2],
    stride: [usize; 2],
}

/// One row of positions in one frame.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub struct Row {
    /// By column of areas, the activations summed over that column's positions.
    sums: Floats,
    /// By position, the matches. Kept only for a frame that is learned.
    matches: Floats,
}

impl Rows {
    /// For a tied layer of this shape, unless its windows leave gaps or share no lattice.
    pub fn new(fields: &Fields, grid: Grid) -> Option<Self> {
        let Field::Window(window @ Window { moves, step, .. }) = fields.field() else {
            return None;
        };
        let stride = window.stride.map(|stride| stride / step);
        let tiles =
            |axis: usize| window.stride[axis].is_multiple_of(step) && stride[axis] <= moves[axis];
        (tiles(0) && tiles(1)).then(|| {
            let height = (grid.height - 1) * stride[0] + moves[0];
            let across = (grid.width - 1) * stride[1] + moves[1];
            let row = Window { moves: [1, across], stride: [step, 1], ..window };
            let fields = Fields::windows(row, fields.source(), Grid { height, width: 1, ..grid });
            Self { runs: Runs::new(fields.moves(), fields.move_row()), fields, grid, moves, stride }
        })
    }

    /// How many rows there are.
    pub fn count(&self) -> usize {
        self.fields.areas()
    }

    /// The positions in all rows.
    pub fn positions(&self) -> usize {
        self.count() * self.fields.moves().len()
    }

    /// Lets the kernels of `up` compete along the row that its `area` names.
    pub fn compete(
        &self,
        isa: Isa,
        up: Up,
        (threshold, is_learned): (f32, bool),
        row: &mut Row,
        scratch: &mut UpScratch,
    ) {
        let (up, size) =
            (Up { fields: &self.fields, ..up }, self.grid.size.next_multiple_of(LANES));
        let mut room = std::mem::take(&mut scratch.every_move);
        let fits = room.at_least(self.fields.moves().len() * size);
        up.every_move(isa, &self.runs, fits, scratch);
        dispatch!(isa, simd => {
            up.scale(simd, vectors_mut(fits));
            if is_learned {
                row.matches.at_least(fits.len()).copy_from_slice(fits);
            }
            up.compete(simd, vectors_mut(fits), threshold);
            let columns = row.sums.at_least(self.grid.width * size).chunks_exact_mut(size);
            for (column, sums) in columns.enumerate() {
                let fits = &fits[column * self.stride[1] * size..][..self.moves[1] * size];
                sum(simd, vectors(fits), vectors_mut(sums));
            }
        });
        scratch.every_move = room;
    }

    /// What [`Up::mean`] gives for an area, from all the `rows`.
    pub fn mean(&self, isa: Isa, rows: &[Row], area: usize, up: &mut [f32], mean: Mean) {
        let (column, size) = (area % self.grid.width, up.len());
        let rows = &rows[area / self.grid.width * self.stride[0]..][..self.moves[0]];
        dispatch!(isa, simd => {
            for (start, up) in (column * size..).step_by(LANES).zip(vectors_mut(up)) {
                let mut sum = f32x16::splat(simd, 0.0);
                for row in rows {
                    sum += load(simd, &row.sums, start);
                }
                sum.store_array(up);
            }
            root_of_mean(up, self.moves[0] * self.moves[1]);
            if !mean.sample.is_empty() {
                let position = column * self.stride[1] + mean.shift % self.moves[1];
                add(mean.sample, &rows[mean.shift / self.moves[1]].matches[position * size..]);
            }
        });
    }
}

/// Sums runs of vectors that are each as long as `sums`.
#[inline(always)]
fn sum<S: Simd>(simd: S, runs: &[Vector], sums: &mut [Vector]) {
    let (first, rest) = runs.split_at(sums.len());
    for (sum, first) in sums.iter_mut().zip(first) {
        load_vector(simd, first).store_array(sum);
    }
    for run in rest.chunks_exact(sums.len()) {
        for (sum, term) in sums.iter_mut().zip(run) {
            (load_vector(simd, sum) + load_vector(simd, term)).store_array(sum);
        }
    }
}

#[inline(always)]
fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

#[inline(always)]
fn root_of_mean(sums: &mut [f32], count: usize) {
    let share = 1.0 / count as f32;
    // Adding zero clears a −0, as in `Pooler::end`.
    sums.iter_mut().for_each(|sum| *sum = (*sum * share + 0.0).sqrt());
}
