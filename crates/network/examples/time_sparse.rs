//! Times a sparse field of a million neurons with 100 sources each, for `benches/run sparse`.
//!
//! `time_sparse THREADS [FOLDER]` prints a line of JSON. The folder gets the graph, the frames and
//! their drives as raw little-endian arrays, for peers to multiply.

use std::path::Path;
use std::time::Instant;

use areanet_network::graph::Grid;
use areanet_network::kernels::{ActiveSources, Destinations, Matching, memory};
use areanet_network::*;
use areanet_scheduler::ThreadPool;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each area's winner alone is active, which is 2% of the layer.
const LAYER: Grid = Grid { height: 100, width: 200, size: 50 };
const SOURCE: Grid = Grid { height: 1000, width: 1000, size: 1 };
/// Together they reach more entries than any cache holds.
const FRAMES: usize = 32;
const ACTIVE: [f64; 3] = [0.005, 0.02, 0.08];

fn frames(active: f64) -> Vec<Vec<u8>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut value = || if rng.random_bool(active) { 2 * rng.random_range(1..=127) } else { 0 };
    (0..FRAMES).map(|_| (0..SOURCE.neurons()).map(|_| value()).collect()).collect()
}

/// The median milliseconds that `work` takes for a frame.
fn timed<T>(frames: &[T], mut work: impl FnMut(&T)) -> f64 {
    let time = |frame| {
        let start = Instant::now();
        work(frame);
        1e3 * start.elapsed().as_secs_f64()
    };
    let mut times: Vec<_> = frames.iter().map(time).collect();
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn input(frame: &[u8]) -> [Input<'_>; 1] {
    [Input { values: Values::Bytes(frame), label: None, reset: true }]
}

/// Times the engine's drive alone: from a layer's activations to the next one's `up`.
fn time_drives(engine: &mut Engine, threads: usize) -> [f64; 3] {
    let (isa, config) = (engine.isa(), &engine.config().layers[0]);
    let matching = Matching { form: config.matching, epsilon: config.epsilon };
    let scatter = engine.graph().projections[0].fields.scatter().expect("it is sparse");
    let (mut lists, slots) = (Destinations::new(scatter, LAYER, matching), scatter.slots());
    for (mut bands, mut codes) in lists.shares(1).map(|it| (it, Vec::new())) {
        for neuron in bands.neurons() {
            let kernel = engine.graph().bank(0, neuron / LAYER.size).kernel(neuron % LAYER.size);
            bands.refresh(isa, neuron, kernel, &mut codes);
        }
    }
    let (mut sums, mut up) = (memory::huge_zeros(LAYER.neurons()), vec![0.0; LAYER.neurons()]);
    let (mut source, mut pool) = (ActiveSources::new(SOURCE.neurons()), ThreadPool::new(threads));
    ACTIVE.map(|active| {
        let frames = frames(active);
        let mut layers = vec![Codes::zeros(SOURCE.neurons(), Precision::Byte); FRAMES];
        layers.iter_mut().zip(&frames).for_each(|(layer, frame)| layer.set_bytes(isa, frame));
        let time = pool.run(true, |workers| {
            let bands = lists.bands().div_ceil(workers.count());
            let size = bands * lists.band_size();
            timed(&layers, |layer| {
                source.set(isa, layer, SOURCE.size, slots, matching);
                let shares = sums.chunks_mut(size).zip(up.chunks_mut(size)).enumerate();
                workers.each(shares, |(share, (sums, up))| {
                    lists.walk(share * bands, &source, sums);
                    lists.up(isa, &source, share * size, sums, up);
                });
            })
        });
        engine.predict(&input(&frames[FRAMES - 1]), &mut []);
        assert!(up == engine.drives(1).up, "this is not the engine's drive");
        time
    })
}

fn export(engine: &mut Engine, frames: &[Vec<u8>], folder: &Path) -> std::io::Result<()> {
    let write = |name, words: &mut dyn Iterator<Item = u32>| {
        let bytes: Vec<_> = words.map(u32::to_le_bytes).collect();
        std::fs::write(folder.join(name), bytes.as_flattened())
    };
    engine.predict(&input(&frames[0]), &mut []);
    write("first_drive", &mut engine.drives(1).up.into_iter().map(f32::to_bits))?;
    write("weights", &mut engine.weights(0, 0.0).map(f32::to_bits))?;
    let scatter = engine.graph().projections[0].fields.scatter().expect("it is sparse");
    let sources = (0..LAYER.neurons()).flat_map(|neuron| scatter.sources(neuron));
    write("sources", &mut sources.map(|source| source as u32))?;
    std::fs::write(folder.join("frames"), frames.concat())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let threads = arguments.next().ok_or("usage: time_sparse THREADS [FOLDER]")?.parse()?;
    let layer = LayerConfig {
        areas: Extent::Two([LAYER.height as u32, LAYER.width as u32]),
        area_size: LAYER.size as u32,
        field: FieldConfig { kind: FieldKind::Sparse, ..Default::default() },
        activation: "scaled".into(),
        threshold: 0.999,
        random_kernels: true,
        ..Default::default()
    };
    let config = NetworkConfig { layers: vec![layer], ..Default::default() };
    let mut engine = Engine::new(&config, SOURCE, 0, 0, threads, Isa::best())?;
    let frames = frames(ACTIVE[1]);
    if let Some(folder) = arguments.next() {
        export(&mut engine, &frames, folder.as_ref())?;
    }
    let drives = time_drives(&mut engine, threads);
    let settle = timed(&frames, |frame| engine.predict(&input(frame), &mut []));
    let learn = timed(&frames, |frame| engine.learn(&input(frame), &mut []));
    let bytes = engine.graph_bytes() as f64 / engine.graph().connections().1 as f64;
    println!(
        r#"{{"active": {ACTIVE:?}, "drives": {drives:?}, "settle": {settle}, "learn": {learn}, "bytes": {bytes}}}"#
    );
    Ok(())
}
