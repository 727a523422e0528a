//! Data as it was read, before it is encoded.

use std::hash::Hash;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::array::{Array, planar_order};
use crate::labels::Labels;
use crate::layout::TableLayout;
use crate::picture::check_shape;
use crate::{Error, Picture, Result, Shape, Values};

/// Pictures or the rows of a table, with their names and labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset<'a> {
    pub(crate) origin: String,
    pub(crate) content: Content<'a>,
    pub(crate) labels: Labels,
    /// Empty when items go by their index.
    pub(crate) names: Vec<String>,
    pub(crate) clip_starts: Vec<usize>,
    /// The heading of the table's label column or, with no header, its number from 1.
    pub(crate) label_column: Option<String>,
    /// How its file was laid out, if that was a table.
    pub(crate) layout: Option<TableLayout>,
    /// Each item's group, such as a patient. Empty when there are none.
    pub(crate) groups: Vec<u32>,
    /// When each item was seen, in any one unit. Empty when that is not known.
    pub(crate) times: Vec<f64>,
    /// How much each item counts. Empty when all count alike.
    pub(crate) weights: Vec<f32>,
    /// Each item's number to predict, or NaN. Empty when there are none.
    pub(crate) targets: Vec<f64>,
    /// The source's numbers for the bytes 0 and 255 of each picture. Empty when they are 0 and 255.
    pub(crate) ranges: Vec<[f32; 2]>,
    /// What the reader left out or decided, for the user to hear.
    pub(crate) notes: Vec<String>,
    /// Items with no labels, to be learned before its own. They are no part of any split.
    pub(crate) unlabelled: Option<Arc<Dataset<'static>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content<'a> {
    /// Its items have one size, which must be the one that a model knows.
    Array(Array<'a>),
    /// Each has its own size, and is resized to fit a model.
    Pictures(Vec<Picture>),
}

impl<'a> Dataset<'a> {
    pub(crate) fn new(origin: impl ToString, content: Content<'a>, labels: Labels) -> Self {
        Self {
            origin: origin.to_string(),
            content,
            labels,
            names: Vec::new(),
            clip_starts: Vec::new(),
            label_column: None,
            layout: None,
            groups: Vec::new(),
            times: Vec::new(),
            weights: Vec::new(),
            targets: Vec::new(),
            ranges: Vec::new(),
            notes: Vec::new(),
            unlabelled: None,
        }
    }

    /// Wraps an array in C order, without copying it unless its channels come before its rows.
    ///
    /// `dims` is `(n, features)`, `(n, height, width)`, `(n, height, width, channels)` or, for
    /// clips, `(n, frames, height, width, channels)`. The numbers may be on any scale, and among
    /// features NaN is an empty cell. `labels` index `classes`, and may be empty.
    pub fn from_array(
        dims: &[usize],
        values: Values<'a>,
        labels: Vec<Option<u32>>,
        classes: Vec<String>,
    ) -> Result<Self> {
        Self::checked_array("the array", dims, values, Labels { indices: labels, classes })
    }

    pub(crate) fn checked_array(
        origin: &str,
        dims: &[usize],
        mut values: Values<'a>,
        mut labels: Labels,
    ) -> Result<Self> {
        let bad = |problem: String| Error::bad_input(origin, problem);
        let (frames, item) = match dims {
            [_, frames, item @ ..] if item.len() == 3 => (*frames, item),
            _ => (1, dims.get(1..).unwrap_or_default()),
        };
        let (shape, planar) = match *item {
            [width] => (Shape { height: 1, width, channels: 1 }, false),
            [height, width] => (Shape { height, width, channels: 1 }, false),
            [channels, height, width] if has_channels_first(channels, height, width) => {
                (Shape { height, width, channels }, true)
            }
            [height, width, channels] => (Shape { height, width, channels }, false),
            _ => {
                return Err(bad(format!(
                    "its dimensions are {dims:?}; expected (items, features), \
                     (items, height, width) or (items, height, width, channels)"
                )));
            }
        };
        check_shape(shape).map_err(bad)?;
        let (items, width) = (dims[0], shape.size());
        if items == 0 || frames == 0 {
            return Err(bad("it holds no items".into()));
        }
        if items.saturating_mul(frames).saturating_mul(width) != values.count() {
            return Err(bad(format!("{} values do not fill dimensions {dims:?}", values.count())));
        }
        if labels.indices.is_empty() {
            labels.indices = vec![None; items];
        } else if labels.indices.len() != items {
            return Err(bad(format!("it has {items} items but {} labels", labels.indices.len())));
        }
        let classes = labels.classes.len();
        if let Some(label) = labels.indices.iter().flatten().find(|&&at| at as usize >= classes) {
            return Err(bad(format!("it has label {label} but only {classes} classes")));
        }
        if planar && shape.channels > 1 {
            values = values.reordered(&planar_order(shape).collect::<Vec<_>>());
        }

        let is_flat = item.len() == 1;
        let mut array = Array::new(values, width, (!is_flat).then_some(shape));
        array.hints.was_planar = planar;
        if let Some(at) = array.position(|value| value.is_infinite() | value.is_nan() & !is_flat) {
            return Err(bad(format!(
                "item {}, value {} (both from 0) is {}; expected a finite number below 3.4e38",
                at / width,
                at % width,
                array.values.as_row().stored(at)
            )));
        }
        let mut dataset = Self::new(origin, Content::Array(array), labels);
        if frames > 1 {
            let clips = std::mem::take(&mut dataset.labels.indices).into_iter();
            dataset.labels.indices = clips.flat_map(|it| std::iter::repeat_n(it, frames)).collect();
            dataset.clip_starts = (0..items).map(|clip| clip * frames).collect();
        }
        Ok(dataset)
    }

    /// The same pictures with their channels last, if they were taken to have them first, but
    /// only their last dimension is a count of `channels`.
    pub(crate) fn with_channels_last(&self, channels: usize) -> Option<Array<'static>> {
        let Content::Array(array) = &self.content else { return None };
        let taken = array.shape.filter(|it| {
            array.hints.was_planar && it.width == channels && it.channels != channels
        })?;
        let mut order = vec![0; array.width];
        planar_order(taken).enumerate().for_each(|(place, stored)| order[stored] = place);
        let shape = Shape { height: taken.channels, width: taken.height, channels };
        Some(Array::new(array.values.reordered(&order), array.width, Some(shape)))
    }

    /// The file or folder that it was read from, or its name.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// What was left out or decided in reading it, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Each item's group, such as a patient, as a number. Empty when there are none.
    pub fn groups(&self) -> &[u32] {
        &self.groups
    }

    /// When each item was seen, in any one unit. Empty when that is not known.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// How many items there are. Each frame of a clip is one.
    pub fn len(&self) -> usize {
        self.labels.indices.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A picture's path within its folder, a row's id, or else the item's index from 0.
    pub fn item_name(&self, index: usize) -> String {
        self.names.get(index).cloned().unwrap_or_else(|| index.to_string())
    }

    /// The names of its classes; none if it has no labels.
    pub fn classes(&self) -> &[String] {
        &self.labels.classes
    }

    /// `known`, followed by those of its classes that `known` lacks.
    pub fn classes_after(&self, known: &[String]) -> Vec<String> {
        self.labels.merge_into(known).0
    }

    /// Each item's index in [`classes`](Self::classes), if it has a label.
    pub fn labels(&self) -> &[Option<u32>] {
        &self.labels.indices
    }

    /// Each item's number to predict, with NaN for none. Empty unless a `value_column` was read.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The same items, each with a number to predict, or NaN.
    pub fn with_targets(self, targets: Vec<f64>) -> Result<Self> {
        let problem = match targets.iter().find(|it| (**it as f32).is_infinite()) {
            _ if targets.len() != self.len() => {
                format!("it has {} items but {} values", self.len(), targets.len())
            }
            Some(value) => format!("it has the value {value:e}; expected one below 3.4e38"),
            None => return Ok(Self { targets, ..self }),
        };
        Err(Error::bad_input(&self.origin, problem))
    }

    /// Fails, saying how labels are given, unless some item has one, or a number to predict.
    pub fn require_labels(&self) -> Result<()> {
        if self.labels().iter().any(Option::is_some) || self.targets.iter().any(|it| !it.is_nan()) {
            return Ok(());
        }
        if !self.targets.is_empty() {
            return Err(Error::bad_input(&self.origin, "its column of values is empty"));
        }
        let remedy = match &self.content {
            Content::Pictures(_) => {
                "put the pictures in a subfolder for each class, or set `data.read.labels_file`"
            }
            Content::Array(_) => {
                "set `data.read.label_column` to a column of classes, or `data.read.labels_file`"
            }
        };
        Err(Error::bad_input(&self.origin, format!("it has no labels; {remedy}")))
    }

    /// The first frame of each clip, ascending from 0. Empty when the items are stills.
    pub fn clip_starts(&self) -> &[usize] {
        &self.clip_starts
    }

    /// A copy of the items at `indices`, with their names and all classes. Frames that follow each
    /// other here and in a clip stay one clip. Panics on an index past the end.
    pub fn select(&self, indices: &[usize]) -> Dataset<'static> {
        let starts_clip = |&at: &usize| {
            at == 0
                || indices[at] != indices[at - 1] + 1
                || self.clip_starts.binary_search(&indices[at]).is_ok()
        };
        let frames_in_clips = if self.clip_starts.is_empty() { 0 } else { indices.len() };
        Dataset {
            origin: self.origin.clone(),
            content: match &self.content {
                Content::Array(array) => Content::Array(array.select_rows(indices)),
                Content::Pictures(pictures) => {
                    Content::Pictures(indices.iter().map(|&at| pictures[at].clone()).collect())
                }
            },
            labels: Labels {
                indices: indices.iter().map(|&at| self.labels.indices[at]).collect(),
                classes: self.labels.classes.clone(),
            },
            names: indices.iter().map(|&at| self.item_name(at)).collect(),
            clip_starts: (0..frames_in_clips).filter(starts_clip).collect(),
            label_column: self.label_column.clone(),
            layout: self.layout.clone(),
            groups: pick(&self.groups, indices),
            times: pick(&self.times, indices),
            weights: pick(&self.weights, indices),
            targets: pick(&self.targets, indices),
            ranges: pick(&self.ranges, indices),
            notes: Vec::new(),
            unlabelled: self.unlabelled.clone(),
        }
    }

    /// A hash of all that a run reads of it, to tell whether data has changed. Not cryptographic.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = self.coarse_hasher();
        if let Content::Array(array) = &self.content {
            hasher.update(bytemuck::cast_slice(&array.doubles));
        }
        hasher.update(bytemuck::cast_slice(&self.groups));
        hasher.update(bytemuck::cast_slice(&self.times));
        hasher.update(bytemuck::cast_slice(&self.weights));
        hasher.update(bytemuck::cast_slice(&self.targets));
        hasher.update(bytemuck::cast_slice(&self.ranges));
        self.unlabelled.iter().for_each(|it| hasher.update(&it.fingerprint().to_le_bytes()));
        hasher.digest()
    }

    /// A hash of only its labels, its clips and its values as `f32`, as the first release took it.
    #[doc(hidden)]
    pub fn coarse_fingerprint(&self) -> u64 {
        self.coarse_hasher().digest()
    }

    fn coarse_hasher(&self) -> Xxh3 {
        let mut hasher = Xxh3::new();
        match &self.content {
            Content::Array(array) => {
                (array.width, array.shape, &array.headings, &array.words).hash(&mut hasher);
                hasher.update(match &array.values {
                    Values::Bytes(bytes) => bytes,
                    Values::Floats(floats) => bytemuck::cast_slice(floats),
                });
            }
            Content::Pictures(pictures) => {
                pictures.iter().for_each(|it| (it.shape, &it.pixels).hash(&mut hasher));
            }
        }
        let labels: Vec<_> = self.labels().iter().map(|it| it.unwrap_or(u32::MAX)).collect();
        (labels, self.classes(), &self.clip_starts).hash(&mut hasher);
        hasher
    }
}

/// Whether an item of these dimensions is stored a channel at a time. Two equal sides are the
/// picture's, and otherwise the channels are the fewest.
fn has_channels_first(first: usize, middle: usize, last: usize) -> bool {
    last >= 5
        && (matches!(first, 1 | 3)
            || first != middle && (middle == last || first < middle.min(last)))
}

/// The entries at `indices` of a list that has one for each item, or is empty.
fn pick<T: Copy>(entries: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().filter_map(|&at| entries.get(at).copied()).collect()
}
