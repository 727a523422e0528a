//! NumPy's arrays as data sets, and back.

use areanet_data::named::{self, Split};
use areanet_data::{Dataset, Shape, Values};
use areanet_experiment::Error;
use numpy::{
    PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::work;

/// Fewer values than this are read and encoded faster than threads are started.
const WORTH_THREADS: usize = 1 << 18;

/// An array in C order, borrowed.
pub enum Numbers<'py> {
    Bytes(PyReadonlyArrayDyn<'py, u8>),
    Floats(PyReadonlyArrayDyn<'py, f32>),
}

// A derived one would build an exception for each array of floats, and so slow a step.
impl<'py> FromPyObject<'_, 'py> for Numbers<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match array.cast::<numpy::PyArrayDyn<u8>>() {
            Ok(bytes) => Self::Bytes(bytes.try_readonly()?),
            Err(_) => Self::Floats(array.extract()?),
        })
    }
}

impl Numbers<'_> {
    pub fn values(&self) -> PyResult<Values<'_>> {
        Ok(match self {
            Self::Bytes(bytes) => Values::Bytes(bytes.as_slice()?.into()),
            Self::Floats(floats) => Values::Floats(floats.as_slice()?.into()),
        })
    }
}

/// The numbers of a data set. Only a table's come wider than a frame's.
#[derive(FromPyObject)]
enum Cells<'py> {
    Narrow(Numbers<'py>),
    Doubles(PyReadonlyArrayDyn<'py, f64>),
    Integers(PyReadonlyArrayDyn<'py, i64>),
}

/// The same, as other threads may read them.
enum CellSlice<'a> {
    Narrow(Values<'a>),
    Doubles(&'a [f64]),
    Integers(&'a [i64]),
}

impl Cells<'_> {
    fn dims_and_slice(&self) -> PyResult<(&[usize], CellSlice<'_>)> {
        Ok(match self {
            Self::Narrow(all @ Numbers::Bytes(it)) => {
                (it.shape(), CellSlice::Narrow(all.values()?))
            }
            Self::Narrow(all @ Numbers::Floats(it)) => {
                (it.shape(), CellSlice::Narrow(all.values()?))
            }
            Self::Doubles(it) => (it.shape(), CellSlice::Doubles(it.as_slice()?)),
            Self::Integers(it) => (it.shape(), CellSlice::Integers(it.as_slice()?)),
        })
    }
}

/// `areanet._items.Items`.
#[derive(FromPyObject)]
pub struct Items<'py> {
    values: Cells<'py>,
    headings: Vec<String>,
    words: Vec<Option<Vec<String>>>,
    labels: PyReadonlyArray1<'py, u32>,
    classes: Vec<String>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
}

impl Items<'_> {
    /// Does `work` on them as a data set, as [`work::run`] does.
    pub fn run<T: Send>(
        self,
        py: Python,
        threads: usize,
        work: impl FnOnce(&Dataset, areanet_experiment::Control) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let Self { values, headings, words, labels, classes, weights } = self;
        let (dims, cells) = values.dims_and_slice()?;
        let (dims, weights) = (dims.to_vec(), weights.map(|it| it.to_vec()).transpose()?);
        let labels = labels.as_slice()?.iter().copied().map(Some).collect();
        let is_large = dims.iter().product::<usize>() >= WORTH_THREADS;
        work::run(py, if is_large { threads } else { 1 }, |control| {
            let data = match cells {
                CellSlice::Narrow(values) => Dataset::from_array(&dims, values, labels, classes),
                CellSlice::Doubles(values) => Dataset::from_doubles(&dims, values, labels, classes),
                CellSlice::Integers(values) => {
                    Dataset::from_integers(&dims, values, labels, classes)
                }
            };
            let mut data = data?.with_columns(headings, words)?;
            if let Some(weights) = weights {
                data = data.with_weights(weights)?;
            }
            work(&data, control)
        })
    }
}

/// Frames as an array of `(items, height, width, channels)`.
pub fn to_array<'py>(py: Python<'py>, shape: Shape, values: Values) -> PyResult<Bound<'py, PyAny>> {
    let dims = |count: usize| [count / shape.size(), shape.height, shape.width, shape.channels];
    Ok(match values {
        Values::Bytes(bytes) => {
            let dims = dims(bytes.len());
            PyArray1::from_vec(py, bytes.into_owned()).reshape(dims)?.into_any()
        }
        Values::Floats(floats) => {
            let dims = dims(floats.len());
            PyArray1::from_vec(py, floats.into_owned()).reshape(dims)?.into_any()
        }
    })
}

/// A part of a named data set: its pictures, each one's class, and the names of the classes.
#[pyfunction]
pub fn load_data<'py>(
    py: Python<'py>,
    name: &str,
    test: bool,
) -> PyResult<(Bound<'py, PyAny>, Vec<u32>, Vec<String>)> {
    let split = if test { Split::Test } else { Split::Train };
    let data = work::run(py, 2, |_| Ok(named::load(name, split, &|_| {})?))?;
    let no_pictures = || work::raise(Error::Input(format!("{name} is no array of pictures")));
    let (shape, values) = data.pixels().ok_or_else(no_pictures)?;
    let labels = data.labels().iter().flatten().copied().collect();
    Ok((to_array(py, shape, values.clone())?, labels, data.classes().to_vec()))
}
