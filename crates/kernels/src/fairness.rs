//! The pressures that keep every neuron of an area in use: a conscience, a tally and a timer.

use crate::simd::Isa;

/// A win rate is a running mean with rate `RATE_OF_RATES / K`.
const RATE_OF_RATES: f32 = 0.05;

/// `bias = − counter · (K·f − 1) − tally · (wins − fewest wins) + timer · idle / K`, where `f` is a
/// win rate. `idle` may be empty.
pub fn bias(
    isa: Isa,
    [counter, tally, timer]: [f32; 3],
    (win_rates, wins, idle): (&[f32], &[u32], &[u32]),
    bias: &mut [f32],
) {
    let size = win_rates.len() as f32;
    dispatch!(isa, _simd => {
        for (bias, rate) in bias.iter_mut().zip(win_rates) {
            *bias = -counter * (size * rate - 1.0);
        }
        if tally > 0.0 {
            let fewest = wins.iter().copied().fold(u32::MAX, u32::min);
            for (bias, &wins) in bias.iter_mut().zip(wins) {
                *bias -= tally * (wins - fewest) as f32;
            }
        }
        for (bias, &idle) in bias.iter_mut().zip(idle) {
            *bias += timer / size * idle as f32;
        }
    });
}

/// Counts a frame that `winner` learned from.
pub fn count_win(isa: Isa, win_rates: &mut [f32], idle: &mut [u32], winner: usize) {
    let rate = RATE_OF_RATES / win_rates.len() as f32;
    dispatch!(isa, _simd => {
        // The floor keeps a neuron that never wins out of the slow subnormal range.
        win_rates.iter_mut().for_each(|own| *own = (*own - *own * rate).max(1e-20));
        idle.iter_mut().for_each(|idle| *idle = idle.saturating_add(1));
    });
    win_rates[winner] = (win_rates[winner] + rate).min(1.0);
    if let Some(idle) = idle.get_mut(winner) {
        *idle = 0;
    }
}
