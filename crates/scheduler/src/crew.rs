//! Threads that share a microsecond of work.
//!
//! Waking a sleeping thread takes longer than a frame, so helpers stay hot on a rayon pool for a
//! whole batch of frames and watch a mailbox each. The same helper gets the same share of a layer
//! every time, which keeps its tiles in that core's cache.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use smallvec::SmallVec;

/// Does the share with the given number.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// How often a waiting thread spins before it starts to yield its core.
const SPINS: u32 = 256;

/// Null while its helper is idle, then a [`Job`] on offer, then [`TAKEN`] while the helper works.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox(AtomicPtr<()>);

const TAKEN: *mut () = ptr::without_provenance_mut(1);

/// Keeps a share's lock off its neighbours' cache lines.
#[repr(align(128))]
struct Share<T>(Mutex<Option<T>>);

/// The calling thread and its helpers.
#[derive(Default)]
pub(crate) struct Crew {
    mailboxes: Vec<Mailbox>,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
    dismissed: AtomicBool,
    /// Only one job can be on offer at a time.
    leading: Mutex<()>,
}

impl Crew {
    /// How many threads it has. The default crew is the calling thread alone.
    pub fn size(&self) -> usize {
        self.mailboxes.len() + 1
    }

    /// Runs `work` on each of at most [`Crew::size`] shares, the first on the calling thread.
    #[inline]
    pub fn each<T: Send>(&self, shares: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        if self.size() == 1 || shares.size_hint().1.is_some_and(|most| most <= 1) {
            return shares.for_each(work);
        }
        let shares: SmallVec<[Share<T>; 4]> =
            shares.map(|share| Share(Mutex::new(Some(share)))).collect();
        if let Some(helpers) = shares.len().checked_sub(1) {
            self.lead(helpers, &|number| {
                work(shares[number].0.lock().take().expect("a share is taken once"))
            });
        }
    }

    /// Offers `job` to so many helpers, and returns only when none can touch it any more.
    fn lead(&self, helpers: usize, job: Job) {
        let _leading = self.leading.try_lock().expect("a share does not lead its own crew");
        let mailboxes = &self.mailboxes[..helpers];
        let offer = ptr::from_ref(&job).cast_mut().cast::<()>();
        mailboxes.iter().for_each(|mailbox| mailbox.0.store(offer, Ordering::Release));
        self.attempt(job, 0);
        // A helper that has no core just now must not hold the frame up.
        for (helper, Mailbox(mailbox)) in mailboxes.iter().enumerate() {
            let take_back = || {
                mailbox.compare_exchange(
                    offer,
                    ptr::null_mut(),
                    Ordering::Acquire,
                    Ordering::Relaxed,
                )
            };
            if mailbox.load(Ordering::Relaxed) == offer && take_back().is_ok() {
                self.attempt(job, helper + 1);
            }
        }
        for Mailbox(mailbox) in mailboxes {
            wait_until(|| mailbox.load(Ordering::Acquire).is_null());
        }
        if let Some(panic) = self.panic.lock().take() {
            resume_unwind(panic);
        }
    }

    /// Does a share, and keeps a panic for the leader to raise once every share has ended.
    fn attempt(&self, job: Job, share: usize) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job(share))) {
            *self.panic.lock() = Some(panic);
        }
    }

    #[allow(unsafe_code)]
    fn help(&self, helper: usize) {
        let mailbox = &self.mailboxes[helper].0;
        loop {
            let mut offer = ptr::null_mut();
            wait_until(|| {
                offer = mailbox.load(Ordering::Relaxed);
                !offer.is_null() || self.dismissed.load(Ordering::Relaxed)
            });
            if offer.is_null() {
                return;
            }
            if mailbox.compare_exchange(offer, TAKEN, Ordering::Acquire, Ordering::Relaxed).is_ok()
            {
                // SAFETY: `lead` put a pointer to its `Job` here. It cannot unwind meanwhile, and
                // does not return before this mailbox is null again, so the job outlives this call.
                self.attempt(unsafe { *offer.cast::<Job>() }, helper + 1);
                mailbox.store(ptr::null_mut(), Ordering::Release);
            }
        }
    }
}

fn wait_until(mut done: impl FnMut() -> bool) {
    let mut spins = 0;
    while !done() {
        if spins < SPINS {
            spins += 1;
            std::hint::spin_loop();
        } else {
            std::thread::yield_now();
        }
    }
}

/// The threads that crews are made of. They start when first needed.
pub(crate) struct Pool {
    threads: usize,
    /// With the process that started them, as a forked child inherits no threads.
    helpers: Option<(u32, ThreadPool)>,
}

impl Pool {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), helpers: None }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Runs `body` with all threads at hand, or alone if it is too short to be worth waking them.
    pub fn with_crew<R>(&mut self, is_worth_it: bool, body: impl FnOnce(&Crew) -> R) -> R {
        let count = self.threads - 1;
        let Some(pool) = (is_worth_it && count > 0).then(|| self.started()).flatten() else {
            return body(&Crew::default());
        };
        let crew = &Crew {
            mailboxes: (0..count).map(|_| Mailbox::default()).collect(),
            ..Crew::default()
        };
        pool.in_place_scope(|scope| {
            (0..count).for_each(|helper| scope.spawn(move |_| crew.help(helper)));
            let result = catch_unwind(AssertUnwindSafe(|| body(crew)));
            crew.dismissed.store(true, Ordering::Relaxed);
            result.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    /// `None` if the system refuses more threads; the results are the same without them.
    fn started(&mut self) -> Option<&ThreadPool> {
        self.forget_inherited();
        if self.helpers.is_none() {
            let pool = ThreadPoolBuilder::new().num_threads(self.threads - 1).build().ok()?;
            self.helpers = Some((std::process::id(), pool));
        }
        self.helpers.as_ref().map(|(_, pool)| pool)
    }

    /// Dropping a parent's pool could wait on a lock that no thread here will release.
    fn forget_inherited(&mut self) {
        std::mem::forget(self.helpers.take_if(|(process, _)| *process != std::process::id()));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.forget_inherited();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_share_is_done_once() {
        let mut counts = [0_u32; 5];
        Pool::new(5).with_crew(true, |crew| {
            (0..2000).for_each(|_| crew.each(counts.iter_mut(), |count| *count += 1));
        });
        assert_eq!(counts, [2000; 5]);
    }

    #[test]
    fn a_panic_in_a_share_reaches_the_caller() {
        let mut pool = Pool::new(3);
        let failing = || pool.with_crew(true, |crew| crew.each(0..3, |share| assert_ne!(share, 2)));
        assert!(catch_unwind(AssertUnwindSafe(failing)).is_err());
        assert_eq!(pool.with_crew(true, Crew::size), 3);
    }
}
