//! The label's `margin` rule.

use super::Oracle;
use super::formulas::{dot, flush};

impl Oracle {
    /// The true class gains `step · a`, and its strongest rival loses it.
    pub(super) fn teach_margin(&mut self, label: usize) {
        let (links, classes) = (self.wiring.margin_links(), self.wiring.size(self.wiring.label()));
        let sources: Vec<Vec<f64>> = links.iter().map(|&link| self.seen(link, 0, 0)).collect();
        let energy: f64 = sources.iter().map(|a| dot(a, a)).sum();
        if energy == 0.0 || classes == 1 {
            return;
        }
        let z = |class: usize| -> f64 {
            let parts = links.iter().zip(&sources);
            parts.map(|(&link, a)| dot(&self.memory.banks[link][0].working[class], a)).sum()
        };
        let others: Vec<usize> = (0..classes).filter(|&class| class != label).collect();
        let their_z: Vec<f64> = others.iter().map(|&class| z(class)).collect();
        let rival = others[self.doubt.best("the rival", &their_z)];
        let step = ((1.0 - (z(label) - z(rival))).max(0.0) / (2.0 * energy)).min(1.0);
        for (link, a) in links.into_iter().zip(sources) {
            let bank = &mut self.memory.banks[link][0];
            for (class, step) in [(label, step), (rival, -step)] {
                for &slot in &bank.sources[class] {
                    bank.working[class][slot] += step * a[slot];
                }
            }
        }
    }

    /// Moves the weights towards the working values where that is due, and keeps them non-negative.
    pub(super) fn average_margin(&mut self) {
        let lesson = self.memory.lessons;
        let powers = (0..=8).map(|exponent| 1 << exponent);
        let interval = powers.filter(|power| 16 * power <= lesson).max().unwrap_or(1);
        if !lesson.is_multiple_of(interval) {
            return;
        }
        let rate = (3.0 * interval as f64 / lesson.min(1 << 18) as f64).min(1.0);
        for link in self.wiring.margin_links() {
            let bank = &mut self.memory.banks[link][0];
            for (slot, classes) in bank.destinations.iter().enumerate() {
                let mut smallest = f64::MAX;
                for &class in classes {
                    let weight = &mut bank.weights[class][slot];
                    *weight += rate * (bank.working[class][slot] - *weight);
                    smallest = smallest.min(*weight);
                }
                let is_whole = classes.len() == bank.weights.len();
                for &class in classes {
                    let (w, v) = (&mut bank.weights[class][slot], &mut bank.working[class][slot]);
                    (*w, *v) = match is_whole {
                        true => (flush(*w - smallest), *v - smallest),
                        false => (flush(*w), v.max(0.0)),
                    };
                }
            }
        }
    }
}
