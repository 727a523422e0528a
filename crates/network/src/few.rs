//! Short lists on a frame's path.

use smallvec::SmallVec;

/// `collect`, but inlined: the library's own costs more than a small area's update.
#[inline(always)]
pub(crate) fn few<T, const N: usize>(items: impl IntoIterator<Item = T>) -> SmallVec<T, N> {
    let mut few = SmallVec::new();
    for item in items {
        few.push(item);
    }
    few
}
