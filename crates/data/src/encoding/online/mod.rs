//! Encodings for a stream, of which nothing is known before its first frame.

mod categories;
mod clock;
mod column;
mod inputs;
mod role;
mod series;
mod table;

pub use self::inputs::Recoding;
pub use self::role::heads_row_names;
pub(super) use self::table::OnlineTable;
use self::table::Places;
use super::flat::{self, Layout};
use super::{Encoding, EncodingOptions, Input, Kind, Method, PictureEncoding};
use crate::array::Array;
use crate::cell::folded;
use crate::dataset::Content;
use crate::error::some_of;
use crate::{Cell, Dataset, Error, Record, Result, Shape, Values};

const ORIGIN: &str = "the frame";
/// One row is too little to tell a smaller flattened picture from a table's row.
const LEAST_SIDE: usize = 16;

impl Encoding {
    /// For a table whose columns, scales and categories come with its rows. See
    /// [`observe`](Self::observe).
    pub fn for_table_stream() -> Self {
        Self::plain(Method::Online(OnlineTable::default())).expect("it has one input")
    }

    /// The same, where evenly spaced numbers, such as years, are features unless headed as ids.
    pub fn for_table_of_numbers() -> Self {
        let mut table = OnlineTable::default();
        table.keeps_steps = true;
        Self::plain(Method::Online(table)).expect("it has one input")
    }

    /// For pictures of `shape`, in 0..1 or 0..255. Large ones are shrunk.
    pub fn for_picture_stream(shape: Shape) -> Result<Self> {
        let pictures = PictureEncoding::for_stream(Layout { shape, planar: false });
        Self::plain(Method::Pictures(pictures)).map_err(|problem| Error::bad_input(ORIGIN, problem))
    }

    /// For a stream that begins with the items of `first`. They only tell pictures from a table,
    /// and the pictures' size.
    pub fn for_stream(first: &Dataset) -> Result<Self> {
        let bad = |problem| Error::bad_input(&first.origin, problem);
        let (pictures, headings) = match &first.content {
            _ if first.is_empty() => return Err(bad("it holds no items".into())),
            Content::Pictures(all) => return Self::for_picture_stream(all[0].shape),
            Content::Array(array) => {
                let is_usual = array.position(|value| !(0.0..=255.0).contains(&value)).is_none();
                let pictures = match flat::layout(array, None).map_err(bad)? {
                    Some(layout) if is_usual && layout.shape.width >= LEAST_SIDE => {
                        PictureEncoding::for_stream(layout)
                    }
                    Some(layout) if array.shape.is_some() => {
                        let options = EncodingOptions { invert: Some(false), ..Default::default() };
                        PictureEncoding::fit_array(array, layout, &options).map_err(bad)?
                    }
                    _ => return Ok(Self::for_table_stream()),
                };
                (pictures, array.headings.clone())
            }
        };
        let mut encoding = Self::plain(Method::Pictures(pictures)).map_err(bad)?;
        encoding.0.headings = headings;
        Ok(encoding)
    }

    /// [`for_stream`](Self::for_stream), where the stream begins with a row.
    pub fn for_stream_of(first: Record) -> Result<Self> {
        let number = |cell: &Cell| match cell {
            Cell::Number(number) => Some(*number as f32).filter(|it| it.is_finite()),
            Cell::Text(_) => None,
        };
        let numbers: Option<Vec<_>> = first.cells.iter().map(number).collect();
        let Some(numbers) = numbers.filter(|it| !it.is_empty()) else {
            return Ok(Self::for_table_stream());
        };
        let array = Array::new(Values::Floats(numbers.into()), first.cells.len(), None);
        let content = Content::Array(Array { headings: first.headings.to_vec(), ..array });
        Self::for_stream(&Dataset::new(ORIGIN, content, crate::labels::Labels::none(1)))
    }

    /// Whether [`observe`](Self::observe) changes it.
    pub fn is_online(&self) -> bool {
        matches!(self.0.method, Method::Online(_))
    }

    /// The same row, without its headings if they are a stream's own and in its order. Each later
    /// use of it then need not compare them.
    pub fn by_place<'a>(&self, record: Record<'a>) -> Record<'a> {
        match &self.0.method {
            Method::Online(table) if matches!(table.places(record), Ok(Places::InOrder)) => {
                Record { headings: &[], ..record }
            }
            _ => record,
        }
    }

    /// Learns a row's columns and categories and, if `with_scales`, moves its scales. The
    /// [`shape`](Self::shape) may widen, and the result lists the inputs whose meaning has changed.
    /// A row that is refused changes nothing.
    pub fn observe(&mut self, record: Record, with_scales: bool) -> Result<Vec<Recoding>> {
        let Method::Online(table) = &mut self.0.method else { return Ok(Vec::new()) };
        let observed = table.observe(record, with_scales);
        let (recodings, has_new_features) = observed.map_err(|it| Error::bad_input(ORIGIN, it))?;
        if has_new_features {
            self.0.headings = table.feature_headings();
        }
        Ok(recodings)
    }

    /// [`encode_live`](Self::encode_live) for a row. Columns that it does not know are ignored.
    pub fn encode_record(&self, record: Record) -> Result<(Values<'static>, f32)> {
        let bad = |problem| Error::bad_input(ORIGIN, problem);
        if let Method::Online(table) = &self.0.method {
            let mut frame = Vec::new();
            table.encode(record, &mut frame).map_err(bad)?;
            return Ok((Values::Floats(frame.into()), 1.0));
        }
        let cells = self.in_own_order(record).map_err(bad)?;
        let number = |cell: &&Cell| if let Cell::Number(it) = cell { Some(*it) } else { None };
        match cells.iter().map(number).collect::<Option<Vec<_>>>() {
            Some(numbers) if self.kind() == Kind::Table => {
                self.encode_live(Input::Doubles(&numbers))
            }
            Some(numbers) => {
                let pixels: Vec<_> = numbers.iter().map(|&number| number as f32).collect();
                self.encode_live(Input::Numbers(&pixels))
            }
            None => {
                let text: Vec<_> = cells.iter().map(|cell| cell.text().into_owned()).collect();
                self.encode_live(Input::Cells(&text))
            }
        }
    }

    /// [`admit`](Self::admit) for a row.
    pub fn admit_record(&mut self, record: Record) -> Result<()> {
        let cells = self.in_own_order(record).map_err(|it| Error::bad_input(ORIGIN, it))?;
        let text: Vec<_> = cells.iter().map(|cell| cell.text().into_owned()).collect();
        self.admit(&self.one_item(Input::Cells(&text))?)
    }

    fn in_own_order<'a>(&self, record: Record<'a>) -> Result<Vec<&'a Cell<'a>>, String> {
        let (own, given) = (self.headings(), record.headings);
        if own.is_empty() || given.is_empty() || own == given {
            return Ok(record.cells.iter().collect());
        }
        let places: Vec<_> = own.iter().map(|heading| place_of(heading, given)).collect();
        match places.iter().any(Option::is_some) {
            true => {
                let cell = |place: Option<usize>| record.cells.get(place?);
                Ok(places.into_iter().map(|place| cell(place).unwrap_or(&Cell::EMPTY)).collect())
            }
            // Pixels under other headings, such as `1x1` for `pixel0`, go by their order.
            false if self.kind() == Kind::Pictures => Ok(record.cells.iter().collect()),
            false => Err(lacking(own, given)),
        }
    }

    /// Fails if the table `origin`, with these headings, lacks a column that the encoding relies on.
    pub fn require_columns(&self, headings: &[String], origin: &str) -> Result<()> {
        self.check_columns(headings).map_err(|problem| Error::bad_input(origin, problem))
    }

    fn check_columns(&self, headings: &[String]) -> Result<(), String> {
        let needed = match &self.0.method {
            Method::Pictures(_) => return Ok(()),
            Method::Table(_) => self.headings().to_vec(),
            Method::Online(table) => table.usual_headings(),
        };
        let absent: Vec<_> =
            needed.into_iter().filter(|it| place_of(it, headings).is_none()).collect();
        if absent.is_empty() { Ok(()) } else { Err(lacking(&absent, headings)) }
    }

    /// Whether one of its features has this heading, in any spelling.
    pub fn has_column(&self, heading: &str) -> bool {
        place_of(heading, self.headings()).is_some()
    }

    /// Whether it was fitted to words under this heading, which must then reach it as written.
    pub(crate) fn takes_text(&self, heading: &str) -> bool {
        matches!(self.0.method, Method::Table(_))
            && place_of(heading, self.headings()).is_some_and(|at| !self.takes_number(at))
    }

    /// The headings of the columns that have turned out to name or to date their rows.
    pub fn row_names(&self) -> impl Iterator<Item = &str> {
        let online = if let Method::Online(table) = &self.0.method { Some(table) } else { None };
        let id = self.layout().and_then(|layout| layout.id.as_ref());
        online.into_iter().flat_map(OnlineTable::row_names).chain(id.map(|it| it.1.as_str()))
    }

    /// Remembers which column held the labels, unless it knows one, so later files need not say.
    pub fn remember_label_column(&mut self, heading: &str) {
        self.0.label_column.get_or_insert_with(|| heading.into());
    }

    /// The frames of a whole table, for an encoding that [`is_online`](Self::is_online).
    pub(super) fn online_values(
        &self,
        table: &OnlineTable,
        dataset: &Dataset,
    ) -> Result<Values<'static>, String> {
        let bytes = 4 * dataset.len() as u64 * table.shape().size() as u64;
        crate::room::require(bytes, "its encoding").map_err(|error| error.to_string())?;
        let mut frames = Vec::new();
        for row in 0..dataset.len() {
            let (headings, cells) =
                dataset.cells(row).ok_or("it holds pictures, but the model has learned a table")?;
            if row == 0 && !headings.is_empty() {
                self.check_columns(headings)?;
            }
            table.encode(Record { headings, cells: &cells }, &mut frames)?;
        }
        Ok(Values::Floats(frames.into()))
    }
}

/// Where `headings` has `heading`, in any spelling.
pub fn place_of(heading: &str, headings: &[String]) -> Option<usize> {
    headings.iter().position(|it| it == heading).or_else(|| {
        let heading = folded(heading);
        headings.iter().position(|it| folded(it) == heading)
    })
}

fn lacking(absent: &[String], headings: &[String]) -> String {
    format!("it lacks the model's columns {}; it has {}", some_of(absent), some_of(headings))
}
