//! The flat arrays that a learner is saved as.

use std::collections::BTreeMap;

use areanet_graph::Indices;

use crate::error::{Error, Result};

/// A flat array of a saved learner.
#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    /// Small indices.
    U8(Vec<u8>),
    /// Indices.
    U16(Vec<u16>),
    /// Large indices.
    U32(Vec<u32>),
    /// Counters.
    U64(Vec<u64>),
    /// Weights and scores.
    F32(Vec<f32>),
}

/// Everything a learner needs to go on, by name. Names that start with `state.` hold what carries
/// over between frames, and are no part of the model's digest.
pub type Arrays = BTreeMap<String, Array>;

impl From<Indices> for Array {
    fn from(indices: Indices) -> Self {
        match indices {
            Indices::U8(list) => Self::U8(list),
            Indices::U16(list) => Self::U16(list),
            Indices::U32(list) => Self::U32(list),
        }
    }
}

/// A number that an [`Array`] can hold.
pub trait Element: Copy {
    /// The array of `values`.
    fn array(values: Vec<Self>) -> Array;

    /// The values of `array`, if they are of this type.
    fn values(array: Array) -> Option<Vec<Self>>;
}

macro_rules! elements {
    ($($number:ty: $kind:ident),*) => {$(
        impl Element for $number {
            fn array(values: Vec<Self>) -> Array {
                Array::$kind(values)
            }

            fn values(array: Array) -> Option<Vec<Self>> {
                if let Array::$kind(values) = array { Some(values) } else { None }
            }
        }
    )*};
}
elements!(u8: U8, u16: U16, u32: U32, u64: U64, f32: F32);

/// Puts and takes the array named `OWNER.PART`, or `PART` where the owner is empty.
pub trait Store {
    /// Adds it.
    fn put<T: Element>(&mut self, owner: &str, part: &str, values: Vec<T>);

    /// Whether it is there.
    fn has(&self, owner: &str, part: &str) -> bool;

    /// Takes it out. It must have `len` values, and each must be valid.
    fn take<T: Element>(
        &mut self,
        owner: &str,
        part: &str,
        len: usize,
        is_valid: impl Fn(T) -> bool,
    ) -> Result<Vec<T>>;

    /// Fails if an array was not taken.
    fn finish(self) -> Result<()>;
}

fn name(owner: &str, part: &str) -> String {
    if owner.is_empty() { part.into() } else { format!("{owner}.{part}") }
}

impl Store for Arrays {
    fn finish(self) -> Result<()> {
        let left = self.into_keys().next();
        left.map_or(Ok(()), |name| Err(Error::damaged(name, "is no part of this network")))
    }

    fn put<T: Element>(&mut self, owner: &str, part: &str, values: Vec<T>) {
        self.insert(name(owner, part), T::array(values));
    }

    fn has(&self, owner: &str, part: &str) -> bool {
        self.contains_key(&name(owner, part))
    }

    fn take<T: Element>(
        &mut self,
        owner: &str,
        part: &str,
        len: usize,
        is_valid: impl Fn(T) -> bool,
    ) -> Result<Vec<T>> {
        let (name, kind) = (name(owner, part), std::any::type_name::<T>());
        match self.remove(&name).and_then(T::values).filter(|values| values.len() == len) {
            Some(values) if values.iter().all(|&value| is_valid(value)) => Ok(values),
            Some(_) => Err(Error::damaged(name, "has a value out of range")),
            None => Err(Error::damaged(name, format!("should be {len} values of type {kind}"))),
        }
    }
}

/// Whether a saved count could come from a real stream, and so cannot overflow.
pub(crate) fn is_count(count: u64) -> bool {
    count < 1 << 54
}

/// For values that cannot be out of range.
pub(crate) fn any<T>(_: T) -> bool {
    true
}

pub(crate) fn take_indices(arrays: &mut Arrays, owner: &str, part: &str) -> Result<Indices> {
    match arrays.remove(&name(owner, part)) {
        Some(Array::U8(list)) => Ok(Indices::U8(list)),
        Some(Array::U16(list)) => Ok(Indices::U16(list)),
        Some(Array::U32(list)) => Ok(Indices::U32(list)),
        _ => Err(Error::damaged(name(owner, part), "should be a list of indices")),
    }
}
