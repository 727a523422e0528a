//! An engine as named flat arrays, and back through the invariant checker.

use areanet_graph::{Area, Bank, BankParts, Counters, Indices};

use crate::arrays::{Array, Arrays, joined, put_moments, take_indices, take_moments};
use crate::blocks::States;
use crate::engine::Engine;
use crate::label::MarginTeacher;
use crate::limits::MAX_ACTIVATION;
use crate::state::{AreaState, Phase};

/// The array of the label that `label.carry` holds, if it holds one.
const CARRIED: &str = "state.carried_label";

impl Engine {
    /// All that was learned, and the state that the next frame goes on from.
    pub fn save(&self) -> Arrays {
        let (graph, shared) = (self.graph(), &self.states.latest().shared);
        let mut arrays = Arrays::new();
        arrays.insert("clock".into(), Array::U64(vec![self.frames, self.lessons]));
        arrays.insert("state.age".into(), Array::U64(vec![shared.age]));
        arrays.extend(self.carried.map(|class| (CARRIED.into(), Array::U32(vec![class]))));
        for (number, layer) in graph.layers.iter().enumerate().skip(1) {
            let (name, size) = (self.layer_name(number), layer.grid.size);
            let counters = || layer.areas.iter().map(|area| &area.counters);
            let states = || shared.layers[number].areas.iter();
            let moves = states().flat_map(|area| &area.best_moves);
            // Other layers' moves are never read again, and depend on which thread settled last.
            let carries_moves = self.network.plan.passes_down(number);
            let saved = |&shift: &f32| if carries_moves { shift as u16 } else { 0 };
            arrays.extend([
                (format!("{name}.wins"), Array::U32(joined(counters(), |counters| &counters.wins))),
                (
                    format!("{name}.win_rates"),
                    Array::F32(joined(counters(), |counters| &counters.win_rates)),
                ),
                (format!("{name}.idle"), Array::U32(joined(counters(), |counters| &counters.idle))),
                (
                    format!("{name}.passes"),
                    Array::U16(joined(counters(), |counters| &counters.passes)),
                ),
                (
                    format!("state.{name}.scores"),
                    Array::F32(joined(states(), |area| &area.free.scores[..size])),
                ),
                (
                    format!("state.{name}.activations"),
                    Array::F32(states().flat_map(|area| area.free.activations.iter()).collect()),
                ),
                (
                    format!("state.{name}.moves"),
                    Array::U16(moves.flat_map(|moves| &moves[..size]).map(saved).collect()),
                ),
            ]);
        }
        for (wins, layer) in self.wins().zip(1..) {
            arrays.insert(
                format!("state.{}.free_wins", self.layer_name(layer)),
                Array::U64(wins.to_vec()),
            );
        }
        for (number, link) in graph.projections.iter().enumerate() {
            let name = self.projection_name(number);
            put_moments(&mut arrays, &name, &link.moments);
            let parts = || graph.banks(number).map(Bank::parts);
            let indices = |list: fn(&BankParts) -> &Indices| {
                let mut all = list(graph.bank(number, 0).parts()).clone();
                parts().skip(1).for_each(|parts| all.append(list(parts)));
                Array::from(all)
            };
            let lengths = graph
                .banks(number)
                .flat_map(|bank| (0..bank.neurons()).map(|neuron| bank.span(neuron).len() as u32));
            arrays.extend([
                (format!("{name}.lengths"), Array::U32(lengths.collect())),
                (format!("{name}.weights"), Array::F32(joined(parts(), |parts| &parts.weights))),
                (format!("{name}.working"), Array::F32(joined(parts(), |parts| &parts.working))),
                (format!("{name}.slots"), indices(|parts| &parts.slots)),
                (format!("{name}.source_order"), indices(|parts| &parts.source_order)),
                (format!("{name}.destination_order"), indices(|parts| &parts.destination_order)),
                (format!("{name}.lessons"), Array::U32(link.lessons.clone())),
            ]);
        }
        self.save_whiteners(&mut arrays);
        self.save_solo_labels(&mut arrays);
        self.save_open_counts(&mut arrays);
        arrays
    }

    /// Takes what [`Engine::save`] gave for the same config, input, classes and seed. After an
    /// error, which names the damaged array, the engine is of no use.
    pub fn load(&mut self, mut arrays: Arrays) -> Result<(), String> {
        let clock = take!(arrays, U64, "clock".into(), 2);
        let age = take!(arrays, U64, "state.age".into(), 1)[0];
        if [clock[0], clock[1], age].iter().any(|&count| count >= 1 << 54) {
            return Err("`clock` or `state.age` counts more frames than any stream has".into());
        }
        (self.frames, self.lessons) = (clock[0], clock[1]);
        self.carried = match arrays.remove(CARRIED) {
            None => None,
            Some(Array::U32(list)) if list.len() == 1 && (list[0] as usize) < self.classes() => {
                Some(list[0])
            }
            Some(_) => return Err(format!("`{CARRIED}` should be the index of one class")),
        };
        for projection in 0..self.graph().projections.len() {
            self.load_projection(projection, &mut arrays)?;
        }
        self.states = States::new(&self.network);
        self.states.latest_mut().shared.age = age;
        for layer in 1..self.graph().layers.len() {
            self.load_counters(layer, &mut arrays)?;
            self.load_state(layer, &mut arrays)?;
        }
        self.load_whiteners(&mut arrays)?;
        self.load_solo_labels(&mut arrays)?;
        self.load_open_counts(&mut arrays)?;
        if let Some(name) = arrays.keys().next() {
            return Err(format!("`{name}` is no part of this network"));
        }
        self.network.graph.check()?;
        self.network.rebuild_caches();
        (self.teacher, self.tally.measured_at) = (MarginTeacher::new(&self.network), [None; 2]);
        if self.network.plan.is_margin(self.network.plan.label()) {
            self.network.pass_down(&mut self.states.latest_mut().shared, Phase::Free);
        }
        Ok(())
    }

    fn load_projection(&mut self, projection: usize, arrays: &mut Arrays) -> Result<(), String> {
        let (name, link) =
            (self.projection_name(projection), &self.graph().projections[projection]);
        let (layer, slot_count) = (&self.graph().layers[link.destination], link.fields.slots());
        let (size, has_working) = (layer.grid.size, self.network.plan.is_margin(link.destination));
        let lengths = take!(arrays, U32, format!("{name}.lengths"), layer.areas.len() * size);
        let live = |lengths: &[u32]| lengths.iter().map(|&length| length as usize).sum::<usize>();
        let weights = take!(arrays, F32, format!("{name}.weights"), live(&lengths));
        let working = take!(
            arrays,
            F32,
            format!("{name}.working"),
            if has_working { weights.len() } else { 0 }
        );
        let slots = take_indices(arrays, format!("{name}.slots"))?;
        let source_order = take_indices(arrays, format!("{name}.source_order"))?;
        let destination_order = take_indices(arrays, format!("{name}.destination_order"))?;
        let lessons = take!(arrays, U32, format!("{name}.lessons"), link.lessons.len());
        let moments = take_moments(arrays, &name, link.moments.means.len())?;
        let link = &mut self.network.graph.projections[projection];
        (link.lessons, link.moments) = (lessons, moments);

        let (mut span, mut slot_span) = (0..0, 0..0);
        for (owner, lengths) in lengths.chunks(size).enumerate() {
            span = span.end..span.end + live(lengths);
            slot_span = slot_span.end
                ..slot_span.end + if span.len() == size * slot_count { 0 } else { span.len() };
            let short = || format!("`{name}` has fewer indices than weights");
            let parts = BankParts {
                slots: slots.part(slot_span.clone()).ok_or_else(short)?,
                weights: weights[span.clone()].to_vec(),
                working: working.get(span.clone()).unwrap_or_default().to_vec(),
                source_order: source_order.part(span.clone()).ok_or_else(short)?,
                destination_order: destination_order.part(span.clone()).ok_or_else(short)?,
            };
            *self.network.graph.bank_mut(projection, owner) =
                Bank::from_parts(slot_count, lengths, parts)
                    .map_err(|fault| format!("`{name}`, area {owner}: {fault}"))?;
        }
        if [slots.len(), source_order.len(), destination_order.len()]
            != [slot_span.end, span.end, span.end]
        {
            return Err(format!("`{name}` has more indices than weights"));
        }
        Ok(())
    }

    fn load_counters(&mut self, layer: usize, arrays: &mut Arrays) -> Result<(), String> {
        let name = self.layer_name(layer);
        let layer = &mut self.network.graph.layers[layer];
        let (size, areas, idle_size) =
            (layer.grid.size, layer.areas.len(), layer.areas[0].counters.idle.len());
        let wins = take!(arrays, U32, format!("{name}.wins"), areas * size);
        let win_rates = take!(arrays, F32, format!("{name}.win_rates"), areas * size);
        let idle = take!(arrays, U32, format!("{name}.idle"), areas * idle_size);
        let passes = take!(arrays, U16, format!("{name}.passes"), areas * size);
        for (index, Area { counters, .. }) in layer.areas.iter_mut().enumerate() {
            *counters = Counters {
                wins: wins[index * size..][..size].to_vec(),
                win_rates: win_rates[index * size..][..size].to_vec(),
                idle: idle[index * idle_size..][..idle_size].to_vec(),
                passes: passes[index * size..][..size].to_vec(),
            };
        }
        Ok(())
    }

    fn load_state(&mut self, number: usize, arrays: &mut Arrays) -> Result<(), String> {
        let (name, graph) = (format!("state.{}", self.layer_name(number)), &self.network.graph);
        let (grid, incoming) = (graph.layers[number].grid, &graph.layers[number].incoming);
        let scores = take!(arrays, F32, format!("{name}.scores"), grid.neurons());
        let activations = take!(arrays, F32, format!("{name}.activations"), grid.neurons());
        let moves = take!(arrays, U16, format!("{name}.moves"), grid.neurons() * incoming.len());
        if let Some(wins) = self.tally.counts.wins.get_mut(number - 1) {
            *wins = take!(arrays, U64, format!("{name}.free_wins"), grid.neurons());
            wins.iter_mut().for_each(|wins| *wins = (*wins).min(1 << 54));
        }
        let tables =
            incoming.iter().map(|&link| graph.projections[link].fields.moves().len()).cycle();
        let mut moves = moves.chunks(grid.size);
        if !scores.iter().all(|score| (0.0..1e18).contains(score))
            || !activations.iter().all(|activation| (0.0..=MAX_ACTIVATION).contains(activation))
            || !moves
                .clone()
                .zip(tables)
                .all(|(moves, table)| moves.iter().all(|&shift| usize::from(shift) < table))
        {
            return Err(format!("`{name}` has a score, an activation or a move out of range"));
        }
        let areas = &mut self.states.latest_mut().shared.layers[number].areas;
        for (index, AreaState { free, best_moves, .. }) in areas.iter_mut().enumerate() {
            free.scores[..grid.size].copy_from_slice(&scores[index * grid.size..][..grid.size]);
            free.activations.set_floats(self.network.isa, &activations[index * grid.size..]);
            for (best_moves, saved) in best_moves.iter_mut().zip(&mut moves) {
                best_moves.iter_mut().zip(saved).for_each(|(shift, &saved)| *shift = saved.into());
            }
        }
        Ok(())
    }
}
