//! Which source each slot reads, against plain geometry.

use std::collections::BTreeSet;

use areanet_graph::{Field, Fields, Grid, Window};
use proptest::prelude::*;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn grid(side: usize, size: usize) -> impl Strategy<Value = Grid> {
    (1..=side, 1..=side, 1..=size).prop_map(|(height, width, size)| Grid { height, width, size })
}

pub fn window() -> impl Strategy<Value = Window> {
    ([1..=3_usize, 1..=4], [1..=3_usize, 1..=8], 1..=3_usize, [1..=4_usize, 1..=4])
        .prop_map(|(kernel, moves, step, stride)| Window { kernel, moves, step, stride })
}

pub fn lay(field: Field, source: Grid, destination: Grid, seed: u64) -> Fields {
    Fields::new(field, source, destination, &mut Xoshiro256PlusPlus::seed_from_u64(seed))
}

/// The sources of an area's slots under a move.
fn sources(fields: &Fields, area: usize, shift: usize) -> Vec<Option<usize>> {
    (0..fields.slots()).map(|slot| fields.source_neuron(area, shift, slot)).collect()
}

/// `slots_on` and `readers` are the inverse of `source_neuron`.
fn assert_inverses_agree(fields: &Fields) {
    let source = fields.source();
    let mut readers = vec![BTreeSet::new(); source.areas()];
    for area in 0..fields.areas() {
        for shift in 0..fields.moves().len() {
            let seen = sources(fields, area, shift);
            for (below, readers) in readers.iter_mut().enumerate() {
                let first = seen.iter().position(|&neuron| neuron == Some(below * source.size));
                let slots = first.map(|first| first..first + source.size);
                assert_eq!(fields.slots_on(area, shift, below), slots);
                readers.extend(first.map(|_| area));
            }
        }
    }
    assert!(
        readers.into_iter().enumerate().all(|(below, readers)| fields.readers(below).eq(readers))
    );
}

/// Along one axis, where a kernel's position lies in the source. The windows are centred, and an odd
/// position of padding or of unseen source goes after them.
fn position(
    window: Window,
    axis: usize,
    side: usize,
    areas: usize,
    at: [usize; 3],
) -> Option<usize> {
    let [area, shift, within] = at;
    let width = window.kernel[axis] + (window.moves[axis] - 1) * window.step;
    let span = (areas - 1) * window.stride[axis] + width;
    let start = (side as isize - span as isize) / 2;
    let offset = area * window.stride[axis] + shift * window.step + within;
    offset.checked_add_signed(start).filter(|&position| position < side)
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn windows_are_centred_and_padded(window in window(), source in grid(12, 3), above in grid(3, 1)) {
        let fields = lay(Field::Window(window), source, above, 0);
        let Window { kernel, moves, .. } = window;
        assert_eq!(fields.moves().len(), moves[0] * moves[1]);
        assert_eq!(fields.home_move(), (moves[0] - 1) / 2 * moves[1] + (moves[1] - 1) / 2);
        for area in 0..above.areas() {
            for shift in 0..moves[0] * moves[1] {
                let expected = (0..kernel[0] * kernel[1] * source.size).map(|slot| {
                    let cell = slot / source.size;
                    let down = [area / above.width, shift / moves[1], cell / kernel[1]];
                    let across = [area % above.width, shift % moves[1], cell % kernel[1]];
                    let y = position(window, 0, source.height, above.height, down)?;
                    let x = position(window, 1, source.width, above.width, across)?;
                    Some((y * source.width + x) * source.size + slot % source.size)
                });
                assert_eq!(sources(&fields, area, shift), expected.collect::<Vec<_>>());
            }
        }
        assert_inverses_agree(&fields);
    }

    #[test]
    fn other_fields_see_whole_areas_once(source in grid(6, 3), above in grid(3, 1), seed: u64) {
        let count = 1 + seed as usize % source.areas();
        let gaussian = Field::Gaussian { count, spread: 0.2 };
        for (field, count) in [(Field::All, source.areas()), (Field::Random(count), count), (gaussian, count)] {
            let fields = lay(field, source, above, seed);
            assert_eq!(fields, lay(field, source, above, seed));
            assert_eq!(fields.moves().len(), 1);
            for area in 0..above.areas() {
                let seen: Vec<usize> = sources(&fields, area, 0).into_iter().map(Option::unwrap).collect();
                let areas: BTreeSet<usize> = seen.iter().map(|neuron| neuron / source.size).collect();
                assert_eq!(areas.len(), count);
                let whole = areas.iter().flat_map(|area| area * source.size..(area + 1) * source.size);
                assert_eq!(seen, whole.collect::<Vec<_>>());
            }
            assert_inverses_agree(&fields);
        }
    }
}

#[test]
fn a_gaussian_field_lies_around_its_area_and_a_random_one_anywhere() {
    let square = |side| Grid { height: side, width: side, size: 1 };
    let in_own_quarter = |field| {
        let fields = lay(field, square(20), square(2), 3);
        let quarter = |neuron: usize| neuron / 20 / 10 * 2 + neuron % 20 / 10;
        let count = |area| {
            sources(&fields, area, 0).into_iter().filter(|at| at.map(quarter) == Some(area)).count()
        };
        (0..4).map(count).sum::<usize>()
    };
    assert!(in_own_quarter(Field::Gaussian { count: 40, spread: 0.08 }) > 150);
    assert!((20..60).contains(&in_own_quarter(Field::Random(40))));
}
