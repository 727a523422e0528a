//! Divides a data set between the groups of items that belong together.

use std::collections::{BTreeMap, HashMap};
use std::iter::repeat_n;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::copies::{self, Copies};
use super::sets::Sets;
use super::sketch::{Part, Sketches};
use crate::Dataset;

/// Which items are held out. Clips, and the groups of `data.read.group_column`, always stay whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SplitRule {
    /// The latest by `data.read.time_column`, or else a random share of each class. Copies and
    /// near copies stay on one side.
    #[default]
    Auto,
    /// The last in the data's own order. Copies and near copies stay on one side.
    Order,
    /// A random share of each class, with no search for copies.
    Random,
}

/// The groups of one data set, found once for any number of splits.
#[derive(Clone, Debug)]
pub struct Splitter {
    rule: SplitRule,
    /// For each item, its group. They are numbered in order of appearance.
    group_of: Vec<u32>,
    /// How many items have copies, and how many sets those make.
    copies: (usize, usize),
    common: usize,
}

struct Group {
    size: usize,
    /// Its rarest class, so that rare classes reach both sides.
    class: Option<u32>,
    /// The time, or the index, of its first item.
    start: f64,
}

impl Splitter {
    /// Finds the groups of `data`, in time O(n log n).
    pub fn new(data: &Dataset, rule: SplitRule) -> Self {
        let parts = [Part::of(data)];
        let clips = &parts[0].clips;
        let sketches = (rule != SplitRule::Random).then(|| Sketches::new(&parts)).flatten();
        let none = || Copies { sets: Sets::new(clips.len()), common: 0 };
        let Copies { mut sets, common } = sketches.as_ref().map_or_else(none, copies::find);
        let (mut items, mut originals) = (0, 0);
        for (at, clip) in clips.iter().enumerate() {
            let root = sets.root(at);
            if sets.size(root) > 1 {
                items += clip.len();
                originals += usize::from(root == at);
            }
        }
        let mut first_of = HashMap::new();
        for (at, clip) in clips.iter().enumerate() {
            if let Some(group) = data.groups.get(clip.start) {
                sets.join(*first_of.entry(group).or_insert(at), at);
            }
        }
        let roots = clips.iter().enumerate().flat_map(|(at, it)| repeat_n(sets.root(at), it.len()));
        let group_of = numbered(roots);
        Self { rule, group_of, copies: (items, originals), common }
    }

    /// The splitter of the data that [`Dataset::select`] gives for `indices`.
    pub fn select(&self, indices: &[usize]) -> Self {
        Self { group_of: numbered(indices.iter().map(|&at| self.group_of[at] as usize)), ..*self }
    }

    /// For each item, its group. They are numbered in order of appearance.
    pub fn group_numbers(&self) -> &[u32] {
        &self.group_of
    }

    /// The share of the items that come after another of their group.
    pub fn repeated_share(&self) -> f64 {
        1.0 - f64::from(self.group_count()) / self.group_of.len().max(1) as f64
    }

    /// Whether the end of `data` is held out, so that every seed gives the same split.
    pub fn is_ordered(&self, data: &Dataset) -> bool {
        self.rule == SplitRule::Order || self.is_by_time(data)
    }

    /// How `data` is divided and what stays together, a sentence each.
    pub fn notes(&self, data: &Dataset) -> Vec<String> {
        let (items, sets) = self.copies;
        let groups = self.group_count();
        let notes = [
            self.is_by_time(data).then(|| "the latest items are the ones held out".into()),
            (self.rule == SplitRule::Order).then(|| "the last items are the ones held out".into()),
            (!data.groups.is_empty())
                .then(|| format!("each of the {groups} groups stays on one side of every split")),
            (items > 0).then(|| {
                format!(
                    "{items} items are copies or near copies of each other, in sets that each stay \
                     on one side of every split ({sets} in all); `data.split=random` ignores them"
                )
            }),
            (10 * self.common > data.len()).then(|| {
                format!(
                    "{} items recur so often, or could so easily by chance, that they lie on both \
                     sides of a split; the figures hold only for data that recurs likewise",
                    self.common
                )
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// Copies of the items kept and of those held out, as [`indices`](Self::indices) divides them.
    pub fn split(
        &self,
        data: &Dataset,
        share: f64,
        seed: u64,
    ) -> (Dataset<'static>, Dataset<'static>) {
        let (kept, held) = self.indices(data, share, seed);
        (data.select(&kept), data.select(&held))
    }

    /// The items kept and those held out, each ascending: about `share` of the labelled ones, but
    /// never all. A group with no label is always kept. `data` is what the splitter was made for.
    pub fn indices(&self, data: &Dataset, share: f64, seed: u64) -> (Vec<usize>, Vec<usize>) {
        let groups = self.groups(data);
        let mut is_held = vec![false; groups.len()];
        if share > 0.0 {
            let held = match self.is_ordered(data) {
                true => latest(&groups, share),
                false => stratified(&groups, share, seed),
            };
            held.into_iter().for_each(|group| is_held[group] = true);
        }
        (0..data.len()).partition(|&item| !is_held[self.group_of[item] as usize])
    }

    fn group_count(&self) -> u32 {
        self.group_of.iter().max().map_or(0, |last| last + 1)
    }

    fn is_by_time(&self, data: &Dataset) -> bool {
        self.rule == SplitRule::Auto && !data.times.is_empty()
    }

    fn groups(&self, data: &Dataset) -> Vec<Group> {
        let mut counts = vec![0_usize; data.classes().len().max(1)];
        data.labels().iter().flatten().for_each(|&class| counts[class as usize] += 1);
        let mut groups = Vec::new();
        for (item, (&group, &label)) in self.group_of.iter().zip(data.labels()).enumerate() {
            if group as usize == groups.len() {
                groups.push(Group { size: 0, class: None, start: f64::INFINITY });
            }
            let Group { size, class, start } = &mut groups[group as usize];
            *size += 1;
            // Items with a number to predict are split as one class.
            let label = label.or(data.targets.get(item).filter(|it| !it.is_nan()).map(|_| 0));
            *class = class.iter().copied().chain(label).min_by_key(|&it| counts[it as usize]);
            // An item with no time counts as the earliest.
            let time = if self.is_by_time(data) { data.times[item] } else { item as f64 };
            *start = start.min(time.max(f64::MIN));
        }
        groups
    }
}

/// Each key's number in order of appearance.
fn numbered(keys: impl Iterator<Item = usize>) -> Vec<u32> {
    let (mut numbers, mut count) = (Vec::new(), 0);
    let number = |key: usize| {
        numbers.resize(numbers.len().max(key + 1), None);
        *numbers[key].get_or_insert_with(|| {
            count += 1;
            count - 1
        })
    };
    keys.map(number).collect()
}

/// The groups that start last. Those that start together stay together.
fn latest(groups: &[Group], share: f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..groups.len()).filter(|&at| groups[at].class.is_some()).collect();
    order.sort_by(|&a, &b| groups[b].start.total_cmp(&groups[a].start));
    let size = |some: &[usize]| some.iter().map(|&at| groups[at].size as f64).sum::<f64>();
    let (mut owed, mut taken) = (share * size(&order), 0);
    for tied in order.chunk_by(|&a, &b| groups[a].start == groups[b].start) {
        if taken + tied.len() == order.len() || (taken > 0 && size(tied) > 2.0 * owed) {
            break;
        }
        owed -= size(tied);
        taken += tied.len();
    }
    order.truncate(taken);
    order
}

/// Random groups that make about `share` of each class, but never all of it.
fn stratified(groups: &[Group], share: f64, seed: u64) -> Vec<usize> {
    let mut of_class = BTreeMap::<u32, Vec<usize>>::new();
    for (at, class) in groups.iter().enumerate().filter_map(|(at, it)| Some((at, it.class?))) {
        of_class.entry(class).or_default().push(at);
    }
    let (mut random, mut held) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
    // What rounding leaves over passes to the next class, so the total is right too. Starting
    // just under one rounds it up: a share above 0 holds something out.
    let mut owed = 1.0 - 1e-6;
    for members in of_class.values_mut() {
        members.shuffle(&mut random);
        owed += share * members.iter().map(|&at| groups[at].size as f64).sum::<f64>();
        let before = held.len();
        for &group in members.iter() {
            let size = groups[group].size as f64;
            if size + 1.0 <= 2.0 * owed && held.len() - before < members.len() - 1 {
                held.push(group);
                owed -= size;
            }
        }
        if held.len() == before && owed >= 1.0 && members.len() > 1 {
            // Too much of a class is better than none of it.
            held.extend(members.iter().min_by_key(|&&at| groups[at].size));
            owed = 0.0;
        }
        owed = owed.clamp(0.0, 1.0);
    }
    held
}
