//! `--set PATH=VALUE`: one change to a config.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::table::plain;
use crate::{Error, Result};

/// No config is nested anywhere near this deep.
const MAX_DEPTH: usize = 16;

/// A value for the place in a config that a dotted path names, such as `layers.0.area_size`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// Keys and list indices, with dots between.
    pub path: String,
    /// What goes there.
    pub value: Value,
}

impl Setting {
    /// A setting of `path` to `value`.
    pub fn new(path: &str, value: impl Into<Value>) -> Self {
        Self { path: path.to_owned(), value: value.into() }
    }

    /// A value as it is typed: JSON, or else plain text.
    pub(crate) fn value_of(text: &str) -> Value {
        serde_json::from_str(text).unwrap_or_else(|_| text.trim().into())
    }

    /// Whether its path is one of `sections`, or lies in one.
    pub fn is_under(&self, sections: &[&str]) -> bool {
        let rest = |section: &&str| self.path.strip_prefix(section);
        sections.iter().filter_map(rest).any(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Whether what was said of a config may be untrue after it.
    pub(super) fn outdates_a_description(&self) -> bool {
        !self.is_under(&["$schema", "description", "seed", "record"])
    }

    /// Whether it changes the network, or how that sees its training data.
    pub(crate) fn shapes_the_model(&self) -> bool {
        self.is_under(&["data.encoding", "data.class_weight"])
            || (self.outdates_a_description() && !self.is_under(&["data", "test", "train.passes"]))
    }

    /// Changes `config`, in which every default is written out, as `fill` does for a valid one.
    pub(super) fn apply(
        &self,
        config: &mut Value,
        fill: impl Fn(&Value) -> Option<Value>,
    ) -> Result<()> {
        let keys: Vec<_> = self.path.split('.').collect();
        if keys.len() > MAX_DEPTH || keys.contains(&"") {
            let problem = format!("`{}` is no path; one looks like layers.0.area_size", self.path);
            return Err(Error::Input(problem));
        }
        for depth in 1..keys.len() {
            if !place(config, &keys[..depth])?.is_null() {
                continue;
            }
            // A section that was off, or a new list entry, starts from its own defaults. A number
            // may be an index or the name of a class.
            let list = keys[depth].parse::<usize>().is_ok().then(|| json!([]));
            for empty in list.into_iter().chain([json!({})]) {
                *place(config, &keys[..depth])? = empty;
                if let Some(filled) = fill(config) {
                    *config = filled;
                    break;
                }
            }
        }
        *place(config, &keys)? = self.value.clone();
        Ok(())
    }
}

/// The value at `keys`, made null if it is missing. A list may grow by one.
fn place<'a>(config: &'a mut Value, keys: &[&str]) -> Result<&'a mut Value> {
    keys.iter().enumerate().try_fold(config, |node, (depth, &key)| {
        let above = keys[..depth].join(".");
        match node {
            Value::Object(fields) => Ok(fields.entry(key).or_insert(Value::Null)),
            Value::Array(items) => {
                let count = items.len();
                let index = key.parse().ok().filter(|&index: &usize| index <= count);
                let index = index.ok_or_else(|| {
                    Error::Input(format!(
                        "`{above}` is a list of {count}, so `{key}` is not in it; \
                         count from 0, and use {count} to add an entry"
                    ))
                })?;
                items.resize(count.max(index + 1), Value::Null);
                Ok(&mut items[index])
            }
            other => Err(Error::Input(format!(
                "`{above}` is {other}, which has no `{key}`; set `{above}` whole"
            ))),
        }
    })
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, value) = text.split_once('=').ok_or_else(|| {
            Error::Input("expected PATH=VALUE, such as layers.0.area_size=32".into())
        })?;
        Ok(Self::new(path.trim(), Self::value_of(value)))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.path, plain(&self.value))
    }
}
