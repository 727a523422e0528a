//! Refusing work that would not fit in the machine's memory.

use sysinfo::{MemoryRefreshKind, System};

use crate::{Error, Result};

/// Asking the system costs more than an allocation of this size risks.
const ALWAYS_FITS: u64 = 64 << 20;

/// Fails unless `bytes` more fit in memory. `what` names their use, as in "the network".
pub fn require(bytes: u64, what: &str) -> Result<()> {
    if bytes <= ALWAYS_FITS {
        return Ok(());
    }
    let Ok(mut system) = System::new() else { return Ok(()) };
    system.refresh_memory_specifics(MemoryRefreshKind::everything());
    let free = system.available_memory() + system.free_swap();
    if bytes <= free {
        return Ok(());
    }
    let (needed, free) = (bytes >> 20, free >> 20);
    Err(Error::bad_input(what, format!("it needs {needed} MiB of memory, and {free} MiB are free")))
}
