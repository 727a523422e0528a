//! Candidates for pictures and clips. To add one, add it to the list in [`contest`].

use areanet_data::stream::Variations;
use areanet_data::{EncodingOptions, Shape};
use areanet_network::{
    Extent, FieldConfig, LayerConfig, Match, Normalise, Pooling, RetinaConfig, SignedGuidance,
};

use super::candidate::{Candidate, Contest, Outline};

/// Few pictures get more passes, to make about this many frames.
const FRAMES: usize = 12_000;
/// Moving a picture helps only while there are few of them, and blurs small ones.
const MOST_MOVED_ITEMS: usize = 20_000;
const LEAST_MOVED_SIDE: usize = 16;

/// With fewer pictures, a second layer has too little to learn from.
const LEAST_DEEP_ITEMS: usize = 400;
/// With fewer, signed guidance has too few batches to step on.
const LEAST_GUIDED_ITEMS: usize = 3000;

pub(super) fn contest(data: Outline) -> Contest {
    let Shape { height, width, channels } = data.shape;
    let passes = FRAMES.div_ceil(data.items).min(6);
    let shapes = Candidate {
        name: "moving kernels that match shapes",
        layers: vec![LayerConfig { matching: Match::Centred, ..kernels(data, 7) }],
        passes,
        ..Default::default()
    };
    // A cosine is blind to brightness, unless each pixel is also given inverted.
    let tones = Candidate {
        name: "moving kernels that match tones",
        encoding: EncodingOptions { complement: Some(true), ..Default::default() },
        layers: vec![kernels(data, 4)],
        reads_input: true,
        passes,
        ..Default::default()
    };
    let moved = Candidate {
        name: "moving kernels that match shapes, on pictures moved at random",
        variations: Some(Variations {
            frames: 1,
            extend_edges: channels > 1,
            ..Default::default()
        }),
        passes: 2 * passes,
        ..shapes.clone()
    };
    let textures = Candidate {
        name: "tied kernels that count textures",
        layers: vec![counting(data)],
        standardises: true,
        passes,
        ..Default::default()
    };
    let deep = Candidate {
        name: "tied kernels that count textures, under a whitened layer",
        retina: (channels == 3).then(|| RetinaConfig { size: 9, ..Default::default() }),
        layers: two_layers(data),
        ..textures.clone()
    };
    let [rotate, zoom, stretch] = [0.0; 3];
    let mirrored = Candidate {
        name: "tied kernels under a whitened layer, on pictures mirrored and shifted at random",
        variations: Some(Variations {
            frames: 1,
            rotate,
            zoom,
            stretch,
            shift: 0.06,
            whole_pixels: true,
            flip: true,
            extend_edges: true,
        }),
        passes: 2 * passes,
        ..deep.clone()
    };
    let is_colour = channels == 3;
    let guided = Candidate {
        name: match is_colour {
            true => "three layers with signed guidance, on pictures mirrored and shifted at random",
            false => "three layers with signed guidance",
        },
        layers: three_layers(data),
        // Photographs gain nothing from the lowest layer's edges, which its probe then shapes.
        unread: usize::from(is_colour),
        variations: mirrored.variations.filter(|_| is_colour),
        ..mirrored.clone()
    };
    let side = height.min(width);
    let mut candidates = if side < 6 { vec![tones, shapes] } else { vec![shapes, tones] };
    if side >= LEAST_MOVED_SIDE {
        candidates.push(textures);
    }
    if side >= LEAST_MOVED_SIDE && data.items <= MOST_MOVED_ITEMS {
        candidates.push(moved);
    }
    if side >= LEAST_MOVED_SIDE && data.items >= LEAST_DEEP_ITEMS {
        candidates.push(deep);
        let has_enough = data.items >= LEAST_GUIDED_ITEMS;
        candidates.extend(if has_enough { Some(guided) } else { is_colour.then_some(mirrored) });
    }
    Contest { candidates, items: 3000, frames: 5000 }
}

/// A grid of at most `across` by `across` areas, with kernels of a quarter of the picture's side.
fn kernels(data: Outline, across: usize) -> LayerConfig {
    let sides = [data.shape.height, data.shape.width];
    let step = sides[0].min(sides[1]).div_ceil(40);
    let kernel = sides.map(|side| side.div_ceil(4).clamp(4, 32).min(side));
    let moves = sides.map(|side| side.div_ceil(7 * step).min(4));
    let areas = [0, 1].map(|axis| {
        let window = kernel[axis] + (moves[axis] - 1) * step;
        (sides[axis].saturating_sub(window) + 1).min(across)
    });
    let extent = |sides: [usize; 2]| Extent::Two(sides.map(|side| side as u32));
    LayerConfig {
        areas: extent(areas),
        area_size: (2 * data.items.isqrt()).next_multiple_of(16).min(64) as u32,
        field: FieldConfig {
            kernel: extent(kernel),
            moves: extent(moves),
            step: step as u32,
            ..Default::default()
        },
        learn_frames: Some((data.items as u64).clamp(2000, 10_000)),
        ..Default::default()
    }
}

/// Small kernels that compete at every position, counted in a 5×5 grid. This suits photographs.
fn counting(data: Outline) -> LayerConfig {
    const KERNEL: usize = 4;
    const ACROSS: usize = 5;
    let sides = [data.shape.height, data.shape.width];
    let step = sides[0].max(sides[1]).div_ceil(40);
    let moves = sides.map(|side| (side.saturating_sub(KERNEL) / step + 1).div_ceil(ACROSS) as u32);
    LayerConfig {
        areas: Extent::Two([ACROSS as u32; 2]),
        area_size: if data.shape.channels > 1 { 128 } else { 64 },
        field: FieldConfig {
            kernel: Extent::One(KERNEL as u32),
            moves: Extent::Two(moves),
            step: step as u32,
            stride: Some(Extent::Two(moves.map(|moves| moves * step as u32))),
            ..Default::default()
        },
        tied: true,
        matching: Match::Centred,
        epsilon: 0.03,
        pooling: Pooling::Mean,
        learn_frames: Some(1000),
        ..Default::default()
    }
}

/// The same in windows that overlap, under a layer whose learners the label picks.
fn two_layers(data: Outline) -> Vec<LayerConfig> {
    const LOWER_FRAMES: u64 = 500;
    let mut lower = LayerConfig {
        area_size: 128,
        threshold: 0.4,
        learn_frames: Some(LOWER_FRAMES),
        ..counting(data)
    };
    if let Extent::Two(moves) = &mut lower.field.moves {
        *moves = moves.map(|moves| moves + moves / 3);
    }
    lower.field.kernel = Extent::One(5);
    if data.shape.channels == 3 {
        // The retina's output is stronger than pixels are, and its faint patches are mostly noise.
        lower.epsilon = 1.0;
    }
    let upper = LayerConfig {
        areas: Extent::Two([4; 2]),
        area_size: (2 * data.items.isqrt()).next_multiple_of(16).min(512) as u32,
        field: FieldConfig {
            kernel: Extent::One(2),
            moves: Extent::One(1),
            normalise: Normalise::Whiten,
            ..Default::default()
        },
        matching: Match::Centred,
        guidance: Some(0.4),
        learn_from: LOWER_FRAMES,
        learn_frames: Some(20_000),
        ..Default::default()
    };
    vec![lower, upper]
}

/// Tied layers with `rms` pooling, in which signed guidance takes over from k-means.
fn three_layers(data: Outline) -> Vec<LayerConfig> {
    const KERNEL: usize = 5;
    let (sides, is_colour) = ([data.shape.height, data.shape.width], data.shape.channels == 3);
    let (across, [middle, top]) = if is_colour { (10, [256, 256]) } else { (12, [192, 128]) };
    let step = sides[0].max(sides[1]).div_ceil(40);
    let positions = sides.map(|side| side.saturating_sub(KERNEL) / step + 1);
    let stride = positions.map(|it| it.div_ceil(across));
    let extent = |sides: [usize; 2]| Extent::Two(sides.map(|side| side.max(1) as u32));
    let lowest = [0, 1].map(|axis| positions[axis].div_ceil(stride[axis]));
    let halved = lowest.map(|it| it.saturating_sub(2) / 2);
    let layer = |areas, area_size, field, learning: std::ops::Range<u64>| LayerConfig {
        areas: extent(areas),
        area_size,
        field,
        tied: true,
        matching: Match::Centred,
        pooling: Pooling::Rms,
        learn_from: learning.start,
        learn_frames: Some(learning.end - learning.start),
        signed_guidance: Some(SignedGuidance { start: learning.end, frames: None, rate: 0.27 }),
        ..Default::default()
    };
    let first = FieldConfig {
        kernel: Extent::One(KERNEL as u32),
        moves: extent(stride.map(|it| it + 1)),
        step: step as u32,
        stride: Some(extent(stride.map(|it| it * step))),
        ..Default::default()
    };
    let upper = |below: [usize; 2], kernel, moves, stride| FieldConfig {
        kernel: extent(below.map(|side| side.min(kernel))),
        moves: Extent::One(moves),
        stride: Some(Extent::One(stride)),
        normalise: Normalise::Standardise,
        ..Default::default()
    };
    vec![
        LayerConfig {
            epsilon: if is_colour { 1.0 } else { 0.03 },
            ..layer(lowest, 48, first, 0..300)
        },
        layer(halved, middle, upper(lowest, 3, 4, 2), 300..800),
        layer(halved.map(|it| it.saturating_sub(2)), top, upper(halved, 2, 2, 1), 800..1300),
    ]
}

#[cfg(test)]
mod tests {
    use areanet_network::Engine;
    use areanet_network::graph::Grid;

    use super::*;
    use crate::Config;

    #[test]
    fn three_layers_fit_pictures_of_any_shape() {
        let sides = [16, 17, 28, 32, 41, 100, 256, 400];
        for (height, width) in sides.into_iter().flat_map(|it| sides.map(|other| (it, other))) {
            for channels in [1, 3] {
                let data =
                    Outline { shape: Shape { height, width, channels }, items: 3000, classes: 4 };
                let network =
                    contest(data).candidates.pop().unwrap().config(&Config::default()).network;
                assert_eq!(network.layers.len(), 3);
                let frame = Grid { height, width, size: channels };
                Engine::memory_needed(&network, frame, 4, 1).unwrap();
            }
        }
    }
}
