//! Pictures as the page takes them.

use areanet_data::{Picture, Shape};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

/// The most pixels in a set of tiles.
const MOST_PIXELS: usize = 1 << 17;

/// A grey or RGB picture, and which of its pixels are cut. That list may be empty.
pub struct Tile(pub Picture, pub Vec<bool>);

impl Tile {
    pub fn whole(picture: &Picture) -> Self {
        Self(picture.clone(), Vec::new())
    }
}

/// Tiles of one shape, one below the other, as RGBA in which what is cut is clear. Those for which
/// there is no room are left out, but never the first.
pub fn tiles(all: impl IntoIterator<Item = Tile>) -> Value {
    let (mut rgba, mut shape) = (Vec::new(), Shape { height: 0, width: 0, channels: 1 });
    for Tile(picture, cut) in all {
        shape = picture.shape;
        for (at, pixel) in picture.pixels.chunks(shape.channels).enumerate() {
            let [red, green, blue] = pixel.try_into().unwrap_or([pixel[0]; 3]);
            rgba.extend([red, green, blue, if cut.get(at) == Some(&true) { 0 } else { u8::MAX }]);
        }
        if rgba.len() / 4 + shape.height * shape.width > MOST_PIXELS {
            break;
        }
    }
    json!({"width": shape.width, "height": shape.height, "rgba": BASE64_STANDARD.encode(rgba)})
}

/// Bytes in which the largest of `values` is 255.
pub fn levels(values: &[f32]) -> Vec<u8> {
    let gain = 255.0 / values.iter().copied().fold(1e-20, f32::max);
    values.iter().map(|value| (value * gain).round() as u8).collect()
}

pub fn encoded_levels(values: &[f32]) -> String {
    BASE64_STANDARD.encode(levels(values))
}
