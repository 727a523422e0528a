//! Where values fall on an axis, and which of them get a tick.

use super::extent;
use crate::text::{Unit, shorten};

#[derive(Clone, PartialEq)]
pub enum Scale {
    /// Just wide enough for the values.
    Fitted,
    FromZero,
    /// For positive values, with ticks at the values themselves.
    Logarithmic,
    /// Value `i` stands for the `i`-th name.
    Names(Vec<String>),
}

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    pub unit: Unit,
    pub scale: Scale,
}

/// An axis laid over its values.
pub struct Ruler {
    low: f64,
    high: f64,
    logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(title: &str, unit: Unit, scale: Scale) -> Self {
        Self { title: shorten(title, 48), unit, scale }
    }

    pub(super) fn ruler(&self, values: &[f64]) -> Ruler {
        let (low, high) = extent(values.iter().copied()).unwrap_or((0.0, 1.0));
        match &self.scale {
            Scale::Fitted => self.linear(low, high),
            Scale::FromZero => self.linear(low.min(0.0), high),
            Scale::Logarithmic => {
                let mut values = values.to_vec();
                values.sort_by(f64::total_cmp);
                values.dedup();
                let ticks = values.iter().map(|&value| (value, self.unit.brief(value))).collect();
                let margin = (0.04 * (high / low).ln()).max(0.01);
                Ruler { low: low.ln() - margin, high: high.ln() + margin, logarithmic: true, ticks }
            }
            Scale::Names(names) => {
                let limit = (46 / names.len().max(1)).max(7);
                let tick = |(index, name): (usize, &String)| (index as f64, shorten(name, limit));
                let ticks = names.iter().enumerate().map(tick).collect();
                Ruler { low: -0.5, high: names.len() as f64 - 0.5, logarithmic: false, ticks }
            }
        }
    }

    fn linear(&self, mut low: f64, mut high: f64) -> Ruler {
        if high - low <= 1e-6 * high.abs() {
            let margin = if high == 0.0 { 1.0 } else { 0.01 * high.abs() };
            let floor = if low >= 0.0 { 0.0 } else { f64::MIN };
            let ceiling = if self.unit == Unit::Share { high.max(1.0) } else { f64::MAX };
            (low, high) = ((low - margin).max(floor), (high + margin).min(ceiling));
        }
        let smallest_step = if self.unit == Unit::Count { 1.0 } else { f64::MIN_POSITIVE };
        let step = round_step((high - low) / 6.0).max(smallest_step);
        // Rounding errors must not add a step beyond a value that lies on a tick.
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let ticks = (0..=(last - first).min(12.0) as usize).map(|i| (first + i as f64) * step);
        let ticks = ticks.map(|value| (value, self.unit.brief(value))).collect();
        Ruler { low: first * step, high: last * step, logarithmic: false, ticks }
    }
}

impl Ruler {
    /// 0 at the axis's start and 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.logarithmic { value.ln() } else { value };
        (value - self.low) / (self.high - self.low)
    }
}

/// The least of 1, 2 and 5 times a power of ten that is at least `step`.
fn round_step(step: f64) -> f64 {
    let power = 10_f64.powf(step.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= step).unwrap_or(10.0) * power
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(unit: Unit, scale: Scale, values: &[f64]) -> Vec<String> {
        let ruler = Axis::new("", unit, scale).ruler(values);
        assert!(values.iter().all(|&value| (-1e-9..=1.0 + 1e-9).contains(&ruler.share(value))));
        ruler.ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(
            labels(Unit::Share, Scale::Fitted, &[0.9841, 0.9872]).join(" "),
            "98.4% 98.5% 98.6% 98.7% 98.8%"
        );
        assert_eq!(labels(Unit::Count, Scale::FromZero, &[1.9e6]).join(" "), "0 500k 1M 1.5M 2M");
        assert_eq!(labels(Unit::Count, Scale::FromZero, &[2.0]).join(" "), "0 1 2");
    }

    #[test]
    fn a_constant_gets_a_range_that_makes_sense() {
        assert_eq!(labels(Unit::Share, Scale::Fitted, &[1.0]).last().unwrap(), "100%");
        assert_eq!(labels(Unit::Count, Scale::FromZero, &[0.0]).join(" "), "0 1");
    }
}
