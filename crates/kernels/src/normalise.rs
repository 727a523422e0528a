//! Standardises or whitens what a projection reads of each source area.

use areanet_graph::Grid;

use crate::codes::{Codes, FULL_CODE, Precision};
use crate::floats::Floats;
use crate::product::Product;
use crate::simd::{Isa, LANES, dot};
use crate::whitener::Whitener;

/// What stands for a source at its mean. Activations cannot be negative, and the centred match
/// takes this off again. It is a whole code.
pub const LEVEL: f32 = 64.0 / FULL_CODE;

/// What a standard deviation adds to [`LEVEL`].
const DEVIATION: f32 = 0.125;

/// What a normaliser takes together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Each source area, for as long as the layer learns.
    Areas {
        /// Whether it only standardises.
        is_diagonal: bool,
        /// Whether all areas have one whitener.
        is_shared: bool,
    },
    /// The whole source. That is dear to fit, so it is done once.
    Whole {
        /// Whether the covariance is that of the change within clips.
        is_slow: bool,
        /// How many frames it learns from.
        frames: u64,
    },
}

/// What a projection has learned of its source's means and covariances.
#[derive(Clone, Debug, PartialEq)]
pub struct Normaliser {
    /// One for each source area, or one for all where neuron `i` means the same in each.
    pub whiteners: Vec<Whitener>,
    /// The frames that it has learned from.
    pub frames: u64,
    /// The latest frame, while a slow one learns. Empty in any other.
    pub previous: Vec<f32>,
    scope: Scope,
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
    /// One that has seen nothing.
    pub fn new(scope: Scope, floor: f32, source: Grid) -> Self {
        let (source, is_diagonal, count) = match scope {
            Scope::Areas { is_diagonal, is_shared } => {
                (source, is_diagonal, if is_shared { 1 } else { source.areas() })
            }
            Scope::Whole { .. } => (Grid { height: 1, width: 1, size: source.neurons() }, false, 1),
        };
        let (size, is_slow) = (source.size, matches!(scope, Scope::Whole { is_slow: true, .. }));
        Self {
            whiteners: vec![Whitener::new(size, 0..size, is_diagonal); count],
            frames: 0,
            previous: vec![0.0; if is_slow { size } else { 0 }],
            scope,
            source,
            floor,
            rows: (0..size).map(|row| row * size.next_multiple_of(LANES)).collect(),
        }
    }

    /// Whether it has seen enough frames to pass anything on.
    pub fn is_fitted(&self) -> bool {
        match self.scope {
            Scope::Areas { .. } => Whitener::is_fitted(self.frames),
            Scope::Whole { frames, .. } => self.frames >= frames,
        }
    }

    /// `LEVEL + z / 8` within 0..=1, for a source with these `activations`.
    pub fn apply<'a>(&self, isa: Isa, activations: &Codes, work: &'a mut Normalised) -> &'a Codes {
        let (size, areas) = (self.source.size, self.source.areas() / self.whiteners.len());
        let columns = size.next_multiple_of(LANES);

        dispatch!(isa, simd => if let Scope::Whole { .. } = self.scope {
            activations.decode(simd, &mut work.raw);
            let z = &mut work.sums[..columns];
            z.fill(0.0);
            if self.is_fitted() {
                self.whiteners[0].filter_one(&work.raw[..size], z);
                z.iter_mut().zip(&self.whiteners[0].offsets).for_each(|(z, offset)| *z -= offset);
            }
            // Its length says more of the frame's contrast than of what it shows.
            let gain = DEVIATION / (dot(simd, z, z) / size as f32 + 1e-12).sqrt();
            for (level, z) in work.levels.iter_mut().zip(&*z) {
                *level = within_unit(LEVEL + gain * z);
            }
        } else {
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
                } else if areas == 1 {
                    // The filters of a whole layer outgrow the cache, so each row that is passed over counts.
                    whitener.filter_one(raw, sums);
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

    /// Learns from the source that `work` was last given, unless it was silent. It `follows` the
    /// frame before if both are of one clip.
    pub fn learn(&mut self, isa: Isa, work: &Normalised, follows: bool) {
        let (size, areas) = (self.source.size, self.source.areas() / self.whiteners.len());
        if work.raw.iter().all(|&value| value == 0.0) {
            return;
        }
        if let Scope::Whole { is_slow, frames } = self.scope {
            let (whitener, raw) = (&mut self.whiteners[0], &work.raw[..size]);
            let before = if follows && self.frames > 0 { &self.previous } else { raw };
            self.frames += 1;
            whitener.take_in(isa, raw, is_slow.then_some(before), 1.0 / self.frames as f32);
            // The last frame would otherwise stay in the model for ever.
            let keeps = f32::from(self.frames < frames);
            self.previous.iter_mut().zip(raw).for_each(|(previous, raw)| *previous = keeps * raw);
            if self.frames == frames {
                whitener.fit_once(isa, self.floor);
            }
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
