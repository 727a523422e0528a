//! Hands a microsecond of work to a thread that is already waiting for it.
//!
//! Its unit tests run on loom's primitives, which try every order of the two threads' steps.

use std::ptr;
#[cfg(not(test))]
use std::{sync, thread};

#[cfg(test)]
use loom::{sync, thread};
use sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use sync::{Condvar, Mutex};

/// Work that does not unwind.
pub(crate) type Job<'a> = &'a (dyn Fn() + Sync);

/// A waiting thread spins so often, and then yields its core. A helper that has yielded so often,
/// which takes about a millisecond, goes to sleep.
const SPINS: u32 = if cfg!(test) { 0 } else { 1024 };
const YIELDS: u32 = if cfg!(test) { 1 } else { 2048 };

const TAKEN: *mut () = ptr::without_provenance_mut(1);

/// Joins a leader to one helper. Aligned so that no two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Mailbox {
    /// Null while the helper is idle, then a [`Job`] on offer, then [`TAKEN`] while it works.
    slot: AtomicPtr<()>,
    is_closed: AtomicBool,
    is_asleep: AtomicBool,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Mailbox {
    /// Offers `job` to the helper and runs `meanwhile`, which must not unwind. A job that is still
    /// on offer then is run here, since a helper that has no core must not hold a frame up.
    pub fn share(&self, job: Job, meanwhile: impl FnOnce()) {
        let offer = ptr::from_ref(&job).cast_mut().cast::<()>();
        self.slot.store(offer, Ordering::Release);
        // A helper that falls asleep just now misses only this job.
        if self.is_asleep.load(Ordering::Relaxed) {
            self.wake();
        }
        meanwhile();
        if self.slot.load(Ordering::Relaxed) == offer && self.swap(offer, ptr::null_mut()).is_some()
        {
            return job();
        }
        while !poll(|| self.slot.load(Ordering::Acquire).is_null()) {}
    }

    /// Runs each job that is offered, until the mailbox is closed.
    #[allow(unsafe_code)]
    pub fn serve(&self) {
        let offered = || self.slot.load(Ordering::Relaxed);
        let has_news = || !offered().is_null() || self.is_closed.load(Ordering::Relaxed);
        while !self.is_closed.load(Ordering::Relaxed) {
            if !poll(has_news) {
                let bed = self.bed.lock().expect("nothing panics under this lock");
                self.is_asleep.store(true, Ordering::Relaxed);
                let bed = if has_news() { Ok(bed) } else { self.alarm.wait(bed) };
                self.is_asleep.store(false, Ordering::Relaxed);
                drop(bed);
            }
            let seen = offered();
            // A later offer can have the address of one that was taken back, so only the pointer
            // that the exchange returns is good.
            if let Some(offer) = (!seen.is_null()).then(|| self.swap(seen, TAKEN)).flatten() {
                // SAFETY: `share` put a pointer to its `Job` in the slot. It neither unwinds nor
                // returns before the slot is null again, so the job outlives this call.
                (unsafe { *offer.cast::<Job>() })();
                self.slot.store(ptr::null_mut(), Ordering::Release);
            }
        }
    }

    /// Lets [`Mailbox::serve`] return.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.wake();
    }

    fn wake(&self) {
        let _bed = self.bed.lock();
        self.alarm.notify_one();
    }

    fn swap(&self, from: *mut (), to: *mut ()) -> Option<*mut ()> {
        self.slot.compare_exchange(from, to, Ordering::Acquire, Ordering::Relaxed).ok()
    }
}

/// Waits a short while for `is_done`, and says whether it came.
fn poll(is_done: impl Fn() -> bool) -> bool {
    let pause = |has_spun| if has_spun { thread::yield_now() } else { std::hint::spin_loop() };
    (1..=SPINS + YIELDS).any(|tries| {
        is_done() || {
            pause(tries > SPINS);
            false
        }
    })
}

#[cfg(test)]
mod tests {
    use loom::cell::UnsafeCell;
    use loom::sync::Arc;

    use super::*;

    /// loom fails if two accesses to it are not ordered.
    struct Counter(UnsafeCell<u32>);

    // SAFETY: loom runs one thread at a time.
    #[allow(unsafe_code)]
    unsafe impl Sync for Counter {}

    impl Counter {
        #[allow(unsafe_code)]
        fn next(&self) -> u32 {
            // SAFETY: as above.
            self.0.with_mut(|count| unsafe { count.replace(*count + 1) })
        }
    }

    #[test]
    fn each_job_runs_once_between_offer_and_return_and_the_helper_always_ends() {
        static HELPED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(4);
        model.check(|| {
            let mailbox = Arc::new(Mailbox::default());
            let (theirs, leader) = (mailbox.clone(), thread::current().id());
            let helper = thread::spawn(move || theirs.serve());
            let counter = Counter(UnsafeCell::new(0));
            for round in 0..2 {
                let job = || {
                    counter.next();
                    HELPED.fetch_or(thread::current().id() != leader, Ordering::Relaxed);
                };
                mailbox.share(&job, thread::yield_now);
                assert_eq!(counter.next(), 2 * round + 1);
            }
            mailbox.close();
            helper.join().unwrap();
        });
        assert!(HELPED.load(Ordering::Relaxed), "no order let the helper take a job");
    }
}
