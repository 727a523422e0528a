//! Class names, and each item's index among them.

use std::collections::{HashMap, HashSet};

use crate::array::folded;
use crate::limits::MAX_CLASSES;
use crate::read::table::is_missing;

/// Labels with more distinct fractions than this are no grades or ratings.
const MOST_FRACTIONS: usize = 20;

/// Each item's class, if it has one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Labels {
    pub indices: Vec<Option<u32>>,
    pub classes: Vec<String>,
}

impl Labels {
    pub fn none(items: usize) -> Self {
        Self { indices: vec![None; items], classes: Vec::new() }
    }

    /// Labels from each item's class name. Classes come in natural order: 2 before 10.
    pub fn from_names<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Result<Self, String> {
        let mut seen = HashMap::new();
        let mut indices = Vec::new();
        for name in names {
            let next = seen.len() as u32;
            indices.push(name.map(|name| *seen.entry(name).or_insert(next)));
            if seen.len() > MAX_CLASSES {
                return Err(format!("its labels name more than {MAX_CLASSES} classes, the limit"));
            }
        }
        let mut sorted: Vec<_> = seen.into_iter().collect();
        sorted.sort_by(|(a, _), (b, _)| natord::compare(a, b).then(a.cmp(b)));
        let mut ranks = vec![0; sorted.len()];
        for (rank, &(_, index)) in sorted.iter().enumerate() {
            ranks[index as usize] = rank as u32;
        }
        indices.iter_mut().flatten().for_each(|index| *index = ranks[*index as usize]);
        Ok(Self { indices, classes: sorted.into_iter().map(|(name, _)| name.into()).collect() })
    }

    /// Labels as a table spells them: `1.0` is `1`, and `Cat` is `cat`, under its commonest spelling.
    pub fn from_cells(cells: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        cells.iter().for_each(|cell| *counts.entry(cell.as_ref()).or_default() += 1);
        let number = |cell: &str| cell.parse::<f64>().ok().filter(|number| number.is_finite());
        let are_numbers = counts.keys().all(|cell| is_missing(cell) || number(cell).is_some());
        let fractions =
            counts.keys().filter_map(|cell| number(cell)).filter(|it| it.fract() != 0.0);
        if are_numbers && fractions.count() > MOST_FRACTIONS {
            return Err("its labels are measurements, but areanet learns classes".into());
        }

        let mut commonest_first: Vec<_> = counts.into_iter().collect();
        commonest_first.sort_by(|a, b| b.1.cmp(&a.1).then(a.cmp(b)));
        let (mut spellings, mut names) = (HashMap::new(), HashMap::new());
        for (cell, _) in commonest_first {
            // Among words, `none` or `NA` may well be a class.
            let is_absent = if are_numbers { is_missing(cell) } else { ["", "?"].contains(&cell) };
            let name = match number(cell) {
                Some(number) if are_numbers && cell.contains(['.', 'e', 'E']) => number.to_string(),
                _ => spellings.entry(spelling_key(cell)).or_insert(cell).to_string(),
            };
            names.insert(cell, (!is_absent).then_some(name));
        }
        Self::from_names(cells.iter().map(|cell| names[cell.as_ref()].as_deref()))
    }

    /// Labels from class numbers. `names` holds the name of each number, where there are names.
    pub fn from_numbers(numbers: &[i64], names: &[String]) -> Result<Self, String> {
        let mut distinct = numbers.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() > MAX_CLASSES {
            return Err(format!("its labels name more than {MAX_CLASSES} classes, the limit"));
        }
        let name =
            |&number: &i64| names.get(number as usize).cloned().unwrap_or(number.to_string());
        let index = |number| distinct.binary_search(number).ok().map(|index| index as u32);
        let indices = numbers.iter().map(index).collect();
        Ok(Self { indices, classes: distinct.iter().map(name).collect() })
    }

    /// `known` with these classes appended where it lacks them, and the place of each in it.
    pub fn merge_into(&self, known: &[String]) -> (Vec<String>, Vec<u32>) {
        let mut places: HashMap<String, usize> = HashMap::new();
        let own: HashSet<_> = self.classes.iter().collect();
        // Another spelling stands for a known class only if that one is not here itself.
        for (place, name) in known.iter().enumerate() {
            if !own.contains(name) {
                places.insert(spelling_key(name), place);
            }
        }
        places.extend(known.iter().cloned().zip(0..));
        let mut merged = known.to_vec();
        let mut place_of = |name: &String| {
            let place = places.get(name).or_else(|| places.get(&spelling_key(name))).copied();
            place.unwrap_or_else(|| {
                merged.push(name.clone());
                merged.len() - 1
            }) as u32
        };
        let places = self.classes.iter().map(&mut place_of).collect();
        (merged, places)
    }
}

/// The index of the class that `name` spells, if it is one of `classes`.
pub fn class_named(classes: &[String], name: &str) -> Option<u32> {
    let respelled = || {
        let key = spelling_key(name);
        classes.iter().position(|class| spelling_key(class) == key)
    };
    classes.iter().position(|class| class == name).or_else(respelled).map(|index| index as u32)
}

/// What the spellings of one class name share. Case tells short names apart, such as `a` and `A`.
pub(crate) fn spelling_key(name: &str) -> String {
    let is_word = name.chars().count() > 2 || name.eq_ignore_ascii_case("no");
    if is_word { folded(name) } else { name.to_owned() }
}
