//! A job's id, which is a hash of all that its result depends on, and names its folder.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::run::folder::CONFIG;
use crate::{FORMAT_VERSION, config, files};

/// The id for this fingerprint of the inputs, and this essence of a config.
pub(super) fn of(inputs: &str, essence: &Value) -> String {
    let identity = json!([env!("CARGO_PKG_VERSION"), FORMAT_VERSION, inputs, essence]);
    format!("{:016x}", xxh3_64(identity.to_string().as_bytes()))
}

/// A config that has gained keys has another id. This gives the present one to each job in `jobs`
/// that an earlier version ran on one of `inputs`. A job that cannot be renamed is run again.
pub(super) fn renew(jobs: &Path, inputs: &HashSet<String>) {
    for name in files::names_in(jobs) {
        let Ok(written) = files::read_record::<Value>(&jobs.join(&name).join(CONFIG)) else {
            continue;
        };
        let Ok(essence) = config::stored(&written).map(|config| config.essence()) else { continue };
        let earlier = with_keys_of(&written, &essence);
        let own = inputs.iter().find(|inputs| of(inputs, &earlier) == name);
        if let Some(present) = own.map(|inputs| of(inputs, &essence)).filter(|id| *id != name) {
            std::fs::rename(jobs.join(&name), jobs.join(present)).ok();
        }
    }
}

/// `value` with only the keys that `pattern` has, in that order.
fn with_keys_of(pattern: &Value, value: &Value) -> Value {
    match (pattern, value) {
        (Value::Object(patterns), Value::Object(values)) => patterns
            .iter()
            .filter_map(|(key, inner)| Some((key.clone(), with_keys_of(inner, values.get(key)?))))
            .collect(),
        (Value::Array(patterns), Value::Array(values)) => {
            patterns.iter().zip(values).map(|(inner, value)| with_keys_of(inner, value)).collect()
        }
        _ => value.clone(),
    }
}
