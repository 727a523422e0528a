//! A network of vigilant areas, which says how novel each finds a frame.

use areanet_network::graph::Grid;
use areanet_network::*;

use crate::Result;
use crate::learners::network::isa;

/// What each area sees, and how fine a difference makes a new prototype.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// With several areas, each sees a run of the frame of its own.
    pub areas: usize,
    pub slots: usize,
    pub neurons: u32,
    pub vigilance: f32,
}

impl Layout {
    pub fn build(self) -> Result<Engine> {
        let Self { areas, slots, neurons, vigilance } = self;
        let one = Extent::One(1);
        let (field, input) = match areas {
            1 => (FieldKind::All, Grid { height: 1, width: slots, size: 1 }),
            _ => (FieldKind::Window, Grid { height: 1, width: areas, size: slots }),
        };
        let layer = LayerConfig {
            areas: Extent::Two([1, areas as u32]),
            area_size: neurons,
            field: FieldConfig { kind: field, kernel: one, moves: one, ..Default::default() },
            matching: Match::Distance,
            epsilon: vigilance * vigilance,
            recruit: Recruit::WhenNovel,
            min_rate: 0.02,
            ..Default::default()
        };
        // It never gets a class, but this label lets it gain inputs.
        let label = LabelConfig { rule: "trust".into(), ..Default::default() };
        let (layers, precision) = (vec![layer], Precision::Float);
        let config = NetworkConfig { layers, label, precision, ..Default::default() };
        Ok(Engine::new(&config, input, 0, 0, 1, isa()?)?)
    }
}

/// Shows `engine` a frame, and gives each area's novelty. `trusts` says which areas count yet.
pub(super) fn novelties<'a>(
    engine: &'a mut Engine,
    heads: &'a mut [Novelty],
    (frame, learns): (&[f32], bool),
    trusts: impl Fn(usize) -> bool + 'a,
) -> impl Iterator<Item = f32> {
    let input = [Input { values: Values::Floats(frame), label: None, reset: true }];
    if learns {
        engine.learn(&input, &mut [])
    } else {
        engine.predict(&input, &mut [])
    }
    engine.outcomes().zip(heads).enumerate().map(move |(area, (outcome, head))| {
        let distance = if trusts(area) { head.distance(outcome) } else { 0.0 };
        let novelty = head.judge(distance);
        if learns {
            head.learn(distance, outcome.recruit);
        }
        novelty
    })
}
