//! A table's encoding that is learned row by row.
//!
//! A number has one input, on a running scale. A category has one of its own, and a moment four.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::column::{Column, Context};
use super::inputs::{Inputs, NEUTRAL, Recoding};
use super::role::heads_ids;
use crate::cell::folded;
use crate::error::{quoted, some_of};
use crate::limits::{MAX_HEADING_BYTES, MAX_STREAM_COLUMNS};
use crate::{Cell, Record, Shape};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::encoding) struct OnlineTable {
    pub(super) columns: Vec<Column>,
    inputs: Inputs,
    /// The inputs of a frame. Widening a network is slow, so some are spare.
    width: usize,
    rows: u64,
    /// Whether only a heading makes a counter of evenly spaced numbers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) keeps_steps: bool,
    #[serde(skip)]
    by_heading: HashMap<String, usize>,
    #[serde(skip)]
    by_folded_heading: HashMap<String, usize>,
}

/// The column of each of a row's cells, if it is known.
pub(super) enum Places {
    /// The row has every column, in their order, as nearly all rows do.
    InOrder,
    Listed(Vec<Option<usize>>),
}

impl Places {
    pub fn of(&self, cell: usize) -> Option<usize> {
        match self {
            Self::InOrder => Some(cell),
            Self::Listed(places) => places[cell],
        }
    }
}

impl OnlineTable {
    /// Checks one that was deserialised, and rebuilds what is not saved.
    pub fn restore(&mut self) -> Result<(), String> {
        let used = self.inputs.used;
        if used > self.width || !self.columns.iter().all(|column| column.fits(used)) {
            return Err("a column has an input that the frame lacks".into());
        }
        std::mem::take(&mut self.columns).into_iter().for_each(|column| _ = self.add(column));
        Ok(())
    }

    pub fn shape(&self) -> Shape {
        Shape { height: 1, width: self.width.max(1), channels: 1 }
    }

    fn is_named(&self) -> bool {
        !self.by_heading.is_empty()
    }

    /// The columns that a file for it should have. Without headings, none can be left out.
    fn wanted(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, it)| it.is_feature() || !self.is_named())
    }

    pub fn input_width(&self) -> usize {
        self.wanted().count()
    }

    pub fn takes_number(&self, feature: usize) -> bool {
        self.wanted().nth(feature).is_some_and(|(_, column)| column.takes_number())
    }

    pub fn feature_headings(&self) -> Vec<String> {
        self.wanted().filter(|_| self.is_named()).map(|(_, it)| it.heading.clone()).collect()
    }

    /// The headings of the features that most rows have had.
    pub fn usual_headings(&self) -> Vec<String> {
        let usual = self.wanted().filter(|(_, it)| self.is_named() && it.filled > self.rows / 2);
        usual.map(|(_, column)| column.heading.clone()).collect()
    }

    pub fn row_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|it| it.names_rows()).map(|it| it.heading.as_str())
    }

    pub fn describe(&self) -> String {
        let count = |is: fn(&Column) -> bool| self.columns.iter().filter(|it| is(it)).count();
        let unused = (0..self.columns.len()).filter(|&at| !self.columns[at].is_feature());
        let name = |at: usize| match self.is_named() {
            true => self.columns[at].heading.clone(),
            false => (at + 1).to_string(),
        };
        let unused: Vec<_> = unused.map(name).collect();
        let parts = [
            (count(Column::has_measurements), "numeric, each on a running scale".into()),
            (count(Column::has_categories), "of text, with an input for each word".into()),
            (count(Column::has_moments), "of dates or times, as hour and weekday".into()),
            (unused.len(), format!("left out as empty, unique or counting ({})", some_of(&unused))),
        ];
        let parts = parts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, kind)| format!("{count} {kind}")).collect();
        let unit = if self.columns.len() == 1 { "column" } else { "columns" };
        format!("A table of {} {unit}: {}", self.columns.len(), parts.join("; "))
    }

    /// Appends the row's frame to `frames`.
    pub fn encode(&self, record: Record, frames: &mut Vec<f32>) -> Result<(), String> {
        let places = self.places(record)?;
        let start = frames.len();
        frames.resize(start + self.shape().width, NEUTRAL);
        for (at, cell) in record.cells.iter().enumerate() {
            if let Some(place) = places.of(at) {
                self.columns[place].encode(cell, &mut frames[start..]);
            }
        }
        Ok(())
    }

    /// Gives the inputs whose meaning has changed, and whether other columns are features now.
    pub fn observe(
        &mut self,
        record: Record,
        with_scales: bool,
    ) -> Result<(Vec<Recoding>, bool), String> {
        let mut places = self.places(record)?;
        if let Places::Listed(places) = &mut places
            && places.contains(&None)
        {
            self.add_new_columns(record, places)?;
        }
        let (mut recodings, mut has_changed) = (Vec::new(), false);
        let is_useful = |column: &Column| column.is_feature() || column.filled == 0;
        let mut useful = self.columns.iter().filter(|it| is_useful(it)).count();
        for (at, cell) in record.cells.iter().enumerate() {
            let Some(place) = places.of(at) else { continue };
            let column = &mut self.columns[place];
            let (was_feature, others) =
                (column.is_feature(), useful - usize::from(is_useful(column)));
            let may_count = !self.keeps_steps || heads_ids(&column.heading);
            let (row, has_others) = (self.rows, others > 0 && may_count);
            let (inputs, recodings) = (&mut self.inputs, &mut recodings);
            column.observe(cell, Context { row, with_scales, has_others, inputs, recodings });
            useful = others + usize::from(is_useful(column));
            has_changed |= column.is_feature() != was_feature;
        }
        if self.inputs.used > self.width {
            self.width = self.inputs.used.max(self.width + self.width / 8);
        }
        self.rows = self.rows.saturating_add(1);
        Ok((recodings, has_changed))
    }

    /// Fails for a row that cannot be encoded.
    pub(super) fn places(&self, Record { headings, cells }: Record) -> Result<Places, String> {
        let is_huge = |cell: &Cell| matches!(cell, Cell::Number(it) if (*it as f32).is_infinite());
        if let Some(at) = cells.iter().position(is_huge) {
            let column = headings.get(at).map_or((at + 1).to_string(), |it| quoted(it));
            return Err(format!("column {column} has no finite number below 3.4e38"));
        }
        let count = cells.len();
        if !headings.is_empty() && headings.len() != count {
            return Err(format!("it has {count} cells for {} headings", headings.len()));
        }
        let (is_whole, goes_by_name) =
            (count == self.columns.len(), self.is_named() && headings.len() == count);
        // Headings are short, so a call to compare each would cost more than their bytes do.
        let is_same =
            |(column, heading): (&Column, &String)| column.heading.bytes().eq(heading.bytes());
        if is_whole && (!goes_by_name || self.columns.iter().zip(headings).all(is_same)) {
            Ok(Places::InOrder)
        } else if self.columns.is_empty() {
            Ok(Places::Listed(vec![None; count]))
        } else if goes_by_name {
            Ok(Places::Listed((0..count).map(|at| self.place(at, headings)).collect()))
        } else if count == self.input_width() {
            Ok(Places::Listed(self.wanted().map(|(place, _)| Some(place)).collect()))
        } else {
            Err(format!("it has {count} columns, but the model takes {}", self.columns.len()))
        }
    }

    fn place(&self, at: usize, headings: &[String]) -> Option<usize> {
        let heading = &headings[at];
        if self.columns.get(at).is_some_and(|column| column.heading == *heading) {
            return Some(at);
        }
        // Another spelling stands for a column only if that one is not here itself.
        let respelled = || {
            let place = self.by_folded_heading.get(&folded(heading));
            place.filter(|&&place| !headings.contains(&self.columns[place].heading))
        };
        self.by_heading.get(heading).or_else(respelled).copied()
    }

    fn add_new_columns(
        &mut self,
        record: Record,
        places: &mut [Option<usize>],
    ) -> Result<(), String> {
        let count = self.columns.len() + places.iter().filter(|it| it.is_none()).count();
        if count > MAX_STREAM_COLUMNS {
            return Err(format!(
                "it would give the stream {count} columns, and the limit is {MAX_STREAM_COLUMNS}"
            ));
        }
        if let Some(heading) = record.headings.iter().find(|it| it.len() > MAX_HEADING_BYTES) {
            let heading = quoted(heading);
            return Err(format!("the name {heading} is longer than {MAX_HEADING_BYTES} bytes"));
        }
        for (at, place) in places.iter_mut().enumerate().filter(|(_, place)| place.is_none()) {
            *place = Some(self.add(Column::new(record.headings.get(at).map_or("", |it| it))));
        }
        Ok(())
    }

    fn add(&mut self, column: Column) -> usize {
        let place = self.columns.len();
        if let Some(&known) = self.by_heading.get(&column.heading) {
            return known;
        }
        if !column.heading.is_empty() {
            self.by_heading.insert(column.heading.clone(), place);
            self.by_folded_heading.entry(folded(&column.heading)).or_insert(place);
        }
        self.columns.push(column);
        place
    }
}
