//! Running standardisation of the label's sources.

use areanet_graph::Moments;

/// The moments forget at this many lessons, so that they follow a stream that drifts.
const MEMORY: u32 = 1 << 14;

/// Adds a lesson's source activations to the open sums.
#[inline(always)]
pub(crate) fn observe(moments: &mut Moments, sources: &[f32]) {
    moments.open += 1;
    for ((sum, squares), source) in
        moments.open_sums.iter_mut().zip(&mut moments.open_squares).zip(sources)
    {
        *sum += source;
        *squares += source * source;
    }
}

/// Folds the open sums into the means of `a` and `a²`.
#[inline(always)]
pub(crate) fn fold(moments: &mut Moments) {
    let open = std::mem::take(&mut moments.open);
    moments.seen = (moments.seen + open).clamp(1, MEMORY);
    let (kept, share) = (1.0 - open as f32 / moments.seen as f32, 1.0 / moments.seen as f32);
    for (means, sums) in [
        (&mut moments.means, &mut moments.open_sums),
        (&mut moments.squares, &mut moments.open_squares),
    ] {
        for (mean, sum) in means.iter_mut().zip(sums) {
            let fresh = *mean * kept + std::mem::take(sum) * share;
            *mean = if fresh > 1e-12 { fresh } else { 0.0 };
        }
    }
}

/// Each source's `gain = 1 / (sources · (variance + 0.1 · mean variance + 10⁻⁶))`, where `sources`
/// counts all the label's. The floor keeps rare sources from shouting.
#[inline(always)]
pub(crate) fn gains<S: fearless_simd::Simd>(
    simd: S,
    moments: &Moments,
    sources: usize,
    gains: &mut Vec<f32>,
) {
    gains.resize(moments.means.len(), 0.0);
    for ((variance, mean), squares) in gains.iter_mut().zip(&moments.means).zip(&moments.squares) {
        *variance = (squares - mean * mean).max(0.0);
    }
    let floor = 0.1 * crate::simd::total(simd, gains) / gains.len().max(1) as f32 + 1e-6;
    for gain in gains {
        *gain = 1.0 / (sources as f32 * (*gain + floor));
    }
}
