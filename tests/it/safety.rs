//! Work is not lost.
