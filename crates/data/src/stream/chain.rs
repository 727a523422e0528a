//! Chains each image to its nearest unused neighbour.

use std::path::Path;

use super::warp::Value;
use crate::{Frames, Row};

/// `items` in chain order, starting with the first.
pub(super) fn chain(data: &Frames, items: &[usize], _cache: Option<&Path>) -> Vec<usize> {
    let bytes = |item| match data.frame(item).values {
        Row::Bytes(bytes) => bytes.to_vec(),
        Row::Floats(floats) => floats.iter().map(|value| u8::nearest(value * 255.0)).collect(),
    };
    let mut unused: Vec<_> = items.iter().map(|&item| (item, bytes(item))).collect();
    let mut chain = Vec::new();
    let mut next = (!unused.is_empty()).then_some(0);
    while let Some(index) = next {
        let (item, image) = unused.remove(index);
        chain.push(item);
        next = (0..unused.len()).min_by_key(|&other| {
            let pairs = image.iter().zip(&unused[other].1);
            pairs.map(|(&a, &b)| u64::from(a.abs_diff(b)).pow(2)).sum::<u64>()
        });
    }
    chain
}
