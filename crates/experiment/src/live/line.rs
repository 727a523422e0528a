//! A JSON line of a live stream.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};

pub use areanet_data::limits::MAX_LINE_BYTES;
use areanet_data::{Cell, class_name};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// The most bytes in a label.
pub(super) const MAX_LABEL_BYTES: usize = 256;
/// An `f64` holds every whole number below this exactly.
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Why a line was not answered. The stream goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadLine {
    /// It passes [`MAX_LINE_BYTES`].
    #[error("it is longer than 16 MiB, the limit for a line")]
    TooLong,
    /// It is a frame with no object around it, or the start of one list of all lines.
    #[error("it is a list; wrap it as {{\"frame\": [0, 0.5, 1]}}, with one such object on a line")]
    BareList,
    /// It starts with this character, as a comment might.
    #[error("it starts with {0:?}; expected one object, such as {{\"frame\": [0, 0.5, 1]}}")]
    NoObject(char),
    /// A second object starts at this column.
    #[error("another object follows at column {0}; end each with a line feed")]
    SecondObject(usize),
    /// It has `NaN` or `Infinity` at this column.
    #[error("JSON has no NaN or Infinity, at column {0}; write null for an empty cell")]
    NotFinite(usize),
    /// It is not the JSON or the row expected.
    #[error("{0}")]
    Syntax(String),
    /// Its label cannot name a class.
    #[error("its label is a list or an object; give a name or number")]
    NestedLabel,
    /// Its label is too long for a class's name.
    #[error("its label is longer than {MAX_LABEL_BYTES} bytes, the limit")]
    LongLabel,
    /// Its frame is not like the training data.
    #[error("its frame: {0}")]
    Frame(String),
    /// The model cannot take it, as when it has no room for another class.
    #[error("{0}")]
    Refused(String),
}

impl BadLine {
    fn in_json(problem: &serde_json::Error, text: &str) -> Self {
        let rest = text.get(problem.column().saturating_sub(1)..).unwrap_or_default();
        if problem.is_syntax() && (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
            return Self::NotFinite(problem.column());
        }
        if rest.starts_with('{') && problem.to_string().starts_with("trailing characters") {
            return Self::SecondObject(problem.column());
        }
        let problem = problem.to_string().replace(" at line 1 column ", " at column ");
        Self::Syntax(problem.chars().take(300).collect())
    }
}

/// Reads the next line into `line`, and says whether there was one. Of a line past the limit, only
/// enough is kept to tell that.
pub(super) fn read(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if line.pop_if(|last| *last == b'\n').is_some() {
        return Ok(true);
    }
    if line.len() > MAX_LINE_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}

/// Keys and their unparsed values, in the order in which they were written.
pub(super) type Members<'a> = Vec<(Cow<'a, str>, &'a RawValue)>;

#[derive(Default)]
pub(super) struct Line<'a> {
    pub frame: Option<Given<'a>>,
    pub reset: Option<bool>,
    /// All other keys, `label` among them.
    pub others: Members<'a>,
}

/// What a line has as its `frame`.
pub(super) enum Given<'a> {
    List(Cells),
    Columns(Members<'a>),
}

impl<'a> Line<'a> {
    /// Whole numbers that an `f64` would round are kept as words.
    pub fn parse(text: &'a str) -> Result<Self, BadLine> {
        match text.trim_start().chars().next() {
            Some('{') | None => {}
            Some('[') => return Err(BadLine::BareList),
            Some(other) => return Err(BadLine::NoObject(other)),
        }
        let mut line: Self =
            serde_json::from_str(text).map_err(|problem| BadLine::in_json(&problem, text))?;
        if let Some(Given::List(list)) = &mut line.frame
            && list.cells.iter().any(is_long)
        {
            list.spell_long_numbers(text);
        }
        Ok(line)
    }
}

/// The class that a label names, by the rule for a table's labels.
pub(super) fn label(value: &RawValue) -> Result<Option<String>, BadLine> {
    let json = value.get();
    Ok(match json.as_bytes()[0] {
        b'[' | b'{' => return Err(BadLine::NestedLabel),
        b'"' => match serde_json::from_str::<String>(json) {
            Ok(text) => class_name(&text),
            Err(problem) => return Err(BadLine::Syntax(format!("its label: {problem}"))),
        },
        // `1e3` is a number here, although in a table it may be a code.
        _ => match json.parse::<f64>() {
            Ok(number) if json.contains(['e', 'E']) => class_name(&number.to_string()),
            _ => class_name(json),
        },
    })
}

/// The cell that a value stands for, unless it is a list or an object.
pub(super) fn cell(value: &RawValue) -> Option<Cell<'static>> {
    let json = value.get();
    let text = || Cell::Text(json.to_owned().into());
    match json.as_bytes()[0] {
        b'[' | b'{' => None,
        b'"' => serde_json::from_str::<String>(json).ok().map(|text| Cell::Text(text.into())),
        b'n' => Some(Cell::EMPTY),
        b't' | b'f' => Some(text()),
        _ => match Cell::Number(json.parse().ok()?) {
            number if is_long(&number) && !json.contains(['.', 'e', 'E']) => Some(text()),
            number => Some(number),
        },
    }
}

fn is_long(cell: &Cell) -> bool {
    matches!(cell, Cell::Number(number) if number.abs() >= EXACT_BELOW)
}

/// A key, which is copied only if it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Line<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Line<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = map.next_key()? {
            match &*key {
                "frame" if self.frame.is_some() => return Err(de::Error::duplicate_field("frame")),
                "frame" => self.frame = Some(map.next_value()?),
                "reset" => self.reset = map.next_value()?,
                _ => self.others.push((key, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Given<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(GivenVisitor)
    }
}

struct GivenVisitor;

impl<'de> Visitor<'de> for GivenVisitor {
    type Value = Given<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of numbers or cells, or an object of named columns")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        let mut cells = Cells::default();
        Nested { cells: &mut cells, depth: 0 }.visit_seq(list)?;
        if cells.dims.iter().try_fold(1, |size: usize, &side| size.checked_mul(side))
            != Some(cells.cells.len())
        {
            return Err(de::Error::custom("the frame mixes lists and values"));
        }
        Ok(Given::List(cells))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut columns = Vec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            columns.push((key, value));
        }
        Ok(Given::Columns(columns))
    }
}

/// A frame's values, with nested lists laid end to end.
#[derive(Default)]
pub(super) struct Cells {
    pub cells: Vec<Cell<'static>>,
    /// The length of the lists at each depth.
    pub dims: Vec<usize>,
}

impl Cells {
    /// Takes the digits of the long numbers from the `line` that these cells were parsed from.
    fn spell_long_numbers(&mut self, line: &str) {
        #[derive(Deserialize)]
        struct Unparsed<'a> {
            #[serde(borrow)]
            frame: &'a RawValue,
        }
        let Ok(Unparsed { frame }) = serde_json::from_str(line) else { return };
        let mut values = vec![frame];
        for _ in &self.dims {
            let lists = values.into_iter().map(|it| serde_json::from_str::<Vec<_>>(it.get()));
            values = lists.flatten().flatten().collect();
        }
        for (own, value) in self.cells.iter_mut().zip(values).filter(|(own, _)| is_long(own)) {
            *own = cell(value).unwrap_or(Cell::EMPTY);
        }
    }
}

/// Adds a value, or the values of a list, to `cells`.
struct Nested<'a> {
    cells: &'a mut Cells,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Nested<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Nested<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of numbers, or of a table's cells")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self { cells, depth } = self;
        if depth == 3 {
            return Err(de::Error::custom("the frame nests deeper than height, width, channels"));
        }
        let is_first = cells.dims.len() == depth;
        cells.dims.extend(is_first.then_some(0));
        let mut length = 0;
        while list.next_element_seed(Nested { cells, depth: depth + 1 })?.is_some() {
            length += 1;
        }
        let known = std::mem::replace(&mut cells.dims[depth], length);
        if !is_first && known != length {
            let problem = format!("the frame has a row of {length} values after one of {known}");
            return Err(de::Error::custom(problem));
        }
        Ok(())
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.cells.cells.push(Cell::Number(number));
        Ok(())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.visit_f64(f64::NAN)
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<(), E> {
        self.visit_str(&truth.to_string())
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<(), E> {
        self.cells.cells.push(Cell::Text(word.to_owned().into()));
        Ok(())
    }
}
