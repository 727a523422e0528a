//! From a table's cells and the roles of its columns to a data set.

use std::borrow::Cow;

use super::body::Body;
use super::dialect::Dialect;
use super::roles::Roles;
use crate::array::{Array, Hints};
use crate::calendar::{Stamp, moments};
use crate::cell::{is_missing, names_nothing};
use crate::dataset::Content;
use crate::error::quoted;
use crate::labels::{Labels, spelling_key};
use crate::layout::TableLayout;
use crate::memory::numbered;
use crate::{Dataset, ReadOptions};

pub(super) fn assemble(
    origin: &str,
    mut body: Body,
    dialect: &Dialect,
    roles: &Roles,
    options: &ReadOptions,
) -> Result<Dataset<'static>, String> {
    let features = &roles.features;
    if features.is_empty() {
        return Err("it has no columns of features; is its `separator` an unusual one?".into());
    }
    let within = |column| {
        move |problem: String| format!("column {}: {problem}", dialect.column_name(column))
    };
    let labels = match roles.label {
        Some(column) => {
            labels(&body, dialect, column, roles.text.contains(&column)).map_err(within(column))?
        }
        None => Labels::none(body.rows()),
    };
    let names =
        roles.id.iter().flat_map(|&column| body.texts(column)).map(Cow::into_owned).collect();
    let groups = roles.group.map(|column| groups(&body, column));
    let times =
        roles.time.map(|at| times(&body, dialect, at, options.day_first).map_err(within(at)));
    let weights = roles.weight.map(|at| weights(&body, dialect, at).map_err(within(at)));
    let (times, weights) = (times.transpose()?, weights.transpose()?);
    let targets =
        roles.value.map(|at| targets(&body, dialect, at).map_err(within(at))).transpose()?;

    let mut is_feature = vec![false; dialect.width];
    features.iter().for_each(|&column| is_feature[column] = true);
    let layout = TableLayout {
        separator: dialect.separator,
        decimal: dialect.notation.decimal,
        width: dialect.width,
        others: (0..dialect.width).filter(|&column| !is_feature[column]).collect(),
        label: roles.label,
        id: roles.id.map(|column| (column, dialect.heading(column))),
    };
    features.iter().for_each(|&column| body.respell_numbers(column, dialect.notation));
    let headings = features.iter().filter(|_| !dialect.headings.is_empty());
    let headings = headings.map(|&column| dialect.heading(column)).collect();
    let text_columns =
        (0..features.len()).filter(|&at| roles.text.contains(&features[at])).collect();
    let hints = Hints {
        text_columns,
        day_first: options.day_first,
        has_no_counters: true,
        ..Hints::default()
    };
    let array = Array { headings, hints, ..body.into_array(features)? };
    Ok(Dataset {
        names,
        label_column: roles.label.map(|column| dialect.heading(column)),
        layout: Some(layout),
        groups: groups.unwrap_or_default(),
        times: times.unwrap_or_default(),
        weights: weights.unwrap_or_default(),
        targets: targets.unwrap_or_default(),
        ..Dataset::new(origin, Content::Array(array), labels)
    })
}

/// Labels that the user `calls_text` are never taken for measurements, nor for marks of no value.
fn labels(
    body: &Body,
    dialect: &Dialect,
    column: usize,
    calls_text: bool,
) -> Result<Labels, String> {
    let mut cells = body.texts(column);
    for cell in cells.iter_mut().filter(|cell| cell.contains(',')) {
        if let Some(plain) = dialect.notation.with_point(cell) {
            *cell = plain.into();
        }
    }
    match calls_text {
        true => Labels::from_names(cells.iter().map(|it| Some(&**it).filter(|it| !it.is_empty()))),
        false => Labels::from_cells(&cells),
    }
}

/// A row with no group is a group of its own.
fn groups(body: &Body, column: usize) -> Vec<u32> {
    let key = |(row, cell): (usize, Cow<str>)| {
        if names_nothing(&cell) { Err(row) } else { Ok(spelling_key(&cell)) }
    };
    numbered(body.texts(column).into_iter().enumerate().map(key)).0
}

fn times(
    body: &Body,
    dialect: &Dialect,
    column: usize,
    day_first: Option<bool>,
) -> Result<Vec<f64>, String> {
    let mut times = numbers(body, dialect, column);
    if let Some(words) = &body.words[column]
        && words.list.iter().any(|word| !is_missing(word) && dialect.notation.parse(word).is_none())
    {
        let moments = moments(&words.list, day_first)?.0;
        let seconds =
            |cell: f64| moments[cell as usize].map_or(f64::NAN, |it| it.local - it.offset);
        times = body
            .column(column)
            .map(|cell| if cell.is_nan() { cell } else { seconds(cell) })
            .collect();
    } else if let Some(stamp) = Stamp::of(times.iter().copied()) {
        times.iter_mut().for_each(|time| *time = stamp.seconds(*time));
    }
    require(
        body,
        column,
        times.iter().position(|time| !time.is_finite()),
        "a date, a time or a number",
    )?;
    Ok(times)
}

fn weights(body: &Body, dialect: &Dialect, column: usize) -> Result<Vec<f32>, String> {
    let weights: Vec<_> = numbers(body, dialect, column).iter().map(|&it| it as f32).collect();
    let stray = weights.iter().position(|weight| !(0.0..f32::INFINITY).contains(weight));
    require(body, column, stray, "a weight of 0 or more")?;
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err("all its weights are 0".into());
    }
    Ok(weights)
}

fn targets(body: &Body, dialect: &Dialect, column: usize) -> Result<Vec<f64>, String> {
    let targets = numbers(body, dialect, column);
    let is_stray = |(cell, target): (f64, &f64)| match &body.words[column] {
        Some(words) if target.is_nan() && !cell.is_nan() => !is_missing(&words.list[cell as usize]),
        _ => (*target as f32).is_infinite(),
    };
    require(body, column, body.column(column).zip(&targets).position(is_stray), "a number")?;
    Ok(targets)
}

/// NaN where a cell is no number.
fn numbers(body: &Body, dialect: &Dialect, column: usize) -> Vec<f64> {
    let number = |cell: f64| match &body.words[column] {
        Some(words) if !cell.is_nan() => {
            dialect.notation.parse(&words.list[cell as usize]).unwrap_or(f64::NAN)
        }
        _ => cell,
    };
    body.column(column).map(number).collect()
}

fn require(body: &Body, column: usize, stray: Option<usize>, expected: &str) -> Result<(), String> {
    stray.map_or(Ok(()), |row| {
        Err(format!(
            "row {} of the data has {}; expected {expected}",
            row + 1,
            quoted(&body.texts(column)[row])
        ))
    })
}
