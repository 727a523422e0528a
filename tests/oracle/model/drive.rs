//! Drive from below and from above.

use areanet_network::{Match, Pooling};

use super::Oracle;
use super::doubt::first_best;
use super::formulas::*;
use super::memory::Activity;
use super::settle::{Frame, Kernel};

/// A live connection that lies on a source neuron under its destination's best move.
pub struct Landing {
    pub owner: usize,
    pub neuron: usize,
    pub slot: usize,
    /// The source's index in its area.
    pub source: usize,
    /// The destination's.
    pub activation: f64,
}

impl Oracle {
    /// Gives an area its `up` and its best moves.
    pub(super) fn drive_up(&mut self, frame: &mut Frame, layer: usize, area: usize) {
        let (links, span) = (self.wiring.incoming(layer), self.span(layer, area));
        frame.up[layer][span.clone()].fill(0.0);
        frame.samples[layer][span.clone()].fill(0.0);
        for &link in &links {
            let kernels = &frame.kernels[link][self.wiring.owner(layer, area)];
            if self.wiring.is_margin(layer) {
                let scores = self.margin_scores(link, kernels);
                frame.up[layer].iter_mut().zip(scores).for_each(|(up, score)| *up += score);
                continue;
            }
            let (fits, settings) = (self.fits(link, area, kernels), &self.wiring.settings[layer]);
            let share = 1.0 / links.len() as f64;
            match settings.pooling {
                Pooling::Max => {
                    for (neuron, fits) in span.clone().zip(&fits) {
                        let (best, lead) = first_best(fits);
                        self.memory.moves[link][neuron] = best;
                        frame.move_leads[link][neuron] = lead;
                        frame.up[layer][neuron] += share * fits[best];
                    }
                }
                Pooling::Mean | Pooling::Rms => {
                    let sampled = (frame.tick as usize + area) % fits[0].len();
                    let pooled = mean_pool(settings, &fits, &self.doubt);
                    for (index, neuron) in span.clone().enumerate() {
                        self.memory.moves[link][neuron] = sampled;
                        frame.samples[layer][neuron] += share * fits[index][sampled];
                        frame.up[layer][neuron] += share * pooled[index];
                    }
                }
            }
        }
    }

    /// By neuron and move, the match.
    fn fits(&self, number: usize, area: usize, kernels: &[Kernel]) -> Vec<Vec<f64>> {
        let link = &self.wiring.links[number];
        let settings = &self.wiring.settings[link.destination];
        let source = self.source(number);
        let patches: Vec<_> = (0..link.sees[area].len())
            .map(|shift| self.seen_in(&source, number, area, shift))
            .collect();
        let fit = |kernel: &Kernel, seen: &[f64]| {
            let fit = fit(settings, &kernel.codes, seen, self.wiring.size(link.source));
            // Only this match subtracts, so only here can rounding turn zero into more.
            let has_shape = shaped(seen).min(shaped(&kernel.codes)) > 1e-6;
            if settings.matching == Match::Centred && has_shape && dot(&kernel.codes, seen) > 0.0 {
                self.doubt.note("a patch that is nearly flat", (shaped(seen) - 1e-5) * 10.0);
                self.doubt.note("a centred match at zero", fit);
                let shape = dot(&centred(seen), &centred(seen)) + f64::from(settings.epsilon);
                self.doubt.note("a shape lost in its square", shape / dot(seen, seen) / 300.0);
            }
            fit.max(0.0)
        };
        kernels
            .iter()
            .map(|kernel| patches.iter().map(|seen| fit(kernel, seen)).collect())
            .collect()
    }

    /// What one projection passes down to each neuron of a source area.
    pub(super) fn down(
        &self,
        frame: &Frame,
        activities: &[Activity],
        link: usize,
        area: usize,
    ) -> Vec<f64> {
        let (layer, above) = (self.wiring.links[link].source, self.wiring.links[link].destination);
        let (landings, energy) = self.landings(frame, activities, link, area);
        let mut pairs = vec![(Vec::new(), Vec::new()); self.wiring.size(layer)];
        for Landing { owner, neuron, slot, source, activation } in landings {
            pairs[source].0.push(activation);
            pairs[source].1.push(match self.wiring.is_margin(above) {
                true => frame.kernels[link][owner][neuron].codes[slot],
                false => self.memory.banks[link][owner].weights[neuron][slot],
            });
        }
        let settings = &self.wiring.settings;
        let down = |(a, w): &(Vec<f64>, Vec<f64>)| match settings[layer].matching {
            _ if self.wiring.is_margin(above) => {
                cosine(dot(a, w), dot(w, w), energy, settings[above].epsilon)
            }
            Match::Sum => sum_match(dot(a, w), w.iter().sum(), self.wiring.size(above)),
            Match::Distance => unreachable!("nothing flows down through it"),
            _ => cosine(dot(a, w), dot(w, w), energy, settings[layer].epsilon),
        };
        pairs.iter().map(down).collect()
    }

    /// The connections that land on a source area, and `Σ a²` over all the areas that see it.
    pub(super) fn landings(
        &self,
        frame: &Frame,
        activities: &[Activity],
        number: usize,
        source_area: usize,
    ) -> (Vec<Landing>, f64) {
        let link = &self.wiring.links[number];
        let sources = self.span(link.source, source_area);
        let (mut landings, mut energy) = (Vec::new(), 0.0);
        for &area in &link.readers[source_area] {
            let owner = self.wiring.owner(link.destination, area);
            for (neuron, index) in self.span(link.destination, area).enumerate() {
                let activation = activities[link.destination].activations[index];
                energy += activation * activation;
                self.doubt.note("a move that leads down", frame.move_leads[number][index]);
                let sees = &link.sees[area][self.memory.moves[number][index]];
                for &slot in &self.memory.banks[number][owner].sources[neuron] {
                    if let Some(source) = sees[slot].filter(|source| sources.contains(source)) {
                        let source = source - sources.start;
                        landings.push(Landing { owner, neuron, slot, source, activation });
                    }
                }
            }
        }
        (landings, energy)
    }
}
