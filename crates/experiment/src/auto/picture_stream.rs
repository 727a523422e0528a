//! The config for a stream of pictures that is learned from nothing.

use areanet_data::Shape;
use areanet_network::{Extent, FieldConfig, LabelConfig, LayerConfig, Match, Pooling, Precision};

use super::MOST_BYTE_VALUES;
use crate::Config;

/// The most areas along a side.
const ACROSS: usize = 5;
/// About how many neurons the head reads. Its time for a frame grows as their square.
const NEURONS: usize = 1200;

/// The config that learns pictures of `shape` in any order, with no look ahead.
///
/// The kernels are random and fixed, so that a class's mean means the same however early it was
/// taken.
pub(crate) fn for_picture_stream(shape: Shape) -> Config {
    let description = "Fixed kernels that count textures, under a linear discriminant.".into();
    let mut config = Config { description, ..Config::default() };
    let mut from = vec!["layer0".to_owned()];
    // The centred match is blind to tone, which is most of what a tiny picture has.
    from.extend((shape.size() <= 256).then(|| "input".into()));
    config.network.layers = vec![kernels(shape)];
    config.network.label =
        LabelConfig { rule: "discriminant".into(), from, solo: false, ..Default::default() };
    if shape.size() > MOST_BYTE_VALUES {
        config.network.precision = Precision::Float;
    }
    config
}

fn kernels(shape: Shape) -> LayerConfig {
    let sides = [shape.height, shape.width];
    let step = sides[0].max(sides[1]).div_ceil(40);
    let kernel = sides.map(|side| side.div_ceil(3).clamp(3, (4 * step).min(12)).min(side));
    let places = [0, 1].map(|axis| (sides[axis] - kernel[axis]) / step + 1);
    let moves = places.map(|places| places.div_ceil(ACROSS));
    let areas = [0, 1].map(|axis| places[axis].div_ceil(moves[axis]));
    let extent = |sides: [usize; 2]| Extent::Two(sides.map(|side| side as u32));
    LayerConfig {
        areas: extent(areas),
        area_size: (NEURONS / (areas[0] * areas[1]) / 16 * 16).min(128) as u32,
        field: FieldConfig {
            kernel: extent(kernel),
            moves: extent(moves),
            step: step as u32,
            stride: Some(extent(moves.map(|moves| moves * step))),
            ..Default::default()
        },
        tied: true,
        matching: Match::Centred,
        epsilon: 0.03,
        pooling: Pooling::Mean,
        threshold: 0.4,
        random_kernels: true,
        learn_frames: Some(0),
        ..Default::default()
    }
}
