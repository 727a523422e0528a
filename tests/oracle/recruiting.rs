//! A frame that comes again and again takes one neuron, and leaves the rest for later.

use areanet_network::graph::Grid;
use areanet_network::*;

const SIDE: usize = 8;

/// A bright row for each class.
fn bar(class: usize) -> Vec<u8> {
    (0..SIDE * SIDE).map(|pixel| if pixel / SIDE == class { 250 } else { 10 }).collect()
}

fn learn(engine: &mut Engine, pixels: &[u8], label: Option<u32>) {
    let input = Input { values: Values::Bytes(pixels), label, reset: true };
    engine.learn(&[input], &mut [0.0; SIDE]);
}

#[test]
fn a_still_camera_does_not_use_up_an_area() {
    for (matching, still) in [
        (Match::Cosine, bar(0)),
        (Match::Centred, bar(0)),
        (Match::Centred, vec![128; SIDE * SIDE]),
    ] {
        let field = FieldConfig { kind: FieldKind::All, ..FieldConfig::default() };
        let (areas, area_size) = (Extent::One(2), 12);
        let layer = LayerConfig { areas, area_size, field, matching, ..LayerConfig::default() };
        let config = NetworkConfig { layers: vec![layer], ..NetworkConfig::default() };
        let input = Grid { height: SIDE, width: SIDE, size: 1 };
        let mut engine = Engine::new(&config, input, SIDE, 0, 1, Isa::best()).unwrap();
        for frame in 0..200 {
            let mut flickering = still.clone();
            flickering[frame % still.len()] += 2;
            learn(&mut engine, &flickering, None);
        }
        for wins in engine.counters(1).wins.chunks(12) {
            let used = wins.iter().filter(|&&wins| wins > 0).count();
            assert_eq!(used, 1, "{matching:?}");
        }
        // Seven is odd, so each of the four areas gets its turn at every class.
        for class in (1..SIDE).cycle().take(210) {
            learn(&mut engine, &bar(class), Some(class as u32));
        }
        for class in 1..SIDE {
            learn(&mut engine, &bar(class), None);
            assert_eq!(engine.winners(2)[0], Some(class as u32), "{matching:?}");
        }
    }
}
