//! Projects images on their leading principal components.

use ndarray::{Array2, Axis};

use super::Image;

/// How many components a sketch has. More cost a longer scan, and leave fewer images to measure.
pub(super) const COMPONENTS: usize = 40;
/// How many images the components are estimated from, and how many are projected at once.
const SAMPLE: usize = 1024;
/// Rounds of subspace iteration. Rough components only cost time: any orthonormal ones are right.
const ROUNDS: usize = 4;

pub(super) type Sketch = [f32; COMPONENTS];

/// Each image's sketch, and the most by which rounding can make a distance between two too long.
pub(super) fn sketch(images: &[Image]) -> (Vec<Sketch>, f32) {
    let Some(first) = images.first() else { return (Vec::new(), 0.0) };
    let size = first.len();
    let sample = images.iter().step_by(images.len().div_ceil(SAMPLE));
    let components = principal_components(matrix(sample, size));
    let mut sketches = Vec::with_capacity(images.len());
    for images in images.chunks(SAMPLE) {
        let projected = matrix(images.iter(), size).dot(&components.t());
        sketches.extend(projected.outer_iter().map(|row| std::array::from_fn(|index| row[index])));
    }
    // The matrix product sums runs of 256 terms and then the runs, losing at most half an epsilon
    // of the image's length at each step. Two sketches err so in every component; that is doubled
    // to cover the smaller roundings.
    let longest = 255.0 * (size as f32).sqrt();
    let steps = (256 + size / 256) as f32;
    (sketches, 2.0 * steps * f32::EPSILON * longest * (COMPONENTS as f32).sqrt())
}

fn matrix<'a>(images: impl ExactSizeIterator<Item = &'a Image<'a>>, size: usize) -> Array2<f32> {
    let mut matrix = Array2::zeros((images.len(), size));
    for (mut row, image) in matrix.outer_iter_mut().zip(images) {
        row.zip_mut_with(&ndarray::aview1(image), |value, &byte| *value = f32::from(byte));
    }
    matrix
}

/// A component in each row. Where the sample has fewer directions, the other rows are zero.
fn principal_components(mut sample: Array2<f32>) -> Array2<f32> {
    sample -= &(sample.sum_axis(Axis(0)) / sample.nrows() as f32);
    let spread: Vec<_> = (0..COMPONENTS).map(|row| row * sample.nrows() / COMPONENTS).collect();
    let start = orthonormal(&sample.select(Axis(0), &spread));
    (0..ROUNDS).fold(start, |components, _| orthonormal(&components.dot(&sample.t()).dot(&sample)))
}

/// Gram–Schmidt in double precision. A row that depends on those before it becomes zero.
fn orthonormal(rows: &Array2<f32>) -> Array2<f32> {
    let mut rows = rows.mapv(f64::from);
    for index in 0..rows.nrows() {
        let (done, mut rest) = rows.view_mut().split_at(Axis(0), index);
        let mut row = rest.row_mut(0);
        let before = row.dot(&row).sqrt();
        // The second round removes what rounding left of the first.
        for earlier in done.outer_iter().chain(done.outer_iter()) {
            let shared = row.dot(&earlier);
            row.scaled_add(-shared, &earlier);
        }
        let length = row.dot(&row).sqrt();
        row *= if length > before * 1e-6 { length.recip() } else { 0.0 };
    }
    rows.mapv(|value| value as f32)
}
