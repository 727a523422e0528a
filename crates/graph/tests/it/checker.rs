//! The checker refuses each kind of damage, and names it.

use areanet_graph::{Area, Bank, BankParts, Field, Graph, Grid, Indices};

use crate::fields::lay;

/// Two neurons on three slots. The second has lost slot 1.
const LENGTHS: [u32; 2] = [3, 2];

fn parts() -> BankParts {
    BankParts {
        slots: bytes([0, 1, 2, 0, 2]),
        weights: vec![0.1, 0.3, 0.2, 0.0, 0.5],
        working: vec![0.1, -0.3, 0.2, 0.0, 0.5],
        source_order: bytes([1, 2, 0, 1, 0]),
        destination_order: bytes([0, 1, 0, 1, 0]),
    }
}

fn bytes<const N: usize>(indices: [u8; N]) -> Indices {
    Indices::U8(indices.into())
}

type Damage<T> = (&'static str, fn(&mut T));

#[test]
fn a_whole_bank_is_read_as_it_was_stored() {
    let bank = Bank::from_parts(3, &LENGTHS, parts()).unwrap();
    assert!(bank.sources(0).eq([1, 2, 0]) && bank.sources(1).eq([2, 0]));
    assert!(bank.destinations(1).eq([0]) && bank.destinations(2).eq([1, 0]));
    assert_eq!([0, 1, 2].map(|slot| bank.weight(1, slot)), [Some(0.0), None, Some(0.5)]);
}

#[test]
fn damaged_banks() {
    let damages: &[Damage<BankParts>] = &[
        ("6 weights", |parts| parts.weights.push(0.0)),
        ("negative", |parts| parts.weights[1] = -0.1),
        ("negative", |parts| parts.weights[1] = -0.0),
        ("huge", |parts| parts.weights[1] = f32::INFINITY),
        ("not a number", |parts| parts.weights[4] = f32::NAN),
        ("not a number", |parts| parts.working[4] = f32::NAN),
        ("huge", |parts| parts.working[0] = -1e30),
        ("entries", |parts| parts.working.truncate(4)),
        ("entries", |parts| parts.slots = bytes([])),
        ("entries", |parts| parts.source_order = bytes([1, 2, 0, 1])),
        ("entries", |parts| parts.destination_order = bytes([0, 1, 0, 1, 0, 0])),
        ("integer type", |parts| parts.slots = Indices::U16(vec![0, 1, 2, 0, 2])),
        ("not in its field", |parts| parts.slots = bytes([0, 1, 2, 0, 3])),
        ("ascend", |parts| parts.slots = bytes([0, 1, 2, 2, 0])),
        ("ascend", |parts| parts.slots = bytes([0, 1, 2, 2, 2])),
        ("source list of neuron 0", |parts| parts.source_order = bytes([1, 1, 0, 1, 0])),
        ("source list of neuron 1", |parts| parts.source_order = bytes([1, 2, 0, 2, 0])),
        ("list of slot 0", |parts| parts.destination_order = bytes([0, 0, 0, 1, 0])),
        ("list of slot 1", |parts| parts.destination_order = bytes([0, 1, 1, 1, 0])),
        ("list of slot 2", |parts| parts.destination_order = bytes([0, 1, 0, 2, 0])),
    ];
    for (cause, damage) in damages {
        let mut parts = parts();
        damage(&mut parts);
        let fault = Bank::from_parts(3, &LENGTHS, parts).unwrap_err();
        assert!(fault.contains(cause), "`{fault}` should mention `{cause}`");
    }
    for lengths in [&[2, 3][..], &[4, 1], &[3, 3], &[u32::MAX, 6], &[]] {
        assert!(Bank::from_parts(3, lengths, parts()).is_err(), "{lengths:?}");
    }
}

#[test]
fn damaged_areas() {
    let (input, above) =
        (Grid { height: 2, width: 2, size: 1 }, Grid { height: 1, width: 2, size: 3 });
    let mut whole = Graph::new(input);
    whole.add_layer(above, vec![(0, lay(Field::All, input, above, 0))], false, false);
    whole.check().unwrap();
    let damages: &[Damage<Area>] = &[
        ("counters", |area| area.counters.wins.push(0)),
        ("counters", |area| area.counters.win_rates.clear()),
        ("counters", |area| area.counters.passes.push(0)),
        ("counters", |area| area.counters.idle.push(0)),
        ("banks", |area| area.banks.clear()),
        ("win rate", |area| area.counters.win_rates[0] = 1.5),
        ("win rate", |area| area.counters.win_rates[2] = f32::NAN),
        ("4 slots to 3 neurons", |area| area.banks[0] = Bank::full(3, 5, false)),
        ("4 slots to 3 neurons", |area| area.banks[0] = Bank::full(2, 4, false)),
        ("negative", |area| area.banks[0].weights_mut(1)[2] = -1.0),
    ];
    for (cause, damage) in damages {
        let mut graph = whole.clone();
        damage(&mut graph.layers[1].areas[1]);
        let fault = graph.check().unwrap_err();
        assert!(fault.starts_with("area 1 of layer 1") && fault.contains(cause), "{fault}");
    }
}
