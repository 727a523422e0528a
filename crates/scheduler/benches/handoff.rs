//! What one wave costs when it is shared through the mailboxes, rayon or crossbeam's channels.
//!
//! Each thread's share reads 256 KB of its own, as it would read a layer's tiles, so a way that
//! moves shares between cores pays for that too.

use std::hint::black_box;
use std::time::Instant;

use areanet_scheduler::ThreadPool;
use crossbeam_channel::bounded;
use rayon::prelude::*;

const WAVES: u32 = 2000;
const ROUNDS: usize = 9;

fn work(share: &[u32]) {
    black_box(black_box(share).iter().fold(0, |sum: u32, &it| sum.wrapping_add(it)));
}

/// The microseconds of one wave.
fn time(mut wave: impl FnMut()) -> f64 {
    (0..WAVES / 10).for_each(|_| wave());
    let start = Instant::now();
    (0..WAVES).for_each(|_| wave());
    start.elapsed().as_secs_f64() * 1e6 / f64::from(WAVES)
}

fn mailboxes(shares: &[Vec<u32>]) -> f64 {
    let mut pool = ThreadPool::new(shares.len());
    pool.run(true, |workers| time(|| workers.each(shares.iter(), |share| work(share))))
}

fn on_rayon(shares: &[Vec<u32>], wave: impl Fn() + Send) -> f64 {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(shares.len()).build();
    pool.expect("threads can be started").install(move || time(wave))
}

fn channels(shares: &[Vec<u32>]) -> f64 {
    std::thread::scope(|scope| {
        let helpers = shares[1..].iter().map(|share| {
            let ((start, started), (end, ended)) = (bounded(1), bounded(1));
            scope.spawn(move || {
                started.iter().map(|()| work(share)).try_for_each(|()| end.send(()))
            });
            (start, ended)
        });
        let helpers: Vec<_> = helpers.collect();
        time(|| {
            helpers.iter().for_each(|helper| helper.0.send(()).expect("it waits"));
            work(&shares[0]);
            helpers.iter().for_each(|helper| helper.1.recv().expect("it answers"));
        })
    })
}

fn main() {
    println!("Microseconds for a wave, the median of {ROUNDS} rounds.\n");
    println!("| Threads | One share alone | Mailboxes | `par_iter` | `broadcast` | Channels |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let cores = std::thread::available_parallelism().map_or(2, usize::from);
    for threads in [2, 4, 8, 16].into_iter().filter(|&threads| threads <= cores.max(2)) {
        let shares = &vec![vec![1; 1 << 16]; threads][..];
        let ways: [&dyn Fn() -> f64; 5] = [
            &|| time(|| work(&shares[0])),
            &|| mailboxes(shares),
            &|| on_rayon(shares, || shares.par_iter().for_each(|share| work(share))),
            &|| on_rayon(shares, || _ = rayon::broadcast(|thread| work(&shares[thread.index()]))),
            &|| channels(shares),
        ];
        let rounds: [_; ROUNDS] = std::array::from_fn(|_| ways.map(|way| way()));
        print!("| {threads} |");
        for way in 0..ways.len() {
            let mut times = rounds.map(|round| round[way]);
            times.sort_by(f64::total_cmp);
            print!(" {:.1} |", times[ROUNDS / 2]);
        }
        println!();
    }
}
