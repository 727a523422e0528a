//! Real threads: every share and every frame is run once, and in an order that makes no difference.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::time::Duration;

use areanet_scheduler::{Clipped, Schedule, States, Sweep, ThreadPool, Workers};

#[test]
fn every_share_is_done_once() {
    let mut counts = [0_u32; 5];
    ThreadPool::oversubscribed(5).run(true, |workers| {
        (0..2000).for_each(|_| workers.each(counts.iter_mut(), |count| *count += 1));
    });
    assert_eq!(counts, [2000; 5]);
}

#[test]
fn helpers_that_fell_asleep_are_woken() {
    let all_three = Barrier::new(3);
    ThreadPool::oversubscribed(3).run(true, |workers| {
        for _ in 0..3 {
            std::thread::sleep(Duration::from_millis(200));
            // The leader would wait here for ever if it had to do all the shares itself.
            workers.each(0..3, |_| _ = all_three.wait());
        }
    });
}

#[test]
fn a_panic_in_a_share_reaches_the_caller() {
    let mut pool = ThreadPool::oversubscribed(3);
    let failing = || pool.run(true, |workers| workers.each(0..3, |share| assert_ne!(share, 2)));
    assert!(catch_unwind(AssertUnwindSafe(failing)).is_err());
    assert_eq!(pool.run(true, Workers::count), 3);
}

/// Its place in the stream, and the place in its clip that its thread's state gave it.
struct Frame(usize, usize);

impl Clipped for Frame {
    fn starts_clip(&self) -> bool {
        self.0.is_multiple_of(7)
    }

    fn prefetch(_: &[Self]) {}
}

#[test]
fn clips_stay_whole_across_calls_and_are_handed_over_in_order() {
    let (mut states, mut handed) = (States::new(0), Vec::new());
    let mut frames: Vec<_> = (0..1000).map(|place| Frame(place, 0)).collect();
    let count = |age: &mut usize, frame: &mut Frame, _: &Workers| {
        *age = if frame.starts_clip() { 0 } else { *age + 1 };
        frame.1 = *age;
    };
    ThreadPool::oversubscribed(3).run(true, |workers| {
        for block in frames.chunks_mut(100) {
            let note = |done: &[Frame]| handed.extend(done.iter().map(|it| (it.0, it.1)));
            states.run((block, 5), workers, || 0, count, note);
        }
    });
    assert!(handed.into_iter().eq((0..1000).map(|place| (place, place % 7))));
}

#[test]
fn waves_keep_the_order_of_neighbours() {
    let neighbours = vec![vec![1], vec![0, 2], vec![1]];
    let schedule = Schedule { units: vec![9, 5, 7], neighbours, seed: Some(3) };
    let (mut order, mut sweep) = (Vec::new(), Sweep::default());
    for tick in 0..20 {
        schedule.order(tick, 0, &mut order);
        let waves = schedule.waves(tick, 0, &mut sweep);
        assert_eq!(waves.iter().map(|wave| wave.units.len()).sum::<usize>(), 21);
        let wave_of = |at: usize| {
            let (layer, index) = (order[at].layer as usize, order[at].index);
            waves.iter().position(|wave| wave.layer == layer && wave.units.contains(&index))
        };
        for (early, late) in (0..21).flat_map(|late| (0..late).map(move |early| (early, late))) {
            let touch = order[early].layer.abs_diff(order[late].layer) == 1;
            assert!(!touch || wave_of(early) < wave_of(late));
        }
    }
}

#[test]
fn a_pool_has_no_more_threads_than_cores() {
    let cores = std::thread::available_parallelism().unwrap().get();
    assert_eq!(ThreadPool::new(4096).run(true, |workers| workers.count()), cores);
}
