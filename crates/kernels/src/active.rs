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
            let mut start = 0;
            while start < self.len() {
                // Most stretches are silent, and one test passes over them.
                if start.is_multiple_of(4 * LANES) && start + 4 * LANES <= self.len() {
                    let [a, b, c, d] = self.load_codes(simd, start);
                    if ((a + b) + (c + d)).simd_gt(0.0).all_false() {
                        start += 4 * LANES;
                        continue;
                    }
                }
                let [codes] = self.load_codes(simd, start);
                let mut lanes = codes.simd_gt(0.0).to_bitmask();
                while lanes != 0 {
                    let index = start + lanes.trailing_zeros() as usize;
                    visit(index, self.get(index));
                    lanes &= lanes - 1;
                }
                start += LANES;
            }
        });
    }
}
