//! The two linear voters of the `trust` head: softmax regression on the input, quick and slow.

use areanet_kernels::{Codes, Isa, vectors};

/// The step of each voter.
pub(super) const STEPS: [f32; 2] = [0.5, 0.04];
/// An input of `½ + z / 16` is read as `z`, and as so many triangular bumps between ±2.5.
const BUMPS: usize = 12;
/// Up to so many classes, wide vectors do not repay their call.
const FEW: usize = 12;

/// Calls `visit(row, value)` for a bias, and for `z` and the two nearest bumps of each input that is
/// not neutral.
#[inline(always)]
fn for_each_feature(inputs: &Codes, mut visit: impl FnMut(usize, f32)) {
    visit(0, 1.0);
    for (index, input) in inputs.iter().enumerate().filter(|it| it.1 != 0.5) {
        let (first, z) = (1 + index * (BUMPS + 1), 16.0 * (input.min(1.0) - 0.5));
        let place = (z / 5.0 + 0.5).clamp(0.0, 1.0) * (BUMPS - 1) as f32;
        let lower = (place as u8 as usize).min(BUMPS - 2);
        let (bump, share) = (first + 1 + lower, place - f32::from(lower as u8));
        visit(first, z);
        visit(bump, 1.0 - share);
        visit(bump + 1, share);
    }
}

/// Calls `$body` with `$row` as an array where it is short, so that it stays in registers.
macro_rules! at_its_length {
    ($row:ident => $body:expr) => { at_its_length!($row => $body; 4 6 8) };
    ($row:ident => $body:expr; $($length:literal)*) => {
        match $row.len() {
            $($length => {
                let mut own: [f32; $length] = std::array::from_fn(|at| $row[at]);
                { let $row = &mut own[..]; $body };
                $row.copy_from_slice(&own);
            })*
            _ => $body,
        }
    };
}

/// `row += scale · other`.
#[inline(always)]
fn add_scaled(isa: Isa, row: &mut [f32], scale: f32, other: &[f32]) {
    if row.len() > STEPS.len() * FEW {
        return vectors::add_scaled(isa, row, scale, other);
    }
    row.iter_mut().zip(other).for_each(|(value, other)| *value += scale * other);
}

pub(super) struct Logistic {
    /// By feature, voter and class.
    pub weights: Vec<f32>,
    classes: usize,
}

impl Logistic {
    pub fn new(inputs: usize, classes: usize) -> Self {
        let mut new = Self { weights: Vec::new(), classes };
        new.widen(inputs);
        new
    }

    pub fn widen(&mut self, inputs: usize) {
        self.weights.resize((1 + inputs * (BUMPS + 1)) * STEPS.len() * self.classes, 0.0);
    }

    pub fn grow(&mut self, classes: usize) {
        let mut grown = vec![0.0; self.weights.len() / self.classes * classes];
        for (new, old) in grown.chunks_mut(classes).zip(self.weights.chunks(self.classes)) {
            new[..old.len()].copy_from_slice(old);
        }
        *self = Self { weights: grown, classes };
    }

    /// Writes each voter's probabilities to `votes`, which start at zero.
    pub fn vote(&self, isa: Isa, inputs: &Codes, votes: &mut [f32]) {
        at_its_length!(votes => for_each_feature(inputs, #[inline(always)] |row, value| {
            add_scaled(isa, votes, value, &self.weights[row * votes.len()..][..votes.len()]);
        }));
        votes.chunks_exact_mut(self.classes).for_each(|votes| softmax(isa, votes));
    }

    /// `w += step · (target − vote) · x / |x|`. It uses up `votes`.
    pub fn learn(&mut self, isa: Isa, inputs: &Codes, votes: &mut [f32], label: usize) {
        let mut squares = 0.0_f32;
        for_each_feature(inputs, |_, value| squares += value * value);
        let length = squares.sqrt();
        for (votes, step) in votes.chunks_exact_mut(self.classes).zip(STEPS) {
            votes[label] -= 1.0;
            votes.iter_mut().for_each(|error| *error *= step / length);
        }
        at_its_length!(votes => for_each_feature(inputs, #[inline(always)] |row, value| {
            add_scaled(isa, &mut self.weights[row * votes.len()..][..votes.len()], -value, votes);
        }));
    }
}

/// Turns scores into probabilities, with the same bits on every machine.
pub(super) fn softmax(isa: Isa, scores: &mut [f32]) {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    // The floor keeps later products out of the slow subnormal range.
    scores.iter_mut().for_each(|score| *score = (*score - top).max(-30.0));
    if scores.len() > FEW {
        vectors::exp(isa, scores);
    } else {
        scores.iter_mut().for_each(|score| *score = libm::expf(*score));
    }
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}
