//! The areanet command line.
