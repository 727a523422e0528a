//! Finds the items that are more alike than chance would have them.
//!
//! No distance counts as near by itself: a cluster must lie far closer together than to anything
//! else. Dense data has no such gaps, and so does not chain into one group.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::neighbours;
use super::sets::Sets;
use super::sketch::{Sketches, distance};
use crate::array::spread;

/// A cluster's nearest other item must be this many times its own extent away.
const LEAST_GAP: f32 = 1.3;
/// Below this gap, a large cluster proves no more than a pair does.
const CLEAR_GAP: f32 = 2.0;
/// The dimensions that data is taken to fill, where the chance of a gap is judged.
const PICTURE_DIMENSIONS: usize = 12;
const MOST_TABLE_DIMENSIONS: usize = 4;
const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// A cluster of up to this many items is never too common to be copies.
const FEW: usize = 10;
/// A larger one is, with more than this share of all items or, if it is surely one item, of its class.
const COMMON_IN_ALL: f64 = 0.02;
const COMMON_IN_CLASS: f64 = 0.9;
/// A log chance that neither two similar pictures reach, nor all pictures but an odd one.
const CLEARLY_APART: f64 = -20.0;
/// A picture follows the one before it if at most 2 of this many others of its class are nearer.
const RIVALS: usize = 24;
/// By chance, an eighth of the pictures do.
const LEAST_FOLLOWING: f64 = 0.35;

pub(super) struct Copies {
    pub sets: Sets,
    /// How many items have copies that are left apart, because new data would have them too.
    pub common: usize,
}

struct Cluster {
    members: Vec<usize>,
    /// The log of the chance that unrelated items lie so.
    log_chance: f64,
}

pub(super) fn find(sketches: &Sketches) -> Copies {
    let count = sketches.len();
    let mut sets = Sets::new(count);
    let mut twins = Sets::new(count);
    let mut first_with = HashMap::with_capacity(count);
    for (item, key) in sketches.keys.iter().enumerate() {
        twins.join(*first_with.entry(key).or_insert(item), item);
    }
    let distinct: Vec<_> =
        (0..count as u32).filter(|&at| twins.root(at as usize) == at as usize).collect();
    let mut clusters = equal(sketches, &distinct, &twins);
    let mut is_common = vec![false; count];
    clusters.iter().flat_map(|it| &it.members).for_each(|&item| is_common[item] = true);

    let limits = Limits::new(sketches);
    // Rows that agree in several measurements are one row, as after oversampling.
    let are_precise = sketches.table.as_ref().is_none_or(|table| table.measurements >= 3);
    clusters.retain(|it| limits.allow(it, are_precise));
    clusters.extend(agreeing(sketches, &limits));
    for cluster in near(sketches, &distinct, &twins) {
        if limits.allow(&cluster, sketches.table.is_none()) {
            clusters.push(cluster);
        } else if sketches.table.is_none() && cluster.log_chance < CLEARLY_APART {
            cluster.members.iter().for_each(|&item| is_common[item] = true);
        }
    }
    let threshold = benjamini_hochberg(&clusters, count);
    for Cluster { members, .. } in clusters.iter().filter(|it| it.log_chance <= threshold) {
        for &item in members {
            sets.join(members[0], item);
            is_common[item] = false;
        }
    }
    if let Some(aligned) = &sketches.aligned {
        join_moved(&near(aligned, &distinct, &twins), &limits, &mut sets);
        join_sequences(sketches, &limits, &mut sets);
    }
    Copies { sets, common: is_common.iter().filter(|&&is| is).count() }
}

/// Items that are equal. Where a table has few possible rows, chance alone repeats them.
fn equal(sketches: &Sketches, distinct: &[u32], twins: &Sets) -> Vec<Cluster> {
    let repeated = distinct.iter().map(|&item| item as usize).filter(|&item| twins.size(item) > 1);
    let cluster = |item| {
        let size = twins.size(item);
        let log_chance = sketches.table.as_ref().map_or(f64::NEG_INFINITY, |table| {
            let log_expected = f64::from(table.log_chances[item]) + (sketches.len() as f64).ln();
            log_chance_of(size, log_expected)
        });
        Cluster { members: twins.members(item, size).collect(), log_chance }
    };
    repeated.map(cluster).collect()
}

/// Rows that are equal but for a few cells.
fn agreeing(sketches: &Sketches, limits: &Limits) -> Vec<Cluster> {
    let Some(table) = &sketches.table else { return Vec::new() };
    let clusters = table.agreements.iter().map(|it| Cluster {
        members: it.rows.clone(),
        log_chance: log_chance_of(it.rows.len(), it.log_expected),
    });
    // Many rows of several classes are the records of one shop or day, whose other cells matter.
    let are_copies = |cluster @ Cluster { members, .. }: &Cluster| {
        let is_pure =
            members.iter().all(|&it| sketches.classes[it] == sketches.classes[members[0]]);
        members.len() <= FEW || is_pure && limits.allow(cluster, table.measurements >= 3)
    };
    clusters.filter(are_copies).collect()
}

/// The log of the chance of `size` like rows. λ^k / k! bounds that of k more, where λ are expected.
fn log_chance_of(size: usize, log_expected: f64) -> f64 {
    if log_expected < 0.0 { (1..size).map(|k| log_expected - (k as f64).ln()).sum() } else { 0.0 }
}

/// The clusters of single linkage that a gap surrounds. In d dimensions, m points fall within
/// 1/g of their distance from the rest with a chance of about g^(−d·(m − 1)).
fn near(sketches: &Sketches, distinct: &[u32], twins: &Sets) -> Vec<Cluster> {
    // Rows that differ by much of their columns' spread are no copies, however lonely they are.
    let (dimensions, farthest) = match sketches.table.as_ref().map(|table| table.measurements) {
        None => (PICTURE_DIMENSIONS, f32::MAX),
        Some(0) => return Vec::new(),
        Some(columns) => (columns.min(MOST_TABLE_DIMENSIONS), (columns as f32 / 2.0).sqrt()),
    };
    let (mut linked, mut extents) = (Sets::new(sketches.len()), vec![0.0_f32; sketches.len()]);
    let mut clusters = Vec::new();
    for link in neighbours::links(sketches, distinct) {
        let roots = link.ends.map(|end| linked.root(end as usize));
        if roots[0] == roots[1] {
            continue;
        }
        for root in roots {
            let (size, gap) = (linked.size(root), link.length.min(farthest) / extents[root]);
            if size > 1 && gap >= LEAST_GAP {
                let others = if gap < CLEAR_GAP { 1 } else { size - 1 };
                let points = linked.members(root, size);
                clusters.push(Cluster {
                    members: points.flat_map(|it| twins.members(it, twins.size(it))).collect(),
                    log_chance: -f64::from(gap).ln() * (dimensions * others) as f64,
                });
            }
        }
        // A video drifts, so only its steps are short. Rows must all lie close together.
        let across = match sketches.table {
            Some(_) => distance(sketches.get(roots[0]), sketches.get(roots[1])).sqrt(),
            None => 0.0,
        };
        let extent = link.length.max(across).max(extents[roots[0]]).max(extents[roots[1]]);
        extents[linked.join(roots[0], roots[1])] = extent.max(f32::MIN_POSITIVE);
    }
    clusters
}

/// The highest log chance that is still taken for copies: the more items seem to be copies, the
/// less each has to prove.
fn benjamini_hochberg(clusters: &[Cluster], items: usize) -> f64 {
    let mut chances = vec![0.0_f64; items];
    for Cluster { members, log_chance } in clusters {
        members.iter().for_each(|&item| chances[item] = chances[item].min(*log_chance));
    }
    chances.retain(|&chance| chance < 0.0);
    chances.sort_unstable_by(f64::total_cmp);
    let bound = |rank: usize| (FALSE_DISCOVERY_RATE * (rank + 1) as f64 / items as f64).ln();
    let passing = (0..chances.len()).rev().find(|&rank| chances[rank] <= bound(rank));
    passing.map_or(f64::NEG_INFINITY, bound)
}

/// Joins the clusters of aligned pictures. Aligning makes different pictures more alike too, so only
/// a clear gap counts, and only while the set stays small.
fn join_moved(clusters: &[Cluster], limits: &Limits, sets: &mut Sets) {
    for Cluster { members, .. } in clusters.iter().filter(|it| it.log_chance < CLEARLY_APART) {
        let roots: BTreeSet<_> = members.iter().map(|&item| sets.root(item)).collect();
        let size: usize = roots.iter().map(|&root| sets.size(root)).sum();
        if size <= limits.most(members[0], false) {
            for root in roots {
                sets.join(members[0], root);
            }
        }
    }
}

/// Joins pictures that follow each other as frames do. This finds videos that move too fast to
/// leave a gap.
fn join_sequences(sketches: &Sketches, limits: &Limits, sets: &mut Sets) {
    let follows = |item: usize| {
        let class = sketches.classes[item];
        let peers = &limits.of_class[&class];
        if item == 0 || class != sketches.classes[item - 1] || peers.len() < 2 * RIVALS {
            return None;
        }
        let from = |other: usize| distance(sketches.get(item), sketches.get(other));
        let (step, own) = (from(item - 1), peers.partition_point(|&peer| peer < item));
        let rivals = spread(peers.len(), RIVALS + 1).skip(1).map(|by| (own + by) % peers.len());
        Some(rivals.filter(|&rival| from(peers[rival]) <= step).count() <= 2)
    };
    let sample: Vec<_> = spread(sketches.len(), 1009).filter_map(follows).collect();
    let following = sample.iter().filter(|&&follows| follows).count();
    if sample.len() < RIVALS || (following as f64) < LEAST_FOLLOWING * sample.len() as f64 {
        return;
    }
    let all = (0..sketches.len()).into_par_iter();
    let mut starts: Vec<_> = all.filter(|&item| follows(item) != Some(true)).collect();
    starts.push(sketches.len());
    for run in starts.windows(2).filter(|run| run[1] - run[0] <= limits.most(run[0], true)) {
        for item in run[0]..run[1] {
            sets.join(run[0], item);
        }
    }
}

/// Tells copies of one item from a kind of item, which must be both learned and tested.
struct Limits<'a> {
    sketches: &'a Sketches,
    of_class: HashMap<Option<u32>, Vec<usize>>,
}

impl<'a> Limits<'a> {
    fn new(sketches: &'a Sketches) -> Self {
        let mut of_class = HashMap::<_, Vec<_>>::new();
        for (item, &class) in sketches.classes.iter().enumerate() {
            of_class.entry(class).or_default().push(item);
        }
        Self { sketches, of_class }
    }

    fn allow(&self, cluster: &Cluster, is_sure: bool) -> bool {
        cluster.members.len() <= self.most(cluster.members[0], is_sure)
    }

    /// The size of the largest cluster of copies that `member` may have.
    fn most(&self, member: usize, is_sure: bool) -> usize {
        let most = match is_sure {
            true => COMMON_IN_CLASS * self.of_class[&self.sketches.classes[member]].len() as f64,
            false => COMMON_IN_ALL * self.sketches.len() as f64,
        };
        FEW.max(most as usize)
    }
}
