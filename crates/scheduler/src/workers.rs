//! Threads that share the work of a frame.
//!
//! Waking a sleeping thread takes longer than a frame, so helpers stay on a rayon pool for a whole
//! batch of frames and watch a mailbox each. The same helper gets the same share of a layer every
//! time, which keeps its tiles in that core's cache.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use parking_lot::Mutex;

use crate::mailbox::Mailbox;

/// The calling thread and its helpers. The default is the calling thread alone.
#[derive(Default)]
pub struct Workers {
    mailboxes: Vec<Mailbox>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    /// Only one job can be on offer in a mailbox.
    leading: Mutex<()>,
}

impl Workers {
    /// How many threads there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.mailboxes.len() + 1
    }

    /// Runs `work` on each of at most [`Workers::count`] shares, the first on the calling thread.
    #[inline]
    pub fn each<T: Send>(&self, shares: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        if self.count() == 1 || shares.size_hint().1.is_some_and(|most| most <= 1) {
            return shares.for_each(work);
        }
        self.share(shares, work);
    }

    fn share<T: Send>(&self, mut shares: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        let _leading = self.leading.try_lock().expect("a share does not lead its own workers");
        let own = shares.next();
        let mut shares: smallvec::SmallVec<T, 1> = shares.collect();
        self.offer(&mut shares, own, &work);
        if let Some(panic) = self.panic.lock().take() {
            resume_unwind(panic);
        }
    }

    /// Offers each of `shares` to the helper of its number, and does `own` meanwhile.
    fn offer<T: Send>(
        &self,
        shares: &mut smallvec::SmallVec<T, 1>,
        own: Option<T>,
        work: &(impl Fn(T) + Sync),
    ) {
        // A panic is kept for the leader to raise once every share has ended.
        let attempt = |share: Option<T>| {
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| share.map(work))) {
                *self.panic.lock() = Some(panic);
            }
        };
        let Some(share) = shares.pop() else { return attempt(own) };
        let share = Mutex::new(Some(share));
        self.mailboxes[shares.len()]
            .share(&|| attempt(share.lock().take()), || self.offer(shares, own, work));
    }
}

/// The threads that [`Workers`] are made of. They start when first needed.
pub struct ThreadPool {
    threads: usize,
    /// How many of them work. A thread with no core of its own could only hold the others up.
    working: usize,
    /// With the process that started them, as a forked child inherits no threads.
    helpers: Option<(u32, rayon::ThreadPool)>,
}

impl ThreadPool {
    /// A pool of so many threads, the caller's among them, or of one for each core if that is fewer.
    pub fn new(threads: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(threads, usize::from);
        let mut pool = Self::oversubscribed(threads);
        pool.working = if threads > 1 { threads.min(cores()) } else { 1 };
        pool
    }

    /// A pool in which all `threads` work, however few cores there are. It is for tests.
    pub fn oversubscribed(threads: usize) -> Self {
        Self { threads: threads.max(1), working: threads.max(1), helpers: None }
    }

    /// How many threads it was asked for.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Runs `body` with all threads at hand, or alone if it is too short to be worth waking them.
    pub fn run<R>(&mut self, is_worth_it: bool, body: impl FnOnce(&Workers) -> R) -> R {
        let count = self.working - 1;
        let Some(pool) = (is_worth_it && count > 0).then(|| self.started()).flatten() else {
            return body(&Workers::default());
        };
        let mailboxes = (0..count).map(|_| Mailbox::default()).collect();
        let workers = &Workers { mailboxes, ..Workers::default() };
        pool.in_place_scope(|scope| {
            workers.mailboxes.iter().for_each(|mailbox| scope.spawn(|_| mailbox.serve()));
            let result = catch_unwind(AssertUnwindSafe(|| body(workers)));
            workers.mailboxes.iter().for_each(Mailbox::close);
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    /// `None` if the system refuses more threads; the results are the same without them.
    fn started(&mut self) -> Option<&rayon::ThreadPool> {
        self.forget_inherited();
        if self.helpers.is_none() {
            let pool =
                rayon::ThreadPoolBuilder::new().num_threads(self.working - 1).build().ok()?;
            self.helpers = Some((std::process::id(), pool));
        }
        self.helpers.as_ref().map(|(_, pool)| pool)
    }

    /// Dropping a parent's pool could wait on a lock that no thread here will release.
    fn forget_inherited(&mut self) {
        std::mem::forget(self.helpers.take_if(|(process, _)| *process != std::process::id()));
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.forget_inherited();
    }
}

/// Rows of one width, end to end, that can be dealt out to threads. The width may be zero.
pub struct Strided<'a, T> {
    values: &'a mut [T],
    width: usize,
}

impl<'a, T> Strided<'a, T> {
    /// `values` as rows of `width`, or as empty rows if there are no values.
    #[inline]
    pub fn new(values: &'a mut [T], width: usize) -> Self {
        Self { width: if values.is_empty() { 0 } else { width }, values }
    }

    /// Splits off the first `rows`, or all that are left.
    #[inline]
    pub fn take(&mut self, rows: usize) -> Self {
        let values = std::mem::take(&mut self.values);
        let (taken, rest) = values.split_at_mut(values.len().min(rows * self.width));
        self.values = rest;
        Self { values: taken, width: self.width }
    }

    /// All the rows.
    #[inline(always)]
    pub fn all(&mut self) -> &mut [T] {
        self.values
    }

    /// The row at `index`, as the only one.
    #[inline(always)]
    pub fn only(&mut self, index: usize) -> Strided<'_, T> {
        Strided { width: self.width, values: self.row(index) }
    }

    /// The row at `index`.
    #[inline(always)]
    pub fn row(&mut self, index: usize) -> &mut [T] {
        &mut self.values[index * self.width..][..self.width]
    }
}
