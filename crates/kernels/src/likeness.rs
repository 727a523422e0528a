//! How alike an area's kernels are.

use crate::matching::Match;
use crate::simd::{Isa, dot, total};

/// For up to `count` of the `kernels`, which lie end to end, the highest cosine with another. Under
/// the centred match it is that of their shapes. The kernels are overwritten.
pub fn highest_cosines(
    isa: Isa,
    kernels: &mut [f32],
    slots: usize,
    form: Match,
    count: usize,
) -> Vec<f32> {
    let (all, mut highest) = (kernels.len() / slots, Vec::new());
    dispatch!(isa, simd => {
        for kernel in kernels.chunks_exact_mut(slots) {
            let mean = if form == Match::Centred { total(simd, kernel) / slots as f32 } else { 0.0 };
            kernel.iter_mut().for_each(|weight| *weight -= mean);
            let scale = 1.0 / dot(simd, kernel, kernel).sqrt().max(1e-12);
            kernel.iter_mut().for_each(|weight| *weight *= scale);
        }
        for own in (0..all).step_by(all.div_ceil(count).max(1)).filter(|_| all > 1) {
            let mut best = -1.0_f32;
            for (other, kernel) in kernels.chunks_exact(slots).enumerate() {
                let cosine = dot(simd, kernel, &kernels[own * slots..]);
                best = if other == own { best } else { best.max(cosine) };
            }
            highest.push(best.min(1.0));
        }
    });
    highest
}
