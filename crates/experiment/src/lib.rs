//! areanet's configs, models, runs and sweeps.

pub mod learner;
pub mod record;
