//! Tests of the `areanet` command, through the real binary.

mod accuracy;
mod auto;
mod bench;
mod configs;
mod depth;
mod inspect;
mod live;
mod models;
mod network;
mod own_data;
#[cfg(unix)]
mod resume;
mod runs;
mod showing;
mod sweeps;
