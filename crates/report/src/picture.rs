//! Pictures as PNG data, small enough to keep a page light.

use areanet_experiment::record::Picture;
use base64::prelude::{BASE64_STANDARD, Engine};

/// A picture's colour at a position, counted row by row.
pub fn colour(picture: &Picture, position: usize) -> [u8; 3] {
    match picture.shape.channels {
        1 => [picture.pixels[position]; 3],
        _ => std::array::from_fn(|channel| picture.pixels[3 * position + channel]),
    }
}

/// Whether the values fill the shape, as everything else here assumes.
pub fn is_whole(picture: &Picture) -> bool {
    let shape = picture.shape;
    let size = shape.height.checked_mul(shape.width).and_then(|n| n.checked_mul(shape.channels));
    matches!(shape.channels, 1 | 3) && size == Some(picture.pixels.len()) && size != Some(0)
}

/// Every `step`-th row and column of a picture.
pub struct Sampling {
    pub width: usize,
    pub height: usize,
    step: usize,
    full_width: usize,
}

impl Sampling {
    /// The finest sampling with at most `side` rows and columns.
    pub fn within(picture: &Picture, side: usize) -> Self {
        let (width, height) = (picture.shape.width, picture.shape.height);
        let step = width.max(height).div_ceil(side.max(1));
        Self { width: width.div_ceil(step), height: height.div_ceil(step), step, full_width: width }
    }

    /// The position in the full picture.
    pub fn position(&self, x: usize, y: usize) -> usize {
        (y * self.full_width + x) * self.step
    }
}

/// A `data:` address for the picture, at most `side` pixels wide and high.
pub fn thumbnail(picture: &Picture, side: usize) -> String {
    let sampling = Sampling::within(picture, side);
    data_url(sampling.width, sampling.height, |x, y| colour(picture, sampling.position(x, y)))
}

/// A `data:` address for the picture that `paint(x, y)` describes.
pub fn data_url(width: usize, height: usize, paint: impl Fn(usize, usize) -> [u8; 3]) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png(width, height, paint)))
}

/// The same picture as a PNG file.
pub fn png(width: usize, height: usize, paint: impl Fn(usize, usize) -> [u8; 3]) -> Vec<u8> {
    let pixels: Vec<u8> = (0..width * height).flat_map(|i| paint(i % width, i / width)).collect();
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .expect("the picture is not empty, and goes to memory");
    file
}
