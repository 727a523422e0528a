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
            for start in (0..self.len()).step_by(LANES) {
                let [codes] = self.load_codes(simd, start);
                let mut lanes = codes.simd_gt(0.0).to_bitmask();
                while lanes != 0 {
                    let index = start + lanes.trailing_zeros() as usize;
                    visit(index, self.get(index));
                    lanes &= lanes - 1;
                }
            }
        });
    }
}
