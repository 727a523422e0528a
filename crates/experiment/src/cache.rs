//! Values by key, each made once.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::Result;

pub(crate) struct Cache<T>(Mutex<HashMap<String, T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    pub fn get(&self, key: String, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(found) = self.0.lock().get(&key) {
            return Ok(found.clone());
        }
        let made = make()?;
        Ok(self.0.lock().entry(key).or_insert(made).clone())
    }
}
