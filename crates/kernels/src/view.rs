//! A source layer as one projection sees it in one frame.

use areanet_graph::{Field, Fields};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use crate::codes::{Codes, Precision};
use crate::floats::Floats;
use crate::matching::{Match, Matching};
use crate::normalise::LEVEL;
use crate::runs::Runs;
use crate::simd::{Isa, LANES, dot, load_vector, total, vectors, vectors_mut};

/// The spots whose sums are taken together.
const STRETCH: usize = 4 * LANES;

/// The padded source activations, and what `match` needs to know of each place a kernel can be.
///
/// A *spot* numbers those places: a window's first cell, or the area for other fields.
#[derive(Clone, Debug)]
pub struct View {
    pub(crate) codes: Codes,
    /// The codes as floats, and a spare vector.
    pub(crate) values: Floats,
    /// By spot, `Σ a²`.
    energies: Floats,
    /// By spot, `Σ a`. Kept only for the centred match.
    pub(crate) sums: Floats,
    /// By spot, the activations' scale in `match`.
    pub(crate) scales: Floats,
    /// The same sums for single cells, and for the columns of a kernel.
    cells: Floats,
    columns: Floats,
    pub(crate) runs: Runs,
    /// Whether whole words of the source are so seldom zero that looking for them does not pay.
    pub is_dense: bool,
    /// Whether no spot is measured until it is asked for, as [`Packs`](crate::Packs) do their own.
    pub is_lazy: bool,
    /// Whether the source is normalised, so that only a patch's shape says anything.
    is_levelled: bool,
}

impl View {
    /// A silent view.
    pub fn new(fields: &Fields, precision: Precision) -> Self {
        let padded = fields.padded();
        // The spare stretch lets a row of sums run past the last cell.
        let by_spot = || Floats::zeros(padded.areas().max(fields.areas()) + STRETCH);
        Self {
            codes: Codes::zeros(padded.neurons(), precision),
            values: Floats::zeros(padded.neurons() + LANES),
            energies: by_spot(),
            sums: by_spot(),
            scales: by_spot(),
            cells: by_spot(),
            columns: by_spot(),
            is_dense: false,
            is_lazy: false,
            is_levelled: false,
            runs: Runs::new(fields.moves(), fields.move_row()),
        }
    }

    /// Pads the source with what a normaliser gives for the mean, instead of zeros.
    pub fn pad_with_level(&mut self, isa: Isa) {
        self.codes.set_floats(isa, &vec![LEVEL; self.codes.len()]);
        self.is_levelled = true;
    }

    /// Takes the activations of a whole source layer.
    pub fn set_layer(&mut self, fields: &Fields, layer: &Codes) {
        let source = fields.source();
        let rows = if fields.padded() == source { 1 } else { source.height };
        let length = source.neurons() / rows;
        for row in 0..rows {
            let start = fields.cell_of(row * source.width) * source.size;
            self.codes.copy_from(start, layer, row * length..(row + 1) * length);
        }
    }

    /// Works out the sums and scales for the activations that were set.
    pub fn measure(&mut self, isa: Isa, fields: &Fields, matching: Matching) {
        dispatch!(isa, simd => {
            self.codes.decode(simd, &mut self.values);
            if self.is_lazy {
                return;
            }
            let spots = self.sum_kernels::<_, true>(simd, fields);
            match matching.form {
                Match::Distance => return,
                Match::Centred => _ = self.sum_kernels::<_, false>(simd, fields),
                _ => {}
            }
            let (slots, size) = (fields.slots() as f32, fields.source().size as f32);
            let scales = &mut self.scales[..spots.next_multiple_of(LANES)];
            matching.activation_scales(&self.sums, &self.energies, slots, size, scales);
        });
    }

    /// Sums the activations, or their `SQUARES`, at each spot. Returns the number of spots.
    #[inline(always)]
    fn sum_kernels<S: Simd, const SQUARES: bool>(&mut self, simd: S, fields: &Fields) -> usize {
        let padded = fields.padded();
        let values = &self.values[..padded.neurons()];
        let out = if SQUARES { &mut self.energies } else { &mut self.sums };
        if fields.field() == Field::All {
            out[0] = if SQUARES { dot(simd, values, values) } else { total(simd, values) };
            return 1;
        }
        let term = |value: &f32| if SQUARES { value * value } else { *value };
        if padded.size == 1 {
            self.cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = term(value));
        } else {
            for (cell, values) in self.cells.iter_mut().zip(values.chunks_exact(padded.size)) {
                *cell = match padded.size {
                    ..LANES => values.iter().map(term).sum(),
                    _ if SQUARES => dot(simd, values, values),
                    _ => total(simd, values),
                };
            }
        }
        let Field::Window(window) = fields.field() else {
            for (area, out) in out[..fields.areas()].iter_mut().enumerate() {
                // Four sums side by side hide the latency of an addition.
                let ((fours, rest), mut sums) = (fields.cells(area).as_chunks::<4>(), [0.0; 4]);
                for cells in fours {
                    sums.iter_mut()
                        .zip(cells)
                        .for_each(|(sum, &cell)| *sum += self.cells[cell as usize]);
                }
                *out = rest
                    .iter()
                    .fold(sums.iter().sum(), |sum, &cell| sum + self.cells[cell as usize]);
            }
            return fields.areas();
        };
        let [height, width] = window.kernel;
        let tops = (padded.height - height + 1) * padded.width;
        sum_runs(simd, &self.cells, padded.width, height, &mut self.columns, tops);
        sum_runs(simd, &self.columns, 1, width, out, tops - width + 1);
        tops - width + 1
    }

    /// The spot of an area's first move. Other moves add their offset in the move table.
    #[inline(always)]
    pub(crate) fn spot(fields: &Fields, area: usize) -> usize {
        match fields.field() {
            Field::All | Field::Window(_) => fields.origin(area),
            Field::Random(_) | Field::Gaussian { .. } | Field::Sparse(_) => area,
        }
    }

    /// `Σ a²` under an area's kernel at a move. A flat patch of a normalised source counts as silent.
    #[inline]
    pub fn energy(&self, fields: &Fields, area: usize, shift: usize) -> f32 {
        if self.is_lazy {
            let size = fields.source().size;
            let cell =
                |&cell: &u32| &self.values[(fields.origin(area) + cell as usize) * size..][..size];
            return fields.cells(area).iter().flat_map(cell).map(|value| value * value).sum();
        }
        let spot = Self::spot(fields, area) + fields.moves()[shift] as usize;
        if self.is_levelled && self.scales[spot] == 0.0 { 0.0 } else { self.energies[spot] }
    }

    /// The first of an area's moves with the most energy or, in a normalised source, the most shape.
    pub fn loudest_move(&self, fields: &Fields, area: usize) -> usize {
        let loudness = |shift: usize| {
            let spot = Self::spot(fields, area) + fields.moves()[shift] as usize;
            let level = if self.is_levelled {
                self.sums[spot].powi(2) / fields.slots() as f32
            } else {
                0.0
            };
            self.energies[spot] - level
        };
        (0..fields.moves().len())
            .fold(0, |best, shift| if loudness(shift) > loudness(best) { shift } else { best })
    }

    /// The activations in each slot of an area's kernel at a move, times `scale`.
    #[inline]
    pub fn pattern(
        &self,
        isa: Isa,
        fields: &Fields,
        area: usize,
        shift: usize,
        scale: f32,
        out: &mut Vec<f32>,
    ) {
        let size = fields.source().size;
        let values = &self.values[(fields.origin(area) + fields.moves()[shift] as usize) * size..];
        let run = match fields.field() {
            Field::All => fields.source().areas(),
            Field::Window(window) => window.kernel[1],
            Field::Random(_) | Field::Gaussian { .. } | Field::Sparse(_) => 1,
        };
        let (length, cells) = (run * size, fields.cells(area));
        if length == 1 {
            out.resize(fields.slots(), 0.0);
            let cells = out.iter_mut().zip(cells);
            return cells.for_each(|(out, &cell)| *out = values[cell as usize] * scale);
        }
        // Whole vectors are copied, and each run overwrites what the one before left over.
        let padded = length.next_multiple_of(LANES);
        out.resize(fields.slots() + padded - length, 0.0);
        dispatch!(isa, simd => {
            let (mut rank, out) = (0, &mut out[..]);
            while let Some(&cell) = cells.get(rank) {
                let values = vectors(&values[cell as usize * size..][..padded]);
                for (out, values) in vectors_mut(&mut out[rank * size..][..padded]).iter_mut().zip(values) {
                    (load_vector(simd, values) * scale).store_array(out);
                }
                rank += run;
            }
        });
        out.truncate(fields.slots());
    }
}

/// `out[i] = Σ values[i + k·gap]` over `k < terms`, for each `i < count`.
#[inline(always)]
fn sum_runs<S: Simd>(
    simd: S,
    values: &[f32],
    gap: usize,
    terms: usize,
    out: &mut [f32],
    count: usize,
) {
    // Four vectors at a time share the loop over the terms and its bounds check.
    for (start, out) in (0..count).step_by(STRETCH).zip(out.as_chunks_mut::<STRETCH>().0) {
        let mut sums = [f32x16::splat(simd, 0.0); STRETCH / LANES];
        for term in 0..terms {
            let values = vectors(&values[start + term * gap..][..STRETCH]);
            for (sum, values) in sums.iter_mut().zip(values) {
                *sum += load_vector(simd, values);
            }
        }
        for (sum, out) in sums.iter().zip(vectors_mut(out)) {
            sum.store_array(out);
        }
    }
}
