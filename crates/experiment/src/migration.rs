//! All that is needed only to take up the runs and sweeps of the first release.

use std::collections::HashSet;
use std::path::Path;

use areanet_data::stream::SplitRule;
use areanet_data::{Encoding, Kind};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::library::Library;
use crate::run::folder::CONFIG;
use crate::sweep::job_id;
use crate::{Config, Control, Result, files};

/// Reads a stored config. One without `data.split` was split at random, and must be again, or what
/// it has learned would come to be held out.
pub(crate) fn config<'de, D: Deserializer<'de>>(from: D) -> Result<Config, D::Error> {
    let written = Value::deserialize(from)?;
    let mut config = Config::deserialize(&written).map_err(D::Error::custom)?;
    if written["data"].get("split").is_none() {
        config.data.split = SplitRule::Random;
    }
    Ok(config)
}

/// The config of a checkpoint, which did not name its split, in the run of config `run`.
pub(crate) fn checkpoint_config(saved: &Config, run: &Config) -> Config {
    let mut saved = saved.clone();
    saved.data.split = run.data.split;
    saved
}

/// The fingerprint that the first release gave the inputs of `config`.
pub(crate) fn inputs(config: &Config, library: &Library, control: Control) -> Result<String> {
    library.fingerprint_by(|it| it.coarse_fingerprint(), config, control)
}

/// Whether the first release's figures for `config` can be ranked beside today's. It knew only the
/// random split, and gave a table other features.
pub(crate) fn is_comparable(config: &Config, library: &Library, control: Control) -> Result<bool> {
    let (data, options) = (library.data(config, control)?, &config.data.encoding);
    Ok(config.data.split == SplitRule::Random
        && Encoding::fit(&data.train, options).is_ok_and(|it| it.kind() == Kind::Pictures))
}

/// A config that has gained keys has another id. This gives the present one to each job in `jobs`
/// that was run on one of `inputs`. A job that cannot be renamed is run again.
pub(crate) fn rename_jobs(jobs: &Path, inputs: &HashSet<String>) {
    for name in files::names_in(jobs) {
        let Ok(written) = files::read_record::<Value>(&jobs.join(&name).join(CONFIG)) else {
            continue;
        };
        let Ok(essence) = config(&written).map(|config| config.essence()) else { continue };
        let earlier = with_keys_of(&written, &essence);
        let own = inputs.iter().find(|inputs| job_id(inputs, &earlier) == name);
        if let Some(present) = own.map(|inputs| job_id(inputs, &essence)).filter(|id| *id != name) {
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
