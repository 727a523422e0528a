//! How like the training data an item is, from 0 to 1. A model should be unsure of one that is not.

use crate::Row;

/// A picture whose pixels differ by this share of the whole range is not blank at all.
const CLEAR_CONTRAST: f32 = 0.1;

/// A row with this share of the usual fill is not empty at all.
const AMPLE_FILL: f32 = 0.6;
/// New data often passes the training data's range by this share of it.
const USUAL_EXCESS: f32 = 0.25;

/// The fill that all but one in twenty of the rows that have any reach.
pub(super) fn usual_fill(mut fills: Vec<f32>) -> f32 {
    fills.retain(|&fill| fill > 0.0);
    fills.sort_by(f32::total_cmp);
    fills.get(fills.len() / 20).copied().unwrap_or(1.0)
}

/// `smoothstep(fill) / (1 + Σ excess²)`. `fill` is a share of the usual one, and each distance is
/// from a column's range in training, as a share of that range.
pub(super) fn of_row(fill: f32, distances: impl Iterator<Item = f32>) -> f32 {
    let excesses = distances.map(|distance| (distance - USUAL_EXCESS).max(0.0));
    smoothstep(fill / AMPLE_FILL) / (1.0 + excesses.map(|it| it * it).sum::<f32>())
}

/// By the contrast in the picture's first `visible` channels.
pub(super) fn of_picture(frame: Row, channels: usize, visible: usize) -> f32 {
    fn contrast<T: Copy + Into<f32>>(
        values: &[T],
        channels: usize,
        visible: usize,
        white: f32,
    ) -> f32 {
        let mut most = 0.0f32;
        for pixel in values.chunks(channels) {
            for (&value, &first) in pixel[..visible].iter().zip(values) {
                most = most.max((value.into() - first.into()).abs());
            }
            if most >= CLEAR_CONTRAST * white {
                break;
            }
        }
        most / white
    }
    let contrast = match frame {
        Row::Bytes(bytes) => contrast(bytes, channels, visible, 255.0),
        Row::Floats(floats) => contrast(floats, channels, visible, 1.0),
    };
    smoothstep(contrast / CLEAR_CONTRAST)
}

/// `3x² − 2x³`, from 0 up to 1.
fn smoothstep(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
