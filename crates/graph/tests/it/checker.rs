//! The checker refuses each kind of damage, and names it.

use areanet_graph::{Bank, BankParts, Field, Graph, Grid, Indices, LayerId};

use crate::fields::lay;

/// Two neurons on three slots. The second has lost slot 1.
const LENGTHS: [u32; 2] = [3, 2];

fn parts() -> BankParts {
    BankParts {
        slots: bytes([0, 1, 2, 0, 2]),
        weights: vec![0.1, 0.3, 0.2, 0.0, 0.5],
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
        let fault = Bank::from_parts(3, &LENGTHS, parts).unwrap_err().to_string();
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
    let layer = whole.add_layer(above, false);
    whole.connect(LayerId::INPUT, layer, lay(Field::All, input, above, 0));
    whole.check().unwrap();
    let damages: &[Damage<Bank>] = &[
        ("4 slots to 3 neurons", |bank| *bank = Bank::full(3, 5)),
        ("4 slots to 3 neurons", |bank| *bank = Bank::full(2, 4)),
        ("negative", |bank| bank.weights_mut(1)[2] = -1.0),
    ];
    for (cause, damage) in damages {
        let mut graph = whole.clone();
        damage(graph.bank_mut(0, 1));
        let fault = graph.check().unwrap_err().to_string();
        assert!(fault.starts_with("area 1 of projection 0") && fault.contains(cause), "{fault}");
    }
}

#[test]
fn an_update_leaves_only_valid_weights() {
    let mut bank = Bank::full(1, 6);
    bank.update(0, |slot, _| [0.75, -1.0, -0.0, 1e-12, f32::NAN, f32::INFINITY][slot]);
    assert_eq!(bank.kernel(0).weights, [0.75, 0.0, 0.0, 0.0, 0.0, 1e12]);
    bank.check().unwrap();

    let mut cut = Bank::from_parts(3, &LENGTHS, parts()).unwrap();
    cut.update(1, |slot, weight| weight + slot as f32);
    assert_eq!(cut.kernel(1).weights, [0.0, 2.5]);
}
