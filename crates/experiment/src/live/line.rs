//! A JSON line of a live stream.

use std::fmt;
use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

/// The most bytes in a line, its end not counted.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The most bytes in a label.
const MAX_LABEL_BYTES: usize = 256;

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"frame\": [0, 0.5, 1]}")]
pub(super) struct Line {
    pub frame: Cells,
    label: Option<Value>,
    pub reset: Option<bool>,
}

impl Line {
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        if line.len() > MAX_LINE_BYTES {
            return Err("it is longer than 16 MiB, the limit for a line".into());
        }
        let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(line);
        // serde would also take a list for the three fields, and then complain about its numbers.
        if text.trim_start().starts_with('[') {
            return Err("it is a list; wrap it as {\"frame\": [0, 0.5, 1]}".into());
        }
        serde_json::from_str(&text).map_err(|problem| {
            let problem = problem.to_string().replace(" at line 1 column ", " at column ");
            problem.chars().take(300).collect()
        })
    }

    /// The label as a class's name: `7`, `7.0` and `"7"` are the same.
    pub fn label(&self) -> Result<Option<String>, String> {
        let name = match &self.label {
            None => return Ok(None),
            Some(Value::String(name)) => name.trim().to_owned(),
            Some(Value::Number(number)) => match number.as_f64() {
                Some(float) if number.is_f64() => float.to_string(),
                _ => number.to_string(),
            },
            Some(Value::Bool(truth)) => truth.to_string(),
            Some(_) => return Err("its label is a list or an object; give a name or number".into()),
        };
        if name.len() > MAX_LABEL_BYTES {
            return Err(format!("its label is longer than {MAX_LABEL_BYTES} bytes, the limit"));
        }
        Ok(Some(name).filter(|name| !name.is_empty()))
    }
}

/// A frame's values, with nested lists laid end to end.
#[derive(Default)]
pub(super) struct Cells {
    /// NaN for `null`, and for a word.
    pub numbers: Vec<f32>,
    /// The words, each with its place.
    words: Vec<(usize, String)>,
    /// The length of the lists at each depth.
    pub dims: Vec<usize>,
}

impl Cells {
    /// Every cell as text, if any is a word.
    pub fn as_text(&self) -> Option<Vec<String>> {
        self.words.first()?;
        let text = |number: &f32| if number.is_nan() { String::new() } else { number.to_string() };
        let mut cells: Vec<_> = self.numbers.iter().map(text).collect();
        self.words.iter().for_each(|(place, word)| cells[*place].clone_from(word));
        Some(cells)
    }
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut cells = Self::default();
        deserializer.deserialize_seq(Nested { cells: &mut cells, depth: 0 })?;
        if cells.dims.iter().try_fold(1, |size: usize, &side| size.checked_mul(side))
            != Some(cells.numbers.len())
        {
            return Err(de::Error::custom("the frame mixes lists and values"));
        }
        Ok(cells)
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
        self.cells.numbers.push(number as f32);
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
        self.cells.words.push((self.cells.numbers.len(), word.to_owned()));
        self.visit_unit()
    }
}
