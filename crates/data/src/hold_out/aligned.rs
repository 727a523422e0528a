//! A picture's sketch that is the same for its shifted, mirrored, brighter and darker copies.

use super::sketch::{SIDE, average, sum_over};
use crate::Shape;

/// Scratch space for sketching one picture after another.
#[derive(Default)]
pub(super) struct Aligner {
    grey: Vec<f32>,
    centred: Vec<f32>,
    sums: Vec<f32>,
}

impl Aligner {
    /// Fills `sketch`, which holds zeros, with the averages of the centred picture: folded about its
    /// middle, with mean 0 and length 1.
    pub fn sketch<T: Copy + Into<f32>>(&mut self, pixels: &[T], shape: Shape, sketch: &mut [f32]) {
        let Self { grey, centred, sums } = self;
        let Shape { height, width, channels } = shape;
        grey.clear();
        match channels {
            1 => grey.extend(pixels.iter().map(|&value| value.into())),
            _ => grey.extend(
                pixels.chunks(channels).map(|it| it.iter().map(|&it| it.into()).sum::<f32>()),
            ),
        }
        let [down, across] = offset_of_marks(grey, width, sums);
        let moved = |at: usize, by: isize, side: usize| at.saturating_add_signed(by).min(side - 1);
        centred.clear();
        for y in 0..height {
            let row = &grey[moved(y, down, height) * width..][..width];
            centred.extend((0..width).map(|x| row[moved(x, across, width)]));
        }
        average(centred, Shape { channels: 1, ..shape }, 1, sums, sketch);

        let mean = sketch.iter().sum::<f32>() / sketch.len() as f32;
        for row in sketch.chunks_mut(SIDE) {
            for (near, far) in (0..SIDE / 2).zip((0..SIDE).rev()) {
                let (left, right) = (row[near] - mean, row[far] - mean);
                (row[near], row[far]) = (left + right, left - right);
            }
        }
        let length = sum_over(sketch, sketch, |a, b| a * b).sqrt();
        // Mirroring changes the sign of each difference, and nothing else.
        for (at, value) in sketch.iter_mut().enumerate() {
            let folded = if at % SIDE < SIDE / 2 { *value } else { value.abs() };
            *value = if length.is_normal() { folded / length } else { 0.0 };
        }
    }
}

/// The whole pixels down and across from the middle to the centroid of what differs from the corners.
fn offset_of_marks(grey: &[f32], width: usize, columns: &mut Vec<f32>) -> [isize; 2] {
    let mut corners = [0, width - 1, grey.len() - width, grey.len() - 1].map(|at| grey[at]);
    corners.sort_unstable_by(f32::total_cmp);
    let ground = corners[1].midpoint(corners[2]);
    columns.clear();
    columns.resize(width, 0.0);
    let mut mass_of = |row: &[f32]| {
        let marks = row.iter().map(|value| (value - ground).abs());
        columns.iter_mut().zip(marks.clone()).for_each(|(sum, mark)| *sum += mark);
        marks.sum::<f32>()
    };
    let rows: Vec<_> = grey.chunks(width).map(&mut mass_of).collect();
    [&rows, &*columns].map(|masses| {
        let middle = (masses.len() - 1) as f32 / 2.0;
        let moment: f32 = masses.iter().enumerate().map(|(at, it)| (at as f32 - middle) * it).sum();
        // A plain picture gives NaN, which becomes 0.
        (moment / masses.iter().sum::<f32>()).round() as isize
    })
}
