//! Bringing pictures to one size, one scale and one set of channels.

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::EncodingOptions;
use super::flat::Layout;
use super::paper::Invert;
use crate::array::{Array, planar_order, spread};
use crate::levels::{level, to_picture, usual_range};
use crate::limits::MAX_BYTES;
use crate::picture::{check_shape, halve, is_half};
use crate::{Picture, Shape, Size, Values};

/// Pictures of one size keep it up to this side.
const LARGEST_UNCHANGED: usize = 64;
/// The longest side that other pictures are brought to: MNIST's for grey, CIFAR's for colour.
const GREY_SIDE: usize = 28;
const COLOUR_SIDE: usize = 32;
/// How many pictures are looked at to choose.
const SAMPLE: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PictureEncoding {
    /// The training pictures as they came; the middle size if they had many.
    source: Layout,
    /// The numbers that stand for black and white, if they are not 0..1 or 0..255.
    range: Option<[f32; 2]>,
    /// The frames, before the complement is added.
    target: Shape,
    invert: Invert,
    complement: bool,
}

impl PictureEncoding {
    pub fn fit_files(pictures: &[Picture], options: &EncodingOptions) -> Result<Self, String> {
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
        Self::fit(source, None, is_mixed, pictures.len(), |at| pictures[at].clone(), options)
    }

    pub fn fit_array(
        array: &Array,
        source: Layout,
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let [low, high] = array.extent();
        let usual = usual_range(low, high);
        // Data that fills little of a usual range, such as 0..16, has a range of its own.
        let fits = usual.is_some_and(|[_, white]| high > white / 4.0 || white == 1.0);
        let range = (!fits && low.min(0.0) < high).then_some([low.min(0.0), high]);
        let levels = range.or(usual).unwrap_or([0.0, 1.0]);
        let order = storage_order(source);
        let picture = |at| to_picture(array.row(at), source.shape, order.as_deref(), levels);
        Self::fit(source, range, false, array.len(), picture, options)
    }

    fn fit(
        source: Layout,
        range: Option<[f32; 2]>,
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
        Ok(Self { source, range, target, invert, complement: options.complement.unwrap_or(false) })
    }

    pub fn check(&self) -> Result<(), String> {
        check_shape(self.source.shape)?;
        check_shape(self.target)?;
        match self.range {
            Some([black, white]) if !(black < white && (white - black).is_finite()) => {
                Err(format!("pixels cannot range from {black} to {white}"))
            }
            _ => Ok(()),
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
        if let Some([black, white]) = self.range {
            text += &format!(", with {black} as black and {white} as white");
        }
        text += match self.invert {
            Invert::Always => ", inverted",
            Invert::Paper => ", inverted since they are dark on light",
            Invert::Never | Invert::PaperIfMet => "",
        };
        if self.complement {
            text += ", each pixel also given inverted";
        }
        text
    }

    pub fn encode_files(&self, pictures: &[Picture]) -> Result<Values<'static>, String> {
        pictures.iter().try_for_each(|picture| self.check_channels(picture.shape))?;
        self.convert(pictures.len(), |at| pictures[at].clone())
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
        let levels = self.levels_of(array)?;

        let stays = |at| {
            let row = array.row(at);
            !self.invert.may_change(layout.shape, |index| level(row.stored(index), levels))
        };
        let in_shape = layout.shape == self.target && order.is_none() && !self.complement;
        if in_shape && (0..array.len()).all(stays) {
            match &array.values {
                Values::Bytes(bytes) if levels == [0.0, 255.0] => {
                    return Ok(Values::Bytes(Cow::Borrowed(bytes)));
                }
                // Floats read from a file become bytes, so that every form gives the same frames.
                Values::Floats(Cow::Borrowed(floats))
                    if levels == [0.0, 1.0]
                        && array.position(|value| !(0.0..=1.0).contains(&value)).is_none() =>
                {
                    return Ok(Values::Floats(Cow::Borrowed(floats)));
                }
                _ => {}
            }
        }
        if let Values::Bytes(bytes) = &array.values
            && is_half(self.target, layout.shape)
            && order.is_none()
            && !self.complement
            && levels == [0.0, 255.0]
            && let Some(halves) = self.plain_halves(bytes)
        {
            return Ok(halves);
        }
        self.convert(array.len(), |at| {
            to_picture(array.row(at), layout.shape, order.as_deref(), levels)
        })
    }

    /// What `convert` gives for bytes of twice the size, without a copy of each picture, unless one
    /// may need inverting. Halving is how the quickest networks see their data, so it must be quick.
    fn plain_halves(&self, bytes: &[u8]) -> Option<Values<'static>> {
        let (mut halves, size) = (vec![0; bytes.len() / 4], self.target.size());
        let pictures =
            halves.par_chunks_mut(size).zip(bytes.par_chunks(4 * size)).with_min_len(256);
        let stay = pictures.map_init(Vec::new, |pairs, (half, whole)| {
            halve(whole, self.target, pairs, half);
            !self.invert.may_change(self.target, |index| half[index])
        });
        stay.all(|stays| stays).then(|| Values::Bytes(halves.into()))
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
            (1 | 3, 1 | 3) => Ok(()),
            (found, wanted) if found == wanted => Ok(()),
            (found, wanted) => {
                Err(format!("it has {found} channels, but the model takes {wanted}"))
            }
        }
    }

    /// The numbers that stand for black and white in `array`.
    fn levels_of(&self, array: &Array) -> Result<[f32; 2], String> {
        let [low, high] = array.extent();
        let usual = usual_range(low, high);
        match (self.range, usual) {
            // Pictures that were trained on as 0..16, say, may now come as 0..1 or 0..255.
            (Some([0.0, white]), Some(usual)) if high > 2.0 * white || high <= 1.0 => Ok(usual),
            (Some(range), _) | (None, Some(range)) => Ok(range),
            (None, None) => Err(format!(
                "its values range from {low} to {high}, but the model takes 0..1 or 0..255"
            )),
        }
    }

    fn convert(
        &self,
        count: usize,
        picture: impl Fn(usize) -> Picture + Sync,
    ) -> Result<Values<'static>, String> {
        let (size, channels) = (self.shape().size(), self.target.channels);
        if count as u64 * size as u64 > MAX_BYTES {
            return Err(format!("{count} frames of {} pass the limit of 16 GiB", self.shape()));
        }
        let mut frames = vec![0; count * size];
        frames.par_chunks_mut(size).enumerate().for_each(|(index, frame)| {
            let mut picture = conform(picture(index), self.target);
            self.invert.apply(&mut picture);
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
        Ok(Values::Bytes(frames.into()))
    }
}

fn conform(picture: Picture, shape: Shape) -> Picture {
    picture.with_channels(shape.channels).resized(Size::of(shape))
}

fn storage_order(layout: Layout) -> Option<Vec<usize>> {
    layout.planar.then(|| planar_order(layout.shape).collect())
}
