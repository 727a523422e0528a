//! `areanet._native`: arrays in, results out. `python/areanet/_native.pyi` has its types.

#![allow(unnameable_types, reason = "it is for Python, and no Rust library")]

mod items;
mod model;
mod probe;
mod regressor;
mod row;
mod shared;
mod work;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: areanet_cli::Allocator = areanet_cli::Allocator;

/// Runs the command line `args`, which start with the program's name, and gives the exit status.
#[pyfunction]
fn main(py: Python, args: Vec<OsString>) -> u8 {
    py.detach(|| areanet_cli::main(args))
}

#[pyfunction]
fn available_threads() -> usize {
    areanet_experiment::available_threads()
}

#[pyfunction]
fn class_name(label: &str) -> Option<String> {
    areanet_data::class_name(label)
}

#[pyfunction]
fn class_order(names: Vec<String>) -> PyResult<Vec<u32>> {
    areanet_data::class_order(&names).map_err(work::raise)
}

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        available_threads, class_name, class_order, items::load_data, main, model::Model,
        probe::Probe, regressor::Regressor,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        super::shared::watch_forks(module.py())?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
