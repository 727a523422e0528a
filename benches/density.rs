//! Tiles against walking the lists, as connections thin out. It sets `MIN_DENSITY` in `tile.rs`.
#![allow(missing_docs)]

mod common;

use std::time::Duration;

use areanet::data::named::{self, Split};
use areanet::{Config, Model, Row};
use areanet_kernels::Isa;
use areanet_network::graph::Field;
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};

fn tiles_against_lists(criterion: &mut Criterion) {
    let data = named::load("sample", Split::Test, &|_| {}).unwrap();
    let model = Model::new(&Config::default(), &data, 1).unwrap();
    let frames = model.encode(&data).unwrap();
    let Row::Bytes(digit) = frames.frame(0).values else { unreachable!("the sample is bytes") };
    let isa =
        std::env::var("AREANET_SIMD").ok().and_then(|it| Isa::at_most(&it)).unwrap_or(Isa::best());

    for (name, field, size) in [("moving", common::window(7, 4), 64), ("whole", Field::All, 1024)] {
        let mut group = criterion.benchmark_group(name);
        group.warm_up_time(Duration::from_millis(50)).measurement_time(Duration::from_millis(200));
        for density in [1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001] {
            for (layout, min_density) in [("tile", 0.0), ("lists", 2.0)] {
                let mut up = common::area(isa, field, size, digit, (density, min_density));
                group.bench_function(BenchmarkId::new(layout, density), |bencher| {
                    bencher.iter(&mut up)
                });
            }
        }
    }
}

criterion_group!(benches, tiles_against_lists);
criterion_main!(benches);
