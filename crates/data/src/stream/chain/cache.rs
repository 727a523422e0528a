//! Keeps chains on disk, under a hash of their images.

use std::io;
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::Image;
use crate::replace::{Outlast, replace_file};

/// Part of every file's name. It changes when the rule of the chain or the file's layout does.
const VERSION: u32 = 1;

/// The chain of `images` from `folder`. If it is missing or damaged, it is computed and stored.
pub(super) fn read_or_compute(
    folder: &Path,
    images: &[Image],
    compute: impl FnOnce() -> Vec<usize>,
) -> Vec<usize> {
    let mut hash = Xxh3::new();
    images.iter().for_each(|image| hash.update(image));
    let path = folder.join(format!("{:032x}-{}.chain{VERSION}", hash.digest128(), images.len()));
    read(&path, images.len()).unwrap_or_else(|| {
        let order = compute();
        // A cache that cannot be written only costs time.
        write(folder, &path, &order).ok();
        order
    })
}

/// A file is the indices and then their checksum, all as little-endian `u64`.
fn read(path: &Path, count: usize) -> Option<Vec<usize>> {
    let bytes = std::fs::read(path).ok()?;
    let (indices, checksum) = bytes.split_last_chunk()?;
    let words = indices.as_chunks().0.iter();
    let order: Vec<_> = words.map(|&word| u64::from_le_bytes(word) as usize).collect();
    let whole = order.len() == count && order.iter().all(|&index| index < count);
    (whole && xxh3_64(indices).to_le_bytes() == *checksum).then_some(order)
}

fn write(folder: &Path, path: &Path, order: &[usize]) -> io::Result<()> {
    let mut bytes: Vec<_> = order.iter().flat_map(|&index| (index as u64).to_le_bytes()).collect();
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    std::fs::create_dir_all(folder)?;
    replace_file(path, &bytes, Outlast::Kill)
}
