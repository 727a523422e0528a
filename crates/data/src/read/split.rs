//! The names that people give to the parts of a data set.

/// A part of a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Split {
    Train,
    Test,
    Validation,
}

const NAMES: [(Split, &[&str]); 3] = [
    (Split::Train, &["train", "training", "trn"]),
    (Split::Test, &["test", "testing", "tst", "holdout"]),
    (Split::Validation, &["val", "valid", "validation", "validate", "dev", "eval", "evaluation"]),
];
/// Words that stand beside a split's name and say nothing more.
const FILLERS: [&str; 19] = [
    "x", "y", "set", "sets", "data", "dataset", "split", "seg", "image", "images", "img", "imgs",
    "pictures", "photos", "files", "samples", "features", "label", "labels",
];

impl Split {
    /// The splits that serve for training or for testing, the best first.
    pub fn wanted(is_for_training: bool) -> &'static [Self] {
        if is_for_training { &[Self::Train] } else { &[Self::Test, Self::Validation] }
    }

    /// The split that a word of `name` names: `seg_train` has one, and `values` and `latest` none.
    pub fn of(name: &str) -> Option<Self> {
        Self::with_rest(name).map(|(split, _)| split)
    }

    /// The same, with the name's other words that say something: `train_station` has `station`.
    pub fn with_rest(name: &str) -> Option<(Self, Vec<String>)> {
        let mut words = words(name);
        let split = words.iter().filter_map(|word| Self::of_word(word)).min()?;
        words.retain(|word| Self::of_word(word).is_none() && !FILLERS.contains(&word.as_str()));
        Some((split, words))
    }

    fn of_word(word: &str) -> Option<Self> {
        NAMES.iter().find(|(_, names)| names.contains(&word)).map(|&(split, _)| split)
    }
}

/// The words of a name, in lower case: `X_train`, `trainX` and `xtrain2` all have `x` and `train`.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower = false;
    for letter in name.replace("t10k", "test").chars() {
        if follows_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let apart = |word: &str| {
        let is_pair = |a: &str, b: &str| Split::of_word(a).is_some() && FILLERS.contains(&b);
        let mut cuts = word.char_indices().map(|(at, _)| word.split_at(at));
        let pair = cuts.find(|&(a, b)| is_pair(a, b) || is_pair(b, a));
        pair.map_or_else(|| vec![word.to_owned()], |(a, b)| vec![a.into(), b.into()])
    };
    spaced
        .split(|it: char| !it.is_alphabetic())
        .filter(|it| !it.is_empty())
        .flat_map(apart)
        .collect()
}

/// Whether `name` is one of the words of `list`, which spaces divide.
pub(super) fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| name.eq_ignore_ascii_case(word))
}
