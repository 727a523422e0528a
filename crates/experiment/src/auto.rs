//! Chooses a config for data that came with none.

use areanet_data::Dataset;

use crate::{Config, Control, Result};

/// A config that suits `train`. It keeps the seed of `base`, and of the `data` section only a
/// changed `encoding` is heeded.
///
/// The choice may depend on nothing but `base` and `train`: a resumed run and each shard of a sweep
/// make it again.
pub(crate) fn choose(
    base: &Config,
    _train: &Dataset,
    _threads: usize,
    control: Control,
) -> Result<Config> {
    control.note("no config was given, so the default network is used");
    Ok(base.clone())
}
