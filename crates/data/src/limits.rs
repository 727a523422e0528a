//! The sizes past which input is refused. `docs/data.md` and `docs/tables.md` list them.

/// Bytes of one array or table, unpacked.
pub const MAX_BYTES: u64 = 16 << 30;
/// Values in one item of an array, or in one encoded frame.
pub const MAX_ITEM_VALUES: usize = 1 << 24;
/// Pixels in one picture file or video frame.
pub const MAX_PIXELS: u64 = 100_000_000;
/// Columns of a table.
pub const MAX_COLUMNS: usize = 1 << 20;
/// Categories of one column that get a channel. Rarer ones count as unknown.
pub const MAX_CATEGORIES: usize = 32_768;
/// Classes in a data set.
pub const MAX_CLASSES: usize = 10_000;
/// Pictures from files are shrunk to this longest side as they are read, unless a size is given.
pub const KEPT_SIDE: usize = 128;
/// Levels of folders below a folder of pictures.
pub const MAX_DEPTH: usize = 8;
