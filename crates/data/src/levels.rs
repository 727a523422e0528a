//! The numbers that stand for black and white in an array of pictures.

use crate::picture::to_byte;
use crate::{Picture, Row, Shape};

/// The usual range that holds `low..=high`, allowing for the overshoot of resampling or noise.
pub(crate) fn usual_range(low: f32, high: f32) -> Option<[f32; 2]> {
    let holds = |white: &f32| low >= -0.25 * white && high <= 1.25 * white;
    let is_black_at_zero = |white: &f32| holds(white) && low >= -0.25 * high.max(1.0);
    [1.0, 255.0, 65535.0].into_iter().find(is_black_at_zero).map(|white| [0.0, white])
}

/// The byte for `value`, given the numbers of black and white.
pub(crate) fn level(value: f32, [black, white]: [f32; 2]) -> u8 {
    to_byte((value - black) * (255.0 / (white - black)))
}

/// The item as a picture. `order` says where it has each value, if not in place.
pub(crate) fn to_picture(
    row: Row,
    shape: Shape,
    order: Option<&[usize]>,
    levels: [f32; 2],
) -> Picture {
    let pixels = match (order, row) {
        (Some(order), _) => order.iter().map(|&at| level(row.stored(at), levels)).collect(),
        (None, Row::Bytes(bytes)) => bytes.iter().map(|&it| level(it.into(), levels)).collect(),
        (None, Row::Floats(floats)) => floats.iter().map(|&it| level(it, levels)).collect(),
    };
    Picture { shape, pixels }
}
