//! Standardises or whitens what a projection reads of each source area.

use areanet_graph::Grid;

use crate::codes::{Codes, FULL_CODE, Precision};
use crate::floats::Floats;
use crate::product::Product;
use crate::simd::{Isa, LANES};
use crate::whitener::Whitener;

/// What stands for a source at its mean. Activations cannot be negative, and the centred match
/// takes this off again. It is a whole code.
pub const LEVEL: f32 = 64.0 / FULL_CODE;

/// What a standard deviation adds to [`LEVEL`].
const DEVIATION: f32 = 0.125;

/// What a projection has learned of its source's means and covariances.
#[derive(Clone, Debug, PartialEq)]
pub struct Normaliser {
    /// One for each source area, or one for all where neuron `i` means the same in each.
    pub whiteners: Vec<Whitener>,
    /// The frames that it has learned from.
    pub frames: u64,
    source: Grid,
    floor: f32,
    /// Where each row of a filter starts.
    rows: Vec<usize>,
}

/// A source layer before and after it is normalised.
#[derive(Clone, Debug)]
pub struct Normalised {
    raw: Floats,
    sums: Floats,
    levels: Vec<f32>,
    codes: Codes,
}

impl Normalised {
    /// Room for a layer of this shape.
    pub fn new(source: Grid, precision: Precision) -> Self {
        Self {
            raw: Floats::zeros(source.neurons()),
            sums: Floats::zeros(source.areas() * source.size.next_multiple_of(LANES)),
            levels: vec![0.0; source.neurons()],
            codes: Codes::zeros(source.neurons(), precision),
        }
    }
}

impl Normaliser {
    /// One that has seen nothing. It standardises if `is_diagonal`, and else it whitens.
    pub fn new(is_diagonal: bool, floor: f32, source: Grid, is_shared: bool) -> Self {
        let (size, count) = (source.size, if is_shared { 1 } else { source.areas() });
        Self {
            whiteners: vec![Whitener::new(size, 0..size, is_diagonal); count],
            frames: 0,
            source,
            floor,
            rows: (0..size).map(|row| row * size.next_multiple_of(LANES)).collect(),
        }
    }

    /// Whether it has seen enough frames to pass anything on.
    pub fn is_fitted(&self) -> bool {
        Whitener::is_fitted(self.frames)
    }

    /// `LEVEL + z / 8` within 0..=1, for a source with these `activations`.
    pub fn apply<'a>(&self, isa: Isa, activations: &Codes, work: &'a mut Normalised) -> &'a Codes {
        let (size, areas) = (self.source.size, self.source.areas() / self.whiteners.len());
        let columns = size.next_multiple_of(LANES);

        dispatch!(isa, simd => {
            activations.decode(simd, &mut work.raw);
            let groups = work.raw.chunks(areas * size).zip(work.levels.chunks_mut(areas * size));
            for (whitener, (raw, levels)) in self.whiteners.iter().zip(groups) {
                let (filter, sums) = (&whitener.filter, &mut work.sums[..areas * columns]);
                if whitener.is_diagonal() {
                    for (sums, raw) in sums.chunks_exact_mut(columns).zip(raw.chunks_exact(size)) {
                        for ((sum, value), gain) in sums.iter_mut().zip(raw).zip(filter) {
                            *sum = gain * value;
                        }
                    }
                } else {
                    // The filter is symmetric, so its rows serve as its columns.
                    Product { left: raw, stride: size, right: filter, starts: &self.rows, columns }.write(simd, sums);
                }
                for (levels, sums) in levels.chunks_exact_mut(size).zip(sums.chunks_exact(columns)) {
                    for ((level, sum), offset) in levels.iter_mut().zip(sums).zip(&whitener.offsets) {
                        *level = within_unit(LEVEL + DEVIATION * (sum - offset));
                    }
                }
            }
        });
        work.codes.set_floats(isa, &work.levels);
        &work.codes
    }

    /// Learns from the source that `work` was last given, unless it was silent.
    pub fn learn(&mut self, isa: Isa, work: &Normalised) {
        let (size, areas) = (self.source.size, self.source.areas() / self.whiteners.len());
        if work.raw.iter().all(|&value| value == 0.0) {
            return;
        }
        for (whitener, raw) in self.whiteners.iter_mut().zip(work.raw.chunks(areas * size)) {
            whitener.learn(isa, (self.frames, areas), self.floor, |area, sample| {
                sample.copy_from_slice(&raw[area * size..][..size]);
            });
        }
        self.frames += 1;
    }
}

/// Clamps to 0..=1, and gives zero for what is not a number.
#[inline(always)]
pub(crate) fn within_unit(value: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < 1.0 { value } else { 1.0 }
}
