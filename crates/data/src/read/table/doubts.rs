//! Reasons not to take a column for the label, although its cells could be classes.

use super::body::Body;
use super::dialect::Dialect;
use super::guess::Spread;
use crate::calendar::are_moments;
use crate::error::some_of;
use crate::labels::spelling_key;
use crate::read::split::{is_among, words};

/// The last word of a heading over what is said about a row.
const REMARKS: &str =
    "note notes comment comments remark remarks fold kfold split subset partition";
/// A word of a heading over what people predict, but areanet cannot.
const AMOUNTS: &str =
    "price prices cost costs salary wage revenue sales profit charges rent amount yield medv";
/// In fewer rows, two columns may be each other's opposite by chance.
const FEWEST_ROWS: usize = 11;

/// Whether the column only comments on the rows, dates them or divides them.
pub(super) fn is_remark(body: &Body, dialect: &Dialect, column: usize) -> bool {
    let last_word = dialect.headings.get(column).and_then(|heading| words(heading).pop());
    last_word.is_some_and(|word| is_among(REMARKS, &word))
        || body.words[column].as_ref().is_some_and(|words| are_moments(&words.list))
}

/// Fails if `label` is too doubtful a guess among `columns`, which are at least two.
pub(super) fn check(
    body: &Body,
    dialect: &Dialect,
    columns: &[usize],
    label: usize,
) -> Result<(), String> {
    let (name, last) = (dialect.column_name(label), columns[columns.len() - 1]);
    let mut inward = columns.to_vec();
    if label == last {
        inward.reverse();
    }
    if let Some(hot) = one_hot(body, &inward).filter(|hot| hot.contains(&label)) {
        let hot = columns.iter().filter(|at| hot.contains(at)).map(|&at| dialect.heading(at));
        return Err(format!(
            "its columns {} are one-hot, so each gives the others away; if they are the classes, \
             make them one column of names, and otherwise set `label_column`",
            some_of(hot)
        ));
    }
    let is_amount = |word: &String| is_among(AMOUNTS, word);
    if label != last && words(&dialect.heading(last)).iter().any(is_amount) {
        return Err(format!(
            "its last column, {}, holds measurements; predict them with --value, group them into \
             a few bands, or set `label_column` to a column of classes, such as {name}",
            dialect.column_name(last)
        ));
    }
    let is_sparse = |at| body.column(at).filter(|cell| cell.is_nan()).count() * 2 > body.rows();
    let is_rival = |&&at: &&usize| !is_sparse(at) && Spread::of(body, at).could_be_classes;
    match is_sparse(label).then(|| inward.iter().find(is_rival)).flatten() {
        Some(&rival) => Err(format!(
            "its column {name} is mostly empty, so the labels may be there or in {}; set `label_column`",
            dialect.column_name(rival)
        )),
        None => Ok(()),
    }
}

/// The first of `columns`, if several of them have a single 1 in each row and are otherwise 0.
fn one_hot<'a>(body: &Body, columns: &'a [usize]) -> Option<&'a [usize]> {
    let mut is_lit = vec![false; body.rows()];
    for (count, &column) in columns.iter().enumerate() {
        for (is_lit, cell) in is_lit.iter_mut().zip(body.texts(column)) {
            match spelling_key(&cell).as_str() {
                "0" => {}
                "1" if !*is_lit => *is_lit = true,
                _ => return None,
            }
        }
        if !is_lit.contains(&false) {
            return (count > 0 && is_lit.len() >= FEWEST_ROWS).then(|| &columns[..=count]);
        }
    }
    None
}
