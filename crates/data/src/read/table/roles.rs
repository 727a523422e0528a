//! Which of a table's columns is the label, which names the rows, and which are features.

use std::collections::{HashMap, HashSet};

use super::dialect::Dialect;
use super::grid::Grid;
use super::guess::{Tally, guess_label};
use crate::Column;
use crate::array::folded;
use crate::error::{quoted, some_of};
use crate::read::Request;

/// Headings that mean the label, the surest first.
const LABEL_HEADINGS: [&str; 5] = ["label", "labels", "target", "class", "y"];
const ID_HEADINGS: [&str; 10] =
    ["id", "index", "idx", "row", "#", "nr", "file", "filename", "path", "imageid"];

pub(super) fn is_label_heading(heading: &str) -> bool {
    heading.len() > 1 && LABEL_HEADINGS.contains(&folded(heading).as_str())
}

/// What the options and the headings settle before the body is read.
pub(super) struct Plan {
    /// `Some(None)` if there is known to be no label.
    label: Option<Option<usize>>,
    ignored: Vec<usize>,
    forced_text: Vec<usize>,
    /// Columns whose heading says that they name the rows, if their cells agree.
    ids: Vec<usize>,
    /// The model's columns, if the header has them all.
    wanted: Option<Vec<usize>>,
}

pub(super) struct Roles {
    pub label: Option<usize>,
    pub id: Option<usize>,
    pub features: Vec<usize>,
}

impl Plan {
    pub fn new(dialect: &Dialect, request: Request) -> Result<Self, String> {
        let (options, headings) = (request.options, &dialect.headings);
        let places: HashMap<_, _> =
            (0..headings.len()).map(|at| (folded(&dialect.heading(at)), at)).collect();
        let place = |heading: &str| places.get(&folded(heading)).copied();
        let find = |column: &Column| {
            let numbered =
                |number: usize| (1..=dialect.width).contains(&number).then(|| number - 1);
            let (found, name) = match column {
                Column::Number(number) => (numbered(*number), number.to_string()),
                Column::Heading(name) => {
                    (place(name).or_else(|| numbered(name.parse().ok()?)), quoted(name))
                }
            };
            // Data for a trained model may lack the columns that training left out.
            match found {
                None if request.model.is_some() => Ok(None),
                None if headings.is_empty() => {
                    Err(format!("it has no column {name}: it has {} and no header", dialect.width))
                }
                None => Err(format!("it has no column {name}; it has {}", some_of(headings))),
                found => Ok(found),
            }
        };
        let find_all = |columns: &[Column]| -> Result<Vec<_>, _> {
            columns.iter().filter_map(|column| find(column).transpose()).collect()
        };

        let known = request.model.map_or(&[][..], |model| model.headings());
        let wanted: Option<Vec<_>> = known.iter().map(|heading| place(heading)).collect();
        let wanted = wanted.filter(|wanted| !wanted.is_empty());
        let ignored = find_all(&options.ignore_columns)?;
        let taken: HashSet<_> =
            known.iter().filter_map(|it| place(it)).chain(ignored.clone()).collect();
        let is_free = |column: &usize| !taken.contains(column);
        let lacks_label = request.model.is_some_and(|model| model.input_width() == dialect.width);
        let label = match &options.label_column {
            _ if options.labels_file.is_some() && options.label_column.is_none() => Some(None),
            Some(Column::Number(0)) => Some(None),
            Some(Column::Number(_)) if lacks_label => Some(None),
            Some(column) => find(column)?.filter(is_free).map(Some),
            None => {
                let trained = request.model.and_then(|model| model.label_column());
                // Beside an `x`, a `y` is a coordinate.
                let usual =
                    LABEL_HEADINGS.into_iter().filter(|&it| it != "y" || place("x").is_none());
                trained.into_iter().chain(usual).filter_map(place).find(is_free).map(Some)
            }
        };
        let is_id = |&at: &usize| {
            is_free(&at) && label != Some(Some(at)) && is_id_heading(&headings[at], at)
        };
        let ids = (0..headings.len()).filter(is_id).collect();
        Ok(Self { label, ignored, forced_text: find_all(&options.text_columns)?, ids, wanted })
    }

    /// Whether the header has all of the model's columns.
    pub fn matches_model(&self) -> bool {
        self.wanted.is_some()
    }

    /// The columns to keep as they are written.
    pub fn verbatim(&self) -> impl Iterator<Item = usize> {
        self.label
            .flatten()
            .into_iter()
            .chain([&self.ignored, &self.forced_text, &self.ids].into_iter().flatten().copied())
    }

    pub fn settle(
        &self,
        grid: &Grid,
        dialect: &Dialect,
        request: Request,
    ) -> Result<Roles, String> {
        let is_unnamed = |at: usize| dialect.headings.get(at).is_none_or(String::is_empty);
        let is_id = |&at: &usize| {
            let heading = folded(&dialect.headings[at]);
            let is_sure = heading == "id" || heading.is_empty() || heading.starts_with("unnamed");
            grid.column(at).any(|cell| !cell.is_nan())
                && (is_sure || Tally::of(grid, at).distinct == grid.rows())
        };
        let mut ids: Vec<_> = self.ids.iter().copied().filter(is_id).collect();
        let mut features: Vec<_> = (0..grid.width).collect();
        features.retain(|at| {
            !ids.contains(at) && !self.ignored.contains(at) && self.label != Some(Some(*at))
        });
        // Spreadsheets add empty columns. With no header, one that a model takes must keep its place.
        let least = request.model.map_or(0, |model| model.input_width());
        let is_padding = |at: usize| is_unnamed(at) && grid.column(at).all(f32::is_nan);
        if !dialect.headings.is_empty() {
            features.retain(|&at| !is_padding(at));
        }
        while features.len() > least && features.last().is_some_and(|&at| is_padding(at)) {
            features.pop();
        }
        if features.len() > least.max(2) && self.wanted.is_none() && counts_rows(grid, features[0])
        {
            ids.push(features.remove(0));
        }

        let label = match (self.label, &self.wanted) {
            (Some(label), _) => label,
            (None, Some(_)) => None,
            (None, None) => guess_label(grid, dialect, &features, request)?,
        };
        features.retain(|&at| Some(at) != label);
        Ok(Roles {
            label,
            id: ids.last().copied(),
            features: self.wanted.clone().unwrap_or(features),
        })
    }
}

fn is_id_heading(heading: &str, column: usize) -> bool {
    let lower = folded(heading);
    let stem = heading.strip_suffix("Id").or_else(|| heading.strip_suffix("ID"));
    ID_HEADINGS.contains(&lower.as_str())
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || column == 0 && (lower.is_empty() || lower.ends_with("id") && !lower.ends_with("acid"))
        || lower.starts_with("unnamed: 0")
        || lower.ends_with("_id")
        || lower.ends_with(" id")
}

/// Whether the column goes up by one from row to row, for longer than the ten digits do.
fn counts_rows(grid: &Grid, column: usize) -> bool {
    let mut steps = grid.column(column).zip(grid.column(column).skip(1));
    grid.words[column].is_none() && grid.rows() > 10 && steps.all(|(cell, next)| next == cell + 1.0)
}
