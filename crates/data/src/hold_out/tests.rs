use std::collections::HashSet;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{SplitRule, Splitter};
use crate::named::{self, Split};
use crate::{Dataset, Values};

/// Items of `dims`, each with the number of its original, whose parity is its class.
fn dataset(dims: &[usize], items: &[(usize, Vec<f32>)]) -> Dataset<'static> {
    let values = Values::Floats(items.iter().flat_map(|item| item.1.clone()).collect());
    let labels = items.iter().map(|item| Some(item.0 as u32 % 2)).collect();
    let dims = [&[items.len()], dims].concat();
    Dataset::from_array(&dims, values, labels, vec!["a".into(), "b".into()]).unwrap()
}

/// The share of the held items whose original is also among the kept.
fn leak(dims: &[usize], items: &[(usize, Vec<f32>)]) -> f64 {
    let (kept, held) = dataset(dims, items).hold_out_indices(0.2, 1);
    let share = held.len() as f64 / items.len() as f64;
    assert!((0.15..0.35).contains(&share), "{share} is held out");
    let known: HashSet<_> = kept.iter().map(|&at| items[at].0).collect();
    held.iter().filter(|&&at| known.contains(&items[at].0)).count() as f64 / held.len() as f64
}

fn noisy_copies(originals: &[Vec<f32>], copies: usize, noise: f32) -> Vec<(usize, Vec<f32>)> {
    let mut random = Random::seed_from_u64(2);
    let mut copy = |at: usize| {
        (at, originals[at].iter().map(|it| it + noise * random.random_range(-1.0..1.0)).collect())
    };
    let mut items: Vec<_> = (0..copies * originals.len()).map(|at| copy(at / copies)).collect();
    items.shuffle(&mut random);
    items
}

fn rows(count: usize, width: usize, cell: impl Fn(&mut Random) -> f32) -> Vec<Vec<f32>> {
    let mut random = Random::seed_from_u64(1);
    (0..count).map(|_| (0..width).map(|_| cell(&mut random)).collect()).collect()
}

fn sample() -> Dataset<'static> {
    named::load("sample", Split::Train, &|_| {}).unwrap()
}

fn digits(count: usize) -> Vec<Vec<f32>> {
    let sample = sample();
    let Some((_, Values::Bytes(pixels))) = sample.pixels() else { panic!("it is made of bytes") };
    pixels.chunks(784).take(count).map(|it| it.iter().map(|&it| it.into()).collect()).collect()
}

#[test]
fn noisy_copies_of_pictures_stay_together_in_any_order() {
    for (originals, copies, noise) in [(150, 8, 5.0), (400, 2, 25.0), (8, 100, 10.0), (99, 3, 0.0)]
    {
        let items = noisy_copies(&digits(originals), copies, noise);
        for dims in [&[28, 28][..], &[784]] {
            let found = leak(dims, &items);
            assert!(found < 0.02, "{originals} × {copies} as {dims:?}: {found}");
        }
    }
}

#[test]
fn frames_of_a_moving_picture_stay_together() {
    let mut items = Vec::new();
    for (video, digit) in digits(120).into_iter().enumerate() {
        let moved = |by: usize| (0..784).map(|at| digit[(at + 784 + 4 - by) % 784]).collect();
        items.extend((0..8).map(|frame| (video, moved(frame))));
    }
    let found = leak(&[28, 28], &items);
    assert!(found < 0.1, "{found}");
}

#[test]
fn shifted_mirrored_and_dimmed_copies_stay_together() {
    let changes: [fn(&[f32], usize) -> f32; 3] = [
        |digit, at| digit[(at + 29) % 784],
        |digit, at| digit[at / 28 * 28 + 27 - at % 28],
        |digit, at| 30.0 + 0.6 * digit[at],
    ];
    for (kind, change) in changes.into_iter().enumerate() {
        let mut items = noisy_copies(&digits(300), 1, 0.0);
        let copy =
            |(at, digit): &(_, Vec<_>)| (*at, (0..784).map(|it| change(digit, it)).collect());
        items.extend(items.iter().map(copy).collect::<Vec<_>>());
        let found = leak(&[28, 28], &items);
        assert!(found < 0.05, "change {kind}: {found}");
    }
}

#[test]
fn a_few_rows_that_were_oversampled_stay_together() {
    let originals = rows(20, 5, |random| random.random());
    assert_eq!(leak(&[5], &noisy_copies(&originals, 50, 0.0)), 0.0);
}

#[test]
fn repeated_and_jittered_rows_stay_together() {
    for (width, noise) in [(2, 0.0), (2, 1e-4), (6, 0.0), (6, 0.01), (30, 0.05), (200, 0.05)] {
        let originals = rows(400, width, |random| random.random());
        let found = leak(&[width], &noisy_copies(&originals, 3, noise));
        assert!(found < 0.03, "{width} columns, jittered by {noise}: {found}");
    }
    let categories = rows(400, 10, |random| random.random_range(0..4) as f32);
    assert_eq!(leak(&[10], &noisy_copies(&categories, 3, 0.0)), 0.0);
}

#[test]
fn rows_that_differ_in_a_ticket_or_a_source_stay_together() {
    let measured = |count, width| rows(count, width, |random| random.random());
    let categories = rows(400, 12, |random| random.random_range(0..4) as f32);
    for (originals, copies, extra) in [
        (measured(300, 6), 3, 1),
        (measured(300, 2), 2, 1),
        (measured(300, 6), 2, 3),
        (measured(300, 100), 2, 2),
        (measured(20, 5), 50, 1),
        (categories, 3, 1),
    ] {
        for range in [3, 1_000_000] {
            let mut items = noisy_copies(&originals, copies, 0.0);
            let tickets = rows(items.len(), extra, |random| random.random_range(0..range) as f32);
            items.iter_mut().zip(tickets).for_each(|(item, ticket)| item.1.extend(ticket));
            let width = items[0].1.len();
            let found = leak(&[width], &items);
            assert!(found < 0.03, "{extra} of {width} columns differ, below {range}: {found}");
        }
    }
}

#[test]
fn honest_data_is_not_chained_however_dense() {
    let grouped = |data: &Dataset| Splitter::new(data, SplitRule::Auto).repeated_share();
    assert!(grouped(&sample()) < 0.01);
    for width in [1, 2, 3, 8] {
        let dense = rows(5000, width, |random| random.random());
        let rounded = rows(5000, width, |random| random.random_range(0..40) as f32);
        let categories = rows(5000, width, |random| random.random_range(0..3) as f32);
        let blobs = noisy_copies(&rows(5, width, |random| random.random()), 200, 0.001);
        let plain = [dense, rounded, categories].map(|rows| noisy_copies(&rows, 1, 0.0));
        for (kind, items) in plain.iter().chain([&blobs]).enumerate() {
            let share = grouped(&dataset(&[width], items));
            assert!(share < 0.01, "kind {kind} in {width} columns: {share}");
        }
    }
}

#[test]
fn groups_stay_whole_and_the_latest_are_held_out() {
    let mut data = dataset(&[3], &noisy_copies(&rows(100, 3, |random| random.random()), 1, 0.0));
    let last = Splitter::new(&data, SplitRule::Order).indices(&data, 0.2, 0).1;
    assert_eq!(last, Vec::from_iter(80..100));

    data.times = (0..100).map(|item| f64::from((99 - item) / 8)).collect();
    assert_eq!(data.hold_out_indices(0.2, 0).1, Vec::from_iter(0..20));
    assert_eq!(data.hold_out_indices(0.22, 0).1, Vec::from_iter(0..20));

    (data.times, data.groups) = (Vec::new(), (0..100).map(|item| item % 10).collect());
    let held = data.hold_out_indices(0.2, 0).1;
    assert_eq!(held.len(), 20);
    assert_eq!(held.iter().map(|item| item % 10).collect::<HashSet<_>>().len(), 2);
}

#[test]
fn copies_of_another_data_set_are_counted() {
    let digits = digits(600);
    let train = dataset(&[28, 28], &noisy_copies(&digits[..500], 1, 0.0));
    let test = |from: usize| dataset(&[28, 28], &noisy_copies(&digits[from..], 1, 3.0));
    assert!((30..=33).contains(&test(470).copies_of(&train)));
    // Two plain strokes of a 1 can be shifted copies of each other.
    assert!(test(500).copies_of(&train) <= 1);
}
