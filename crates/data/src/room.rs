//! Refusing work that would not fit in the memory that this process may use.

use std::alloc::{GlobalAlloc, Layout};

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result};

/// Asking the system costs more than an allocation of this size risks.
const ALWAYS_FITS: u64 = 64 << 20;

/// Fails unless `bytes` more fit in memory. `what` names their use, as in "the network".
///
/// It heeds the machine's free memory, the limit of a container or a cluster's job, and `ulimit`.
pub fn require(bytes: u64, what: &str) -> Result<()> {
    if bytes <= ALWAYS_FITS {
        return Ok(());
    }
    let shortage = match free_bytes() {
        Some(free) if free < bytes => format!("only {} MiB are free", free >> 20),
        _ if !can_reserve(bytes) => "this process may not have so much (see `ulimit -v`)".into(),
        _ => return Ok(()),
    };
    let needed = bytes.div_ceil(1 << 20);
    Err(Error::bad_input(what, format!("it needs {needed} MiB of memory, but {shortage}")))
}

/// How much more can be filled before the system kills a process; none if it does not say.
fn free_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::everything());
    let machine = (system.total_memory() > 0).then(|| system.available_memory())?;
    let group = sysinfo::get_current_pid().ok().and_then(|own| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
        system.process(own)?.cgroup_limits()
    });
    Some(match group.filter(|group| group.total_memory < system.total_memory()) {
        // Its `free_memory` counts cached files as used, although they give way.
        Some(group) => group.total_memory.saturating_sub(group.rss).min(machine),
        None => machine + system.free_swap(),
    })
}

/// Whether the system grants so much address space. No page of it is touched.
#[allow(unsafe_code)]
fn can_reserve(bytes: u64) -> bool {
    let layout = usize::try_from(bytes.max(1)).ok().and_then(|it| Layout::array::<u8>(it).ok());
    let Some(layout) = layout else { return false };
    // Not `try_reserve`, because a program's own allocator may end it on a failure.
    // SAFETY: the size is above 0, and the block is freed once, with the layout that it was made with.
    unsafe {
        let block = std::hint::black_box(std::alloc::System.alloc(layout));
        if !block.is_null() {
            std::alloc::System.dealloc(block, layout);
        }
        !block.is_null()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_little_fits_and_a_petabyte_does_not() {
        require(ALWAYS_FITS + 1, "the table").unwrap();
        let refusal = require(1 << 50, "the table").unwrap_err();
        assert!(refusal.is_bad_input());
        assert!(refusal.to_string().starts_with("the table: it needs 1073741824 MiB"), "{refusal}");
        assert!(!can_reserve(1 << 60) && !can_reserve(u64::MAX));
    }
}
