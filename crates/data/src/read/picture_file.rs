//! Picture files and Y4M videos.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult};

use super::format::{Format, mismatch};
use super::source::Source;
use crate::limits::MAX_PIXELS;
use crate::picture::{luma, to_byte};
use crate::{Picture, Result, Size, Y4mReader};

/// What a file shows.
pub(super) enum Shown {
    Still(Picture),
    Clip(Vec<Picture>),
}

/// Decodes a picture or a video, at `size` if one is given.
pub(super) fn read(mut source: Source, size: Option<Size>) -> Result<Shown> {
    match Format::of(&source.head) {
        Format::Y4m => {
            let frames = Y4mReader::new(&mut source.reader, &source.origin)?;
            let frames: Vec<_> =
                frames.map(|frame| Ok(frame?.kept(size))).collect::<Result<_>>()?;
            if frames.is_empty() {
                return Err(source.bad("the video has no frames"));
            }
            Ok(Shown::Clip(frames))
        }
        Format::Picture => match decode(&source.rest()?) {
            Ok(picture) => Ok(Shown::Still(picture.kept(size))),
            Err(ImageError::Unsupported(error)) => {
                Err(source.bad(format!("{error}; save it as PNG")))
            }
            Err(ImageError::Limits(_)) => {
                Err(source.bad(format!("a picture may have 1 to {MAX_PIXELS} pixels, in 512 MiB")))
            }
            Err(error) => Err(source.bad(format!("the picture is cut or damaged: {error}"))),
        },
        _ => Err(source.bad(mismatch(&source.head, "a picture"))),
    }
}

fn decode(bytes: &[u8]) -> ImageResult<Picture> {
    let format = image::guess_format(bytes)?;
    if format == ImageFormat::Jpeg && is_cut_jpeg(bytes) {
        return Err(std::io::Error::other(format!("it ends early, at byte {}", bytes.len())).into());
    }
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(ImageError::Limits(image::error::LimitErrorKind::DimensionError.into()));
    }
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);

    let size = Size { height: image.height() as usize, width: image.width() as usize };
    let (channels, pixels) = match (image.color().has_alpha(), image.color().has_color()) {
        (true, _) => (3, without_alpha(image.into_rgba8().as_chunks().0)),
        (false, true) => (3, image.into_rgb8().into_raw()),
        (false, false) => (1, image.into_luma8().into_raw()),
    };
    Ok(Picture { shape: size.with_channels(channels), pixels })
}

/// The decoder fills a cut JPEG with grey and reports nothing. A whole one has an end marker after
/// its first scan. The segments before that are skipped by length, as they may hold a thumbnail.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xff, marker @ 0xc0..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == [0xff, 0xd9])
}

/// Lays the picture on white if it is dark and on black if it is light, so that it shows.
fn without_alpha(pixels: &[[u8; 4]]) -> Vec<u8> {
    let lightness = |pixel: &[u8; 4]| (i64::from(luma(pixel)) - 128) * i64::from(pixel[3]);
    let ground = if pixels.iter().map(lightness).sum::<i64>() < 0 { 255.0 } else { 0.0 };
    let blend = |&[red, green, blue, alpha]: &[u8; 4]| {
        let cover = f32::from(alpha) / 255.0;
        [red, green, blue].map(|value| to_byte(f32::from(value) * cover + ground * (1.0 - cover)))
    };
    pixels.iter().flat_map(blend).collect()
}
