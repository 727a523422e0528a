//! Finding a class by its name, among classes that keep coming.

use std::collections::HashMap;

use crate::labels::{spelling_key, value_key};

/// [`class_named`](crate::class_named) in constant time, for a list that only grows at its end.
/// Once `3.1` has been met or added, `3.10` no longer stands for it.
#[derive(Clone, Debug, Default)]
pub struct ClassIndex {
    by_name: HashMap<String, u32>,
    by_key: HashMap<String, u32>,
    by_value: HashMap<String, u32>,
    /// Whether each class has come in its own spelling.
    is_met: Vec<bool>,
    has_begun: bool,
}

impl ClassIndex {
    /// The index of the class that `name` spells, if it is one of `classes`.
    pub fn find(&mut self, classes: &[String], name: &str) -> Option<u32> {
        for (index, class) in classes.iter().enumerate().skip(self.is_met.len()) {
            self.by_name.entry(class.clone()).or_insert(index as u32);
            self.by_key.entry(spelling_key(class)).or_insert(index as u32);
            self.by_value.entry(value_key(class)).or_insert(index as u32);
            self.is_met.push(self.has_begun);
        }
        self.has_begun = true;
        // Most streams have few classes, and comparing those is quicker than hashing.
        let early = classes.iter().take(4).position(|class| class == name).map(|it| it as u32);
        let hashed =
            || self.by_name.get(name).or_else(|| self.by_key.get(&spelling_key(name))).copied();
        match early.or_else(hashed) {
            Some(index) => {
                self.is_met[index as usize] = true;
                Some(index)
            }
            None => {
                self.by_value.get(&value_key(name)).copied().filter(|&it| !self.is_met[it as usize])
            }
        }
    }
}
