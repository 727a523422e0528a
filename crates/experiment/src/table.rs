//! Rows of figures, and CSV for spreadsheets and data frames.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// A row of figures by column name.
pub type Figures = Map<String, Value>;

/// A figure over the seeds of one setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// Its mean.
    pub mean: f64,
    /// Its sample standard deviation, which is what ± stands for. None for one seed.
    pub deviation: Option<f64>,
}

impl Mean {
    /// None if there are no values.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let count = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        let deviation = (count > 1.0).then(|| (squares / (count - 1.0)).sqrt());
        (count > 0.0).then_some(Self { mean, deviation })
    }
}

/// `text` as a cell that no spreadsheet runs as a formula: `=1+1` becomes `'=1+1`.
///
/// Numbers such as `-1` stay as they are.
pub fn text_cell(text: &str) -> Cow<'_, str> {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if formula && !text.parse::<f64>().is_ok_and(f64::is_finite) {
        Cow::Owned(format!("'{text}"))
    } else {
        Cow::Borrowed(text)
    }
}

/// `value` as a person would type it: text with no quotes, and nothing for null.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => Cow::Borrowed(""),
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

/// `rows` as CSV: the columns in `first`, then every other that any row has.
pub(crate) fn to_csv(first: &[&str], rows: &[Figures]) -> Vec<u8> {
    let mut columns = first.to_vec();
    for name in rows.iter().flat_map(Figures::keys) {
        if !columns.contains(&name.as_str()) {
            columns.push(name);
        }
    }
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(&columns).expect("memory takes any row");
    for row in rows {
        let cells = columns.iter().map(|&name| row.get(name).map(plain).unwrap_or_default());
        csv.write_record(cells.map(|cell| text_cell(&cell).into_owned()))
            .expect("every row has a cell for each column");
    }
    csv.into_inner().expect("memory takes any row")
}

/// The fields of a struct, in their order.
pub(crate) fn figures(value: &impl serde::Serialize) -> Figures {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => Figures::new(),
    }
}
