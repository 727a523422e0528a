//! Lateral links: connections between the neurons of one area, which are sparse from birth.

use crate::bank::LARGEST_WEIGHT;
use crate::check::{InvalidGraph, require};
use crate::ordering::{Pairs, bubble_pass};

/// The links of one area. A link has one weight, and an entry in the list of either end.
#[derive(Clone, Debug, PartialEq)]
pub struct Lateral {
    /// By neuron, in bubble order.
    lists: Vec<Vec<Entry>>,
    weights: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    partner: u32,
    /// Its place among the weights.
    weight: u32,
}

/// Lateral links as they are stored.
#[derive(Clone, Debug, PartialEq)]
pub struct LateralParts {
    /// The length of each neuron's list.
    pub lengths: Vec<u32>,
    /// The lists one after another, each entry as its partner and the place of its weight.
    pub entries: Vec<u32>,
    /// One for each link.
    pub weights: Vec<f32>,
}

impl Lateral {
    /// The most links that one neuron can have, which bounds the memory for ever.
    pub const LONGEST_LIST: usize = 64;

    /// So many neurons with no links.
    pub fn new(neurons: usize) -> Self {
        Self { lists: vec![Vec::new(); neurons], weights: Vec::new() }
    }

    /// How many neurons it joins.
    pub fn neurons(&self) -> usize {
        self.lists.len()
    }

    /// Each link's weight.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// A neuron's partners with the weights of their links, in bubble order.
    #[inline]
    pub fn partners(&self, neuron: usize) -> impl DoubleEndedIterator<Item = (usize, f32)> + Clone {
        self.lists[neuron].iter().map(|it| (it.partner as usize, self.weights[it.weight as usize]))
    }

    /// The summed weight of a neuron's links.
    pub fn degree(&self, neuron: usize) -> f32 {
        self.partners(neuron).map(|(_, weight)| weight).sum()
    }

    /// Adds `amount` to the link between two different neurons, and says whether that made a new
    /// link. None is made where either list is full. O(list).
    pub fn strengthen(&mut self, [one, other]: [usize; 2], amount: f32) -> bool {
        if let Some(entry) = self.lists[one].iter().find(|it| it.partner as usize == other) {
            self.weights[entry.weight as usize] += amount;
            return false;
        }
        let has_room = [one, other].iter().all(|&end| self.lists[end].len() < Self::LONGEST_LIST);
        if has_room {
            let weight = self.weights.len() as u32;
            self.lists[one].push(Entry { partner: other as u32, weight });
            self.lists[other].push(Entry { partner: one as u32, weight });
            self.weights.push(amount);
        }
        has_room
    }

    /// Gives a neuron's list one bubble pass. O(list).
    pub fn sort(&mut self, neuron: usize) {
        bubble_pass(&mut self.lists[neuron], |_, entry| self.weights[entry.weight as usize]);
    }

    /// How sorted a neuron's list is.
    pub fn pairs(&self, neuron: usize) -> Pairs {
        Pairs::of(self.partners(neuron).map(|(_, weight)| weight))
    }

    /// Cuts each link that lies in the weak tail of both its lists, and says how many those were.
    /// A tail is weak as far as it is below `share` of its list's strongest. O(links).
    pub fn cut(&mut self, share: f32) -> usize {
        let mut weak_ends = vec![0_u8; self.weights.len()];
        for list in &self.lists {
            let weight = |entry: &Entry| self.weights[entry.weight as usize];
            let least = share * list.iter().map(weight).fold(0.0, f32::max);
            let tail = list.iter().rev().take_while(|entry| weight(entry) < least);
            tail.for_each(|entry| weak_ends[entry.weight as usize] += 1);
        }
        let mut kept = Vec::new();
        let mut keep = |weight| {
            kept.push(weight);
            kept.len() as u32 - 1
        };
        let links = self.weights.iter().zip(weak_ends);
        let places: Vec<_> = links.map(|(&it, weak)| (weak < 2).then(|| keep(it))).collect();
        for list in &mut self.lists {
            list.retain_mut(|it| places[it.weight as usize].map(|new| it.weight = new).is_some());
        }
        self.weights = kept;
        places.len() - self.weights.len()
    }

    /// Changes every weight.
    pub fn update(&mut self, new: impl Fn(f32) -> f32) {
        self.weights.iter_mut().for_each(|weight| *weight = new(*weight));
    }

    /// The memory of its lists and weights.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.lists[..]) + self.weights.len() * (4 + 2 * size_of::<Entry>())
    }

    /// Its stored form.
    pub fn parts(&self) -> LateralParts {
        let entries = self.lists.iter().flatten();
        LateralParts {
            lengths: self.lists.iter().map(|list| list.len() as u32).collect(),
            entries: entries.flat_map(|entry| [entry.partner, entry.weight]).collect(),
            weights: self.weights.clone(),
        }
    }

    /// Builds the links from their stored form, or says what is wrong with it.
    pub fn from_parts(parts: LateralParts) -> Result<Self, InvalidGraph> {
        let LateralParts { lengths, entries, weights } = parts;
        let listed: usize = lengths.iter().map(|&length| length as usize).sum();
        require(listed == 2 * weights.len() && entries.len() == 2 * listed, || {
            format!("its lists have {listed} entries for {} weights", weights.len())
        })?;
        let mut entries =
            entries.as_chunks().0.iter().map(|&[partner, weight]| Entry { partner, weight });
        let lists = lengths.iter().map(|&it| entries.by_ref().take(it as usize).collect());
        let lateral = Self { lists: lists.collect(), weights };
        lateral.check().map(|()| lateral)
    }

    /// Checks that each weight is valid, and is shared by exactly the two ends of one link.
    pub fn check(&self) -> Result<(), InvalidGraph> {
        let is_valid = |weight: &f32| *weight > 0.0 && *weight <= LARGEST_WEIGHT;
        require(self.weights.iter().all(is_valid), || "a lateral weight is out of range".into())?;
        let is_short = |list: &Vec<Entry>| list.len() <= Self::LONGEST_LIST;
        require(self.lists.iter().all(is_short), || "a lateral list is too long".into())?;
        let mut ends = vec![0_usize; self.weights.len()];
        for (list, neuron) in self.lists.iter().zip(0..) {
            for (place, &Entry { partner, weight }) in list.iter().enumerate() {
                let mirror = Entry { partner: neuron, weight };
                let is_sound = partner != neuron
                    && list[..place].iter().all(|earlier| earlier.partner != partner)
                    && self.lists.get(partner as usize).is_some_and(|it| it.contains(&mirror))
                    && ends.get_mut(weight as usize).map(|count| *count += 1).is_some();
                require(is_sound, || format!("a lateral link of neuron {neuron} has one end"))?;
            }
        }
        require(ends.iter().all(|&count| count == 2), || "a lateral weight is orphaned".into())
    }
}
