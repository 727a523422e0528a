//! Picture files and Y4M videos.

use std::io::Cursor;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{
    AnimationDecoder, DynamicImage, Frames, ImageDecoder, ImageError, ImageFormat, ImageReader,
    ImageResult, Limits,
};
use tiff::decoder::DecodingResult;

use super::format::{Format, mismatch};
use super::source::Source;
use crate::array::spread;
use crate::levels::{BYTES, Extent, keeping_shades, level};
use crate::limits::MAX_PIXELS;
use crate::picture::without_alpha;
use crate::{Error, Picture, Result, Size, Y4mReader, room};

/// What a file shows.
pub(super) enum Shown {
    /// A picture, with the file's numbers for its bytes 0 and 255.
    Still(Picture, [f32; 2]),
    Clip(Vec<Picture>),
}

impl Shown {
    pub fn pictures(&self) -> &[Picture] {
        match self {
            Self::Still(picture, _) => std::slice::from_ref(picture),
            Self::Clip(frames) => frames,
        }
    }
}

/// Decodes a picture, an animation or a video, at `size` if one is given.
pub(super) fn read(mut source: Source, size: Option<Size>) -> Result<Shown> {
    let origin = source.origin.clone();
    let unreadable = |error| {
        let problem = match error {
            ImageError::Unsupported(error) => format!("{error}; save it as PNG"),
            ImageError::Limits(_) => {
                format!("a picture may have 1 to {MAX_PIXELS} pixels, in 512 MiB")
            }
            error => format!("the picture is cut or damaged: {error}"),
        };
        Error::bad_input(&origin, problem)
    };
    match Format::of(&source.head) {
        Format::Y4m => {
            Ok(Shown::Clip(gather(Y4mReader::new(&mut source.reader, &origin)?, size, &origin)?))
        }
        Format::Picture => {
            let bytes = source.rest()?;
            let Some(frames) = animation(&bytes).map_err(unreadable)? else {
                let (picture, range) = match still(&bytes) {
                    Ok(image) => to_bytes(image),
                    Err(error @ ImageError::Unsupported(_)) => {
                        measured_tiff(&bytes).ok_or_else(|| unreadable(error))?
                    }
                    Err(error) => return Err(unreadable(error)),
                };
                return Ok(Shown::Still(picture.kept(size), range));
            };
            let frames =
                frames.map(|frame| Ok(to_bytes(frame.map_err(unreadable)?.into_buffer().into()).0));
            Ok(match <[Picture; 1]>::try_from(gather(frames, size, &origin)?) {
                Ok([picture]) => Shown::Still(picture, BYTES),
                Err(frames) => Shown::Clip(frames),
            })
        }
        _ => Err(source.bad(mismatch(&source.head, "a picture"))),
    }
}

fn gather(
    frames: impl Iterator<Item = Result<Picture>>,
    size: Option<Size>,
    origin: &str,
) -> Result<Vec<Picture>> {
    let mut kept = Vec::new();
    for frame in frames {
        let frame = frame?.kept(size);
        // The length is not known ahead, so each half as much again is asked for in its turn.
        if kept.len().is_power_of_two() {
            room::require((kept.len() * frame.pixels.len() / 2) as u64, origin)?;
        }
        kept.push(frame);
    }
    if kept.is_empty() { Err(Error::bad_input(origin, "it has no frames")) } else { Ok(kept) }
}

/// The frames of a GIF, or of a PNG or WebP that is animated.
fn animation(bytes: &[u8]) -> ImageResult<Option<Frames<'_>>> {
    let file = Cursor::new(bytes);
    Ok(match image::guess_format(bytes)? {
        ImageFormat::Gif => Some(limited(GifDecoder::new(file)?)?.into_frames()),
        ImageFormat::Png => {
            let decoder = limited(PngDecoder::with_limits(file, Limits::default())?)?;
            if decoder.is_apng()? { Some(decoder.apng()?.into_frames()) } else { None }
        }
        ImageFormat::WebP => {
            let decoder = limited(WebPDecoder::new(file)?)?;
            decoder.has_animation().then(|| decoder.into_frames())
        }
        _ => None,
    })
}

fn still(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let format = image::guess_format(bytes)?;
    if format == ImageFormat::Jpeg && is_cut_jpeg(bytes) {
        return Err(std::io::Error::other(format!("it ends early, at byte {}", bytes.len())).into());
    }
    let mut decoder =
        limited(ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?)?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// A grey TIFF of floats or of signed or wide integers, as instruments write and `image` refuses.
fn measured_tiff(bytes: &[u8]) -> Option<(Picture, [f32; 2])> {
    let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    let is_grey = matches!(decoder.colortype(), Ok(tiff::ColorType::Gray(_)));
    (is_grey && (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height)))).then_some(())?;
    let values: Vec<f32> = match decoder.read_image().ok()? {
        DecodingResult::F32(values) => values,
        DecodingResult::F64(values) => values.iter().map(|&it| it as f32).collect(),
        DecodingResult::I16(values) => values.iter().map(|&it| it.into()).collect(),
        DecodingResult::I32(values) => values.iter().map(|&it| it as f32).collect(),
        DecodingResult::U32(values) => values.iter().map(|&it| it as f32).collect(),
        _ => return None,
    };
    let shape = Size { height: height as usize, width: width as usize }.with_channels(1);
    let (pixels, range) = narrowed(&values);
    (pixels.len() == shape.size()).then_some((Picture { shape, pixels }, range))
}

/// The decoder, unless its picture is too large.
fn limited<D: ImageDecoder>(mut decoder: D) -> ImageResult<D> {
    let (width, height) = decoder.dimensions();
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(ImageError::Limits(image::error::LimitErrorKind::DimensionError.into()));
    }
    Limits::default().reserve(decoder.total_bytes())?;
    decoder.set_limits(Limits::default())?;
    Ok(decoder)
}

/// The picture as bytes, and its own numbers for the bytes 0 and 255.
fn to_bytes(image: DynamicImage) -> (Picture, [f32; 2]) {
    let size = Size { height: image.height() as usize, width: image.width() as usize };
    let is_opaque = |values: &[u16], step| values.chunks(step).all(|it| it[step - 1] == u16::MAX);
    let (channels, (pixels, range)) = match image {
        DynamicImage::ImageLuma16(grey) => (1, narrowed(&grey)),
        DynamicImage::ImageRgb16(rgb) => (3, narrowed(&rgb)),
        DynamicImage::ImageRgb32F(rgb) => (3, narrowed(&rgb)),
        DynamicImage::ImageLumaA16(ref it) if is_opaque(it, 2) => (1, narrowed(&image.to_luma16())),
        DynamicImage::ImageRgba16(ref it) if is_opaque(it, 4) => (3, narrowed(&image.to_rgb16())),
        _ if image.color().has_alpha() => {
            (3, (without_alpha(image.into_rgba8().as_chunks().0), BYTES))
        }
        _ if image.color().has_color() => (3, (image.into_rgb8().into_raw(), BYTES)),
        _ => (1, (image.into_luma8().into_raw(), BYTES)),
    };
    (Picture { shape: size.with_channels(channels), pixels }, range)
}

/// Values of more than 8 bits as bytes that keep their shades, however little of the range they use.
fn narrowed<T: Copy + Into<f32>>(values: &[T]) -> (Vec<u8>, [f32; 2]) {
    /// A prime, so that the values looked at fall in no one column or channel.
    const SAMPLE: usize = 65_521;
    let sample = spread(values.len(), SAMPLE).map(|at| values[at].into());
    let finite = sample.map(|value: f32| if value.is_finite() { value } else { 0.0 });
    let range = keeping_shades(Extent::of_floats(finite.collect()));
    (values.iter().map(|&value| level(value.into(), range)).collect(), range)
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
