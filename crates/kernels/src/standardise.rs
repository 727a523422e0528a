//! Running standardisation of a head's sources.

/// The moments forget at this many samples, so that they follow a stream that drifts.
const MEMORY: u32 = 1 << 14;

/// Running moments of each source of a projection. All empty unless its sources are standardised.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moments {
    /// The mean of `a`.
    pub means: Vec<f32>,
    /// The mean of `a²`.
    pub squares: Vec<f32>,
    /// The samples that those stand for.
    pub seen: u32,
    /// `Σ a` over the samples since.
    pub open_sums: Vec<f32>,
    /// `Σ a²` over them.
    pub open_squares: Vec<f32>,
    /// How many they are.
    pub open: u32,
}

impl Moments {
    /// The moments of so many sources before any sample.
    pub fn new(sources: usize) -> Self {
        let [means, squares, open_sums, open_squares] = [(); 4].map(|()| vec![0.0; sources]);
        Self { means, squares, seen: 0, open_sums, open_squares, open: 0 }
    }
}

/// Adds a sample's source activations to the open sums.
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
/// counts all the head's. The floor keeps rare sources from shouting.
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
