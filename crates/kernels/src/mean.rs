//! Mean and `rms` pooling: the neurons compete at every move, and `up` is the root of a mean.

use areanet_graph::{Field, Fields, Grid, Window};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::activation::Contest;
use crate::floats::Floats;
use crate::runs::Runs;
use crate::simd::{Isa, LANES, Vector, load, load_vector, vectors, vectors_mut};
use crate::up::{Up, UpScratch};

/// What a root mean square is multiplied by, so that it fills as many codes as the root of a mean.
pub(crate) const RMS_GAIN: f32 = 2.0;

/// What each move adds to the mean.
#[derive(Clone, Copy)]
pub struct Term {
    /// The activation's threshold.
    pub threshold: f32,
    /// Whether the activation is doubled and squared, as under `rms` pooling.
    pub is_squared: bool,
}

/// What mean pooling needs of an area.
pub struct Mean<'a> {
    /// What is averaged.
    pub term: Term,
    /// The move to learn at.
    pub shift: usize,
    /// The matches at that move are added here, unless it is empty.
    pub sample: &'a mut [f32],
}

impl Up<'_> {
    /// Writes `up = sqrt(mean over moves of the term)`, with each move's own `θ`.
    pub fn mean(self, isa: Isa, up: &mut [f32], mean: Mean, scratch: &mut UpScratch) {
        let moves = self.fields.moves().len();
        let mut room = std::mem::take(&mut scratch.every_move);
        let fits = room.at_least(moves * up.len());
        self.every_move(isa, &self.view.runs, fits, scratch);
        dispatch!(isa, simd => {
            self.scale(simd, vectors_mut(fits));
            add(mean.sample, &fits[mean.shift * up.len()..]);
            self.compete(simd, vectors_mut(fits), mean.term, &mut []);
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

    /// Turns each move's matches into terms, from `max(0, match − θ)`. `cuts` gets each `θ`, unless it is empty.
    #[inline(always)]
    fn compete<S: Simd>(self, simd: S, fits: &mut [Vector], term: Term, cuts: &mut [f32]) {
        let size = self.bank.neurons();
        for (shift, fits) in fits.chunks_exact_mut(size.div_ceil(LANES)).enumerate() {
            let cut = Contest::new(simd, fits, None, size).summary(Some(term.threshold)).cut;
            cuts.get_mut(shift).into_iter().for_each(|it| *it = cut);
            for fits in fits {
                let above = (load_vector(simd, fits) - cut).max(0.0);
                let gain = RMS_GAIN * RMS_GAIN;
                if term.is_squared { above * above * gain } else { above }.store_array(fits);
            }
        }
    }
}

/// The windows of a tied layer, cut into rows of positions. Its kernels are the same everywhere, so
/// each position competes once, however many windows cover it.
#[derive(Clone, Debug)]
pub struct Rows {
    /// Each row as an area of its own, with a move for each position.
    pub(crate) fields: Fields,
    runs: Runs,
    pub(crate) grid: Grid,
    /// `[down, across]`, in positions: a window's extent, and the distance to the next.
    pub(crate) moves: [usize; 2],
    pub(crate) stride: [usize; 2],
}

/// One row of positions in one frame.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub struct Row {
    /// By column of areas, the activations summed over that column's positions.
    sums: Floats,
    /// By position, the matches, which are kept only for a frame that is learned, and `θ`.
    pub(crate) matches: Floats,
    pub(crate) cuts: Vec<f32>,
}

impl Rows {
    /// How many positions the windows of a layer cover, down and across, unless they leave gaps or
    /// share no lattice.
    pub fn lattice(window: Window, grid: Grid) -> Option<[usize; 2]> {
        let Window { moves, step, stride, .. } = window;
        let along = |axis: usize, areas: usize| {
            (stride[axis].is_multiple_of(step) && stride[axis] / step <= moves[axis])
                .then(|| (areas - 1) * (stride[axis] / step) + moves[axis])
        };
        Some([along(0, grid.height)?, along(1, grid.width)?])
    }

    /// For a tied layer of this shape, if it has a [lattice](Rows::lattice).
    pub fn new(fields: &Fields, grid: Grid) -> Option<Self> {
        let Field::Window(window @ Window { moves, step, .. }) = fields.field() else {
            return None;
        };
        let [height, across] = Self::lattice(window, grid)?;
        let row = Window { moves: [1, across], stride: [step, 1], ..window };
        let fields = Fields::windows(row, fields.source(), Grid { height, width: 1, ..grid });
        let (runs, stride) = (Runs::new(fields.moves(), fields.move_row()), window.stride);
        Some(Self { runs, fields, grid, moves, stride: stride.map(|stride| stride / step) })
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
        (term, is_learned): (Term, bool),
        row: &mut Row,
        scratch: &mut UpScratch,
    ) {
        let (up, size) =
            (Up { fields: &self.fields, ..up }, self.grid.size.next_multiple_of(LANES));
        let mut room = std::mem::take(&mut scratch.every_move);
        let fits = room.at_least(self.fields.moves().len() * size);
        row.cuts.resize(self.fields.moves().len(), 0.0);
        up.every_move(isa, &self.runs, fits, scratch);
        dispatch!(isa, simd => {
            up.scale(simd, vectors_mut(fits));
            if is_learned {
                row.matches.at_least(fits.len()).copy_from_slice(fits);
            }
            up.compete(simd, vectors_mut(fits), term, &mut row.cuts);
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
