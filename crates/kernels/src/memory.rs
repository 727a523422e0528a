//! Hints to the CPU and to the allocator.

/// With more areas than this, fetching one takes longer than its work, so it starts earlier.
pub const CROWD: usize = 256;
/// How many items earlier.
pub(crate) const LOOK_AHEAD: usize = 4;

/// Asks the CPU to start loading the first few kilobytes of `values`.
#[inline]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for value in values.iter().step_by((64 / size_of::<T>()).max(1)).take(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch reads nothing that the program sees.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(value).cast()) };
    }
}

/// Calls `work` on each of `count` items. If they are `crowded`, so that fetching one takes longer
/// than its work, `fetch` is called on each a little earlier.
#[inline(always)]
pub fn visit<C>(
    context: &mut C,
    (count, crowded): (usize, bool),
    fetch: impl Fn(&C, usize),
    mut work: impl FnMut(&mut C, usize),
) {
    for item in 0..count {
        if crowded && item + LOOK_AHEAD < count {
            fetch(context, item + LOOK_AHEAD);
        }
        work(context, item);
    }
}

/// `len` zeros that are visited at random, and so ask for huge pages.
#[allow(unsafe_code, unused_mut)]
pub fn huge_zeros(len: usize) -> Vec<u32> {
    let mut zeros = vec![0_u32; len];
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const PAGE: usize = 2 << 20;
        let skipped = zeros.as_ptr().align_offset(PAGE).min(len);
        let pages = &mut zeros[skipped..];
        // SAFETY: the pages lie within the vector, and the advice changes no value in them.
        unsafe {
            libc::madvise(
                pages.as_mut_ptr().cast(),
                size_of_val(pages) / PAGE * PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    zeros
}

/// glibc keeps freed pages inside its heap until it is asked to return them.
#[allow(unsafe_code)]
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer and is safe to call from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}
