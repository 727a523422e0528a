//! Training and testing on the built-in sample, on one and two threads.
#![allow(missing_docs)]

use std::time::Duration;

use areanet::data::named::{self, Split};
use areanet::{Config, Control, Model};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

fn train_and_test(criterion: &mut Criterion) {
    let data = named::load("sample", Split::Train, &|_| {}).unwrap();
    for name in ["mnist", "mnist-race", "mnist-single-layer"] {
        let config = Config::load(name).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(data.len() as u64)).sample_size(10);
        group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(2));
        for threads in [1, 2] {
            let train = || Model::fit(&config, &data, threads, Control::default()).unwrap().0;
            group.bench_function(BenchmarkId::new("train", threads), |bencher| bencher.iter(train));
            let mut model = train();
            group.bench_function(BenchmarkId::new("test", threads), |bencher| {
                bencher.iter(|| model.predict(&data, Control::default()).unwrap());
            });
        }
    }
}

criterion_group!(benches, train_and_test);
criterion_main!(benches);
