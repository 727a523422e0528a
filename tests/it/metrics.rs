//! Honest splits, and figures that show failure.
