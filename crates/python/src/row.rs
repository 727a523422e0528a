//! A dictionary of features as a table's row.

use areanet_data::{Cell, Record};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

/// An `f64` holds every whole number below this exactly.
const EXACT_BELOW: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Its columns are in the order of their names, whatever the dictionary's order.
pub struct Row {
    headings: Vec<String>,
    cells: Vec<Cell<'static>>,
}

impl Row {
    pub fn record(&self) -> Record<'_> {
        Record { headings: &self.headings, cells: &self.cells }
    }
}

impl<'py> FromPyObject<'_, 'py> for Row {
    type Error = PyErr;

    fn extract(features: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let column = |(name, value): (Bound<PyAny>, _)| Ok((name.str()?.extract()?, cell(&value)?));
        let columns = features.cast::<PyDict>()?.iter().map(column);
        let mut columns: Vec<(String, _)> = columns.collect::<PyResult<_>>()?;
        // Shorter names first, so that the pixel `x9` stays before `x10`.
        columns
            .sort_unstable_by(|(one, _), (other, _)| (one.len(), one).cmp(&(other.len(), other)));
        let (headings, cells) = columns.into_iter().unzip();
        Ok(Self { headings, cells })
    }
}

fn cell(value: &Bound<PyAny>) -> PyResult<Cell<'static>> {
    if let Ok(number) = value.cast::<PyFloat>() {
        return Ok(Cell::Number(number.value()));
    }
    if value.is_none() {
        return Ok(Cell::EMPTY);
    }
    let number = (!value.is_instance_of::<PyString>()).then(|| value.extract::<f64>().ok());
    let is_exact = |number: &f64| number.abs() < EXACT_BELOW || !value.is_instance_of::<PyInt>();
    Ok(match number.flatten().filter(is_exact) {
        Some(number) => Cell::Number(number),
        None => Cell::Text(value.str()?.extract::<String>()?.into()),
    })
}
