//! What the options say about the pictures in an array: their size, and whether they are transposed.

use rayon::prelude::*;

use crate::array::Array;
use crate::dataset::Content;
use crate::levels::{to_picture, usual_range};
use crate::{Dataset, Error, Result, Shape, Size, Values};

pub(super) fn apply(
    mut dataset: Dataset<'static>,
    size: Option<Size>,
    transposed: bool,
) -> Result<Dataset<'static>> {
    if let Content::Array(array) = &mut dataset.content {
        reshape(array, size, transposed).map_err(|it| Error::bad_input(&dataset.origin, it))?;
    }
    Ok(dataset)
}

fn reshape(array: &mut Array<'static>, size: Option<Size>, transposed: bool) -> Result<(), String> {
    if size.is_none() && !transposed {
        return Ok(());
    }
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
    if let Some(size) = size.filter(|&size| size != Size::of(shape)) {
        let [low, high] = array.extent();
        let levels = usual_range(low, high).unwrap_or([low.min(0.0), high]);
        let resized = |at| to_picture(array.row(at), shape, None, levels).resized(size).pixels;
        let pixels: Vec<_> = (0..array.len()).into_par_iter().flat_map_iter(resized).collect();
        let shape = size.with_channels(shape.channels);
        *array = Array::new(Values::Bytes(pixels.into()), shape.size(), Some(shape));
    }
    Ok(())
}
