//! Chains each image to its nearest unused neighbour.
//!
//! Two images are at least as far apart as their sketches, a few principal components of each. So
//! a step scans only the sketches, and measures the few images that could still be nearest. Those
//! distances are whole numbers and ties go to the earlier image, so the chain is exact and the same
//! on every machine, however the sketches were rounded.

mod cache;
mod sketch;

use std::borrow::Cow;
use std::path::Path;

use fearless_simd::{Level, dispatch};

use super::warp::Value;
use crate::{Frames, Row};
use sketch::{COMPONENTS, Sketch};

/// How many sketches are compared at once.
const LANES: usize = 32;
/// Shorter chains are made faster than they are read.
const SHORTEST_CACHED: usize = 256;

/// An image in 8 bits.
type Image<'a> = Cow<'a, [u8]>;

/// `items` in chain order, starting with the first. `cache` is a folder that keeps chains.
pub(super) fn chain(data: &Frames, items: &[usize], cache: Option<&Path>) -> Vec<usize> {
    let image = |&item| match data.frame(item).values {
        Row::Bytes(bytes) => Cow::Borrowed(bytes),
        Row::Floats(floats) => floats.iter().map(|value| u8::nearest(value * u8::WHITE)).collect(),
    };
    let images: Vec<Image> = items.iter().map(image).collect();
    let compute = || dispatch!(Level::new(), _ => walk(&images));
    let order = match cache.filter(|_| images.len() >= SHORTEST_CACHED) {
        Some(folder) => cache::read_or_compute(folder, &images, compute),
        None => compute(),
    };
    order.into_iter().map(|index| items[index]).collect()
}

/// Inlined, like all that it calls on each step, so that it is compiled for each instruction set.
#[inline(always)]
fn walk(images: &[Image]) -> Vec<usize> {
    let (sketches, tolerance) = sketch::sketch(images);
    let mut unused = Unused::new(&sketches);
    let mut order = Vec::with_capacity(images.len());
    let mut slot = 0;
    while !unused.images.is_empty() {
        let last = unused.remove(slot);
        order.push(last);
        if !unused.images.is_empty() {
            slot = unused.nearest(&images[last], &sketches[last], images, tolerance);
        }
    }
    order
}

/// The images that are not in the chain yet, packed into slots.
struct Unused {
    images: Vec<usize>,
    /// The slots' sketches, component by component. A slot past the end is infinitely far away.
    blocks: Vec<[[f32; LANES]; COMPONENTS]>,
    /// Scratch: each slot's squared distance in the sketches.
    bounds: Vec<[f32; LANES]>,
}

impl Unused {
    fn new(sketches: &[Sketch]) -> Self {
        let block = |sketches: &[Sketch]| {
            std::array::from_fn(|component| {
                std::array::from_fn(|lane| {
                    sketches.get(lane).map_or(f32::INFINITY, |sketch| sketch[component])
                })
            })
        };
        let blocks: Vec<_> = sketches.chunks(LANES).map(block).collect();
        let bounds = vec![[0.0; LANES]; blocks.len()];
        Self { images: (0..sketches.len()).collect(), blocks, bounds }
    }

    /// Takes the image in `slot` out, and moves the last one there.
    fn remove(&mut self, slot: usize) -> usize {
        let last = self.images.len() - 1;
        for component in 0..COMPONENTS {
            self.blocks[slot / LANES][component][slot % LANES] =
                self.blocks[last / LANES][component][last % LANES];
            self.blocks[last / LANES][component][last % LANES] = f32::INFINITY;
        }
        self.blocks.truncate(last.div_ceil(LANES));
        self.bounds.truncate(last.div_ceil(LANES));
        self.images.swap_remove(slot)
    }

    /// Fills `bounds`, and gives the slot with the smallest.
    #[inline(always)]
    fn scan(&mut self, sketch: &Sketch) -> usize {
        let (mut smallest, mut slot) = (f32::INFINITY, 0);
        for (index, (block, bounds)) in self.blocks.iter().zip(&mut self.bounds).enumerate() {
            let mut sums = [0.0; LANES];
            for (values, own) in block.iter().zip(sketch) {
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum += (value - own) * (value - own);
                }
            }
            *bounds = sums;
            for lane in lanes_within(bounds, smallest) {
                if bounds[lane] < smallest {
                    (smallest, slot) = (bounds[lane], index * LANES + lane);
                }
            }
        }
        slot
    }

    /// The slot of the image nearest to `image`. Sketches may overstate a distance by `tolerance`.
    #[inline(always)]
    fn nearest(
        &mut self,
        image: &[u8],
        sketch: &Sketch,
        images: &[Image],
        tolerance: f32,
    ) -> usize {
        let reach = |squared: u64| ((squared as f32).sqrt() + tolerance).powi(2);
        let mut nearest = self.scan(sketch);
        let guess = self.images[nearest];
        let mut best = (squared_distance(image, &images[guess]), guess);
        let mut limit = reach(best.0);
        for (index, bounds) in self.bounds.iter().enumerate() {
            for lane in lanes_within(bounds, limit) {
                let slot = index * LANES + lane;
                let other = self.images[slot];
                // Only an earlier copy beats a copy, which spares measuring all of many duplicates.
                if (0, other) < best {
                    let candidate = (squared_distance(image, &images[other]), other);
                    if candidate < best {
                        (best, nearest, limit) = (candidate, slot, reach(candidate.0));
                    }
                }
            }
        }
        nearest
    }
}

/// The lanes whose bound is at most `limit`, found with one comparison of all of them.
#[inline(always)]
fn lanes_within(bounds: &[f32; LANES], limit: f32) -> impl Iterator<Item = usize> + use<> {
    let mut mask = 0_u32;
    for (lane, &bound) in bounds.iter().enumerate() {
        mask |= u32::from(bound <= limit) << lane;
    }
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

#[inline(always)]
fn squared_distance(one: &[u8], other: &[u8]) -> u64 {
    /// So many squared differences of bytes fit in an `i32`.
    const RUN: usize = 1 << 15;
    let mut total = 0;
    for (one, other) in one.chunks(RUN).zip(other.chunks(RUN)) {
        let mut sum = 0_i32;
        for (&one, &other) in one.iter().zip(other) {
            let difference = i32::from(one) - i32::from(other);
            // A checked sum would not vectorise in builds that check for overflow.
            sum = sum.wrapping_add(difference * difference);
        }
        total += sum as u64;
    }
    total
}
