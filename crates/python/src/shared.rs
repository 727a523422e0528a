//! A model that Python's threads take turns with, and that a `fork` never finds in use.
//!
//! A child has only the thread that forked. A model that another thread was using would stay locked
//! there for ever, and perhaps half changed, so a fork waits until no model is in use. It waits on
//! bare counters, because a lock's list of waiting threads would be wrong in the child as well.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::Duration;

use areanet_experiment::{Model, Result};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::work::raise;

/// The threads that hold a model or wait for its lock.
static USERS: AtomicUsize = AtomicUsize::new(0);
/// The forks under way. They keep new users out.
static FORKS: AtomicUsize = AtomicUsize::new(0);

const POLL: Duration = Duration::from_millis(1);

pub struct SharedModel<M = Model>(Arc<Mutex<M>>);

impl<M> Clone for SharedModel<M> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<M: Send> SharedModel<M> {
    pub fn new(model: M) -> Self {
        Self(Arc::new(Mutex::new(model)))
    }

    /// Does short `work` without the GIL, which the lock's holder may be waiting for.
    pub fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut M) -> Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| self.take_turn(work)).map_err(raise)
    }

    /// Does `work` on a thread that does not hold the GIL.
    pub fn take_turn<T>(&self, work: impl FnOnce(&mut M) -> T) -> T {
        let _user = User::enter();
        let mut model = self.0.lock();
        work(&mut model)
    }
}

/// Counts in [`USERS`] while it lives.
struct User;

impl User {
    fn enter() -> Self {
        loop {
            USERS.fetch_add(1, SeqCst);
            let user = Self;
            if FORKS.load(SeqCst) == 0 {
                return user;
            }
            drop(user);
            sleep(POLL);
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        USERS.fetch_sub(1, SeqCst);
    }
}

#[pyfunction]
fn before_fork(py: Python) {
    FORKS.fetch_add(1, SeqCst);
    py.detach(|| {
        while USERS.load(SeqCst) > 0 {
            sleep(POLL);
        }
    });
}

#[pyfunction]
fn after_fork_in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

#[pyfunction]
fn after_fork_in_child() {
    USERS.store(0, SeqCst);
    FORKS.store(0, SeqCst);
}

/// Has Python tell of each fork, on the systems that have them.
pub fn watch_forks(py: Python) -> PyResult<()> {
    let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? else { return Ok(()) };
    let hooks = PyDict::new(py);
    hooks.set_item("before", wrap_pyfunction!(before_fork, py)?)?;
    hooks.set_item("after_in_parent", wrap_pyfunction!(after_fork_in_parent, py)?)?;
    hooks.set_item("after_in_child", wrap_pyfunction!(after_fork_in_child, py)?)?;
    register.call((), Some(&hooks)).map(drop)
}
