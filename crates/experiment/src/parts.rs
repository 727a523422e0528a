//! The parts of a model file beside its learner: further networks, and small state as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::learner::{Array, Arrays};
use crate::{Error, Result};

pub(crate) fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::Input(format!("the model is damaged: {problem}"))
}

pub(crate) fn put_json(arrays: &mut Arrays, name: &str, value: &impl Serialize) {
    arrays.insert(name.into(), Array::U8(serde_json::to_vec(value).expect("it is plain data")));
}

pub(crate) fn take_json<T: DeserializeOwned>(arrays: &mut Arrays, name: &str) -> Result<T> {
    let Some(Array::U8(text)) = arrays.remove(name) else {
        return Err(damaged(format_args!("it lacks `{name}`")));
    };
    serde_json::from_slice(&text).map_err(|problem| damaged(format_args!("`{name}`: {problem}")))
}

/// Adds the arrays of `part`, with `prefix` before each name.
pub(crate) fn put_part(arrays: &mut Arrays, prefix: &str, part: Arrays) {
    arrays.extend(part.into_iter().map(|(name, array)| (format!("{prefix}{name}"), array)));
}

/// Takes out what [`put_part`] added.
pub(crate) fn take_part(arrays: &mut Arrays, prefix: &str) -> Arrays {
    let part = arrays.extract_if(.., |name, _| name.starts_with(prefix));
    part.map(|(name, array)| (name[prefix.len()..].to_owned(), array)).collect()
}
