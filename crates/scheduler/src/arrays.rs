//! The flat arrays that an engine is saved as.

use std::collections::BTreeMap;

use areanet_graph::{Indices, Moments};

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

/// Takes the array `$name` of type `$kind` out of `$arrays`; it must have `$len` values.
macro_rules! take {
    ($arrays:expr, $kind:ident, $name:expr, $len:expr) => {{
        let (name, len): (String, usize) = ($name, $len);
        match $arrays.remove(&name) {
            Some(Array::$kind(values)) if values.len() == len => values,
            _ => {
                return Err(format!(
                    "`{name}` should be {len} values of type {}",
                    stringify!($kind)
                ));
            }
        }
    }};
}

pub(crate) fn take_indices(arrays: &mut Arrays, name: String) -> Result<Indices, String> {
    match arrays.remove(&name) {
        Some(Array::U8(list)) => Ok(Indices::U8(list)),
        Some(Array::U16(list)) => Ok(Indices::U16(list)),
        Some(Array::U32(list)) => Ok(Indices::U32(list)),
        _ => Err(format!("`{name}` should be a list of indices")),
    }
}

pub(crate) fn take_moments(
    arrays: &mut Arrays,
    name: &str,
    sources: usize,
) -> Result<Moments, String> {
    let values = take!(arrays, F32, format!("{name}.moments"), 4 * sources);
    let counts = take!(arrays, U32, format!("{name}.moment_counts"), 2);
    if !values.iter().all(|value| (0.0..1e18).contains(value))
        || counts.iter().any(|&count| count > 1 << 20)
    {
        return Err(format!("`{name}.moments` or its counts are out of range"));
    }
    let [means, squares, open_sums, open_squares] =
        [0, 1, 2, 3].map(|row| values[row * sources..][..sources].to_vec());
    Ok(Moments { means, squares, seen: counts[0], open_sums, open_squares, open: counts[1] })
}

pub(crate) fn joined<'a, A, T: Copy + 'a>(
    parts: impl Iterator<Item = A>,
    part: impl Fn(A) -> &'a [T],
) -> Vec<T> {
    parts.map(part).collect::<Vec<_>>().concat()
}

pub(crate) fn put_moments(arrays: &mut Arrays, name: &str, moments: &Moments) {
    let Moments { means, squares, seen, open_sums, open_squares, open } = moments;
    let values = [&means[..], squares, open_sums, open_squares].concat();
    arrays.insert(format!("{name}.moments"), Array::F32(values));
    arrays.insert(format!("{name}.moment_counts"), Array::U32(vec![*seen, *open]));
}
