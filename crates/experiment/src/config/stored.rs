//! Reads the config in a run's or a sweep's folder, which an earlier version may have written.

use areanet_data::stream::SplitRule;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Config;

/// A stored config has every key of its version. One without `data.split` was split at random, and
/// must be again, or what it has learned would come to be held out.
pub(crate) fn stored<'de, D: Deserializer<'de>>(from: D) -> Result<Config, D::Error> {
    let written = Value::deserialize(from)?;
    let mut config = Config::deserialize(&written).map_err(D::Error::custom)?;
    if written["data"].get("split").is_none() {
        config.data.split = SplitRule::Random;
    }
    Ok(config)
}
