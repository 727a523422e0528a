//! A running covariance, and the filter that takes it out.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::product::square_product;
use crate::simd::{Isa, LANES, dot};

/// The most values that can be whitened together. Fitting a filter takes their number cubed.
pub const MAX_WHITENED: usize = 1024;

/// The moments forget at this many samples, so that they follow a stream that drifts.
const MEMORY: u64 = 1 << 16;

/// The frames before the first fit, and the most between two fits.
const FIRST_FIT: u64 = 8;
const LONGEST_INTERVAL: u64 = 2048;

/// More than the lowest floor needs. Only a damaged covariance would go on for longer.
const MOST_ITERATIONS: usize = 40;

/// The samples that a whitener takes from a frame, where it has that many places to choose from.
const SAMPLES: usize = 8;

/// Whitens vectors: `z = gain · (C + λ·I)^(−½) · (x − mean)`, where `C` is their covariance and
/// `λ = floor · mean variance + 10⁻⁶`. The gain gives `z` a mean variance of 1. To standardise
/// instead, `C` keeps only its diagonal. The rows of each matrix are padded to whole vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Whitener {
    /// The running mean of `x`.
    means: Vec<f32>,
    /// `C`, or its diagonal.
    covariance: Vec<f32>,
    /// As of the last fit, the matrix's rows that are in use, or its diagonal.
    pub(crate) filter: Vec<f32>,
    /// As of the last fit, what the filter gives for the mean.
    pub(crate) offsets: Vec<f32>,
    /// The entries of `z` that are in use.
    outputs: Range<usize>,
    is_diagonal: bool,
}

impl Whitener {
    /// For vectors of `size`. It gives zeros until it is fitted.
    pub(crate) fn new(size: usize, outputs: Range<usize>, is_diagonal: bool) -> Self {
        let row = if is_diagonal { 1 } else { size.next_multiple_of(LANES) };
        Self {
            means: vec![0.0; size],
            covariance: vec![0.0; size * row],
            filter: vec![0.0; outputs.len() * row],
            offsets: vec![0.0; outputs.len()],
            outputs,
            is_diagonal,
        }
    }

    pub(crate) fn is_diagonal(&self) -> bool {
        self.is_diagonal
    }

    /// Whether a whitener has a filter once it has seen so many frames.
    pub(crate) fn is_fitted(frames: u64) -> bool {
        frames >= FIRST_FIT
    }

    /// Takes in frame number `frame`, from 0, and fits the filter anew if that is due. `read` copies
    /// the vector at one of the frame's `places`.
    pub(crate) fn learn(
        &mut self,
        isa: Isa,
        (frame, places): (u64, usize),
        floor: f32,
        read: impl Fn(usize, &mut [f32]),
    ) {
        let (count, mut sample) = (places.min(SAMPLES) as u64, vec![0.0; self.means.len()]);
        for number in frame * count..(frame + 1) * count {
            // A prime step visits every place in turn, and seldom two neighbours in a row.
            read((number % places as u64 * 2_654_435_761 % places as u64) as usize, &mut sample);
            let rate = 1.0 / (number + 1).min(MEMORY) as f32;
            dispatch!(isa, _simd => self.observe(&mut sample, rate));
        }
        let frames = frame + 1;
        if Self::is_fitted(frames)
            && (frames.is_power_of_two() || frames.is_multiple_of(LONGEST_INTERVAL))
        {
            dispatch!(isa, simd => self.fit(simd, floor));
        }
    }

    /// Takes in one vector at this `rate`. Given the vector `before` it, `C` is the running mean of
    /// `d·dᵀ` with `d = x − before`.
    pub(crate) fn take_in(&mut self, isa: Isa, vector: &[f32], before: Option<&[f32]>, rate: f32) {
        let mut sample = vector.to_vec();
        dispatch!(isa, _simd => if let Some(before) = before {
            for ((gap, mean), before) in sample.iter_mut().zip(&mut self.means).zip(before) {
                *mean = flushed(*mean + rate * (*gap - *mean));
                *gap -= before;
            }
            self.add_outer_product(&sample, |entry, product| entry + rate * (product - entry));
        } else {
            self.observe(&mut sample, rate);
        });
    }

    /// Fits the filter with no gain, for a caller that scales each `z` itself.
    pub(crate) fn fit_once(&mut self, isa: Isa, floor: f32) {
        dispatch!(isa, simd => {
            self.fit_filter(simd, floor);
            self.fit_offsets(simd);
        });
    }

    /// Writes the filter times one vector to `sums`. The filter is symmetric, so its rows serve as
    /// its columns, and a silent entry costs nothing.
    #[inline(always)]
    pub(crate) fn filter_one(&self, vector: &[f32], sums: &mut [f32]) {
        sums.fill(0.0);
        for (row, &value) in self.filter.chunks_exact(sums.len()).zip(vector) {
            if value != 0.0 {
                sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += value * weight);
            }
        }
    }

    /// With `d = x − mean`: `mean += rate · d` and `C = (1 − rate) · (C + rate · d·dᵀ)`.
    #[inline(always)]
    fn observe(&mut self, sample: &mut [f32], rate: f32) {
        for (gap, mean) in sample.iter_mut().zip(&mut self.means) {
            *gap = flushed(*gap - *mean);
            *mean = flushed(*mean + rate * *gap);
        }
        self.add_outer_product(sample, |entry, product| (1.0 - rate) * (entry + rate * product));
    }

    /// Replaces each entry of `C` by what `moved` gives for it and that of `sample·sampleᵀ`.
    #[inline(always)]
    fn add_outer_product(&mut self, sample: &[f32], moved: impl Fn(f32, f32) -> f32) {
        let moved = |entry, product| flushed(moved(entry, product));
        if self.is_diagonal {
            for (variance, gap) in self.covariance.iter_mut().zip(sample) {
                *variance = moved(*variance, gap * gap);
            }
            return;
        }
        let rows = self.covariance.chunks_exact_mut(sample.len().next_multiple_of(LANES));
        for (row, own) in rows.zip(sample) {
            for (entry, other) in row.iter_mut().zip(sample) {
                *entry = moved(*entry, own * other);
            }
        }
    }

    #[inline(always)]
    fn fit<S: Simd>(&mut self, simd: S, floor: f32) {
        let lambda = self.fit_filter(simd, floor);
        // With `F = (C + λ·I)^(−½)`, the outputs' covariance `F·C·F` is `I − λ·F²`.
        let squares = dot(simd, &self.filter, &self.filter);
        let variance = 1.0 - lambda * squares / self.outputs.len() as f32;
        if variance > 1e-3 {
            self.filter.iter_mut().for_each(|weight| *weight /= variance.sqrt());
        } else {
            self.filter.fill(0.0);
        }
        self.fit_offsets(simd);
    }

    /// Sets the filter to `(C + λ·I)^(−½)`, and gives `λ`.
    #[inline(always)]
    fn fit_filter<S: Simd>(&mut self, simd: S, floor: f32) -> f32 {
        let (size, row) = (self.means.len(), self.covariance.len() / self.means.len());
        let diagonal = if self.is_diagonal { 1 } else { row + 1 };
        let trace = self.covariance.iter().step_by(diagonal).sum::<f32>().max(0.0);
        let lambda = floor * trace / size as f32 + 1e-6;
        if self.is_diagonal {
            let pairs = self.filter.iter_mut().zip(&self.covariance);
            pairs.for_each(|(gain, variance)| *gain = 1.0 / (variance + lambda).sqrt());
        } else {
            let root = inverse_root(simd, &self.covariance, size, (trace + lambda, lambda));
            self.filter.copy_from_slice(&root[self.outputs.start * row..self.outputs.end * row]);
        }
        lambda
    }

    #[inline(always)]
    fn fit_offsets<S: Simd>(&mut self, simd: S) {
        let row = self.covariance.len() / self.means.len();
        for (index, (offset, row)) in
            self.offsets.iter_mut().zip(self.filter.chunks_exact(row)).enumerate()
        {
            *offset = match self.is_diagonal {
                true => row[0] * self.means[index],
                false => dot(simd, &self.means, row),
            };
        }
    }

    /// Its means, covariance, filter and offsets.
    pub fn parts(&self) -> [&[f32]; 4] {
        [&self.means, &self.covariance, &self.filter, &self.offsets]
    }

    /// The same, to load into.
    pub fn parts_mut(&mut self) -> [&mut [f32]; 4] {
        [&mut self.means, &mut self.covariance, &mut self.filter, &mut self.offsets]
    }

    /// The memory it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.parts().map(size_of_val).iter().sum::<usize>()
    }
}

/// Zero for what would decay into the slow subnormal range.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() > 1e-15 { value } else { 0.0 }
}

/// `(C + λ·I)^(−½)` by the coupled Newton–Schulz iteration, which needs only products. No
/// eigenvalue of `C + λ·I` is above `bound`.
#[inline(always)]
fn inverse_root<S: Simd>(
    simd: S,
    covariance: &[f32],
    size: usize,
    (bound, lambda): (f32, f32),
) -> Vec<f32> {
    let diagonal = size.next_multiple_of(LANES) + 1;
    let mut root: Vec<f32> = covariance.iter().map(|entry| entry / bound).collect();
    root.iter_mut().step_by(diagonal).for_each(|entry| *entry += lambda / bound);
    let [mut inverse, mut step, mut spare] = [(); 3].map(|()| vec![0.0; root.len()]);
    inverse.iter_mut().step_by(diagonal).for_each(|entry| *entry = 1.0);
    // Each eigenvalue of `inverse · root` rises to 1, and the smallest is the last to get there.
    let mut smallest = f64::from(lambda / bound);
    for _ in 0..MOST_ITERATIONS {
        if smallest > 1.0 - 1e-7 {
            break;
        }
        smallest *= (1.5 - 0.5 * smallest).powi(2);
        square_product(simd, size, [&inverse, &root], &mut step);
        step.iter_mut().for_each(|entry| *entry = flushed(-0.5 * *entry));
        step.iter_mut().step_by(diagonal).for_each(|entry| *entry += 1.5);
        square_product(simd, size, [&root, &step], &mut spare);
        root.iter_mut().zip(&spare).for_each(|(entry, &fresh)| *entry = flushed(fresh));
        square_product(simd, size, [&step, &inverse], &mut spare);
        inverse.iter_mut().zip(&spare).for_each(|(entry, &fresh)| *entry = flushed(fresh));
    }
    inverse.iter_mut().for_each(|entry| *entry /= bound.sqrt());
    inverse
}
