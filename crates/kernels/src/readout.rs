//! The cache of a linear head's weights.

use areanet_graph::Bank;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::codes::{AreaCodes, Codes, FULL_CODE, Precision};
use crate::floats::{Floats, Line};
use crate::matching::{Match, Matching};
use crate::simd::{
    Isa, LANES, dot, dot_words, load_vector, store, vectors, vectors_mut, word_sums,
};
use crate::tile::code_gain;

/// A label has few neurons and many sources, so here the sources lie in the lanes. All classes
/// share one scale, because their sums are compared as they are.
#[derive(Clone, Debug, PartialEq)]
pub struct Readout {
    /// Each class's weights, with zeros where they are cut.
    rows: Vec<Codes>,
    /// The weight that a code of 1 stands for.
    unit: f32,
    /// By source, `1 / |w|` over its codes. Empty if nothing flows down.
    source_scales: Floats,
    /// By class, what stands in for `−w·mean` where sources are standardised. None is below zero.
    offsets: Vec<f32>,
    /// By class, its strongest weight and `w·mean`.
    strongest: Vec<f32>,
    usual: Vec<f32>,
}

impl Readout {
    /// The cache of `bank`. `means` is empty unless the sources are standardised.
    pub fn new(
        isa: Isa,
        bank: &Bank,
        means: &[f32],
        precision: Precision,
        flows_down: bool,
    ) -> Self {
        let rows = vec![Codes::zeros(bank.slots(), precision)];
        let source_scales = Floats::zeros(if flows_down { bank.slots() + LANES } else { 0 });
        let (offsets, strongest, usual) = Default::default();
        let mut readout = Self { rows, unit: 0.0, source_scales, offsets, strongest, usual };
        readout.refresh(isa, bank, means);
        readout
    }

    /// Reads the weights again.
    pub fn refresh(&mut self, isa: Isa, bank: &Bank, means: &[f32]) {
        self.refresh_some(isa, bank, means, &|_| true);
    }

    /// The same, where `means` and all classes but those that have `changed` are as they were.
    pub fn refresh_some(
        &mut self,
        isa: Isa,
        bank: &Bank,
        means: &[f32],
        changed: &dyn Fn(usize) -> bool,
    ) {
        let largest = |values: &[f32]| values.iter().copied().fold(0.0, f32::max);
        let earlier = largest(&self.strongest);
        self.strongest.resize(bank.neurons(), 0.0);
        self.usual.resize(bank.neurons(), 0.0);
        let precision = self.rows[0].precision();
        self.rows.resize_with(bank.neurons(), || Codes::zeros(bank.slots(), precision));
        let mut row = Floats::zeros(bank.slots());
        dispatch!(isa, simd => {
            for (class, strongest) in self.strongest.iter_mut().enumerate() {
                if changed(class) {
                    *strongest = bank.kernel(class).strongest();
                }
            }
            let strongest = largest(&self.strongest);
            let (gain, unit) = match precision {
                Precision::Byte => (code_gain(strongest) / FULL_CODE, strongest / FULL_CODE),
                Precision::Float => (1.0, 1.0),
            };
            self.unit = unit;
            for (class, codes) in self.rows.iter_mut().enumerate() {
                if strongest == earlier && !changed(class) {
                    continue;
                }
                let kernel = bank.kernel(class);
                if kernel.is_full() {
                    row.iter_mut().zip(kernel.weights).for_each(|(value, weight)| *value = weight * gain);
                } else {
                    row.fill(0.0);
                    kernel.for_each_slot(#[inline(always)] |place, slot| row[slot] = kernel.weights[place] * gain);
                }
                codes.set_floats(isa, &row);
                if !means.is_empty() {
                    codes.decode(simd, &mut row);
                    self.usual[class] = dot(simd, means, &row) * (unit / codes.precision().unit());
                }
            }
            let highest = largest(&self.usual);
            self.offsets.clear();
            self.offsets.extend(self.usual.iter().map(|usual| highest - usual));
            if !self.source_scales.is_empty() {
                for start in (0..bank.slots()).step_by(LANES) {
                    let mut squares = f32x16::splat(simd, 0.0);
                    for row in &self.rows {
                        let [codes] = row.load_codes(simd, start);
                        squares += codes * codes;
                    }
                    store(squares, &mut self.source_scales, start);
                }
                let cosine = Matching { form: Match::Cosine, epsilon: 0.0 };
                self.source_scales.iter_mut().for_each(|scale| *scale = cosine.weight_scale(0.0, *scale, 1));
            }
        });
    }

    /// Adds `w·a` to each class's entry in `z`.
    pub fn add_up(&self, isa: Isa, sources: &Codes, z: &mut [f32]) {
        let unit = self.unit * sources.precision().unit();
        let lines = sources.lines();
        dispatch!(isa, simd => for ((z, row), offset) in z.iter_mut().zip(&self.rows).zip(&self.offsets) {
            *z += offset + unit * match sources.precision() {
                Precision::Byte if lines.len() <= FEW_LINES => dot_few(simd, lines, &row.words.0),
                Precision::Byte => dot_lines::<_, true>(simd, lines, row.lines()),
                Precision::Float => dot_lines::<_, false>(simd, lines, row.lines()),
            };
        });
    }

    /// Lists the classes that are active in `label`, each with `a / sqrt(|a|² + ε)`, and says
    /// whether `expected` changed.
    pub fn expect(
        isa: Isa,
        label: &AreaCodes,
        epsilon: f32,
        expected: &mut Vec<(usize, f32)>,
    ) -> bool {
        let (known, mut energy) = (expected.len(), 0.0);
        label.for_each_active(isa, |class, activation| {
            energy += activation * activation;
            expected.push((class, activation));
        });
        let scale =
            Matching { form: Match::Cosine, epsilon }.activation_scale(0.0, energy, 1.0, 1.0);
        expected[known..].iter_mut().for_each(|(_, activation)| *activation *= scale);
        let changed = expected[..known] != expected[known..];
        expected.copy_within(known.., 0);
        expected.truncate(expected.len() - known);
        changed
    }

    /// `down`, the cosine with what [`Readout::expect`] lists, for `N` vectors of sources from `first` on.
    #[inline(always)]
    pub(crate) fn down<S: Simd, const N: usize>(
        &self,
        simd: S,
        expected: &[(usize, f32)],
        first: usize,
    ) -> [f32x16<S>; N] {
        let mut sums = [f32x16::splat(simd, 0.0); N];
        for &(class, activation) in expected {
            let codes = self.rows[class].load_codes::<S, N>(simd, first);
            for (sum, codes) in sums.iter_mut().zip(codes) {
                *sum += codes * activation;
            }
        }
        let scales = vectors(&self.source_scales[first..][..N * LANES]);
        for (sum, scales) in sums.iter_mut().zip(scales) {
            *sum *= load_vector(simd, scales);
        }
        sums
    }

    /// Adds `share · down` for the sources from `first` on. The padding gets values of no meaning.
    pub fn add_down(
        &self,
        isa: Isa,
        expected: &[(usize, f32)],
        first: usize,
        share: f32,
        down: &mut [f32],
    ) {
        dispatch!(isa, simd => for (start, down) in (first..).step_by(LANES).zip(vectors_mut(down)) {
            let [cosines] = self.down(simd, expected, start);
            (load_vector(simd, down) + cosines * share).store_array(down);
        });
    }

    /// The memory it holds.
    pub fn bytes(&self) -> usize {
        let rows = self.rows.iter().map(|row| size_of::<Codes>() + row.bytes().len());
        size_of::<Self>() + rows.sum::<usize>() + size_of_val(&*self.source_scales)
    }
}

/// The products of so many lines of bytes sum to less than 2²⁴, and so exactly in any order.
const FEW_LINES: usize = 16;

#[inline(always)]
fn dot_few<S: Simd>(simd: S, a: &[Line], w: &[Line]) -> f32 {
    let mut sum = u32x16::splat(simd, 0);
    for (a, w) in a.iter().zip(w) {
        sum = dot_words::<S, true>(sum, a.load(simd), w.load(simd));
    }
    sum.reduce_sum() as i32 as f32
}

#[inline(always)]
fn dot_lines<S: Simd, const BYTES: bool>(simd: S, a: &[Line], w: &[Line]) -> f32 {
    let mut sums = [u32x16::splat(simd, 0); 4];
    let ((a_fours, a), (w_fours, w)) = (a.as_chunks::<4>(), w.as_chunks::<4>());
    for (a, w) in a_fours.iter().zip(w_fours) {
        for (part, sum) in sums.iter_mut().enumerate() {
            *sum = dot_words::<S, BYTES>(*sum, a[part].load(simd), w[part].load(simd));
        }
    }
    for (a, w) in a.iter().zip(w) {
        sums[0] = dot_words::<S, BYTES>(sums[0], a.load(simd), w.load(simd));
    }
    let first = word_sums::<S, BYTES>(sums[0]) + word_sums::<S, BYTES>(sums[1]);
    (first + (word_sums::<S, BYTES>(sums[2]) + word_sums::<S, BYTES>(sums[3]))).reduce_sum()
}
