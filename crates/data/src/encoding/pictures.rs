//! Bringing pictures to one size, one scale and one set of channels.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::EncodingOptions;
use super::flat::Layout;
use super::paper::Invert;
use crate::array::{Array, planar_order, spread};
use crate::levels::{BYTES, Extent, Scale, UNIT, level, number, to_picture};
use crate::limits::MAX_BYTES;
use crate::picture::{check_shape, halve, is_half};
use crate::{Picture, Row, Shape, Size, Values, room};

/// Pictures of one size keep it up to this side.
const LARGEST_UNCHANGED: usize = 64;
/// The longest side that other pictures are brought to: MNIST's for grey, CIFAR's for colour.
const GREY_SIDE: usize = 28;
const COLOUR_SIDE: usize = 32;
/// How many pictures are looked at to choose.
const SAMPLE: usize = 256;
/// The same for a scale that is none of the usual ones, where a rare bright class would be cut off.
const LARGE_SAMPLE: usize = 8192;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PictureEncoding {
    /// The training pictures as they came; the middle size if they had many.
    source: Layout,
    /// The numbers that stand for black and white, in a model that has no `scale`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<[f32; 2]>,
    #[serde(default)]
    scale: Option<Scale>,
    /// The frames, before the complement is added.
    target: Shape,
    invert: Invert,
    complement: bool,
    /// Whether shadows on paper are taken out. The first models saw them.
    #[serde(default)]
    evens_light: bool,
}

impl PictureEncoding {
    /// Takes frames of `shape` as they are.
    pub fn unchanged(shape: Shape) -> Self {
        let (source, scale) = (Layout { shape, planar: false }, Some(Scale::USUAL));
        Self {
            source,
            range: None,
            scale,
            target: shape,
            invert: Invert::Never,
            complement: false,
            evens_light: true,
        }
    }

    /// For a stream, whose later pictures may have colour and light where the first has none.
    pub fn for_stream(source: Layout) -> Self {
        let (size, channels) = (Size::of(source.shape), source.shape.channels);
        let is_fine = size.height * size.width <= LARGEST_UNCHANGED.pow(2);
        let reduced = size.within(if channels == 1 { GREY_SIDE } else { COLOUR_SIDE });
        let target = if is_fine { size } else { reduced }.with_channels(channels);
        Self { source, ..Self::unchanged(target) }
    }

    /// `ranges` has the source's numbers for each picture's bytes 0 and 255, unless they are those.
    pub fn fit_files(
        pictures: &[Picture],
        ranges: &[[f32; 2]],
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let median = |side: fn(&Picture) -> usize| {
            let mut sides: Vec<_> = pictures.iter().map(side).collect();
            *sides.select_nth_unstable(pictures.len() / 2).1
        };
        let size =
            Size { height: median(|it| it.shape.height), width: median(|it| it.shape.width) };
        let is_mixed = pictures.iter().any(|it| Size::of(it.shape) != size);
        // Among mixed sizes, a middle size that is nearly square is so by chance.
        let side = size.height.max(size.width);
        let is_square = is_mixed && size.height.min(size.width) * 4 >= side * 3;
        let size = if is_square { Size { height: side, width: side } } else { size };
        let channels = pictures.iter().map(|it| it.shape.channels).max().unwrap_or(1);
        let source = Layout { shape: size.with_channels(channels), planar: false };
        let range = |at: usize| ranges.get(at).copied().unwrap_or(BYTES);
        let scale =
            fit_scale(pictures.len(), |at| Extent::of_bytes(&pictures[at].pixels, range(at)));
        let picture = |at| file_on(scale, &pictures[at], range(at)).0;
        Self::fit(source, scale, is_mixed, pictures.len(), picture, options)
    }

    pub fn fit_array(
        array: &Array,
        source: Layout,
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let scale = fit_scale(array.len(), |at| Extent::of(array.row(at)));
        let order = storage_order(source);
        let picture = |at| {
            let row = array.row(at);
            to_picture(row, source.shape, order.as_deref(), scale.levels(row).0)
        };
        Self::fit(source, scale, false, array.len(), picture, options)
    }

    fn fit(
        source: Layout,
        scale: Scale,
        is_mixed: bool,
        count: usize,
        picture: impl Fn(usize) -> Picture + Sync,
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let stored = source.shape.channels;
        let is_grey = stored == 1 || (0..count).into_par_iter().all(|at| picture(at).is_grey());
        let own = Size::of(source.shape);
        let is_fine = !is_mixed && own.height * own.width <= LARGEST_UNCHANGED.pow(2);
        let reduced = own.within(if is_grey { GREY_SIDE } else { COLOUR_SIDE });
        let size = options.size.unwrap_or(if is_fine { own } else { reduced });
        let target = size.with_channels(if is_grey { 1 } else { stored });
        check_shape(target)?;

        let invert = match options.invert {
            Some(true) => Invert::Always,
            Some(false) => Invert::Never,
            None => {
                let small = size.within(LARGEST_UNCHANGED).with_channels(target.channels);
                let sample = spread(count, SAMPLE).map(|at| conform(picture(at), small));
                Invert::choose(&sample.collect::<Vec<_>>())
            }
        };
        let complement = options.complement.unwrap_or(false);
        Ok(Self {
            source,
            range: None,
            scale: Some(scale),
            target,
            invert,
            complement,
            evens_light: true,
        })
    }

    fn scale(&self) -> Scale {
        self.scale.unwrap_or_else(|| Scale::of_range(self.range))
    }

    pub fn check(&self) -> Result<(), String> {
        check_shape(self.source.shape)?;
        check_shape(self.target)?;
        match self.scale() {
            scale if scale.is_valid() => Ok(()),
            Scale { black, white, .. } => {
                Err(format!("pixels cannot range from {black} to {white}"))
            }
        }
    }

    pub fn shape(&self) -> Shape {
        Shape { channels: self.target.channels << usize::from(self.complement), ..self.target }
    }

    pub fn input_width(&self) -> usize {
        self.source.shape.size()
    }

    /// How many of a frame's first channels make a picture to look at.
    pub fn visible_channels(&self) -> usize {
        if self.target.channels == 3 { 3 } else { 1 }
    }

    pub fn describe(&self) -> String {
        let Shape { height, width, channels } = self.target;
        let mut text = match channels {
            1 => format!("Grey pictures of {height}×{width}"),
            3 => format!("Colour pictures of {height}×{width}"),
            _ => format!("Pictures of {height}×{width} with {channels} channels"),
        };
        if Size::of(self.source.shape) != Size::of(self.target) {
            text += ", resized to that";
        }
        if !self.scale().is_usual() {
            let Scale { black, white, .. } = self.scale();
            text += &format!(", with {black} as black and {white} as white");
        }
        text += match self.invert {
            Invert::Always => ", inverted",
            Invert::Paper => ", inverted since they are dark on light",
            Invert::Never | Invert::PaperIfMet | Invert::Ground => "",
        };
        if self.complement {
            text += ", each pixel also given inverted";
        }
        text
    }

    /// `ranges` is as for [`fit_files`](Self::fit_files).
    pub fn encode_files(
        &self,
        pictures: &[Picture],
        ranges: &[[f32; 2]],
    ) -> Result<Values<'static>, String> {
        pictures.iter().try_for_each(|picture| self.check_channels(picture.shape))?;
        let range = |at: usize| ranges.get(at).copied().unwrap_or(BYTES);
        let frames =
            self.convert(pictures.len(), |at| file_on(self.scale(), &pictures[at], range(at)));
        Ok(Values::Bytes(frames?.into()))
    }

    /// `columns` says where the array has each value of the training data, if headings tell.
    pub fn encode_array<'a>(
        &self,
        array: &'a Array,
        columns: Option<Vec<usize>>,
    ) -> Result<Values<'a>, String> {
        array.require_pixels()?;
        let layout = if columns.is_some() { self.source } else { self.layout_of(array)? };
        self.check_channels(layout.shape)?;
        let order = match (storage_order(layout), columns) {
            (Some(order), Some(columns)) => Some(order.iter().map(|&at| columns[at]).collect()),
            (order, columns) => order.or(columns),
        };
        let (scale, count) = (self.scale(), array.len());
        let is_in_order = order.is_none() && !self.complement;
        let is_in_shape = is_in_order && layout.shape == self.target;
        let picture = |at| {
            let (levels, is_signed) = scale.levels(array.row(at));
            (to_picture(array.row(at), layout.shape, order.as_deref(), levels), is_signed)
        };
        let stays = |at: usize, levels| {
            let row = array.row(at);
            has_levels(scale, row, levels)
                && !self.invert.may_change(layout.shape, |index| level(row.stored(index), levels))
        };
        let items = || (0..count).into_par_iter().with_min_len(1024);
        match &array.values {
            Values::Bytes(bytes) if is_in_shape && items().all(|at| stays(at, BYTES)) => {
                return Ok(Values::Bytes(Cow::Borrowed(bytes)));
            }
            Values::Bytes(bytes) if is_in_order && is_half(self.target, layout.shape) => {
                if let Some(halves) = self.plain_halves(bytes)? {
                    return Ok(Values::Bytes(halves.into()));
                }
            }
            // Floats read from a file become bytes, so that every form gives the same frames.
            Values::Floats(Cow::Borrowed(floats)) if is_in_shape => {
                let staying: Vec<_> = items().map(|at| stays(at, UNIT)).collect();
                let others: Vec<_> = (0..count).filter(|&at| !staying[at]).collect();
                if others.is_empty() {
                    return Ok(Values::Floats(Cow::Borrowed(floats)));
                }
                // A picture that needs no change is not rounded because another one needs some.
                if (0..count).any(|at| staying[at] && !is_blank(array.row(at))) {
                    require_room(floats.len() as u64 * 4)?;
                    let (mut all, size) = (floats.to_vec(), array.width);
                    let changed =
                        self.convert(others.len(), |at| (picture(others[at]).0, false))?;
                    for (&at, bytes) in others.iter().zip(changed.chunks(size)) {
                        let frame = all[at * size..].iter_mut().zip(bytes);
                        frame.for_each(|(value, &byte)| *value = f32::from(byte) / 255.0);
                    }
                    return Ok(Values::Floats(all.into()));
                }
            }
            _ => {}
        }
        Ok(Values::Bytes(self.convert(count, picture)?.into()))
    }

    /// What `convert` gives for bytes of twice the size, without a copy of each picture, unless one
    /// needs more. Halving is how the quickest networks see their data, so it must be quick.
    fn plain_halves(&self, bytes: &[u8]) -> Result<Option<Vec<u8>>, String> {
        require_room(bytes.len() as u64 / 4)?;
        let (mut halves, size) = (vec![0; bytes.len() / 4], self.target.size());
        let scale = self.scale();
        let pictures =
            halves.par_chunks_mut(size).zip(bytes.par_chunks(4 * size)).with_min_len(256);
        let stay = pictures.map_init(Vec::new, |pairs, (half, whole)| {
            halve(whole, self.target, pairs, half);
            has_levels(scale, Row::Bytes(whole), BYTES)
                && !self.invert.may_change(self.target, |index| half[index])
        });
        Ok(stay.all(|stays| stays).then_some(halves))
    }

    /// An array is never resized to fit: one of a new size is more likely the wrong file.
    fn layout_of(&self, array: &Array) -> Result<Layout, String> {
        let sizes = [Size::of(self.source.shape), Size::of(self.target)];
        let shape = match array.shape {
            Some(shape) => sizes.contains(&Size::of(shape)).then_some(shape),
            None if array.width == self.input_width() => return Ok(self.source),
            None => sizes
                .iter()
                .flat_map(|size| [1, 3].map(|channels| size.with_channels(channels)))
                .find(|shape| shape.size() == array.width),
        };
        shape.map(|shape| Layout { shape, planar: false }).ok_or_else(|| {
            let found = array.shape.map_or(array.width.to_string(), |shape| shape.to_string());
            format!(
                "its items have {found} values, but the model takes pictures of {} ({} values)",
                self.source.shape,
                self.input_width()
            )
        })
    }

    fn check_channels(&self, shape: Shape) -> Result<(), String> {
        match (shape.channels, self.target.channels) {
            (1 | 3 | 4, 1 | 3) => Ok(()),
            (found, wanted) if found == wanted => Ok(()),
            (found, wanted) => {
                Err(format!("it has {found} channels, but the model takes {wanted}"))
            }
        }
    }

    /// `picture` gives each picture, and whether its values were signed.
    fn convert(
        &self,
        count: usize,
        picture: impl Fn(usize) -> (Picture, bool) + Sync,
    ) -> Result<Vec<u8>, String> {
        let (size, channels) = (self.shape().size(), self.target.channels);
        if count as u64 * size as u64 > MAX_BYTES {
            return Err(format!("{count} frames of {} pass the limit of 16 GiB", self.shape()));
        }
        require_room(count as u64 * size as u64)?;
        let (mut frames, signed) = (vec![0; count * size], AtomicUsize::new(0));
        frames.par_chunks_mut(size).enumerate().for_each(|(index, frame)| {
            let (picture, is_signed) = picture(index);
            if is_signed {
                signed.fetch_add(1, Relaxed);
            }
            let mut picture = conform(picture, self.target);
            self.invert.apply(&mut picture, self.evens_light);
            if !self.complement {
                return frame.copy_from_slice(&picture.pixels);
            }
            for (both, pixel) in frame.chunks_mut(2 * channels).zip(picture.pixels.chunks(channels))
            {
                for (channel, &value) in pixel.iter().enumerate() {
                    (both[channel], both[channels + channel]) = (value, u8::MAX - value);
                }
            }
        });
        // A photograph has no background to show what black is.
        if signed.into_inner() * 2 > count && !self.invert.expects_ink() {
            return Err("its values reach far below 0, but the model takes 0..1 or 0..255".into());
        }
        Ok(frames)
    }
}

fn fit_scale(count: usize, extent: impl Fn(usize) -> Extent + Sync) -> Scale {
    let fit = |most| {
        let sample: Vec<_> = spread(count, most).collect();
        Scale::fit(&sample.into_par_iter().with_min_len(SAMPLE).map(&extent).collect::<Vec<_>>())
    };
    Some(fit(SAMPLE)).filter(|scale| scale.is_usual()).unwrap_or_else(|| fit(LARGE_SAMPLE))
}

/// Whether the row's own levels are these, and hold all its values.
fn has_levels(scale: Scale, row: Row, levels: [f32; 2]) -> bool {
    let holds = || match row {
        Row::Bytes(_) => true,
        Row::Floats(floats) => floats.iter().all(|value| (levels[0]..=levels[1]).contains(value)),
    };
    scale.is_on(row, levels)
        || scale.black == 0.0 && is_blank(row)
        || holds() && scale.levels(row).0 == levels
}

fn is_blank(row: Row) -> bool {
    match row {
        Row::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Row::Floats(floats) => floats.iter().all(|&value| value == 0.0),
    }
}

/// A file's picture on `scale`, and whether its values were signed.
fn file_on(scale: Scale, picture: &Picture, range: [f32; 2]) -> (Picture, bool) {
    let (levels, is_signed) = match range {
        BYTES => scale.levels(Row::Bytes(&picture.pixels)),
        _ => scale.levels_of(Extent::of_bytes(&picture.pixels, range)),
    };
    let mut picture = picture.clone();
    if levels != range {
        picture.pixels.iter_mut().for_each(|byte| *byte = level(number(*byte, range), levels));
    }
    (picture, is_signed)
}

fn require_room(bytes: u64) -> Result<(), String> {
    room::require(bytes, "its frames").map_err(|error| error.to_string())
}

fn conform(picture: Picture, shape: Shape) -> Picture {
    picture.with_channels(shape.channels).resized(Size::of(shape))
}

fn storage_order(layout: Layout) -> Option<Vec<usize>> {
    layout.planar.then(|| planar_order(layout.shape).collect())
}
