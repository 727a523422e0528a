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
/// Bytes in a line of a live stream, its end not counted.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// Columns of a stream that starts from nothing.
pub const MAX_STREAM_COLUMNS: usize = 2048;
/// Bytes in the name of such a column.
pub const MAX_HEADING_BYTES: usize = 256;
/// Categories of one such column at a time. Others count as unknown.
pub const MAX_STREAM_COLUMN_CATEGORIES: usize = 256;
/// The same for all its columns together.
pub const MAX_STREAM_CATEGORIES: usize = 2048;
