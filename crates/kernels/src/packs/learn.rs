//! The winners' learning in packed areas.

use areanet_graph::{Area, valid_weight};
use bytemuck::{cast, cast_slice};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use super::lanes::{across, first_best, spread};
use super::{PackRun, UNIT};
use crate::codes::widen;
use crate::fairness::{conscience, faded, win_rate_step};
use crate::floats::Line;
use crate::memory::prefetch;
use crate::simd::{Isa, LANES, Vector, load_vector, narrow, vectors};
use crate::tile::code_gain;

/// How many areas ahead weights are fetched.
const LOOK_AHEAD: usize = 12;

/// What one frame gives a run of packs to learn.
pub struct PackLesson<'a> {
    /// Each area's patch.
    pub patches: &'a [f32],
    /// The scores that pick the learners.
    pub scores: &'a [f32],
    /// The strength of the conscience.
    pub counter: f32,
}

/// The counters of its neurons.
pub struct PackCounters<'a> {
    /// How often each has learned.
    pub wins: &'a mut [u32],
    /// The running mean of whether it has.
    pub win_rates: &'a mut [f32],
}

impl PackRun<'_> {
    /// In each of `areas` that sees anything, the neuron with the highest `score + bias` takes
    /// `learn(weights, pattern, wins)`, 16 weights at a time, and goes into `learners`. An area with
    /// holes, or with a neuron that never won, is listed in `left` instead.
    #[inline]
    pub fn learn(
        &mut self,
        isa: Isa,
        lesson: PackLesson,
        (areas, counters): (&mut [Area], PackCounters),
        (learners, left): (&mut [Option<u32>], &mut Vec<u32>),
        learn: impl Fn(&mut Vector, &Vector, u32),
    ) {
        let (shape, room) = (self.shape, self.shape.rows + 1);
        let counters = counters
            .wins
            .as_chunks_mut::<LANES>()
            .0
            .iter_mut()
            .zip(counters.win_rates.as_chunks_mut::<LANES>().0);
        let packs =
            self.lines.chunks_exact_mut(shape.rows + 2).zip(vectors(lesson.scores)).zip(counters);
        let mut spare = [0.0; LANES];
        dispatch_size!(isa, shape.size, simd, SIZE => {
            for (first, ((pack, scores), (wins, rates))) in (0..).step_by(LANES / SIZE).zip(packs) {
                let scores = load_vector(simd, scores);
                let biased = scores + f32x16::from_fn(simd, #[inline(always)] |lane| conscience(lesson.counter, SIZE as f32, rates[lane]));
                let best = first_best::<_, SIZE>(biased, across::<_, SIZE>(biased, #[inline(always)] |one, other| one.max(other)));
                let heard = scores.simd_gt(0.0).to_bitmask();
                let unused = u32x16::load_array_ref(simd, wins).simd_eq(0).to_bitmask();
                let mut won = [u32::MAX; 4];
                for (area, won) in won.iter_mut().enumerate().take(LANES / SIZE) {
                    let (row, own) = (first + area, ((1 << SIZE) - 1) << (area * SIZE));
                    let (energy, patch) = lesson.patches[row * room..][..room].split_last().expect("it ends in that");
                    // Each bank is an allocation of its own, and the free winner is its likeliest learner.
                    if let Some((later, likeliest)) = areas.get(row + LOOK_AHEAD).zip(learners.get(row + LOOK_AHEAD)) {
                        let start = likeliest.unwrap_or(0) as usize * shape.slots;
                        for ends in [start..start + 1, start + LANES - 1..start + LANES] {
                            prefetch(later[0].parts().weights.get(ends).unwrap_or_default());
                        }
                    }
                    let (bank, neuron) = (&mut areas[row][0], best(area) as usize);
                    if *energy > 0.0 && (unused & own != 0 || bank.live() != SIZE * shape.slots) {
                        left.push(row as u32);
                        continue;
                    }
                    if *energy == 0.0 || heard & own == 0 {
                        learners[row] = None;
                        continue;
                    }
                    let lane = area * SIZE + neuron;
                    (learners[row], *won) = (Some(neuron as u32), lane as u32);
                    wins[lane] = wins[lane].saturating_add(1);
                    let weights = &mut bank.all_weights_mut()[neuron * shape.slots..][..shape.slots];
                    let step = Step { patch: cast_slice(patch), scale: shape.matching.pattern_scale(*energy), wins: wins[lane] };
                    step.take(simd, weights, &mut spare, (pack, lane), &learn);
                }
                let won = spread::<_, SIZE>(simd, #[inline(always)] |area| won[area]);
                let (before, rate) = (load_vector(simd, rates), win_rate_step(SIZE));
                let after = f32x16::from_fn(simd, #[inline(always)] |lane| faded(rates[lane], rate));
                let is_learner = won.simd_eq(u32x16::from_fn(simd, #[inline(always)] |lane| lane as u32));
                let after = is_learner.select((after + rate).min(1.0), after);
                won.simd_eq(u32::MAX).select(before, after).store_array(rates);
                shape.measure(simd, pack);
            }
        });
    }
}

/// One learner's step.
struct Step<'a> {
    patch: &'a [[u8; LANES]],
    /// What makes the patch a pattern.
    scale: f32,
    wins: u32,
}

impl Step<'_> {
    /// Moves the `weights`, and rewrites their `lane` of the pack. `last` is scratch.
    #[inline(always)]
    fn take<S: Simd>(
        &self,
        simd: S,
        weights: &mut [f32],
        last: &mut Vector,
        (pack, lane): (&mut [Line], usize),
        learn: &impl Fn(&mut Vector, &Vector, u32),
    ) {
        let (whole, rest) = weights.as_chunks_mut::<LANES>();
        if !rest.is_empty() {
            // The patch is padded with zeros, so what follows these stays zero.
            last[..rest.len()].copy_from_slice(rest);
        }
        let mut strongest = f32x16::splat(simd, 0.0);
        for (index, codes) in self.patch.iter().enumerate() {
            let stored = whole.get_mut(index).unwrap_or(last);
            let mut weights = *stored;
            learn(&mut weights, &(widen(simd, codes) * UNIT * self.scale), self.wins);
            let weights = f32x16::from_fn(
                simd,
                #[inline(always)]
                |lane| valid_weight(weights[lane]),
            );
            weights.store_array(stored);
            strongest = strongest.max(weights);
        }
        let gain = code_gain(strongest.reduce_max());
        for (index, lines) in pack.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let weights = load_vector(simd, whole.get(index).unwrap_or(last));
            let words: [u32; 4] = cast(narrow::<S>((weights * gain + 0.5).to_int()));
            lines.iter_mut().zip(words).for_each(|(line, word)| line.0[lane % LANES] = word);
        }
        if !rest.is_empty() {
            rest.copy_from_slice(&last[..rest.len()]);
        }
    }
}
