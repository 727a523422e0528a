//! Tests of the `areanet` command, through the real binary.

mod accuracy;
mod auto;
mod bench;
mod compare;
mod configs;
mod depth;
mod experiments;
mod idle_keys;
mod inspect;
mod live;
mod metrics;
mod models;
mod network;
mod new_stream;
mod numbers;
mod own_data;
mod pictures;
#[cfg(unix)]
mod resume;
mod run_reports;
mod runs;
mod safety;
mod showing;
mod surprise;
mod sweeps;
mod tables;
mod unlabelled;
