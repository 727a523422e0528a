//! Reports of folders laid out as runs and sweeps write them.

mod browser;
mod folder;
mod runs;
mod sweeps;
