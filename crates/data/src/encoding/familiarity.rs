//! How like the training data an item is, from 0 to 1. A model should be unsure of one that is not.

use crate::Row;

/// A picture whose pixels differ by this share of the whole range is not blank at all.
const CLEAR_CONTRAST: f32 = 0.1;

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
