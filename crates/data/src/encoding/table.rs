//! Encoding a table's columns as positions of a frame.
//!
//! Weights are non-negative and matching is by cosine, so a number cannot be given as a strength.
//! It is given as a place instead: a bump over the channels of one position, of length 1. Near
//! numbers overlap and far ones do not. A category lights one channel, and an empty cell none.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::column::{Attribute, Code, Reader, SAMPLE};
use super::cross::{self, Cross};
use super::derived::Derivation;
use super::sample::{Sample, category_relevance};
use super::{Derived, EncodingOptions, familiarity};
use crate::array::{Array, spread};
use crate::counter::{counts_in_words, is_counter};
use crate::error::some_of;
use crate::limits::{MAX_BYTES, MAX_CATEGORIES};
use crate::picture::to_byte;
use crate::{Shape, Values, room};

/// For each attribute, its value in each row.
type Columns = Vec<Vec<f64>>;

const DEFAULT_CHANNELS: usize = 8;
/// Only so many of a column's commonest categories take part in derived columns.
const FEATURED_CATEGORIES: usize = 64;
/// The bytes of all frames that one column's categories may take.
const CATEGORY_BYTES: usize = 2 << 30;
/// How many values are looked at to weigh and derive columns, unless that leaves under 100 rows.
const LABELLED_VALUES: usize = 1 << 21;
/// The strength of a table's own columns beside derived ones.
const BESIDE_DERIVED: f32 = 0.5;
/// A dimmed column has its full strength from the inverse of this share of the way past its scale.
const LIFT: f32 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableEncoding {
    channels: usize,
    /// How far a bump reaches to each side, as a share of a column's scale.
    reach: f32,
    columns: Vec<Code>,
    /// The length of each attribute's code, where they are not all 1.
    #[serde(default)]
    strengths: Vec<f32>,
    /// The columns that follow the table's own.
    #[serde(default)]
    derived: Derivation,
    /// The grids that follow those.
    #[serde(default)]
    crosses: Vec<Cross>,
    /// Whether large numbers keep their digits. The first models rounded every cell to `f32`.
    #[serde(default)]
    is_exact: bool,
    /// The [`fill`](Self::fill) that nearly all training rows reach. With none, every row is familiar.
    #[serde(default)]
    usual_fill: Option<f32>,
}

/// How far a bump over so many `channels` reaches to each side, as a share of a column's scale. A
/// `margin` head reads numbers back by the same shape.
fn reach(channels: usize) -> f32 {
    if channels <= 2 { 1.0 } else { (4.0 / channels as f32).clamp(0.25, 0.5) }
}

impl Attribute<'_> {
    /// How many numbers stand for it in statistics: one, or one for each common category.
    fn features(&self) -> usize {
        match *self {
            Self::Number(_) => 1,
            Self::Category(count) => count.min(FEATURED_CATEGORIES),
        }
    }

    /// The one among them that a value sets, and what to.
    fn feature(&self, value: f64) -> Option<(usize, f32)> {
        match self {
            Self::Number(scale) => Some((0, scale.plain_place(value))),
            Self::Category(_) => (value < self.features() as f64).then_some((value as usize, 1.0)),
        }
    }
}

/// Reads an array's rows as the values of an encoding's attributes.
struct Rows<'a> {
    array: &'a Array<'a>,
    /// Each code, where the array has its column, and how to read that.
    columns: Vec<(&'a Code, usize, Reader)>,
}

impl Rows<'_> {
    /// NaN stands for an empty cell and for an unknown word.
    fn read<'v>(&self, row: usize, values: &'v mut Vec<f64>) -> &'v [f64] {
        values.clear();
        for (code, column, reader) in &self.columns {
            let cell = self.array.number(row, *column);
            code.expand(if cell.is_nan() { cell } else { reader(cell) }, values);
        }
        values
    }
}

impl TableEncoding {
    pub fn fit(
        array: &Array,
        labels: &[Option<u32>],
        options: &EncodingOptions,
    ) -> Result<Self, String> {
        let most_words = (CATEGORY_BYTES / array.len()).clamp(FEATURED_CATEGORIES, MAX_CATEGORIES);
        let counts = |column| {
            let cells = (0..array.len()).map(|row| array.number(row, column));
            !array.hints.has_no_counters
                && match array.words_of(column) {
                    Some(words) => counts_in_words(cells, words),
                    None => is_counter(cells),
                }
        };
        let counters: Vec<_> = (0..array.width).into_par_iter().map(counts).collect();
        let has_others = counters.contains(&false);
        let fit_column = |column: usize| match counters[column] && has_others {
            true => Ok(Code::Words(Vec::new())),
            false => Code::fit(array, column, most_words),
        };
        // Collected in order first, so that the error reported is the first column's.
        let columns: Vec<_> = (0..array.width).into_par_iter().map(fit_column).collect();
        let columns = columns.into_iter().collect::<Result<_, _>>()?;
        let channels = options.channels.unwrap_or(DEFAULT_CHANNELS);
        let reach = reach(channels);
        let mut encoding = Self { channels, reach, columns, is_exact: true, ..Self::default() };
        if options.weighted == Some(true) || options.derived.is_some() {
            encoding.fit_to_labels(array, labels, options)?;
        }

        let (rows, mut values) = (encoding.rows(array, None)?, Vec::new());
        let attributes = encoding.attributes();
        let fill = |row| encoding.fill(&attributes, rows.read(row, &mut values));
        let fills = spread(array.len(), 200).map(fill).collect();
        drop(rows);
        encoding.usual_fill = Some(familiarity::usual_fill(fills));
        Ok(encoding)
    }

    /// Weighs the attributes, and derives more.
    fn fit_to_labels(
        &mut self,
        array: &Array,
        labels: &[Option<u32>],
        options: &EncodingOptions,
    ) -> Result<(), String> {
        let attributes = self.attributes();
        let (values, classes) = self.labelled_values(array, labels)?;
        let mut features = Vec::new();
        for (attribute, values) in attributes.iter().zip(&values) {
            let first = features.len();
            features.resize(first + attribute.features(), vec![0.0; values.len()]);
            for (row, &value) in values.iter().enumerate() {
                if let Some((feature, value)) = attribute.feature(value) {
                    features[first + feature][row] = value;
                }
            }
        }
        let sample = Sample { features, classes };
        let relevance = sample.relevance();
        // Columns may tell only together, as in parity. Weighing them by chance could hide one.
        let mut any_tells = relevance.iter().any(|&it| it > sample.chance_relevance());
        let mut rest = relevance.iter();
        let tell = |(attribute, values): (&Attribute, &Vec<f64>)| {
            let of_features = rest.by_ref().take(attribute.features()).sum();
            match *attribute {
                Attribute::Category(count) if count > FEATURED_CATEGORIES => {
                    let beyond_chance = category_relevance(values, count, &sample.classes);
                    any_tells |= beyond_chance.is_some();
                    beyond_chance.unwrap_or(1.0)
                }
                _ => of_features,
            }
        };
        let mut tells: Vec<f32> = attributes.iter().zip(&values).map(tell).collect();

        match options.derived {
            Some(Derived::Crosses) => {
                let are_numbers = attributes.iter().map(|it| matches!(it, Attribute::Number(_)));
                let are_numbers: Vec<_> = are_numbers.collect();
                for (cross, gain) in cross::find(&values, &are_numbers, &tells, &sample.classes) {
                    // Twice a gain in log likelihood is on the scale of χ².
                    cross.attributes().for_each(|at| tells[at] = tells[at].max(2.0 * gain as f32));
                    self.crosses.push(cross);
                    any_tells = true;
                }
            }
            Some(kind) => self.derived = Derivation::fit(kind, sample, &relevance),
            None => {}
        }
        let best = tells.iter().copied().fold(0.0, f32::max);
        let is_weighted = options.weighted == Some(true) && any_tells && best > 0.0;
        let is_alone = self.derived.columns() == 0 && self.crosses.is_empty();
        let full = if is_alone { 1.0 } else { BESIDE_DERIVED };
        let share = |tells: &f32| if is_weighted { tells / best } else { 1.0 };
        self.strengths = tells.iter().map(|it| full * share(it).sqrt().sqrt()).collect();
        Ok(())
    }

    /// Each attribute's value in a sample of the labelled rows, and the rows of each class.
    fn labelled_values(
        &self,
        array: &Array,
        labels: &[Option<u32>],
    ) -> Result<(Columns, Vec<Range<usize>>), String> {
        let mut chosen: Vec<_> = (0..array.len()).filter(|&row| labels[row].is_some()).collect();
        let most = (LABELLED_VALUES / self.features().max(1)).clamp(100, SAMPLE);
        chosen.sort_by_key(|&row| labels[row]);
        let chosen: Vec<_> = spread(chosen.len(), most).map(|at| chosen[at]).collect();
        let classes = chosen.chunk_by(|&a, &b| labels[a] == labels[b]).scan(0, |end, class| {
            *end += class.len();
            Some(*end - class.len()..*end)
        });
        let (rows, mut values) = (self.rows(array, None)?, Vec::new());
        let mut all = vec![Vec::new(); self.attributes().len()];
        for &row in &chosen {
            all.iter_mut().zip(rows.read(row, &mut values)).for_each(|(all, &it)| all.push(it));
        }
        Ok((all, classes.collect()))
    }

    pub fn check(&self) -> Result<(), String> {
        if !(1..=256).contains(&self.channels) {
            return Err(format!("`channels` is {}; expected 1 to 256", self.channels));
        }
        let attributes = self.attributes();
        let is_sound =
            |it: &Attribute| !matches!(it, Attribute::Number(scale) if !scale.is_sound());
        if !(self.reach > 0.0 && self.reach.is_finite() && attributes.iter().all(is_sound)) {
            return Err("the scale of a column is damaged".into());
        }
        if !self.derived.is_sound(self.features())
            || !self.crosses.iter().all(|it| it.is_sound(attributes.len()))
        {
            return Err("the derived columns are damaged".into());
        }
        if self.shape().width == 0 {
            return Err("no column holds numbers or repeated words to learn from".into());
        }
        Ok(())
    }

    pub fn shape(&self) -> Shape {
        let own = self.columns.iter().flat_map(Code::attributes).map(|it| self.positions(&it));
        let crossed = self.crosses.iter().map(|cross| cross.cells().div_ceil(self.channels));
        let width = own.chain(crossed).sum::<usize>() + self.derived.columns();
        Shape { height: 1, width, channels: self.channels }
    }

    pub fn input_width(&self) -> usize {
        self.columns.len()
    }

    pub fn takes_number(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(Code::takes_number)
    }

    pub fn describe(&self, headings: &[String]) -> String {
        let count =
            |is_kind: fn(&Code) -> bool| self.columns.iter().filter(|it| is_kind(it)).count();
        let named = |length: usize| {
            let columns = self.columns.iter().enumerate();
            let columns =
                columns.filter(|it| matches!(it.1, Code::Words(words) if words.len() == length));
            let name = |(at, _)| headings.get(at).cloned().unwrap_or_else(|| format!("{}", at + 1));
            columns.map(name).collect::<Vec<String>>()
        };
        let (unused, full) = (named(0), named(MAX_CATEGORIES));
        let parts = [
            (
                count(|it| matches!(it, Code::Number(_))),
                match self.channels {
                    1 => "numeric, each a plain value".into(),
                    channels => format!("numeric, each a bump over {channels} channels"),
                },
            ),
            (
                count(|it| matches!(it, Code::Words(words) if !words.is_empty())),
                "of text, with a channel for each word".into(),
            ),
            (
                full.len(),
                format!("of those with only the commonest {MAX_CATEGORIES} ({})", some_of(&full)),
            ),
            (
                count(|it| matches!(it, Code::Time(_))),
                "of dates or times, as a trend and its cycles".into(),
            ),
            (unused.len(), format!("left out as empty, unique or counting ({})", some_of(&unused))),
            (self.derived.columns(), format!("more are derived, {}", self.derived.describe())),
            (self.crosses.len(), "grids are laid over one or two of them".into()),
        ];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, kind)| format!("{count} {kind}")).collect();
        format!("A table of {} columns: {}", self.columns.len(), parts.join("; "))
    }

    /// `columns` says where the array has each column of the training data, if not in its place.
    pub fn encode(
        &self,
        array: &Array,
        columns: Option<Vec<usize>>,
    ) -> Result<Values<'static>, String> {
        let (rows, size) = (self.rows(array, columns)?, self.shape().size());
        let bytes = array.len() as u64 * size as u64;
        if bytes > MAX_BYTES {
            return Err(format!(
                "{} frames of {size} values pass the limit of 16 GiB",
                array.len()
            ));
        }
        room::require(bytes, "its encoding").map_err(|error| error.to_string())?;
        let (attributes, mut frames) = (self.attributes(), vec![0; array.len() * size]);
        frames.par_chunks_mut(size).enumerate().for_each_init(Vec::new, |values, (row, frame)| {
            self.draw(&attributes, rows.read(row, values), frame);
        });
        Ok(Values::Bytes(frames.into()))
    }

    fn draw(&self, attributes: &[Attribute], values: &[f64], mut frame: &mut [u8]) {
        let mut next =
            |positions: usize| frame.split_off_mut(..positions * self.channels).unwrap_or_default();
        let mut features = Vec::new();
        for (at, (attribute, &value)) in attributes.iter().zip(values).enumerate() {
            let channels = next(self.positions(attribute));
            match attribute {
                // A head that weighs its inputs would take silence for the least value.
                Attribute::Number(scale) if self.channels == 1 => {
                    self.bump((scale.plain_place(value) + 0.25) / 1.5, self.strength(at), channels)
                }
                _ if value.is_nan() => {}
                Attribute::Number(scale) => {
                    // A column that told the first classes nothing may tell later ones from them.
                    let (overshoot, dimmed) = (scale.overshoot(value), self.strength(at));
                    let lift = (LIFT * overshoot.abs()).min(1.0);
                    let place = scale.place(value) + self.headroom() * overshoot;
                    self.bump(place, dimmed + lift * (1.0 - dimmed), channels)
                }
                Attribute::Category(_) => {
                    channels[value as usize] = to_byte(255.0 * self.strength(at))
                }
            }
            if self.derived.columns() > 0 {
                let first = features.len();
                features.resize(first + attribute.features(), 0.0);
                if let Some((feature, value)) = attribute.feature(value) {
                    features[first + feature] = value;
                }
            }
        }
        if self.derived.columns() > 0 {
            for (place, strength) in self.derived.apply(&features) {
                self.bump(place.clamp(0.0, 1.0), strength, next(1));
            }
        }
        for cross in &self.crosses {
            cross.light(values, next(cross.cells().div_ceil(self.channels)));
        }
    }

    /// How like the training data each row is. `columns` is as for [`encode`](Self::encode).
    pub fn familiarity(
        &self,
        array: &Array,
        columns: Option<Vec<usize>>,
    ) -> Result<Vec<f32>, String> {
        let Some(usual_fill) = self.usual_fill else { return Ok(vec![1.0; array.len()]) };
        let (rows, attributes) = (self.rows(array, columns)?, self.attributes());
        // Time moves on, so a late date is strange only as far as the trend was relied on.
        let are_times = self
            .columns
            .iter()
            .flat_map(|code| code.attributes().into_iter().map(|_| matches!(code, Code::Time(_))));
        let strongest = (0..attributes.len()).map(|at| self.strength(at)).fold(0.0, f32::max);
        let counts = |(at, is_time): (usize, bool)| !is_time || self.strength(at) > 0.6 * strongest;
        let counts: Vec<_> = are_times.enumerate().map(counts).collect();
        let of_row = |values: &mut Vec<f64>, row| {
            let values = rows.read(row, values);
            let distances = (0..values.len()).filter_map(|at| match attributes[at] {
                Attribute::Number(scale) if counts[at] => Some(scale.distance(values[at])),
                _ => None,
            });
            familiarity::of_row(self.fill(&attributes, values) / usual_fill, distances)
        };
        Ok((0..array.len()).into_par_iter().with_min_len(64).map_init(Vec::new, of_row).collect())
    }

    /// Makes room for the numbers of these rows, and makes them familiar. `columns` is as for [`encode`](Self::encode).
    pub fn admit(&mut self, array: &Array, columns: Option<Vec<usize>>) -> Result<(), String> {
        let (rows, mut codes) = (self.rows(array, columns)?, self.columns.clone());
        for (code, (_, column, reader)) in codes.iter_mut().zip(rows.columns) {
            if let Code::Number(scale) = code {
                let cells = (0..array.len()).map(|row| array.number(row, column));
                let values = cells.filter(|cell| !cell.is_nan()).map(reader);
                scale.admit(values.filter(|value| !value.is_nan()).collect());
            }
        }
        self.columns = codes;
        Ok(())
    }

    /// The share of the attributes that a row has, each by how much it tells.
    fn fill(&self, attributes: &[Attribute], values: &[f64]) -> f32 {
        let used = (0..values.len()).filter(|&at| self.positions(&attributes[at]) > 0);
        let weight = |at: usize| {
            (self.strength(at) * self.strength(at)) * (self.strength(at) * self.strength(at))
        };
        let filled: f32 = used.clone().filter(|&at| !values[at].is_nan()).map(weight).sum();
        filled / used.map(weight).sum::<f32>().max(f32::MIN_POSITIVE)
    }

    fn rows<'a>(
        &'a self,
        array: &'a Array,
        columns: Option<Vec<usize>>,
    ) -> Result<Rows<'a>, String> {
        let wanted = self.columns.len();
        if columns.is_none() && array.width != wanted {
            return Err(format!("it has {} columns, but the model takes {wanted}", array.width));
        }
        let places = columns.unwrap_or_else(|| (0..wanted).collect());
        let with_reader =
            |(code, at): (&'a Code, usize)| Ok((code, at, code.reader(array, at, self.is_exact)?));
        let columns =
            self.columns.iter().zip(places).map(with_reader).collect::<Result<_, String>>()?;
        Ok(Rows { array, columns })
    }

    fn attributes(&self) -> Vec<Attribute<'_>> {
        self.columns.iter().flat_map(Code::attributes).collect()
    }

    fn features(&self) -> usize {
        self.attributes().iter().map(Attribute::features).sum()
    }

    fn strength(&self, attribute: usize) -> f32 {
        self.strengths.get(attribute).copied().unwrap_or(1.0)
    }

    fn positions(&self, attribute: &Attribute) -> usize {
        match attribute {
            Attribute::Number(_) => 1,
            Attribute::Category(count) => count.div_ceil(self.channels),
        }
    }

    /// How far a bump may lie past the end of its scale, and still light two channels.
    fn headroom(&self) -> f32 {
        0.85 * (self.reach - 1.0 / (self.channels - 1) as f32).max(0.0)
    }

    /// `(1 − (distance / reach)²)²` at each channel's centre, scaled to length `strength`.
    /// A polynomial gives the same bytes on every machine, which `exp` would not. A lone channel holds
    /// the place itself.
    fn bump(&self, place: f32, strength: f32, channels: &mut [u8]) {
        if let [only] = channels {
            return *only = to_byte(255.0 * strength * place);
        }
        let height = |channel: usize| {
            let distance = (channel as f32 / (self.channels - 1) as f32 - place) / self.reach;
            let parabola = (1.0 - distance * distance).max(0.0);
            parabola * parabola
        };
        let length = (0..self.channels).map(|at| height(at) * height(at)).sum::<f32>().sqrt();
        for (channel, value) in channels.iter_mut().enumerate() {
            *value = to_byte(255.0 * strength * height(channel) / length);
        }
    }
}
