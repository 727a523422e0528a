//! Finding a table's label column from its cells.

use std::collections::HashMap;

use super::body::Body;
use super::dialect::Dialect;
use super::doubts;
use crate::Kind;
use crate::cell::folded;
use crate::read::Request;

/// Headings that mean the label if the cells agree.
const LIKELY_HEADINGS: [&str; 5] = ["survived", "diagnosis", "outcome", "species", "digit"];

/// How a column's values are spread.
pub(super) struct Spread {
    pub distinct: usize,
    /// The share of rows with the commonest value.
    commonest: f64,
    is_text: bool,
    pub could_be_classes: bool,
}

impl Spread {
    pub fn of(body: &Body, column: usize) -> Self {
        let mut counts = HashMap::new();
        let cells = body.column(column).filter(|cell| !cell.is_nan());
        cells.clone().for_each(|cell| *counts.entry(cell.to_bits()).or_insert(0u32) += 1);
        let (distinct, is_text) = (counts.len(), body.words[column].is_some());
        let most = (body.rows() / 2).clamp(10, if is_text { 1000 } else { 200 });
        Self {
            distinct,
            commonest: f64::from(counts.into_values().max().unwrap_or(0)) / body.rows() as f64,
            is_text,
            could_be_classes: (2..=most).contains(&distinct) && { cells }
                .all(|it| it.fract() == 0.0),
        }
    }
}

fn is_square_picture(values: usize, least_side: usize) -> bool {
    [1, 3].iter().any(|channels| {
        let side = (values / channels).isqrt();
        side >= least_side && side * side * channels == values
    })
}

/// The label among `columns`, when no heading or option names it.
pub(super) fn guess_label(
    body: &Body,
    dialect: &Dialect,
    columns: &[usize],
    request: Request,
    notes: &mut Vec<String>,
) -> Result<Option<usize>, String> {
    if request.model.is_some() {
        return likeliest(body, dialect, columns, request);
    }
    let (remarks, others): (Vec<_>, Vec<_>) =
        columns.iter().partition(|&&at| doubts::is_remark(body, dialect, at));
    let Some(label) = likeliest(body, dialect, &others, request)? else {
        return if remarks.is_empty() {
            Ok(None)
        } else {
            likeliest(body, dialect, columns, request)
        };
    };
    if LIKELY_HEADINGS.contains(&folded(&dialect.heading(label)).as_str()) {
        return Ok(Some(label));
    }
    doubts::check(body, dialect, &others, label)?;
    if let Some(&last) = columns.last().filter(|&&last| last != label)
        && !dialect.headings.is_empty()
    {
        notes.push(format!(
            "the last column, {}, seems to hold no classes, so the labels are taken from {}; \
             `label_column` changes that",
            dialect.column_name(last),
            dialect.column_name(label)
        ));
    }
    Ok(Some(label))
}

fn likeliest(
    body: &Body,
    dialect: &Dialect,
    columns: &[usize],
    request: Request,
) -> Result<Option<usize>, String> {
    let [first, .., last] = *columns else { return Ok(None) };
    let (at_first, at_last) = (Spread::of(body, first), Spread::of(body, last));
    let given = request.options.picture_size.map(|size| size.height * size.width);
    let is_picture = |values, least_side| match given {
        Some(pixels) => values == pixels || values == 3 * pixels,
        None => is_square_picture(values, least_side),
    };
    // A picture's last pixel is nearly constant, or takes more values than labels do.
    let last_is_pixel = is_picture(columns.len() - 1, 8)
        && !at_last.is_text
        && (at_last.commonest > at_first.commonest
            && at_last.distinct > 3
            && at_last.commonest > 0.8
            || at_last.distinct > at_first.distinct.max(100));
    let last_is_count = dialect.headings.is_empty()
        && at_first.is_text
        && !at_last.is_text
        && at_last.distinct > 10;
    let by_cells = match (at_first.could_be_classes, at_last.could_be_classes) {
        (true, true) if last_is_pixel || last_is_count => Some(first),
        (_, true) => Some(last),
        (true, false) => Some(first),
        (false, false) => None,
    };

    let Some(model) = request.model else {
        if is_picture(columns.len(), 16) && !at_first.is_text && !at_last.is_text {
            return Ok(None);
        }
        let headed = |heading: &&str| {
            let has_it =
                |at: &&usize| dialect.headings.get(**at).is_some_and(|it| folded(it) == *heading);
            columns.iter().find(has_it).copied().filter(|&at| Spread::of(body, at).could_be_classes)
        };
        let by_heading = LIKELY_HEADINGS.iter().find_map(headed);
        let mut texts = columns
            .iter()
            .copied()
            .filter(|&at| body.words[at].is_some() && Spread::of(body, at).could_be_classes);
        let only_text = texts.next().filter(|_| texts.next().is_none());
        let has_many_classes = at_last.distinct > 1
            && at_last.distinct * 3 <= body.rows()
            && body.column(last).all(|cell| cell.is_nan() || cell.fract() == 0.0);
        return Ok(by_heading.or(by_cells).or(only_text).or(has_many_classes.then_some(last)));
    };
    let is_pictures = model.kind() == Kind::Pictures;
    if columns.len() != model.input_width() + 1
        && !(is_pictures && is_picture(columns.len() - 1, 8))
    {
        return Ok(None);
    }
    let trained = model.label_column().filter(|_| model.headings().is_empty());
    let trained = trained.and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let trained = trained.filter(|at| columns.contains(at));
    // In a few rows of pictures, a label shows as the end that is not blank.
    let is_blank = |at: usize| body.words[at].is_none() && body.column(at).all(|cell| cell == 0.0);
    let by_blank = if is_blank(first) && !is_blank(last) { last } else { first };
    match (is_pictures, trained) {
        (true, _) => Ok(by_cells.or(trained).or(Some(by_blank))),
        (false, Some(column)) => Ok(Some(column)),
        (false, None)
            if at_first.could_be_classes
                && at_last.could_be_classes
                && dialect.headings.is_empty() =>
        {
            Err("its first or its last column may be the label; add a header or set `label_column`"
                .into())
        }
        (false, None) => Ok(by_cells.or(Some(last))),
    }
}
