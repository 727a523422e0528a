//! The choice of instruction set, and the few operations that differ between them.

use fearless_simd::prelude::*;
use fearless_simd::{Fallback, Level, f32x16, i32x16, mask32x16, u16x32, u32x16};

/// How many neurons one vector holds, on every instruction set.
pub const LANES: usize = 16;

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct Isa(pub(crate) Level);

impl Isa {
    /// All that this CPU has, the fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let vectors = [best.as_avx512().map(Simd::level), best.as_avx2().map(Level::Avx2)];
        #[cfg(target_arch = "aarch64")]
        let vectors = [best.as_neon().map(Simd::level)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let vectors = [None.and(Some(best))];
        vectors.into_iter().flatten().chain([Level::Fallback(Fallback::new())]).map(Self).collect()
    }

    /// The name of every instruction set, the narrowest first.
    pub const NAMES: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

    /// The fastest that this CPU has.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// The same, no wider than the one that `cap` names, if it is one of [`Isa::NAMES`].
    pub fn at_most(cap: &str) -> Option<Self> {
        let rank = |name| Self::NAMES.iter().position(|&known| known == name);
        Self::available().into_iter().find(|isa| rank(isa.name()) <= rank(cap))
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "scalar",
        }
    }
}

/// Runs `$body` with the token of the instruction set that `$isa` names.
macro_rules! with_token {
    ($isa:expr, $simd:ident => $body:expr) => {
        match $isa.0 {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon($simd) => $body,
            _ => {
                let $simd = fearless_simd::Fallback::new();
                $body
            }
        }
    };
}

/// The same, with `$body` compiled for that instruction set. So is whatever it calls that is
/// `#[inline(always)]`. Iterator adaptors are not, so vector work goes in plain `for` loops.
macro_rules! dispatch {
    ($isa:expr, $simd:ident => $body:expr) => {
        with_token!($isa, $simd => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body))
    };
}

impl Isa {
    /// Runs `work`, compiled for this instruction set as far as it is inlined.
    #[inline(always)]
    pub fn vectorize<T>(self, work: impl FnOnce() -> T) -> T {
        dispatch!(self, _simd => work())
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn dot_bytes_512(token: Avx512, sum: __m512i, a: __m512i, w: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sum, a, w)
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn dot_bytes_256(token: Avx2, sum: __m256i, a: __m256i, w: __m256i) -> __m256i {
            // `maddubs` saturates at 2¹⁵, which two products of 7-bit codes never reach.
            _mm256_add_epi32(
                sum,
                _mm256_madd_epi16(_mm256_maddubs_epi16(a, w), _mm256_set1_epi16(1)),
            )
        }
    );

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn narrow_512(token: Avx512, codes: __m512i) -> __m128i {
            _mm512_cvtepi32_epi8(codes)
        }
    );
}

/// Adds `a·w` to each lane of `sum`. A lane is a *word*: four 7-bit codes summed in an integer if
/// `BYTES`, or else one float.
#[inline(always)]
pub(crate) fn dot_words<S: Simd, const BYTES: bool>(
    sum: u32x16<S>,
    a: u32x16<S>,
    w: u32x16<S>,
) -> u32x16<S> {
    if !BYTES {
        let product = a.bitcast::<f32x16<S>>() * w.bitcast::<f32x16<S>>();
        return (sum.bitcast::<f32x16<S>>() + product).bitcast();
    }
    #[cfg(target_arch = "x86_64")]
    {
        use bytemuck::cast;
        use std::arch::x86_64::__m256i;
        let simd = sum.simd;
        if let Level::Avx512(token) = simd.level() {
            let dots = x86::dot_bytes_512(token, cast(*sum), cast(*a), cast(*w));
            return u32x16::load_array(simd, cast(dots));
        }
        if let Level::Avx2(token) = simd.level() {
            let [sum, a, w]: [[__m256i; 2]; 3] = [cast(*sum), cast(*a), cast(*w)];
            let low = x86::dot_bytes_256(token, sum[0], a[0], w[0]);
            let high = x86::dot_bytes_256(token, sum[1], a[1], w[1]);
            return u32x16::load_array(simd, cast([low, high]));
        }
    }
    let (a, w) = (a.bitcast::<u16x32<S>>(), w.bitcast::<u16x32<S>>());
    let pairs: u32x16<S> = ((a & 0xff) * (w & 0xff) + (a >> 8) * (w >> 8)).bitcast();
    sum + (pairs & 0xffff) + (pairs >> 16)
}

/// Codes of 0..=127 as bytes.
#[inline(always)]
pub(crate) fn narrow<S: Simd>(codes: i32x16<S>) -> [u8; LANES] {
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx512(token) = codes.simd.level() {
        return bytemuck::cast(x86::narrow_512(token, bytemuck::cast(*codes)));
    }
    let (low, high) = codes.split();
    let (low, high) = low.relaxed_narrow(high).split();
    bytemuck::cast(low.relaxed_narrow(high).to_array())
}

/// What [`dot_words`] has summed, as floats.
#[inline(always)]
pub(crate) fn word_sums<S: Simd, const BYTES: bool>(sum: u32x16<S>) -> f32x16<S> {
    if BYTES { sum.bitcast::<i32x16<S>>().to_float() } else { sum.bitcast() }
}

/// How many vectors of sums fit in registers beside the operands.
pub(crate) const fn registers<S: Simd>() -> usize {
    match size_of::<S::f32s>() {
        64 => 24,
        32 => 5,
        _ if cfg!(target_arch = "aarch64") => 5,
        _ => 1,
    }
}

/// The floats of one vector.
pub(crate) type Vector = [f32; LANES];

/// The whole vectors of a slice. Zipping them needs no bounds checks.
#[inline(always)]
pub(crate) fn vectors(values: &[f32]) -> &[Vector] {
    values.as_chunks().0
}

#[inline(always)]
pub(crate) fn vectors_mut(values: &mut [f32]) -> &mut [Vector] {
    values.as_chunks_mut().0
}

#[inline(always)]
pub(crate) fn load_vector<S: Simd>(simd: S, values: &Vector) -> f32x16<S> {
    f32x16::load_array_ref(simd, values)
}

/// `eˣ` for `x` in −80..=0, within two parts in 10⁷. The system's own differs between machines.
#[inline(always)]
pub(crate) fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // eˣ = 2ⁿ·eʳ with |r| ≤ ln 2 / 2; ln 2 comes in two parts, so that `n·ln 2` is exact.
    let n = (x * std::f32::consts::LOG2_E + 0.5).floor();
    let r = x - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
    let mut series = f32x16::splat(x.simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * r + coefficient;
    }
    series * ((n.to_int::<i32x16<S>>() + 127) << 23).bitcast::<f32x16<S>>()
}

/// The 16 values from `start` on.
#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32], start: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[start..start + LANES])
}

/// Overwrites the 16 values from `start` on.
#[inline(always)]
pub(crate) fn store<S: Simd>(vector: f32x16<S>, values: &mut [f32], start: usize) {
    vector.store_slice(&mut values[start..start + LANES]);
}

/// The lanes of the vector at `start` that lie before `end`.
#[inline(always)]
pub(crate) fn lanes_before<S: Simd>(simd: S, start: usize, end: usize) -> mask32x16<S> {
    let lanes = i32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    lanes.simd_lt(i32x16::splat(simd, (end - start) as i32))
}

/// `Σ a·b` over slices of one length.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let b = &b[..a.len()];
    // Four sums side by side hide the latency of an addition.
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    let ((a_fours, a), (b_fours, b)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    for (a, b) in a_fours.iter().zip(b_fours) {
        for (part, sum) in sums.iter_mut().enumerate() {
            *sum += load(simd, a, part * LANES) * load(simd, b, part * LANES);
        }
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let ((a_vectors, a), (b_vectors, b)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a_vectors.iter().zip(b_vectors) {
        sum += load(simd, a, 0) * load(simd, b, 0);
    }
    a.iter().zip(b).fold(sum.reduce_sum(), |sum, (a, b)| sum + a * b)
}

/// `Σ row·b` for each of `N` rows that lie one after another.
#[inline(always)]
pub(crate) fn dots<S: Simd, const N: usize>(simd: S, rows: &[f32], b: &[f32]) -> [f32; N] {
    let (whole, rest) = b.as_chunks::<LANES>();
    let (mut by_row, mut sums) = ([whole; N], [f32x16::splat(simd, 0.0); N]);
    for (row, by_row) in by_row.iter_mut().enumerate() {
        *by_row = &vectors(&rows[row * b.len()..])[..whole.len()];
    }
    for (index, b) in whole.iter().enumerate() {
        for (sum, row) in sums.iter_mut().zip(by_row) {
            *sum += load_vector(simd, &row[index]) * load_vector(simd, b);
        }
    }
    let mut dots = [0.0; N];
    for ((dot, sum), row) in dots.iter_mut().zip(sums).zip(rows.chunks_exact(b.len())) {
        *dot = row[whole.len() * LANES..]
            .iter()
            .zip(rest)
            .fold(sum.reduce_sum(), |sum, (a, b)| sum + a * b);
    }
    dots
}

/// `Σ a`.
#[inline(always)]
pub(crate) fn total<S: Simd>(simd: S, a: &[f32]) -> f32 {
    let (vectors, rest) = a.as_chunks::<LANES>();
    let mut sum = f32x16::splat(simd, 0.0);
    for vector in vectors {
        sum += load(simd, vector, 0);
    }
    rest.iter().fold(sum.reduce_sum(), |sum, a| sum + a)
}
