//! What one wave costs when it is shared through the mailboxes, rayon or crossbeam's channels.
//!
//! Each thread's share reads 256 KB of its own, as it would read a layer's tiles, so a way that
//! moves shares between cores pays for that too. In a frame the leader also works alone between
//! waves, which gives a waiting thread time to fall asleep.

use std::hint::black_box;
use std::time::{Duration, Instant};

use areanet_scheduler::ThreadPool;
use crossbeam_channel::bounded;
use rayon::prelude::*;

const WAVES: u32 = 10_000;
const ROUNDS: usize = 5;

fn work(share: &[u32]) {
    black_box(black_box(share).iter().fold(0, |sum: u32, &it| sum.wrapping_add(it)));
}

/// The microseconds of one wave, less the `pause` after it.
fn time(pause: Duration, mut wave: impl FnMut()) -> f64 {
    let mut wave = || {
        wave();
        let start = Instant::now();
        while start.elapsed() < pause {}
    };
    // The system takes a while to give each new thread a core of its own.
    (0..WAVES).for_each(|_| wave());
    let start = Instant::now();
    (0..WAVES).for_each(|_| wave());
    (start.elapsed() / WAVES - pause).as_secs_f64() * 1e6
}

fn mailboxes(shares: &[Vec<u32>], pause: Duration) -> f64 {
    let mut pool = ThreadPool::new(shares.len());
    pool.run(true, |workers| time(pause, || workers.each(shares.iter(), |share| work(share))))
}

fn on_rayon(shares: &[Vec<u32>], pause: Duration, wave: impl Fn() + Send) -> f64 {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(shares.len()).build();
    pool.expect("threads can be started").install(move || time(pause, wave))
}

fn channels(shares: &[Vec<u32>], pause: Duration) -> f64 {
    std::thread::scope(|scope| {
        let helpers = shares[1..].iter().map(|share| {
            let ((start, started), (end, ended)) = (bounded(1), bounded(1));
            scope.spawn(move || {
                started.iter().map(|()| work(share)).try_for_each(|()| end.send(()))
            });
            (start, ended)
        });
        let helpers: Vec<_> = helpers.collect();
        time(pause, || {
            helpers.iter().for_each(|helper| helper.0.send(()).expect("it waits"));
            work(&shares[0]);
            helpers.iter().for_each(|helper| helper.1.recv().expect("it answers"));
        })
    })
}

fn main() {
    println!("Microseconds for a wave, the median of {ROUNDS} rounds.\n");
    println!(
        "| Threads | Pause | One share alone | Mailboxes | `par_iter` | `broadcast` | Channels |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let cores = std::thread::available_parallelism().map_or(2, usize::from);
    let counts = [2, 4, 8, 16].into_iter().filter(|&threads| threads <= cores.max(2));
    let pauses = [0, 5, 20].map(Duration::from_micros);
    for (threads, pause) in counts.flat_map(|threads| pauses.map(|pause| (threads, pause))) {
        let shares = &vec![vec![1; 1 << 16]; threads][..];
        let ways: [&dyn Fn() -> f64; 5] = [
            &|| time(pause, || work(&shares[0])),
            &|| mailboxes(shares, pause),
            &|| on_rayon(shares, pause, || shares.par_iter().for_each(|share| work(share))),
            &|| {
                on_rayon(shares, pause, || {
                    _ = rayon::broadcast(|thread| work(&shares[thread.index()]))
                })
            },
            &|| channels(shares, pause),
        ];
        let rounds: [_; ROUNDS] = std::array::from_fn(|_| ways.map(|way| way()));
        print!("| {threads} | {pause:?} |");
        for way in 0..ways.len() {
            let mut times = rounds.map(|round| round[way]);
            times.sort_by(f64::total_cmp);
            print!(" {:.1} |", times[ROUNDS / 2]);
        }
        println!();
    }
}
