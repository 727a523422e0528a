//! areanet's formulas, tiles and SIMD kernels.
