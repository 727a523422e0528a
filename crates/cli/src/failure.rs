//! The one place where errors become messages and exit statuses.

use std::io;

use areanet_experiment::Error;

/// Why a command did not end well.
pub enum Failure {
    /// Different arguments or input would have worked.
    BadInput(String),
    /// Whoever read the output has had enough, which is no error.
    ClosedPipe,
    Other(String),
}

/// What every command gives.
pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    fn new(bad_input: bool, problem: impl ToString) -> Self {
        if bad_input {
            Self::BadInput(problem.to_string())
        } else {
            Self::Other(problem.to_string())
        }
    }

    /// The exit status and the message, unless it is no error.
    pub fn into_error(self) -> Option<(u8, String)> {
        match self {
            Self::ClosedPipe => None,
            Self::BadInput(message) => Some((2, message)),
            Self::Other(message) => Some((1, message)),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

impl From<areanet_data::Error> for Failure {
    fn from(error: areanet_data::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<areanet_report::Error> for Failure {
    fn from(error: areanet_report::Error) -> Self {
        Self::new(error.is_bad_input(), error)
    }
}

/// Commands do no I/O of their own but to write their results.
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Other(format!("cannot write the output: {cause}")),
        }
    }
}

impl From<csv::Error> for Failure {
    fn from(error: csv::Error) -> Self {
        let message = error.to_string();
        match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause.into(),
            _ => Self::Other(message),
        }
    }
}
