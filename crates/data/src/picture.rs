//! One picture in bytes, and the changes of size and colour that it may need.

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Shape;
use crate::limits::{KEPT_SIDE, MAX_ITEM_VALUES};

/// A picture's size in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Size {
    /// Rows of pixels.
    pub height: usize,
    /// Pixels in a row.
    pub width: usize,
}

impl Size {
    /// The size of a frame of this shape.
    pub fn of(shape: Shape) -> Self {
        Self { height: shape.height, width: shape.width }
    }

    pub(crate) fn with_channels(self, channels: usize) -> Shape {
        Shape { height: self.height, width: self.width, channels }
    }

    /// The same proportions with no side above `longest`.
    pub fn within(self, longest: usize) -> Self {
        let now = self.height.max(self.width).max(longest);
        let scaled = |side: usize| ((side * longest + now / 2) / now).max(1);
        Self { height: scaled(self.height), width: scaled(self.width) }
    }
}

/// Says why no frame can have this shape, if none can.
pub(crate) fn check_shape(shape: Shape) -> Result<(), String> {
    match shape.height.saturating_mul(shape.width).saturating_mul(shape.channels) {
        1..=MAX_ITEM_VALUES => Ok(()),
        _ => Err(format!("an item of {shape} values is outside the range 1 to {MAX_ITEM_VALUES}")),
    }
}

/// A picture of one byte a value: grey with one channel, RGB with three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Its size and channels.
    pub shape: Shape,
    /// `shape.size()` values, row by row, with a pixel's channels side by side.
    pub pixels: Vec<u8>,
}

impl Picture {
    /// The picture stretched or shrunk to `size`. At exactly half its size, each pixel is the mean of four.
    pub fn resized(self, size: Size) -> Self {
        let shape = size.with_channels(self.shape.channels);
        if is_half(shape, self.shape) {
            let mut pixels = vec![0; shape.size()];
            halve(&self.pixels, shape, &mut Vec::new(), &mut pixels);
            return Self { shape, pixels };
        }
        self.map_planes(size, |plane, width, height| {
            imageops::resize(plane, width, height, FilterType::CatmullRom)
        })
    }

    /// The picture as a data set keeps it: at `size` if given, and otherwise small enough to hold
    /// many in memory.
    pub(crate) fn kept(self, size: Option<Size>) -> Self {
        let own = Size::of(self.shape);
        let target = size.unwrap_or(own.within(KEPT_SIDE));
        // Block averages are far cheaper than the cubic filter, and as good for the first part.
        let coarse = own.within(4 * target.height.max(target.width));
        self.map_planes(coarse, imageops::thumbnail).resized(target)
    }

    fn map_planes(self, size: Size, resize: impl Fn(&GrayImage, u32, u32) -> GrayImage) -> Self {
        if size == Size::of(self.shape) {
            return self;
        }
        let Shape { height, width, channels } = self.shape;
        let shape = size.with_channels(channels);
        let mut pixels = vec![0; shape.size()];
        for channel in 0..channels {
            let plane = GrayImage::from_fn(width as u32, height as u32, |x, y| {
                Luma([self.pixels[(y as usize * width + x as usize) * channels + channel]])
            });
            let plane = resize(&plane, size.width as u32, size.height as u32);
            for (pixel, &value) in pixels.chunks_mut(channels).zip(plane.as_raw()) {
                pixel[channel] = value;
            }
        }
        Self { shape, pixels }
    }

    /// Turns grey, RGB or RGBA into grey or RGB. Any other picture is left as it is.
    pub(crate) fn with_channels(self, channels: usize) -> Self {
        let pixels = match (self.shape.channels, channels) {
            (3, 1) => self.pixels.as_chunks::<3>().0.iter().map(|it| luma(it)).collect(),
            (1, 3) => self.pixels.iter().flat_map(|&grey| [grey; 3]).collect(),
            (4, 1 | 3) => {
                let (shape, rgba) =
                    (Shape { channels: 3, ..self.shape }, self.pixels.as_chunks().0);
                return Self { shape, pixels: without_alpha(rgba) }.with_channels(channels);
            }
            _ => return self,
        };
        Self { shape: Shape { channels, ..self.shape }, pixels }
    }

    /// Whether it has no colour, beyond the rounding of a lossy format.
    pub(crate) fn is_grey(&self) -> bool {
        let colourless = |rgb: &[u8]| rgb[0].abs_diff(rgb[1]).max(rgb[1].abs_diff(rgb[2])) <= 2;
        self.shape.channels == 1
            || self.shape.channels == 3
                && self.pixels.as_chunks::<3>().0.iter().all(|it| colourless(it))
    }
}

/// The brightness of a pixel by BT.601, in weights that sum to 256 so that grey stays as it is.
pub(crate) fn luma(rgb: &[u8]) -> u8 {
    ((77 * u32::from(rgb[0]) + 150 * u32::from(rgb[1]) + 29 * u32::from(rgb[2]) + 128) >> 8) as u8
}

/// Lays the picture on white if it is dark and on black if it is light, so that it shows.
pub(crate) fn without_alpha(pixels: &[[u8; 4]]) -> Vec<u8> {
    let lightness = |pixel: &[u8; 4]| (i64::from(luma(pixel)) - 128) * i64::from(pixel[3]);
    let ground = if pixels.iter().map(lightness).sum::<i64>() < 0 { 255.0 } else { 0.0 };
    let blend = |&[red, green, blue, alpha]: &[u8; 4]| {
        let cover = f32::from(alpha) / 255.0;
        [red, green, blue].map(|value| to_byte(f32::from(value) * cover + ground * (1.0 - cover)))
    };
    pixels.iter().flat_map(blend).collect()
}

/// The byte nearest to `value` in 0..=255.
pub(crate) fn to_byte(value: f32) -> u8 {
    (value + 0.5) as u8
}

/// Whether `shape` is half as high and half as wide as `whole`.
pub(crate) fn is_half(shape: Shape, whole: Shape) -> bool {
    Shape { height: 2 * shape.height, width: 2 * shape.width, ..shape } == whole
}

/// Fills `half`, of `shape`, with the means of blocks of 2×2 pixels. `pairs` is scratch.
pub(crate) fn halve(pixels: &[u8], shape: Shape, pairs: &mut Vec<u16>, half: &mut [u8]) {
    let add = |(&left, &right): (&u8, &u8)| u16::from(left) + u16::from(right);
    pairs.clear();
    if shape.channels == 1 {
        // Read as whole words, neighbours add up in vectors.
        let words = pixels.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair));
        pairs.extend(words.map(|word| (word & 0xff) + (word >> 8)));
    } else {
        for pair in pixels.chunks_exact(2 * shape.channels) {
            pairs.extend(pair.iter().zip(&pair[shape.channels..]).map(add));
        }
    }
    let row = shape.width * shape.channels;
    for (half, rows) in half.chunks_exact_mut(row).zip(pairs.chunks_exact(2 * row)) {
        for (mean, (upper, lower)) in half.iter_mut().zip(rows.iter().zip(&rows[row..])) {
            *mean = ((upper + lower + 2) / 4) as u8;
        }
    }
}
