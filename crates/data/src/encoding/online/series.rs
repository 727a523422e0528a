//! A stream's table as series: its measurements, its time of day, and the column behind an input.

use super::clock::{CLOCK_INPUTS, RADIUS};
use super::column::Column;
use super::inputs::NEUTRAL;
use crate::Record;
use crate::encoding::{Encoding, Method};

impl Encoding {
    fn stream_columns(&self) -> &[Column] {
        if let Method::Online(table) = &self.0.method { &table.columns } else { &[] }
    }

    /// Each number of a stream's row that is a measurement, behind its column's index.
    pub fn measurements(&self, record: Record) -> impl Iterator<Item = (usize, f64)> {
        let places = match &self.0.method {
            Method::Online(table) => table.places(record).ok(),
            _ => None,
        };
        record.cells.iter().enumerate().filter_map(move |(at, cell)| {
            let place = places.as_ref()?.of(at)?;
            Some((place, self.stream_columns()[place].measurement(cell)?))
        })
    }

    /// A stream's column by its heading or, with none, as `column 1` and so on.
    pub fn column_name(&self, column: usize) -> String {
        match self.stream_columns().get(column).filter(|it| !it.heading.is_empty()) {
            Some(column) => column.heading.clone(),
            None => format!("column {}", column + 1),
        }
    }

    /// The stream's column whose number or word this input stands for.
    pub fn column_of(&self, input: usize) -> Option<usize> {
        self.stream_columns().iter().position(|column| column.inputs().any(|it| it == input))
    }

    /// Whether a stream's rows hold more than times and one series of numbers.
    pub fn is_multivariate(&self) -> bool {
        let columns = self.stream_columns().iter();
        columns.clone().any(Column::has_categories)
            || columns.filter(|it| it.has_measurements()).nth(1).is_some()
    }

    /// Takes the times out of a frame of a stream's table, and gives the first one's time of day
    /// as a point on the unit circle.
    pub fn take_times(&self, frame: &mut [f32]) -> Option<[f32; 2]> {
        let mut first = None;
        for input in self.stream_columns().iter().filter_map(Column::clock_input) {
            let clock = frame.get_mut(input..input + CLOCK_INPUTS)?;
            first.get_or_insert([0, 1].map(|at| (clock[at] - NEUTRAL) / RADIUS));
            clock.fill(NEUTRAL);
        }
        first.filter(|point| *point != [0.0; 2])
    }
}
