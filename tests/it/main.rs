//! Tests of the `areanet` command, through the real binary.

mod bench;
mod configs;
mod models;
mod own_data;
#[cfg(unix)]
mod resume;
mod runs;
mod sweeps;
