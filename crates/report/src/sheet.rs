//! Pictures side by side in one PNG file.

use areanet_experiment::record::Picture;

use crate::picture::png;

/// Pictures in a row.
const COLUMNS: usize = 10;
/// Small pictures are enlarged by a whole factor until their longer side is about this long.
const SIDE: usize = 96;
/// The width and the colour of the lines between pictures.
const GAP: usize = 2;
const GAP_COLOUR: [u8; 3] = [96; 3];

/// A PNG file of grey or RGB pictures of one shape. Panics if there are none.
pub fn sheet_png(pictures: &[&Picture]) -> Vec<u8> {
    let shape = pictures[0].shape;
    let scale = (SIDE / shape.width.max(shape.height)).max(1);
    let [wide, high] = [shape.width, shape.height].map(|side| side * scale + GAP);
    let (columns, rows) = (pictures.len().min(COLUMNS), pictures.len().div_ceil(COLUMNS));
    png(columns * wide - GAP, rows * high - GAP, |x, y| {
        let (across, down) = (x % wide / scale, y % high / scale);
        match pictures.get(y / high * columns + x / wide) {
            Some(picture) if across < shape.width && down < shape.height => {
                let first = (down * shape.width + across) * shape.channels;
                std::array::from_fn(|channel| picture.pixels[first + channel % shape.channels])
            }
            _ => GAP_COLOUR,
        }
    })
}
