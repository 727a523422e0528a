//! A lock file, by which processes take turns to write.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Held until it is dropped, or its process ends.
///
/// Some network file systems have no locks. There it is always granted, and keeps nobody out.
pub struct Lock(File);

impl Lock {
    /// Takes the lock at `path`, unless another holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let lock = Self::open(path)?;
        let is_taken = matches!(lock.0.try_lock(), Err(TryLockError::WouldBlock));
        Ok((!is_taken).then_some(lock))
    }

    /// Waits for the lock at `path`.
    pub fn take(path: &Path) -> io::Result<Self> {
        let lock = Self::open(path)?;
        while lock.0.lock().is_err_and(|cause| cause.kind() == io::ErrorKind::Interrupted) {}
        Ok(lock)
    }

    fn open(path: &Path) -> io::Result<Self> {
        // NFS locks only a file that is open to write, and Windows none that is open only to append.
        File::options().read(true).write(true).create(true).truncate(false).open(path).map(Self)
    }
}
