//! Short links between sketches, from a forest of random projection trees, in O(n log n).

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::sketch::{Sketches, distance, sum_over};

const TREES: u64 = 4;
const LEAF: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub ends: [u32; 2],
    pub length: f32,
}

/// The minimum spanning tree of each leaf, the shortest link first.
pub(super) fn links(sketches: &Sketches, points: &[u32]) -> Vec<Link> {
    let tree = |seed| {
        let mut points: Vec<_> = points.iter().map(|&point| (0.0, point)).collect();
        let mut links = Vec::with_capacity(points.len());
        divide(sketches, &mut points, &mut Xoshiro256PlusPlus::seed_from_u64(seed), &mut links);
        links
    };
    let mut links = (0..TREES).into_par_iter().map(tree).collect::<Vec<_>>().concat();
    links.par_sort_unstable_by_key(|link| (link.length.to_bits(), link.ends));
    links
}

/// Cuts the points across the line through two of them. Each has room for its place on it.
fn divide(
    sketches: &Sketches,
    points: &mut [(f32, u32)],
    random: &mut Xoshiro256PlusPlus,
    links: &mut Vec<Link>,
) {
    let count = points.len();
    if count <= LEAF {
        return span(sketches, points, links);
    }
    let from = random.random_range(0..count);
    let to = (from + random.random_range(1..count)) % count;
    let [from, to] = [from, to].map(|at| sketches.get(points[at].1 as usize));
    let line: Vec<_> = from.iter().zip(to).map(|(from, to)| to - from).collect();
    for (place, point) in points.iter_mut() {
        *place = sum_over(sketches.get(*point as usize), &line, |a, b| a * b);
    }
    // In few dimensions, trees that all cut at the median would all part the same neighbours.
    let cut = random.random_range(count / 3..count - count / 3);
    points.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0));
    let (near, far) = points.split_at_mut(cut);
    divide(sketches, near, random, links);
    divide(sketches, far, random, links);
}

/// Prim's algorithm.
fn span(sketches: &Sketches, points: &[(f32, u32)], links: &mut Vec<Link>) {
    let Some((&(_, mut newest), rest)) = points.split_first() else { return };
    let mut outside: Vec<_> = rest.iter().map(|it| (f32::INFINITY, [newest, it.1])).collect();
    while !outside.is_empty() {
        let (sketch, mut nearest) = (sketches.get(newest as usize), (0, f32::INFINITY));
        for (at, (least, ends)) in outside.iter_mut().enumerate() {
            let found = distance(sketch, sketches.get(ends[1] as usize));
            if found < *least {
                (*least, ends[0]) = (found, newest);
            }
            if *least < nearest.1 {
                nearest = (at, *least);
            }
        }
        let (least, ends) = outside.swap_remove(nearest.0);
        links.push(Link { ends, length: least.sqrt() });
        newest = ends[1];
    }
}
