//! Finding the few active neurons of a large area.

use std::ops::Deref;

use fearless_simd::prelude::*;

use crate::codes::Codes;
use crate::simd::{Isa, LANES};

impl<W: Deref<Target = [f32]>> Codes<W> {
    /// Calls `visit(index, value)` for each value above zero, in order.
    #[inline]
    pub fn for_each_active(&self, isa: Isa, mut visit: impl FnMut(usize, f32)) {
        dispatch!(isa, simd => {
            let whole = self.len() / (4 * LANES) * (4 * LANES);
            let mut start = 0;
            while start < self.len() {
                // One mask for four vectors makes for fewer branches, which cannot be predicted.
                let (mut lanes, length) = if start < whole {
                    let [a, b, c, d] = self.load_codes(simd, start);
                    let [a, b, c, d] = [a.simd_gt(0.0), b.simd_gt(0.0), c.simd_gt(0.0), d.simd_gt(0.0)];
                    let lanes = match ((a | b) | (c | d)).all_false() {
                        true => 0,
                        false => a.to_bitmask() | b.to_bitmask() << 16 | c.to_bitmask() << 32 | d.to_bitmask() << 48,
                    };
                    (lanes, 4 * LANES)
                } else {
                    let [codes] = self.load_codes(simd, start);
                    (codes.simd_gt(0.0).to_bitmask(), LANES)
                };
                while lanes != 0 {
                    let index = start + lanes.trailing_zeros() as usize;
                    visit(index, self.get(index));
                    lanes &= lanes - 1;
                }
                start += length;
            }
        });
    }
}
