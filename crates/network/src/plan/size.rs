//! How much room a network takes.

use areanet_graph::{Field, LayerId};
use areanet_kernels::LANES;

use super::resolved::{LinkPlan, Plan, Role};
use crate::config::limits::*;
use crate::config::{Normalise, Pooling};
use crate::error::{Result, within};

impl Plan {
    pub(super) fn check_size(&self) -> Result<()> {
        let neurons: usize = self.layers.iter().map(|layer| layer.grid.neurons()).sum();
        within("the number of neurons (areas times area_size)", neurons, 1..=MAX_NEURONS)?;
        let connections = "the number of connections (neurons times their sources)";
        within(connections, self.connections(), 1..=MAX_CONNECTIONS)?;
        let values = "the number of values that the fields hold \
                      (padded sources, earlier frames, and neurons times moves)";
        within(values, self.total(Self::working_values), 1..=MAX_WORKING_VALUES)?;
        let covariances = "the number of covariances that `normalise` keeps";
        within(covariances, self.total(Self::covariances), 0..=MAX_COVARIANCES)?;
        within(
            "areas times source areas in `gaussian` fields",
            self.total(Self::draws),
            0..=MAX_DRAWS,
        )
    }

    /// Roughly the memory that it takes to learn on so many threads.
    pub fn bytes(&self, threads: usize) -> u64 {
        // A weight, its index at either end and its code, and a head's working value.
        let connections = (8 + self.config.precision.width()) * self.connections();
        // A sparse field keeps a weight, an entry in a list and that entry's place.
        let connections = connections
            + 4 * self.total(|plan, link| match link.field {
                Field::Sparse(count) => count * plan.layers[link.destination].grid.neurons(),
                _ => 0,
            });
        let heads = 4 * self.head_weights(|_| true)
            + 9 * self.head_weights(|it| matches!(it, Role::Probe(_)));
        let neurons: usize = self
            .layers
            .iter()
            .map(|it| it.grid.areas() * it.grid.size.next_multiple_of(LANES))
            .sum();
        let state = 8 * self.total(Self::working_values)
            + 32 * neurons
            + 4 * self.total(Self::gradient_values);
        (connections + heads + 8 * self.total(Self::covariances) + threads * state) as u64
    }

    fn total(&self, count: fn(&Self, &LinkPlan) -> usize) -> usize {
        self.links.iter().map(|link| count(self, link)).fold(0, usize::saturating_add)
    }

    fn head_weights(&self, counts: fn(Role) -> bool) -> usize {
        let sources = self.heads.iter().filter(|head| counts(head.role)).flat_map(|it| &it.sources);
        sources.map(|&source| self.layers[source].grid.neurons() * self.classes()).sum()
    }

    fn connections(&self) -> usize {
        let links = self.total(|plan, link| {
            let layer = &plan.layers[link.destination];
            layer.owners() * layer.grid.size * link.field.slots(plan.layers[link.source].grid)
        });
        links.saturating_add(self.head_weights(|role| matches!(role, Role::Extra(_))))
    }

    /// What a link holds while a frame settles: its padded source, earlier frames of it, each
    /// neuron's best move and, under mean pooling, one area's matches at every move.
    fn working_values(&self, link: &LinkPlan) -> usize {
        let (source, layer) = (self.layers[link.source].grid, &self.layers[link.destination]);
        let [height, width] = match link.field {
            Field::Window(window) => window.extent(layer.grid),
            _ => [0; 2],
        };
        let moves = if layer.settings.pooling != Pooling::Max { link.field.moves() } else { 0 };
        let normalised = if link.normalise == Normalise::None { 0 } else { 3 * source.areas() };
        height.max(source.height) * width.max(source.width) * source.size
            + link.delay * source.neurons()
            + layer.grid.neurons()
            + moves * layer.grid.size
            + normalised * source.size.next_multiple_of(LANES)
    }

    /// Where a layer descends, its gradient, and about three values for each match.
    fn gradient_values(&self, link: &LinkPlan) -> usize {
        let (source, layer) = (self.layers[link.source].grid, &self.layers[link.destination]);
        let each = link.field.slots(source) + 3 * source.areas();
        if layer.descends() { layer.grid.size * each } else { 0 }
    }

    fn covariances(&self, link: &LinkPlan) -> usize {
        let source = self.layers[link.source].grid;
        let rows = if self.is_uniform(link.source) { source.size } else { source.neurons() };
        match link.normalise {
            Normalise::None => 0,
            Normalise::Standardise => rows,
            Normalise::Whiten => rows * source.size.next_multiple_of(LANES),
            Normalise::Joint | Normalise::Slow => source.neurons().next_multiple_of(LANES).pow(2),
        }
    }

    /// A `gaussian` field ranks every source area for each area.
    fn draws(&self, link: &LinkPlan) -> usize {
        let areas = |layer: LayerId| self.layers[layer].grid.areas();
        let is_gaussian = matches!(link.field, Field::Gaussian { .. });
        if is_gaussian { areas(link.source) * areas(link.destination) } else { 0 }
    }
}
