//! Long work, done without the GIL and stopped by Ctrl-C, and errors as Python raises them.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use areanet_experiment::{Control, Error};
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// How long a signal may wait to be seen.
const SIGNAL_PAUSE: Duration = Duration::from_millis(20);

/// The exception for `error`, with the message that the command line prints.
pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = areanet_cli::printable(&error.to_string()).into_owned();
    match error {
        _ if error.is_bad_input() => PyValueError::new_err(message),
        Error::Write { .. } => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Does `work` on a pool of `threads`, while the calling thread lets Python handle its signals.
///
/// The pool lasts for this call only. Rayon's global one would have no threads in a forked child.
pub fn run<T: Send>(
    py: Python,
    threads: usize,
    work: impl FnOnce(Control) -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let threads = threads.min(areanet_experiment::available_threads());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|cause| raise(Error::Other(format!("no threads: {cause}"))))?;
        let stop = AtomicBool::new(false);
        let control = Control { stop: Some(&stop), on_event: None };
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                sender.send(catch_unwind(AssertUnwindSafe(|| work(control)))).ok();
            });
            loop {
                if let Ok(outcome) = receiver.recv_timeout(SIGNAL_PAUSE) {
                    return outcome.unwrap_or_else(|panic| resume_unwind(panic)).map_err(raise);
                }
                if let Err(interruption) = Python::attach(|py| py.check_signals()) {
                    stop.store(true, Ordering::Relaxed);
                    return Err(interruption);
                }
            }
        })
    })
}
