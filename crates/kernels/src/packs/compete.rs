//! The graded competition of packed areas.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::lanes::{across, first_best, spread};
use crate::activation::{Competition, Contestants};
use crate::codes::byte_codes;
use crate::score::Drives;
use crate::simd::{Isa, LANES, load_vector, vectors_mut};

impl Competition {
    /// [`Competition::run`] for `graded` bytes in areas that share vectors. `is_due` has all bits set
    /// for each of `areas` that is due, and none for the others.
    pub fn run_packed(&self, isa: Isa, drives: &Drives, areas: &mut Contestants, is_due: &[u32]) {
        let threshold = self.threshold.expect("only mean pooling has none");
        let codes: &mut [[u8; LANES]] = bytemuck::cast_slice_mut(areas.activations.0);
        let all = vectors_mut(areas.scores);
        dispatch_size!(isa, areas.size, simd, SIZE => {
            let is_due = is_due.as_chunks::<{ LANES / SIZE }>().0;
            // Two short loops overlap their steps better than a long one.
            for (pack, (kept, is_due)) in all.iter_mut().zip(is_due).enumerate() {
                let mut fresh = [[0.0; LANES]];
                drives.score_area(simd, (pack, LANES), &mut fresh);
                let rests = spread::<_, SIZE>(simd, #[inline(always)] |area| is_due[area]).simd_eq(0);
                rests.select(load_vector(simd, kept), load_vector(simd, &fresh[0])).store_array(kept);
            }
            // An area that is not due competes with the scores that it has, and so stays as it is.
            let winners = areas.winners.as_chunks_mut::<{ LANES / SIZE }>().0;
            for ((scores, codes), winners) in all.iter().zip(codes).zip(winners) {
                let scores = load_vector(simd, scores);
                let max = across::<_, SIZE>(scores, #[inline(always)] |one, other| one.max(other));
                let mean = across::<_, SIZE>(scores, #[inline(always)] |one, other| one + other) * (1.0 / SIZE as f32);
                let cut = (mean + (max - mean) * threshold).min(max);
                *codes = byte_codes((scores - cut).max(f32x16::splat(simd, 0.0)));
                let (best, heard) = (first_best::<_, SIZE>(scores, max), max.simd_gt(0.0).to_bitmask());
                for (area, winner) in winners.iter_mut().enumerate() {
                    *winner = std::hint::select_unpredictable(heard >> (area * SIZE) & 1 == 1, Some(best(area)), None);
                }
            }
        });
    }
}
