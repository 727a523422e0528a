//! How data becomes frames. An encoding is fitted to the training data and stored in the model.

mod column;
mod cross;
mod derived;
mod familiarity;
mod flat;
mod light;
mod matrix;
pub(crate) mod online;
mod options;
mod paper;
mod pictures;
mod running_scale;
mod sample;
mod scale;
mod table;
mod unchanged;

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::online::OnlineTable;
pub use self::options::{Derived, EncodingOptions, Input, Kind};
use self::pictures::PictureEncoding;
pub use self::running_scale::{Rescale, RunningScale};
use self::table::TableEncoding;
use crate::array::{Array, spread};
use crate::cell::folded;
use crate::dataset::Content;
use crate::error::some_of;
use crate::labels::Labels;
use crate::layout::TableLayout;
use crate::picture::{check_shape, to_byte};
use crate::read::Request;
use crate::{
    Dataset, Error, Frames, Picture, Progress, ReadOptions, Result, Row, Shape, Size, Values,
};

/// How many training pictures are looked at for blank ones.
const BLANKS_SAMPLE: usize = 100;

/// The way from data to frames. One that is deserialised has been checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Encoding(Parts);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parts {
    /// The headings of the training table's features, if it had any.
    headings: Vec<String>,
    label_column: Option<String>,
    method: Method,
    /// The layout of the training file, if that was a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    layout: Option<TableLayout>,
    /// Whether hardly any training picture was blank, so that a blank one is unfamiliar.
    #[serde(default)]
    doubts_blanks: bool,
    /// Whether a file is read as it is stored, whatever its name. The first models were trained
    /// and tested with files called `emnist…` transposed, and must go on seeing them so.
    #[serde(default)]
    ignores_file_names: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Pictures(PictureEncoding),
    Table(TableEncoding),
    Online(OnlineTable),
}

impl TryFrom<Parts> for Encoding {
    type Error = String;

    fn try_from(mut parts: Parts) -> Result<Self, String> {
        match &mut parts.method {
            Method::Pictures(pictures) => pictures.check()?,
            Method::Table(table) => table.check()?,
            Method::Online(table) => table.restore()?,
        }
        let encoding = Self(parts);
        check_shape(encoding.shape())?;
        match encoding.headings().len() {
            count if count == 0 || count == encoding.input_width() => Ok(encoding),
            count => Err(format!("{count} headings for {} columns", encoding.input_width())),
        }
    }
}

impl Encoding {
    /// An encoding that knows nothing of a file.
    fn plain(method: Method) -> Result<Self, String> {
        Parts {
            headings: Vec::new(),
            label_column: None,
            method,
            layout: None,
            doubts_blanks: false,
            ignores_file_names: true,
        }
        .try_into()
    }

    /// Chooses an encoding for the training data. Labels play a part only where `options` ask for
    /// `weighted` or `derived` columns.
    pub fn fit(dataset: &Dataset, options: &EncodingOptions) -> Result<Self> {
        let bad = |problem| Error::bad_input(&dataset.origin, problem);
        if dataset.is_empty() {
            return Err(bad("it holds no items".into()));
        }
        let (method, headings) = match &dataset.content {
            Content::Pictures(_) if options.kind == Some(Kind::Table) => {
                return Err(bad("picture files cannot be encoded as a table".into()));
            }
            Content::Pictures(all) => (
                Method::Pictures(
                    PictureEncoding::fit_files(all, &dataset.ranges, options).map_err(bad)?,
                ),
                vec![],
            ),
            Content::Array(array) => {
                let method = match flat::layout(array, options.kind).map_err(bad)? {
                    Some(layout) => {
                        PictureEncoding::fit_array(array, layout, options).map(Method::Pictures)
                    }
                    None => TableEncoding::fit(array, dataset.labels(), options).map(Method::Table),
                };
                (method.map_err(bad)?, array.headings.clone())
            }
        };
        let (label_column, layout) = (dataset.label_column.clone(), dataset.layout.clone());
        let doubts_blanks = matches!(method, Method::Pictures(_));
        let parts = Parts {
            headings,
            label_column,
            method,
            layout,
            doubts_blanks,
            ignores_file_names: true,
        };
        let mut encoding = Self::try_from(parts).map_err(bad)?;
        if doubts_blanks {
            let some = dataset.select(&spread(dataset.len(), BLANKS_SAMPLE).collect::<Vec<_>>());
            let familiarity = encoding.familiarity(&some, &encoding.encode(&some, &[])?)?;
            let blanks = familiarity.iter().filter(|&&it| it < 1.0).count();
            encoding.0.doubts_blanks = blanks * 50 <= some.len();
        }
        Ok(encoding)
    }

    /// The same for data that may have [unlabelled](Dataset::unlabelled) items. A table's scales
    /// then come from those, as a few labelled rows say little of them.
    pub fn fit_with_unlabelled(dataset: &Dataset, options: &EncodingOptions) -> Result<Self> {
        let is_flat = matches!(&dataset.content, Content::Array(array) if array.shape.is_none());
        let needs_labels = options.weighted == Some(true) || options.derived.is_some();
        match dataset.unlabelled().filter(|_| dataset.is_empty() || is_flat && !needs_labels) {
            Some(unlabelled) => {
                let mut encoding = Self::fit(unlabelled, options)?;
                encoding.note_labels_of(dataset);
                Ok(encoding)
            }
            None => Self::fit(dataset, options),
        }
    }

    /// Notes which column `dataset` had its labels in, unless it knows of one already.
    pub fn note_labels_of(&mut self, dataset: &Dataset) {
        if self.0.label_column.is_none() && dataset.label_column.is_some() {
            self.0.label_column.clone_from(&dataset.label_column);
            self.0.layout.clone_from(&dataset.layout);
        }
    }

    /// Whether it encodes pictures or a table.
    pub fn kind(&self) -> Kind {
        match self.0.method {
            Method::Pictures(_) => Kind::Pictures,
            Method::Table(_) | Method::Online(_) => Kind::Table,
        }
    }

    /// The shape of its frames.
    pub fn shape(&self) -> Shape {
        match &self.0.method {
            Method::Pictures(pictures) => pictures.shape(),
            Method::Table(table) => table.shape(),
            Method::Online(table) => table.shape(),
        }
    }

    /// How many numbers or cells an item of the training data had, without its label.
    pub fn input_width(&self) -> usize {
        match &self.0.method {
            Method::Pictures(pictures) => pictures.input_width(),
            Method::Table(table) => table.input_width(),
            Method::Online(table) => table.input_width(),
        }
    }

    /// The headings of the training table's features; none if it had no header.
    pub fn headings(&self) -> &[String] {
        &self.0.headings
    }

    /// A sentence on what was chosen.
    pub fn describe(&self) -> String {
        let method = match &self.0.method {
            Method::Pictures(pictures) => pictures.describe(),
            Method::Table(table) => table.describe(self.headings()),
            Method::Online(table) => table.describe(),
        };
        match &self.0.label_column {
            Some(column) => format!("{method}; labels from column {}.", some_of([column])),
            None => format!("{method}."),
        }
    }

    /// Reads data to test or predict for a model that has this encoding.
    /// Unlike [`read`](crate::read), it never has to guess which of a table's columns is the label.
    pub fn read(
        &self,
        path: &Path,
        options: &ReadOptions,
        progress: Progress,
    ) -> Result<Dataset<'static>> {
        Request {
            options,
            model: Some(self),
            is_for_training: false,
            is_unlabelled: false,
            progress,
        }
        .read(path)
    }

    /// As [`read`](Self::read), but takes the training split of a file or folder that holds both.
    pub fn read_to_learn(
        &self,
        path: &Path,
        options: &ReadOptions,
        progress: Progress,
    ) -> Result<Dataset<'static>> {
        Request {
            options,
            model: Some(self),
            is_for_training: true,
            is_unlabelled: false,
            progress,
        }
        .read(path)
    }

    /// The heading of the training table's label column or, with no header, its number from 1.
    pub(crate) fn label_column(&self) -> Option<&str> {
        self.0.label_column.as_deref()
    }

    pub(crate) fn transposes_emnist(&self) -> bool {
        !self.0.ignores_file_names
    }

    pub(crate) fn layout(&self) -> Option<&TableLayout> {
        self.0.layout.as_ref()
    }

    /// Whether the training data had numbers in this column of features.
    pub fn takes_number(&self, column: usize) -> bool {
        match &self.0.method {
            Method::Pictures(_) => true,
            Method::Table(table) => table.takes_number(column),
            Method::Online(table) => table.takes_number(column),
        }
    }

    /// Encodes a data set. An array of pictures that needs no change is borrowed, not copied.
    ///
    /// Labels index [`Dataset::classes_after`]`(classes)`. A class that `classes` lacks therefore
    /// has an index past its end: no prediction equals it, and a model that appends the new classes
    /// can learn it.
    pub fn encode<'a>(&self, dataset: &'a Dataset, classes: &[String]) -> Result<Frames<'a>> {
        let places = dataset.labels.merge_into(classes).1;
        Ok(Frames {
            shape: self.shape(),
            values: self.values(dataset)?,
            labels: dataset.labels().iter().map(|&label| Some(places[label? as usize])).collect(),
            clip_starts: dataset.clip_starts.clone(),
        })
    }

    /// Encodes one frame just as [`encode`](Self::encode) would, and gives its
    /// [`familiarity`](Self::familiarity). See [`Values::as_row`].
    pub fn encode_live(&self, input: Input) -> Result<(Values<'static>, f32)> {
        let dataset = self.one_item(input)?;
        let frames = self.encode(&dataset, &[])?;
        let familiarity = self.familiarity(&dataset, &frames)?[0];
        Ok((frames.values.into_owned(), familiarity))
    }

    /// How like the training data each item is, given the `frames` that it was encoded as. It is 1
    /// for an ordinary item, and falls towards 0 for a blank picture, and for a row that is empty,
    /// has only unknown categories or lies far outside the training data's range.
    pub fn familiarity(&self, dataset: &Dataset, frames: &Frames) -> Result<Vec<f32>> {
        let visible = match (&self.0.method, &dataset.content) {
            (Method::Table(table), Content::Array(array)) => {
                let found = self.columns_in(array).and_then(|it| table.familiarity(array, it));
                return found.map_err(|problem| Error::bad_input(&dataset.origin, problem));
            }
            (Method::Pictures(pictures), _) if self.0.doubts_blanks => pictures.visible_channels(),
            _ => return Ok(vec![1.0; dataset.len()]),
        };
        let of_frame =
            |at| familiarity::of_picture(frames.frame(at).values, frames.shape.channels, visible);
        Ok((0..dataset.len()).map(of_frame).collect())
    }

    /// Says that a trained model is about to learn `dataset`, whose numbers are then
    /// [familiar](Self::familiarity) too. Only those outside the first training's range are encoded anew.
    pub fn admit(&mut self, dataset: &Dataset) -> Result<()> {
        let Content::Array(array) = &dataset.content else { return Ok(()) };
        let columns = self.columns_in(array);
        let Method::Table(table) = &mut self.0.method else { return Ok(()) };
        let admitted = columns.and_then(|columns| table.admit(array, columns));
        admitted.map_err(|problem| Error::bad_input(&dataset.origin, problem))
    }

    fn one_item<'a>(&self, input: Input<'a>) -> Result<Dataset<'a>> {
        const ORIGIN: &str = "the frame";
        let of_one = |content| Dataset::new(ORIGIN, content, Labels::none(1));
        Ok(match input {
            Input::Numbers(numbers) => {
                let values = Values::Floats(numbers.to_vec().into());
                Dataset::checked_array(ORIGIN, &[1, numbers.len()], values, Labels::none(1))?
            }
            Input::Doubles(numbers) => Dataset::checked_doubles(
                ORIGIN,
                &[1, numbers.len()],
                numbers.into(),
                Labels::none(1),
            )?,
            Input::Cells([]) => return Err(Error::bad_input(ORIGIN, "it has no cells")),
            Input::Cells(cells) => {
                let zeros = Values::Bytes(vec![0; cells.len()].into());
                let words = cells.iter().map(|cell| Some(vec![cell.clone()])).collect();
                of_one(Content::Array(Array { words, ..Array::new(zeros, cells.len(), None) }))
            }
            Input::Picture(picture) => {
                let size = Size::of(self.shape());
                let is_large = size.within(crate::limits::KEPT_SIDE) != size;
                of_one(Content::Pictures(vec![picture.clone().kept(is_large.then_some(size))]))
            }
        })
    }

    /// A frame as the network sees it, in grey or RGB. A table's row has a column of pixels for
    /// each position, and a row of them for each channel.
    pub fn picture(&self, frame: Row) -> Picture {
        let Shape { height, width, channels } = self.shape();
        let scale = if matches!(frame, Row::Bytes(_)) { 1.0 } else { 255.0 };
        let byte = |index| to_byte(frame.stored(index) * scale);
        match &self.0.method {
            Method::Pictures(pictures) => {
                let shape = Shape { height, width, channels: pictures.visible_channels() };
                let source = |at| at / shape.channels * channels + at % shape.channels;
                Picture { shape, pixels: (0..shape.size()).map(source).map(byte).collect() }
            }
            Method::Table(_) | Method::Online(_) => {
                let shape = Shape { height: channels, width, channels: 1 };
                let source = |at| at % width * channels + (channels - 1 - at / width);
                Picture { shape, pixels: (0..shape.size()).map(source).map(byte).collect() }
            }
        }
    }

    fn values<'a>(&self, dataset: &'a Dataset) -> Result<Values<'a>> {
        if let Method::Pictures(method) = &self.0.method
            && let Some(array) = dataset.with_channels_last(self.shape().channels)
        {
            let values = method.encode_array(&array, None).map(Values::into_owned);
            return values.map_err(|problem| Error::bad_input(&dataset.origin, problem));
        }
        match (&self.0.method, &dataset.content) {
            (Method::Pictures(method), Content::Pictures(all)) => {
                method.encode_files(all, &dataset.ranges)
            }
            (Method::Pictures(method), Content::Array(array)) => {
                // Pixels under other headings, such as `1x1` for `pixel0`, go by their order.
                method.encode_array(array, self.columns_by_name(array).ok().flatten())
            }
            (Method::Table(method), Content::Array(array)) => {
                self.columns_in(array).and_then(|columns| method.encode(array, columns))
            }
            (Method::Online(method), _) => self.online_values(method, dataset),
            (Method::Table(_), Content::Pictures(_)) => {
                Err("it holds pictures, but the model was trained on a table".into())
            }
        }
        .map_err(|problem| Error::bad_input(&dataset.origin, problem))
    }

    /// Where a table has each of the training data's columns, if not in its place. A row with no
    /// headings may also hold the cells that training left out.
    fn columns_in(&self, array: &Array) -> Result<Option<Vec<usize>>, String> {
        let layout = self.layout().filter(|it| {
            array.width > self.input_width() && it.label.is_none_or(|_| array.width < it.width)
        });
        let by_place = || layout?.features(array.width, self.input_width());
        Ok(self.columns_by_name(array)?.or_else(by_place))
    }

    /// Where `array` has each of the training data's columns, if both have headings.
    fn columns_by_name(&self, array: &Array) -> Result<Option<Vec<usize>>, String> {
        if self.headings().is_empty() || array.headings.is_empty() {
            return Ok(None);
        }
        let places: HashMap<_, _> = array.headings.iter().map(|it| folded(it)).zip(0..).collect();
        let place = |heading: &String| places.get(&folded(heading)).copied();
        self.headings().iter().map(place).collect::<Option<_>>().map(Some).ok_or_else(|| {
            let missing = some_of(self.headings().iter().filter(|it| place(it).is_none()));
            format!(
                "its header lacks the model's columns {missing}; it has {}",
                some_of(&array.headings)
            )
        })
    }
}
