//! The words of a stream's column, in bounded memory.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::inputs::{Inputs, Recoding};
use crate::cell::word_key;
use crate::limits::{MAX_STREAM_CATEGORIES, MAX_STREAM_COLUMN_CATEGORIES};

/// So many of a column's first words get an input at once. Later ones must come twice, or a column
/// of names would fill the network with inputs that never light again.
const TRUSTED_WORDS: usize = 8;
/// How many words are remembered while they wait to come again.
const CANDIDATES: usize = 256;
/// With so many words and no repeat, the column names its rows.
const NAMES: usize = 16;
/// In a full column, a category that has been absent for so many rows gives way to a new one.
const STALE_ROWS: u64 = 10_000;
/// A longer word is kept as its start and a hash.
const KEY_BYTES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Categories {
    known: BTreeMap<String, Category>,
    /// The hashes of the latest words that have no input.
    candidates: VecDeque<u32>,
    has_repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Category {
    input: usize,
    last_row: u64,
}

impl Categories {
    pub fn input_of(&self, word: &str) -> Option<usize> {
        self.known.get(&*self.key(word)).map(|category| category.input)
    }

    pub fn inputs(&self) -> impl ExactSizeIterator<Item = usize> {
        self.known.values().map(|category| category.input)
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.candidates.is_empty()
    }

    /// Whether there have been many words, and each only once.
    pub fn are_names(&self) -> bool {
        !self.has_repeats && self.known.len() + self.candidates.len() >= NAMES
    }

    /// Meets `word` in the row of that number. A column that `may_be_ids` trusts no word at once.
    pub fn observe(
        &mut self,
        word: &str,
        row: u64,
        may_be_ids: bool,
        inputs: &mut Inputs,
    ) -> Option<Recoding> {
        let key = self.key(word);
        if let Some(category) = self.known.get_mut(&*key) {
            (category.last_row, self.has_repeats) = (row, true);
            return None;
        }
        let hash = xxh3_64(key.as_bytes()) as u32;
        if self.candidates.contains(&hash) {
            self.has_repeats = true;
        } else if may_be_ids || self.known.len() >= TRUSTED_WORDS {
            if self.candidates.len() >= CANDIDATES {
                self.candidates.pop_front();
            }
            self.candidates.push_back(hash);
            return None;
        }

        let has_room = self.known.len() < MAX_STREAM_COLUMN_CATEGORIES
            && inputs.categories < MAX_STREAM_CATEGORIES;
        let input = if has_room {
            inputs.categories += 1;
            inputs.take(1)
        } else {
            let (stalest, category) = self.known.iter().min_by_key(|it| it.1.last_row)?;
            let is_stale = row.saturating_sub(category.last_row) >= STALE_ROWS;
            let stalest = is_stale.then(|| stalest.clone())?;
            self.known.remove(&stalest)?.input
        };
        self.known.insert(key.into_owned(), Category { input, last_row: row });
        (!has_room).then(|| Recoding::cleared(input))
    }

    /// A word as it is compared: `Red` is `red`, and `1.0` is `1`.
    fn key<'a>(&self, word: &'a str) -> Cow<'a, str> {
        if self.known.contains_key(word) {
            return word.into();
        }
        let key = word_key(word);
        if key.len() <= KEY_BYTES {
            return key.into();
        }
        let start = &key[..key.floor_char_boundary(KEY_BYTES)];
        format!("{start}#{:x}", xxh3_64(key.as_bytes())).into()
    }
}
