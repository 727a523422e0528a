//! Finding where a table of labels has them.

use super::Column;
use super::labels_table::cell;
use super::split::{Split, is_among, words};
use crate::cell::folded;
use crate::error::some_of;
use crate::labels::spelling_key;

/// The words of a heading over labels, the likeliest first.
const LABEL_WORDS: [&str; 11] = [
    "label",
    "labels",
    "class",
    "target",
    "category",
    "species",
    "breed",
    "diagnosis",
    "digit",
    "outcome",
    "y",
];
/// Words that add nothing to such a heading, as in `class_name`.
const FILLERS: [&str; 8] = ["id", "name", "true", "idx", "index", "text", "str", "code"];
/// A word of a heading over what is said about a label or a picture.
const DETAILS: &str = "source by author annotator date time confidence score version method quality \
    width height xmin xmax ymin ymax";

pub(super) enum LabelColumns {
    Names(usize),
    /// Each is headed by a class, and has a 1 in the rows of that class.
    OneHot(Vec<usize>),
}

impl LabelColumns {
    /// The column that is `given`, or else is headed as labels are, or else is the only one left.
    pub fn find(
        headings: &[String],
        body: &[Vec<String>],
        width: usize,
        names_column: Option<usize>,
        given: Option<&Column>,
    ) -> Result<Self, String> {
        let has_cells = |&at: &usize| body.iter().any(|row| !cell(row, at).is_empty());
        let others = (0..width).filter(|&at| Some(at) != names_column).filter(has_cells);
        let found = match given {
            Some(Column::Number(number)) => {
                number.checked_sub(1).filter(|&at| at < width).map(Self::Names)
            }
            Some(Column::Heading(wanted)) => {
                headings.iter().position(|it| folded(it) == folded(wanted)).map(Self::Names)
            }
            None => Self::guess(headings, body, others.collect()),
        };
        found.ok_or_else(|| {
            let columns =
                if headings.is_empty() { format!("1 to {width}") } else { some_of(headings) };
            format!("set `label_column` to the column of labels; its columns are {columns}")
        })
    }

    fn guess(headings: &[String], body: &[Vec<String>], mut columns: Vec<usize>) -> Option<Self> {
        if let [only] = columns[..] {
            return Some(Self::Names(only));
        }
        let is_split = |at: usize| body.iter().all(|row| Split::of(cell(row, at)).is_some());
        let is_counter = |at: usize| {
            let counts_from = |start| {
                body.iter()
                    .zip(start..)
                    .all(|(row, it): (_, usize)| cell(row, at).parse() == Ok(it))
            };
            counts_from(0) || counts_from(1)
        };
        let has_x = headings.iter().any(|it| words(it).contains(&"x".into()));
        let is_detail =
            |word: &String| is_among(DETAILS, word) || has_x && ["x", "y"].contains(&word.as_str());
        let hot = one_hot(headings, body, &columns);
        columns.retain(|&at| !words(cell(headings, at)).iter().any(is_detail));
        let ranked =
            columns.iter().filter_map(|&at| Some((label_rank(cell(headings, at))?, at))).min();
        columns.retain(|&at| !is_split(at) && !is_counter(at));
        // `dog_breed` is a label, but `label_origin` may only tell of one.
        let ends_as_label = |at: usize| {
            let last =
                words(cell(headings, at)).into_iter().rfind(|it| !FILLERS.contains(&it.as_str()));
            last.is_some_and(|word| LABEL_WORDS.contains(&word.as_str()))
        };
        match (ranked, hot, &columns[..]) {
            (Some(((1, _), at)), ..) => Some(Self::Names(at)),
            (_, Some(hot), _) => Some(Self::OneHot(hot)),
            (Some((_, at)), ..) if ends_as_label(at) => Some(Self::Names(at)),
            (.., &[only]) => Some(Self::Names(only)),
            _ => None,
        }
    }

    pub fn all(&self) -> &[usize] {
        match self {
            Self::Names(column) => std::slice::from_ref(column),
            Self::OneHot(columns) => columns,
        }
    }

    /// The label in `row`, or nothing.
    pub fn label<'a>(&self, headings: &'a [String], row: &'a [String]) -> &'a str {
        match self {
            Self::Names(column) => cell(row, *column),
            Self::OneHot(columns) => {
                let lit = columns.iter().find(|&&at| bit(cell(row, at)) == Some(true));
                lit.map_or("", |&at| cell(headings, at))
            }
        }
    }
}

/// Those of `columns` that hold only 0 and 1, if most rows have a 1 there and none has two.
fn one_hot(headings: &[String], body: &[Vec<String>], columns: &[usize]) -> Option<Vec<usize>> {
    let is_binary = |&at: &usize| {
        !cell(headings, at).is_empty() && body.iter().all(|row| bit(cell(row, at)).is_some())
    };
    let binary: Vec<_> = columns.iter().copied().filter(is_binary).collect();
    let ones =
        |row: &Vec<String>| binary.iter().filter(|&&at| bit(cell(row, at)) == Some(true)).count();
    let lit = body.iter().map(ones).try_fold(0, |lit, ones| (ones <= 1).then_some(lit + ones))?;
    (binary.len() > 1 && lit * 10 >= body.len() * 9).then_some(binary)
}

fn bit(cell: &str) -> Option<bool> {
    match spelling_key(cell).as_str() {
        "" | "0" => Some(false),
        "1" => Some(true),
        _ => None,
    }
}

/// How unlikely the heading is to be the labels', if it may be: `label` beats `coarse_label`.
pub(super) fn label_rank(heading: &str) -> Option<(usize, usize)> {
    let words = words(heading);
    let rank = LABEL_WORDS.iter().position(|known| words.iter().any(|word| word == known))?;
    let says_more = |word: &&String| !FILLERS.contains(&word.as_str());
    // `cat_y.png` is a name and `class 3` a label.
    let is_heading = !heading.contains(|it: char| it == '.' || it.is_numeric());
    is_heading.then(|| (words.iter().filter(says_more).count(), rank))
}
