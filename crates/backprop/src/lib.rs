//! The backpropagation baseline that areanet is compared with.
