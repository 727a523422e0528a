//! One area with random kernels on one picture, to time its `up` alone.

use areanet_kernels::{Codes, Floats, Isa, Match, Matching, Precision, Tile, Up, UpScratch, View};
use areanet_network::graph::{Bank, Field, Fields, Grid, Window};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A square kernel that moves one position at a time.
pub fn window(kernel: usize, moves: usize) -> Field {
    Field::Window(Window { kernel: [kernel; 2], moves: [moves; 2], step: 1, stride: [1; 2] })
}

/// Computes the `up` of `size` neurons that keep the share `density` of their connections, on a grey
/// 28×28 `picture`. Lists are walked below `min_density`.
pub fn area(
    isa: Isa,
    field: Field,
    size: usize,
    picture: &[u8],
    (density, min_density): (f64, f64),
) -> impl FnMut() -> f32 + use<> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let (input, own) =
        (Grid { height: 28, width: 28, size: 1 }, Grid { height: 1, width: 1, size });
    let fields = Fields::new(field, input, own, &mut rng);
    let mut bank = Bank::full(size, fields.slots());
    for neuron in 0..size {
        bank.weights_mut(neuron).fill_with(|| rng.random());
        while bank.sort_sources(neuron).unordered > 0 {}
    }
    let kept = |draw: f64| (density * fields.slots() as f64 + draw) as usize;
    let bank = bank.cut(
        &(0..size).map(|_| fields.slots().saturating_sub(kept(rng.random()))).collect::<Vec<_>>(),
    );

    let (matching, precision) = (Matching { form: Match::Cosine, epsilon: 0.1 }, Precision::Byte);
    let tile = Tile::with_min_density(isa, &bank, (&fields, 0), matching, precision, min_density);
    let (mut codes, mut view) =
        (Codes::zeros(picture.len(), precision), View::new(&fields, precision));
    codes.set_bytes(isa, picture);
    view.set_layer(&fields, &codes);
    view.measure(isa, &fields, matching);
    let (mut up, mut scratch) = (Floats::zeros(size), UpScratch::default());
    move || {
        let area = Up { bank: &bank, tile: &tile, fields: &fields, view: &view, area: 0 };
        area.best(isa, &mut up, None, &mut scratch);
        up[0]
    }
}
