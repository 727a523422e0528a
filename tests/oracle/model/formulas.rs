//! The formulas of `docs/model.md`, on plain lists of numbers.

use areanet_network::{Fairness, LayerConfig, Match, Pooling};

use super::doubt::Doubt;
use super::memory::Counters;

/// Weights and held scores up to this are zero.
const NEGLIGIBLE: f64 = 1e-12;

pub fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

pub fn flush(value: f64) -> f64 {
    if value > NEGLIGIBLE { value } else { 0.0 }
}

/// `Σ a·w / (‖w‖ · sqrt(‖a‖² + epsilon))`.
pub fn cosine(product: f64, weight_squares: f64, energy: f64, epsilon: f32) -> f64 {
    if weight_squares == 0.0 {
        return 0.0;
    }
    product / (weight_squares.sqrt() * (energy + f64::from(epsilon)).sqrt())
}

/// `Σ a·w / Σ w`, times the area size.
pub fn sum_match(product: f64, weight_sum: f64, area_size: usize) -> f64 {
    if weight_sum == 0.0 { 0.0 } else { product / weight_sum * area_size as f64 }
}

/// The match going up, before a negative one is raised to zero.
pub fn fit(layer: &LayerConfig, weights: &[f64], seen: &[f64], area_size: usize) -> f64 {
    let plain = |w: &[f64], a: &[f64]| cosine(dot(w, a), dot(w, w), dot(a, a), layer.epsilon);
    match layer.matching {
        Match::Cosine => plain(weights, seen),
        Match::Sum => sum_match(dot(weights, seen), weights.iter().sum(), area_size),
        Match::Distance => unreachable!("it needs the relevances"),
        Match::Centred => {
            let (kernel_is_flat, patch_is_flat) = (shaped(weights) <= 1e-4, shaped(seen) <= 1e-5);
            if kernel_is_flat || patch_is_flat {
                0.0
            } else {
                plain(&centred(weights), &centred(seen))
            }
        }
    }
}

/// The share of `Σ x²` that is left once the mean is taken off.
pub fn shaped(values: &[f64]) -> f64 {
    let shape = centred(values);
    dot(&shape, &shape) / dot(values, values).max(f64::MIN_POSITIVE)
}

pub fn centred(values: &[f64]) -> Vec<f64> {
    let mean = mean(values);
    values.iter().map(|value| value - mean).collect()
}

/// `θ = mean + threshold · (max − mean)`.
pub fn theta(threshold: f32, scores: &[f64]) -> f64 {
    mean(scores) + f64::from(threshold) * (max(scores) - mean(scores))
}

/// For each neuron, `sqrt(mean over moves of a)` or, under `rms`, `2 · sqrt(mean of a²)`, where
/// `a = max(0, match − θ)`. `fits` are by neuron and move.
pub fn mean_pool(layer: &LayerConfig, fits: &[Vec<f64>], doubt: &Doubt) -> Vec<f64> {
    let under = |shift| fits.iter().map(|fits| fits[shift]).collect::<Vec<f64>>();
    let thetas: Vec<f64> =
        (0..fits[0].len()).map(|shift| theta(layer.threshold, &under(shift))).collect();
    let pool = |fits: &Vec<f64>| {
        let pairs = fits.iter().zip(&thetas);
        let above = pairs.filter(|&(&fit, &theta)| doubt.less("a match at θ", theta, fit));
        let above: Vec<f64> = above.map(|(fit, theta)| fit - theta).collect();
        if layer.pooling == Pooling::Rms {
            return 2.0 * (dot(&above, &above) / fits.len() as f64).sqrt();
        }
        let sum = above.iter().fold(0.0, |sum, it| sum + it);
        if sum > 0.0 {
            doubt.note("the root of nearly nothing", sum / 10.0);
        }
        (sum / fits.len() as f64).sqrt()
    };
    fits.iter().map(pool).collect()
}

/// The activations of an area that is not silent, and how much they magnify an error in its scores.
/// With `cuts` false, a softmax keeps the scores below `θ`.
pub fn activate(layer: &LayerConfig, cuts: bool, scores: &[f64], doubt: &Doubt) -> (Vec<f64>, f64) {
    let (best, size) = (max(scores), max(scores).max(1.0));
    if layer.pooling != Pooling::Max {
        return (scores.iter().map(|score| score.max(0.0)).collect(), 3.0 * size);
    }
    let theta = theta(layer.threshold, scores);
    let above = |score: &f64| (score - theta).max(0.0);
    if cuts && scores.len() > 1 {
        // What is left of scores that are nearly level is mostly rounding, and later steps rescale it.
        // The oracle may be 2·10⁻⁶ adrift, which passes the tolerance below a width of 7·10⁻³.
        doubt.note("level scores", (best - theta) / size / 700.0);
        scores.iter().for_each(|score| doubt.note("a score at θ", (score - theta) / size));
    }
    match &*layer.activation {
        "graded" | "watched" => (scores.iter().map(above).collect(), size),
        "scaled" => {
            let scale = |score: &f64| match above(score) {
                _ if *score == best => 1.0,
                0.0 => 0.0,
                above => above / (best - theta),
            };
            (scores.iter().map(scale).collect(), size / (best - theta).max(1e-3))
        }
        "softmax" => {
            let temperature = f64::from(layer.temperature);
            let share = |&score: &f64| {
                let exponent = (score - best) / temperature;
                let counts = !cuts || score > theta || score == best;
                if counts && exponent > -20.0 { exponent.exp() } else { 0.0 }
            };
            let total: f64 = scores.iter().map(share).sum();
            (scores.iter().map(|score| share(score) / total).collect(), size / temperature / 4.0)
        }
        other => panic!("the oracle does not know the activation {other}"),
    }
}

/// Rounds to 127ths and caps at 1. `gain` is how much `value` magnifies errors.
pub fn round_activation(value: f64, gain: f64, doubt: &Doubt) -> f64 {
    let code = value * 127.0;
    if code > 0.25 && code < 126.75 {
        doubt.note("rounding to 127ths", (code.fract() - 0.5) / 127.0 / gain);
    }
    code.round().min(127.0) / 127.0
}

/// A weight in 127ths of `strongest`. A weight is often exactly half of another, and would stay in
/// doubt for as long as it is kept, so this one step is taken in `f32`.
pub fn weight_code(weight: f64, strongest: f64, is_margin: bool) -> f64 {
    let (weight, gain) = (weight as f32, 127.0 / strongest as f32);
    let code = if is_margin { weight * (gain / 127.0) * 127.0 } else { weight * gain };
    if weight == 0.0 { 0.0 } else { (code + 0.5).floor().into() }
}

/// `− counter · (K·f − 1) − tally · (wins − fewest wins) + timer · idle / K`.
pub fn bias(fairness: Fairness, counters: &Counters, neuron: usize) -> f64 {
    let (size, fewest) = (counters.wins.len() as f64, counters.wins.iter().min().unwrap());
    let idle = counters.idle.get(neuron).copied().unwrap_or(0);
    -f64::from(fairness.counter) * (size * counters.win_rates[neuron] - 1.0)
        - f64::from(fairness.tally) * f64::from(counters.wins[neuron] - fewest)
        + f64::from(fairness.timer) * f64::from(idle) / size
}

/// What brings a pattern with this `Σ a²` to the length at which it is learned.
pub fn pattern_scale(matching: Match, energy: f64) -> f64 {
    if matching == Match::Sum { 1.0 } else { 1.0 / energy.sqrt() }
}

/// `max(min_rate, 1 / wins)`.
pub fn rate(wins: u32, min_rate: f32) -> f64 {
    f64::from(min_rate).max(1.0 / f64::from(wins))
}

/// One neuron's `weights` after a step of `rate` under a layer's rule. A negative rate pushes it away.
pub fn moved(rule: &str, weights: &[f64], pattern: &[f64], rate: f64) -> Vec<f64> {
    let (response, energy) = (dot(weights, pattern), dot(pattern, pattern).max(1.0));
    let step = |(w, a): (&f64, &f64)| match rule {
        "oja" if response > 0.0 => w + rate / energy * response * (a - response * w),
        "oja" => w + rate / energy.sqrt() * (a - w),
        _ => w + rate * (a - w),
    };
    let moved: Vec<f64> = weights.iter().zip(pattern).map(step).map(|it| it.max(0.0)).collect();
    let scale = if rate < 0.0 { (dot(weights, weights) / dot(&moved, &moved)).sqrt() } else { 1.0 };
    moved.iter().map(|weight| flush(weight * scale)).collect()
}

/// What the rates of an area's runners-up are multiplied by, the best first.
pub fn shares_of_runners_up(layer: &LayerConfig) -> Vec<f64> {
    let setting =
        |key: &str, usual: f32| f64::from(*layer.rule_settings.get(key).unwrap_or(&usual));
    match &*layer.rule {
        "neural_gas" => (1..setting("winners", 3.0) as i32)
            .map(|rank| setting("falloff", 0.1).powi(rank))
            .collect(),
        "rival_penalised" => vec![-setting("push", 0.05); setting("rivals", 1.0) as usize],
        _ => Vec::new(),
    }
}
