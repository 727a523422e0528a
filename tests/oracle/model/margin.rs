//! The label's `margin` rule.

use super::Oracle;
use super::formulas::{dot, flush, max, mean};
use super::memory::Moments;
use super::settle::Kernel;

impl Oracle {
    /// What one projection adds to each class's score: `w·a`, and the offset of standardised sources.
    pub(super) fn margin_scores(&self, link: usize, kernels: &[Kernel]) -> Vec<f64> {
        let through = |sources: &[f64]| -> Vec<f64> {
            kernels.iter().map(|kernel| kernel.unit * dot(&kernel.codes, sources)).collect()
        };
        let (scores, usual) =
            (through(&self.seen(link, 0, 0)), through(&self.memory.moments[link].means[0]));
        scores.iter().zip(&usual).map(|(score, own)| score + (max(&usual) - own)).collect()
    }

    /// Whether the true class fell short of the lead that `label.enough` asks for.
    pub(super) fn is_lesson(&self, label: usize) -> bool {
        let Some(enough) = self.wiring.config.label.enough else { return true };
        let scores = &self.memory.activities[self.wiring.label()].scores;
        let mut others = (0..scores.len()).filter(|&class| class != label);
        others.any(|class| {
            !self.doubt.less("enough of a lead", scores[class] + f64::from(enough), scores[label])
        })
    }

    /// The `a` and `d` of a lesson. Standardised sources are added to their moments on the way.
    fn source_and_direction(&mut self, link: usize) -> (Vec<f64>, Vec<f64>) {
        let seen = self.seen(link, 0, 0);
        if !self.wiring.config.label.standardise {
            return (seen.clone(), seen);
        }
        let Moments { means: [means, squares], sums, counts } = &mut self.memory.moments[link];
        counts[1] += 1;
        for (slot, a) in seen.iter().enumerate() {
            sums[0][slot] += a;
            sums[1][slot] += a * a;
        }
        let slots = 0..seen.len();
        let variances: Vec<f64> =
            slots.clone().map(|slot| (squares[slot] - means[slot].powi(2)).max(0.0)).collect();
        let floor = 0.1 * mean(&variances) + 1e-6;
        let lists = self
            .wiring
            .margin_links()
            .into_iter()
            .flat_map(|it| &self.memory.banks[it][0].destinations);
        let all = lists.filter(|list| !list.is_empty()).count().max(1);
        let standardised = slots.map(|slot| {
            let (a, spread) = (seen[slot] - means[slot], variances[slot] + floor);
            self.doubt.note("a variance lost in its square", spread / squares[slot] / 300.0);
            (a, a / (all as f64 * spread))
        });
        standardised.unzip()
    }

    /// The true class gains `step · d`, and its strongest rival loses it.
    pub(super) fn teach_margin(&mut self, label: usize) {
        let (links, classes) = (self.wiring.margin_links(), self.wiring.size(self.wiring.label()));
        let (sources, directions): (Vec<_>, Vec<_>) =
            links.iter().map(|&link| self.source_and_direction(link)).unzip();
        let energy = dot(&sources.concat(), &directions.concat());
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
        let longest = if self.wiring.config.label.standardise { 0.5 } else { 1.0 };
        let step = ((1.0 - (z(label) - z(rival))).max(0.0) / (2.0 * energy)).min(longest);
        for (link, direction) in links.into_iter().zip(directions) {
            let bank = &mut self.memory.banks[link][0];
            for (class, step) in [(label, step), (rival, -step)] {
                for &slot in &bank.sources[class] {
                    bank.working[class][slot] += step * direction[slot];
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
            if self.wiring.config.label.standardise {
                self.memory.moments[link].catch_up();
            }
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

impl Moments {
    /// Moves the means by `n / min(lessons, 2¹⁴)` towards those of the last `n` lessons.
    fn catch_up(&mut self) {
        let [known, latest] = self.counts;
        self.counts = [(known + latest).clamp(1, 1 << 14), 0];
        let rate = f64::from(latest) / f64::from(self.counts[0]);
        for (mean, sum) in self.means.iter_mut().flatten().zip(self.sums.iter_mut().flatten()) {
            *mean = flush(*mean + rate * (std::mem::take(sum) / f64::from(latest.max(1)) - *mean));
        }
    }
}
