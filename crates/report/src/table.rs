//! A CSV file whose cells may be empty.

use std::path::{Path, PathBuf};

use csv::StringRecord;

use crate::text::shorten;
use crate::{Error, files};

pub struct Table {
    path: PathBuf,
    header: StringRecord,
    rows: Vec<StringRecord>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path, &files::read(path)?)
    }

    /// The table that `bytes` hold. Errors name `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = csv::Reader::from_reader(bytes);
        let damaged = |problem| Error::damaged(path, problem);
        let header = reader.headers().map_err(damaged)?.clone();
        let rows = reader.records().collect::<Result<_, _>>().map_err(damaged)?;
        Ok(Self { path: path.to_owned(), header, rows })
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    pub fn require(&self, column: &str) -> Result<(), Error> {
        match self.index(column) {
            Some(_) => Ok(()),
            None => Err(Error::damaged(&self.path, format!("line 1 has no column `{column}`"))),
        }
    }

    /// A cell for each row. They are empty if there is no such column.
    pub fn texts(&self, column: &str) -> Vec<&str> {
        let index = self.index(column);
        self.rows.iter().map(|row| index.map_or("", |index| &row[index])).collect()
    }

    /// A number for each row, or `None` where the cell is empty or not finite.
    pub fn numbers(&self, column: &str) -> Result<Vec<Option<f64>>, Error> {
        let parse = |(cell, row): (&str, &StringRecord)| match cell.trim() {
            "" => Ok(None),
            cell => cell.parse().map(|n: f64| n.is_finite().then_some(n)).map_err(|_| {
                let line = row.position().map_or(0, csv::Position::line);
                let found = shorten(cell, 40);
                let problem = format!("line {line} has `{found}` for `{column}`, not a number");
                Error::damaged(&self.path, problem)
            }),
        };
        self.texts(column).into_iter().zip(&self.rows).map(parse).collect()
    }

    fn index(&self, column: &str) -> Option<usize> {
        self.columns().position(|name| name == column)
    }
}
