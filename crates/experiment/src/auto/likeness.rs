//! What the pixels of a few items say of unlabelled data, before anything is learned from it.

use areanet_data::{Dataset, Encoding, Kind};

use crate::Result;

/// Whether a clip's next frame is clearly more like it than another clip's is. Slow features from
/// frames in no order would only whiten them, and far too hard.
pub(super) fn is_in_order(encoding: &Encoding, clips: &Dataset) -> Result<bool> {
    const CLOSER: f64 = 0.8;
    let follows = |frame: &usize| clips.clip_starts().binary_search(frame).is_err();
    let later = spread(&Vec::from_iter((1..clips.len()).filter(follows)), 256);
    let earlier = Vec::from_iter(later.iter().map(|frame| frame - 1));
    let (earlier, later) = (pixels(encoding, clips, &earlier)?, pixels(encoding, clips, &later)?);
    let change = |gap: usize| -> f64 {
        let others = later.iter().cycle().skip(gap);
        earlier.iter().zip(others).map(|(one, other)| distance(one, other) as f64).sum()
    };
    Ok(change(0) < CLOSER * change(later.len() / 2))
}

/// Whether the `labelled` items mostly lie about as near to unlabelled ones as those do to each other.
pub(super) fn lies_among(
    encoding: &Encoding,
    labelled: &Dataset,
    unlabelled: &Dataset,
) -> Result<bool> {
    // Among few columns, the distance to a neighbour varies far more.
    let further = if encoding.kind() == Kind::Table { 50 } else { 2 };
    let some = |data: &Dataset, count| {
        pixels(encoding, data, &spread(&Vec::from_iter(0..data.len()), count))
    };
    let others = some(unlabelled, 600)?;
    // A copy is no neighbour.
    let nearest =
        |own: &Vec<u8>| others.iter().map(|it| distance(own, it)).filter(|&it| it > 0).min();
    let median = |items: &[Vec<u8>]| {
        let mut distances = Vec::from_iter(items.iter().filter_map(nearest));
        distances.sort_unstable();
        distances.get(distances.len().saturating_sub(1) / 2).copied().unwrap_or(0)
    };
    Ok(median(&some(labelled, 64)?) <= further * median(&some(unlabelled, 64)?))
}

/// At most `count` of `items`, from all over.
fn spread(items: &[usize], count: usize) -> Vec<usize> {
    items.iter().copied().step_by(items.len().div_ceil(count).max(1)).collect()
}

fn pixels(encoding: &Encoding, data: &Dataset, items: &[usize]) -> Result<Vec<Vec<u8>>> {
    let some = data.select(items);
    let frames = encoding.encode(&some, &[])?;
    Ok((0..frames.len()).map(|at| encoding.picture(frames.frame(at).values).pixels).collect())
}

/// The sum of squared differences.
fn distance(one: &[u8], other: &[u8]) -> u64 {
    one.iter().zip(other).map(|(&one, &other)| u64::from(one.abs_diff(other)).pow(2)).sum()
}
