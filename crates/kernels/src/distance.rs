//! The distance match, for sources whose values are coordinates and not strengths.

use areanet_graph::{Bank, valid_weight};
use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};

use crate::simd::{Isa, LANES, Vector, load_vector, vectors, vectors_mut};
use crate::tile::Tile;
use crate::up::Up;
use crate::view::View;

/// Writes `ε / (ε + Σ relevance · (a − w)²)` for each neuron, and zero for one with no weights.
/// The tile must hold floats, and the whole source or one position of it, with nothing cut.
pub fn closeness(isa: Isa, area: &Up, relevances: &[f32], up: &mut [f32]) {
    let (tile, first) = (area.tile, View::spot(area.fields, area.area) * area.fields.source().size);
    let (lines, epsilon): (&[Vector], _) = (cast_slice(&tile.lines), tile.matching.epsilon);
    let (source, slots) = (&area.view.values[first..][..relevances.len()], relevances.len());
    let (scales, up) = (vectors(&tile.scales), vectors_mut(up));
    dispatch!(isa, simd => {
        let mut block = 0;
        // Blocks side by side share each load of the source, and hide the latency of an addition.
        macro_rules! for_each_width {
            ($($width:literal)*) => {$(
                while scales.len() - block >= $width {
                    let blocks: [_; $width] = std::array::from_fn(|at| &lines[(block + at) * slots..][..slots]);
                    let mut sums = [f32x16::splat(simd, epsilon); $width];
                    for slot in 0..slots {
                        for (sum, lines) in sums.iter_mut().zip(blocks) {
                            let difference = load_vector(simd, &lines[slot]) - source[slot];
                            *sum += difference * difference * relevances[slot];
                        }
                    }
                    for sum in sums {
                        (load_vector(simd, &scales[block]) * epsilon / sum).store_array(&mut up[block]);
                        block += 1;
                    }
                }
            )*};
        }
        for_each_width!(4 1);
    });
}

/// The first neuron with the highest score above zero among those that stand for `class` or, unless
/// `is_own`, for any other. `scores` is padded to whole vectors.
pub fn nearest_of(
    isa: Isa,
    scores: &[f32],
    classes: &[u32],
    (class, is_own): (u32, bool),
) -> Option<usize> {
    let (whole, rest) = classes.as_chunks::<LANES>();
    let mut last = [0; LANES];
    last[..rest.len()].copy_from_slice(rest);
    // The padding scores zero, whatever its class.
    let scores = &vectors(scores)[..classes.len().div_ceil(LANES)];
    dispatch!(isa, simd => {
        let (zero, class) = (f32x16::splat(simd, 0.0), u32x16::splat(simd, class));
        let (mut best, mut blocks) = (zero, u32x16::splat(simd, 0));
        for (block, scores) in scores.iter().enumerate() {
            let owns = u32x16::load_array_ref(simd, whole.get(block).unwrap_or(&last)).simd_eq(class);
            let scores = (if is_own { owns } else { !owns }).select(load_vector(simd, scores), zero);
            blocks = scores.simd_gt(best).select(u32x16::splat(simd, block as u32), blocks);
            best = best.max(scores);
        }
        let (highest, best, blocks) = (best.reduce_max(), best.to_array(), blocks.to_array());
        let lanes = (0..LANES).filter(|&lane| best[lane] == highest && highest > 0.0);
        lanes.map(|lane| blocks[lane] as usize * LANES + lane).min()
    })
}

/// The first neuron that has been idle longest.
pub fn longest_idle(isa: Isa, idle: &[u32]) -> usize {
    dispatch!(isa, _simd => {
        let mut longest = 0;
        for &frames in idle {
            longest = longest.max(frames);
        }
        let mut start = 0;
        for stretch in idle.as_chunks::<32>().0 {
            let mut most = 0;
            for &frames in stretch {
                most = most.max(frames);
            }
            if most == longest {
                break;
            }
            start += stretch.len();
        }
        let mut first = u32::MAX;
        for (neuron, &frames) in idle[start..idle.len().min(start + 32)].iter().enumerate() {
            first = first.min(if frames == longest { neuron as u32 } else { u32::MAX });
        }
        start + first as usize
    })
}

/// Replaces each weight in one slot of a bank and of such a tile by a `new` one above zero, unless it is zero.
pub fn recode_slot(
    isa: Isa,
    tile: &mut Tile,
    bank: &mut Bank,
    slot: usize,
    new: impl Fn(f32) -> f32,
) {
    let lines: &mut [Vector] = cast_slice_mut(&mut tile.lines);
    let (slots, neurons) = (bank.slots(), bank.neurons());
    dispatch!(isa, _simd => {
        for (block, line) in lines[slot..].iter_mut().step_by(slots).enumerate() {
            // Scales change most in a stream's first rows, while most neurons are unused.
            if line.iter().fold(true, |is_unused, &weight| is_unused & (weight == 0.0)) {
                continue;
            }
            for weight in line.iter_mut() {
                let recoded = valid_weight(new(*weight).max(1e-6));
                *weight = if *weight > 0.0 { recoded } else { 0.0 };
            }
            for (neuron, &weight) in (block * LANES..neurons).zip(&*line) {
                bank.weights_mut(neuron)[slot] = weight;
            }
        }
    });
}
