//! The pressures that keep every neuron of an area in use: a conscience, a tally and a timer.

use crate::activation::Contest;
use crate::simd::{Isa, LANES, vectors, vectors_mut};

/// A win rate is a running mean with rate `RATE_OF_RATES / K`.
const RATE_OF_RATES: f32 = 0.05;

/// An area's win rates, its wins, and the frames for which each neuron has been idle.
pub type Counted<'a> = (&'a [f32], &'a [u32], &'a [u32]);

/// `bias = − counter · (K·f − 1) − tally · (wins − fewest wins) + timer · idle / K`, where `f` is a
/// win rate. `idle` may be empty.
pub fn bias(isa: Isa, strengths: [f32; 3], counters: Counted, bias: &mut [f32]) {
    dispatch!(isa, _simd => write_bias(strengths, counters, bias));
}

/// Of the neurons that have won before, the first with the highest `score + bias`, unless no score is
/// above zero; and whether some have never won. `bias` is scratch.
pub fn favourite(
    isa: Isa,
    strengths: [f32; 3],
    counters @ (_, wins, _): Counted,
    scores: &[f32],
    bias: &mut [f32],
) -> (Option<usize>, bool) {
    dispatch!(isa, simd => {
        write_bias(strengths, counters, bias);
        let has_unused = fewest(wins) == 0;
        if has_unused {
            for (bias, &wins) in bias.iter_mut().zip(wins) {
                *bias = if wins == 0 { -1e30 } else { *bias };
            }
        }
        let best = Contest::new(simd, vectors(scores), Some(bias), wins.len()).best();
        (best.map(|it| it as usize).filter(|&it| wins[it] > 0), has_unused)
    })
}

#[inline(always)]
fn write_bias(
    [counter, tally, timer]: [f32; 3],
    (win_rates, wins, idle): Counted,
    bias: &mut [f32],
) {
    let size = win_rates.len() as i32 as f32;
    let (whole, rest) = win_rates.as_chunks::<LANES>();
    for (bias, rates) in vectors_mut(bias).iter_mut().zip(whole) {
        *bias = std::array::from_fn(
            #[inline(always)]
            |lane| conscience(counter, size, rates[lane]),
        );
    }
    for (bias, rate) in bias[whole.len() * LANES..].iter_mut().zip(rest) {
        *bias = conscience(counter, size, *rate);
    }
    if tally > 0.0 {
        let fewest = fewest(wins);
        for (bias, &wins) in bias.iter_mut().zip(wins) {
            *bias -= tally * (wins - fewest) as f32;
        }
    }
    for (bias, &idle) in bias.iter_mut().zip(idle) {
        *bias += timer / size * idle as f32;
    }
}

/// `− counter · (K·f − 1)`.
#[inline(always)]
pub(crate) fn conscience(counter: f32, size: f32, win_rate: f32) -> f32 {
    -counter * (size * win_rate - 1.0)
}

/// The rate of the running means in an area of this `size`.
#[inline(always)]
pub(crate) fn win_rate_step(size: usize) -> f32 {
    RATE_OF_RATES / size as i32 as f32
}

/// A win rate after a frame that another neuron won.
#[inline(always)]
pub(crate) fn faded(win_rate: f32, step: f32) -> f32 {
    let faded = win_rate - win_rate * step;
    // The floor keeps a neuron that never wins out of the slow subnormal range.
    if faded > 1e-20 { faded } else { 1e-20 }
}

#[inline(always)]
fn fewest(wins: &[u32]) -> u32 {
    let mut fewest = u32::MAX;
    for &wins in wins {
        fewest = fewest.min(wins);
    }
    fewest
}

/// Counts a frame that `winner` learned from. Either list may be empty.
pub fn count_win(isa: Isa, win_rates: &mut [f32], idle: &mut [u32], winner: usize) {
    let rate = win_rate_step(win_rates.len());
    dispatch!(isa, _simd => {
        win_rates.iter_mut().for_each(|own| *own = faded(*own, rate));
        idle.iter_mut().for_each(|idle| *idle = idle.saturating_add(1));
    });
    if let Some(own) = win_rates.get_mut(winner) {
        *own = (*own + rate).min(1.0);
    }
    if let Some(idle) = idle.get_mut(winner) {
        *idle = 0;
    }
}
