//! A model of numbers, as `AreaNetRegressor` and river's `Regressor` drive it.

use std::borrow::Cow;
use std::path::PathBuf;

use areanet_data::{Column, Dataset};
use areanet_experiment::{self as experiment, Control, Estimate, Result, Setting};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::items::Items;
use crate::model::Request;
use crate::row::Row;
use crate::shared::SharedModel;
use crate::work::raise;

/// The heading that the command looks for the values under, in a model from Python.
const HEADING: &str = "value";

#[pyclass(frozen, module = "areanet._native")]
pub struct Regressor(SharedModel<experiment::Regressor>);

impl From<experiment::Regressor> for Regressor {
    fn from(model: experiment::Regressor) -> Self {
        Self(SharedModel::new(model))
    }
}

/// A value and the ends of its interval, which are NaN where there is none.
fn triple(estimate: Estimate) -> [f64; 3] {
    let (low, high) = estimate.interval.unwrap_or((f64::NAN, f64::NAN));
    [estimate.value, low, high]
}

fn fit(
    data: &Dataset,
    settings: &[Setting],
    threads: usize,
    control: Control,
) -> Result<Regressor> {
    let mut config = experiment::Regressor::config_for(data, settings)?;
    config.data.read.value_column.get_or_insert_with(|| Column::Heading(HEADING.into()));
    experiment::Regressor::fit(&config, data, threads, control).map(Regressor::from)
}

#[pymethods]
impl Regressor {
    /// The model that `to_bytes` gave.
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| experiment::Regressor::from_bytes(bytes, 1)).map(Self::from).map_err(raise)
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Cow<'static, [u8]>,)> {
        self.0.with(py, |model| Ok((model.to_bytes()?.into(),)))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| experiment::Regressor::load(path, 1)).map(Self::from).map_err(raise)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.0.with(py, |model| model.save(path))
    }

    #[staticmethod]
    fn fit(
        py: Python,
        request: Request,
        items: Items,
        values: PyReadonlyArray1<f64>,
        threads: usize,
    ) -> PyResult<Self> {
        let (settings, values) = (request.parts().map_err(raise)?.1, values.to_vec()?);
        items.run(py, threads, |data, control| {
            fit(&data.clone().with_targets(values)?, &settings, threads, control)
        })
    }

    #[staticmethod]
    fn for_stream(ahead: usize) -> PyResult<Self> {
        experiment::Regressor::for_stream(HEADING, ahead, 1).map(Self::from).map_err(raise)
    }

    /// For each row in turn, its value and the ends of its interval.
    fn predict<'py>(&self, py: Python<'py>, items: Items) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let estimates =
            items.run(py, 1, |data, control| self.0.take_turn(|it| it.predict(data, control)))?;
        Ok(PyArray1::from_iter(py, estimates.into_iter().flat_map(triple)))
    }

    fn learn_row(&self, py: Python, row: Row, value: f64) -> PyResult<()> {
        self.0.with(py, |model| model.step(row.record(), Some(value), true).map(drop))
    }

    fn estimate_row(&self, py: Python, row: Row) -> PyResult<Option<[f64; 3]>> {
        self.0.with(py, |model| Ok(model.estimate(row.record())?.map(triple)))
    }

    /// How many rows ahead it answers, and the periods that it has found.
    fn series(&self, py: Python) -> PyResult<(usize, Vec<usize>)> {
        self.0.with(py, |model| Ok((model.ahead(), model.periods().to_vec())))
    }

    /// How many values an item has, the headings of a table, and the config.
    fn inputs(&self, py: Python) -> PyResult<(usize, Vec<String>, String)> {
        self.0.with(py, |model| {
            let (encoding, config) = (model.encoding(), model.config().to_value().to_string());
            Ok((encoding.input_width(), encoding.headings().to_vec(), config))
        })
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |model| Ok(model.digest()))
    }
}
