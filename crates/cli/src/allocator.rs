//! Running out of memory as a refusal with a message, where Rust would abort.
//!
//! Data and networks are weighed before they are made. This catches what those estimates miss.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether the process is a command. A Python program is not ours to end.
static IS_COMMAND: AtomicBool = AtomicBool::new(false);

/// The system's allocator, but a failure ends a command with a message and status 2.
pub struct Allocator;

pub(crate) fn refuse_from_now_on() {
    IS_COMMAND.store(true, Ordering::Relaxed);
}

fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() && IS_COMMAND.load(Ordering::Relaxed) {
        refuse(bytes);
    }
    block
}

/// Allocates nothing, and runs no exit handler that might.
#[cold]
fn refuse(bytes: usize) -> ! {
    // The lock is kept, so that threads which fail together give one message.
    let mut stderr = io::stderr().lock();
    let advice = "allow the process more (see `ulimit -v`), or use less data or a smaller network";
    let needed = bytes.div_ceil(1 << 20);
    writeln!(stderr, "error: there is no memory for {needed} MiB more; {advice}").ok();
    signal_hook::low_level::exit(2)
}

// SAFETY: each call goes to `System` unchanged and returns its answer, and nothing here unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as in `alloc`, and `System` made the block.
        granted(unsafe { System.realloc(block, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
