//! What the options say about the pictures in an array: their size, and whether they are transposed.

use rayon::prelude::*;

use crate::array::Array;
use crate::dataset::Content;
use crate::levels::{Extent, keeping_shades, to_picture};
use crate::{Dataset, Error, Result, Shape, Size, room};

pub(super) fn apply(
    mut dataset: Dataset<'static>,
    size: Option<Size>,
    transposed: bool,
) -> Result<Dataset<'static>> {
    let Content::Array(array) = &mut dataset.content else { return Ok(dataset) };
    if size.is_none() && !transposed {
        return Ok(dataset);
    }
    let shape = reshape(array, size, transposed);
    let shape = shape.map_err(|problem| Error::bad_input(&dataset.origin, problem))?;
    if let Some(size) = size.filter(|&size| size != Size::of(shape)) {
        let bytes = array.len() as u64 * size.with_channels(shape.channels).size() as u64;
        room::require(bytes, &dataset.origin)?;
        // As with picture files, the encoding later finds the scale from each one's range.
        let resized = |at| {
            let range = keeping_shades(Extent::of(array.row(at)));
            (to_picture(array.row(at), shape, None, range).resized(size), range)
        };
        let (pictures, ranges) = (0..array.len()).into_par_iter().map(resized).unzip();
        (dataset.content, dataset.ranges) = (Content::Pictures(pictures), ranges);
    }
    Ok(dataset)
}

/// Gives the array its shape, and returns that.
fn reshape(
    array: &mut Array<'static>,
    size: Option<Size>,
    transposed: bool,
) -> Result<Shape, String> {
    array.require_pixels()?;
    let side = array.width.isqrt();
    let flat_size = size.unwrap_or(Size { height: side, width: side });
    let flat = [1, 3].map(|channels| flat_size.with_channels(channels));
    let shape = array.shape.or(flat.into_iter().find(|it| it.size() == array.width));
    let mut shape = shape.ok_or_else(|| {
        let Size { height, width } = flat_size;
        format!("rows of {} values are no pictures of {height}×{width}", array.width)
    })?;
    array.shape = Some(shape);

    if transposed {
        let Shape { height, width, channels } = shape;
        let stored = |at: usize| {
            let pixel = at / channels;
            (pixel % height * width + pixel / height) * channels + at % channels
        };
        let order: Vec<_> = (0..array.width).map(stored).collect();
        shape = Shape { height: width, width: height, channels };
        *array = Array::new(array.values.reordered(&order), array.width, Some(shape));
    }
    Ok(shape)
}
