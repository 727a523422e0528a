//! Class names, and each item's index among them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::cell::{is_missing, names_nothing, plain_spelling, without_last_zeros, word_key};
use crate::limits::MAX_CLASSES;

/// Labels with more distinct fractions than this are no grades or ratings.
const MOST_FRACTIONS: usize = 20;

pub(crate) const MEASUREMENTS: &str = "its labels are measurements, and no classes; predict them \
    with --value, group them into a few bands, or name another `label_column`. If they are classes \
    after all, list their column in `text_columns` or, \
    outside a table, number them from 0";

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

    /// Labels from each item's class name: `1.0` is `1`, and `Cat` is `cat`, under its commonest
    /// spelling. Classes come in natural order: 2 before 10.
    pub fn from_names<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Result<Self, String> {
        let (mut seen, mut spellings) = (HashMap::new(), Vec::new());
        let mut index_of = |name| {
            let index = *seen.entry(name).or_insert(spellings.len());
            if index == spellings.len() {
                spellings.push((plain_spelling(name), 0usize));
            }
            spellings[index].1 += 1;
            index as u32
        };
        let mut indices: Vec<_> = names.map(|name| name.map(&mut index_of)).collect();

        let mut commonest: HashMap<String, &(Cow<str>, usize)> = HashMap::new();
        for spelling in &spellings {
            let best = commonest.entry(spelling_key(&spelling.0)).or_insert(spelling);
            if (spelling.1, &best.0) > (best.1, &spelling.0) {
                *best = spelling;
            }
            check_count(commonest.len())?;
        }
        let mut classes: Vec<_> = commonest.values().map(|(name, _)| name.to_string()).collect();
        classes.sort_by(|a, b| natural_order(a, b));
        let places: HashMap<_, _> = classes.iter().map(|it| spelling_key(it)).zip(0..).collect();
        let places: Vec<_> =
            spellings.iter().map(|(name, _)| places[&spelling_key(name)]).collect();
        indices.iter_mut().flatten().for_each(|index| *index = places[*index as usize]);
        Ok(Self { indices, classes })
    }

    /// As [`from_names`](Self::from_names), where a cell such as `NaN` means no label.
    pub fn from_cells(cells: &[impl AsRef<str>]) -> Result<Self, String> {
        let cells = cells.iter().map(|cell| cell.as_ref().trim());
        let distinct: HashSet<_> = cells.clone().collect();
        let number = |cell: &str| cell.parse::<f64>().ok().filter(|number| number.is_finite());
        let are_numbers = distinct.iter().all(|cell| is_missing(cell) || number(cell).is_some());
        let fractions = distinct.iter().filter_map(|it| number(it)).filter(|it| it.fract() != 0.0);
        if are_numbers && fractions.count() > MOST_FRACTIONS {
            return Err(MEASUREMENTS.into());
        }
        // Among `EU` and `AS`, `NA` is North America.
        let is_code =
            |cell: &&str| cell.len() == 2 && cell.bytes().all(|it| it.is_ascii_uppercase());
        let mut named = distinct.iter().filter(|cell| !names_nothing(cell)).peekable();
        let are_codes = named.peek().is_some() && named.all(is_code);
        let is_mark = if are_numbers { is_missing } else { names_nothing };
        let is_absent = |cell: &str| is_mark(cell) && !(are_codes && cell == "NA");
        Self::from_names(cells.map(|cell| Some(cell).filter(|cell| !is_absent(cell))))
    }

    /// Labels from class numbers. `names` holds the name of each number, where there are names.
    pub fn from_numbers(numbers: &[i64], names: &[String]) -> Result<Self, String> {
        let mut distinct = numbers.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        check_count(distinct.len())?;
        let name = |&number: &i64| match names.get(number as usize) {
            Some(name) => plain_spelling(name).into_owned(),
            None => number.to_string(),
        };
        let index = |number| distinct.binary_search(number).ok().map(|index| index as u32);
        let indices = numbers.iter().map(index).collect();
        Ok(Self { indices, classes: distinct.iter().map(name).collect() })
    }

    /// `known` with these classes appended where it lacks them, and the place of each in it.
    pub fn merge_into(&self, known: &[String]) -> (Vec<String>, Vec<u32>) {
        let own: HashSet<_> = self.classes.iter().collect();
        let exact: HashMap<_, _> = known.iter().zip(0..).collect();
        // Another spelling stands for a known class only if that one is not here itself.
        let absent = || known.iter().zip(0..).filter(|(name, _)| !own.contains(name));
        let spelled: HashMap<_, usize> = absent().map(|(it, at)| (spelling_key(it), at)).collect();
        let mut valued: HashMap<_, _> = absent().map(|(it, at)| (value_key(it), at)).collect();
        let mut merged = known.to_vec();
        let mut place_of = |name: &String| {
            let place = exact.get(name).or_else(|| spelled.get(&spelling_key(name))).copied();
            let place = place.or_else(|| valued.remove(&value_key(name)));
            place.unwrap_or_else(|| {
                merged.push(name.clone());
                merged.len() - 1
            }) as u32
        };
        let places = self.classes.iter().map(&mut place_of).collect();
        (merged, places)
    }
}

/// The name of the class that a label spells, wherever it was written: `7`, `7.0` and `+7` are all
/// `7`. A label such as `NaN`, `NA` or an empty one names no class.
pub fn class_name(label: &str) -> Option<String> {
    (!names_nothing(label.trim())).then(|| plain_spelling(label).into_owned())
}

/// The index of the class that `name` spells, if it is one of `classes`.
pub fn class_named(classes: &[String], name: &str) -> Option<u32> {
    let by = |key_of: fn(&str) -> String| {
        let key = key_of(name);
        classes.iter().position(|class| key_of(class) == key)
    };
    let exact = classes.iter().position(|class| class == name);
    exact.or_else(|| by(spelling_key)).or_else(|| by(value_key)).map(|index| index as u32)
}

/// What the spellings of one class name share. An array stores `True` and `False` as 1 and 0.
pub(crate) fn spelling_key(name: &str) -> String {
    let key = word_key(name);
    ["false", "true"].iter().position(|&it| it == key).map_or(key, |bit| bit.to_string())
}

/// The same, where `1.50` is `1.5` too.
pub(crate) fn value_key(name: &str) -> String {
    without_last_zeros(&spelling_key(name)).into()
}

pub(crate) fn natural_order(a: &str, b: &str) -> std::cmp::Ordering {
    natord::compare(a, b).then(a.cmp(b))
}

pub(crate) fn check_count(classes: usize) -> Result<(), String> {
    if classes > MAX_CLASSES {
        return Err(format!(
            "its labels name more than {MAX_CLASSES} classes, the limit; if they are measurements, group them into a few bands"
        ));
    }
    Ok(())
}
