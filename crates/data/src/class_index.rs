//! Finding a class by its name, among classes that keep coming.

use std::collections::HashMap;

use crate::labels::spelling_key;

/// [`class_named`](crate::class_named) in constant time, for a list that only grows at its end.
#[derive(Clone, Debug, Default)]
pub struct ClassIndex {
    by_name: HashMap<String, u32>,
    by_key: HashMap<String, u32>,
    indexed: usize,
}

impl ClassIndex {
    /// The index of the class that `name` spells, if it is one of `classes`.
    pub fn find(&mut self, classes: &[String], name: &str) -> Option<u32> {
        for (index, class) in classes.iter().enumerate().skip(self.indexed) {
            self.by_name.entry(class.clone()).or_insert(index as u32);
            self.by_key.entry(spelling_key(class)).or_insert(index as u32);
        }
        self.indexed = classes.len();
        self.by_name.get(name).or_else(|| self.by_key.get(&spelling_key(name))).copied()
    }
}
