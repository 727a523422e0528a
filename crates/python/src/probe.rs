//! A model's engine, as `Network` steps and reads it. Layers and projections go by their names.

use areanet_data::{Frame, Row, Values};
use areanet_experiment::{Areas, Cutting, Error, Setting, inspect};
use areanet_network::graph::{Field, Grid};
use areanet_network::{Connection, Drives, Engine};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::items::Numbers;
use crate::shared::SharedModel;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
/// A layer's name, with its rows, its columns and its area size.
type Layer = (String, (usize, usize, usize));
/// The neuron at a connection's other end, as its layer and its index there, and the weight.
type Neighbour = (String, usize, f32);
/// The size of a matrix, then the row, the column and the value of each entry.
type Entries<'py> = ([usize; 2], Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f32>);

#[pyclass(frozen, module = "areanet._native")]
pub struct Probe(pub SharedModel);

impl Probe {
    fn with_layer<T: Send>(
        &self,
        py: Python,
        name: &str,
        work: impl FnOnce(&mut Engine, usize) -> areanet_experiment::Result<T> + Send,
    ) -> PyResult<T> {
        self.0.with(py, |model| {
            let engine = model.engine_mut()?;
            let layer = engine.layer_index(name)?;
            work(engine, layer)
        })
    }

    /// What `read` gives of a layer, with a row for each area.
    fn by_area<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        read: fn(&Engine, usize) -> Vec<f32>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (values, size) = self.with_layer(py, name, |engine, layer| {
            Ok((read(engine, layer), engine.graph().layers[layer].grid.size))
        })?;
        let dims = [values.len() / size, size];
        Ok(PyArray1::from_vec(py, values).reshape(dims)?.into_any())
    }

    fn neighbours(
        &self,
        py: Python,
        (name, index): (&str, usize),
        list: fn(&Engine, usize, usize) -> Vec<Connection>,
    ) -> PyResult<Vec<Neighbour>> {
        self.with_layer(py, name, |engine, layer| {
            let neurons = engine.graph().layers[layer].grid.neurons();
            if index >= neurons {
                let problem = format!("{name} has neurons 0 to {}, not {index}", neurons - 1);
                return Err(Error::Input(problem));
            }
            let describe = |Connection { neuron, weight }| {
                neuron.map(|(layer, index)| (engine.layer_name(layer), index, weight))
            };
            Ok(list(engine, layer, index).into_iter().filter_map(describe).collect())
        })
    }

    fn with_projection<T: Send>(
        &self,
        py: Python,
        name: &str,
        work: impl FnOnce(&Engine, usize) -> T + Send,
    ) -> PyResult<T> {
        self.0.with(py, |model| {
            let engine = model.engine()?;
            Ok(work(engine, engine.projection_index(name)?))
        })
    }
}

#[pymethods]
impl Probe {
    fn step(
        &self,
        py: Python,
        frame: Numbers,
        label: Option<u32>,
        learn: bool,
        reset: bool,
    ) -> PyResult<u32> {
        let values = frame.values()?;
        let values = match &values {
            Values::Bytes(bytes) => Row::Bytes(bytes),
            Values::Floats(floats) => Row::Floats(floats),
        };
        let frame = Frame { values, label, reset, ends_clip: false };
        self.0.with(py, |model| Ok(model.step(frame, learn)?.class))
    }

    /// A frame's sides. Behind a retina, they are not the input layer's.
    fn frame(&self, py: Python) -> PyResult<[usize; 3]> {
        self.0.with(py, |model| {
            let shape = model.encoding().shape();
            Ok([shape.height, shape.width, shape.channels])
        })
    }

    fn layers(&self, py: Python) -> PyResult<Vec<Layer>> {
        self.0.with(py, |model| {
            let engine = model.engine()?;
            let layers = engine.graph().layers.iter().enumerate().map(|(number, layer)| {
                let Grid { height, width, size } = layer.grid;
                (engine.layer_name(number), (height, width, size))
            });
            Ok(layers.collect())
        })
    }

    fn projections(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |model| model.engine().map(projection_names))
    }

    fn scores<'py>(&self, py: Python<'py>, layer: &str) -> PyResult<Bound<'py, PyAny>> {
        self.by_area(py, layer, Engine::scores)
    }

    fn activations<'py>(&self, py: Python<'py>, layer: &str) -> PyResult<Bound<'py, PyAny>> {
        self.by_area(py, layer, Engine::activations)
    }

    fn winners<'py>(&self, py: Python<'py>, layer: &str) -> PyResult<Vector<'py, i64>> {
        let winners = self.with_layer(py, layer, |engine, layer| Ok(engine.winners(layer)))?;
        Ok(PyArray1::from_iter(py, winners.iter().map(|winner| winner.map_or(-1, i64::from))))
    }

    fn answer<'py>(&self, py: Python<'py>, head: &str) -> PyResult<Vector<'py, f32>> {
        let scores = self.0.with(py, |model| Ok(model.engine()?.answer(head)?.to_vec()))?;
        Ok(PyArray1::from_vec(py, scores))
    }

    fn clamp(&self, py: Python, layer: &str, activations: PyReadonlyArray1<f32>) -> PyResult<()> {
        let activations = activations.as_slice()?;
        self.with_layer(py, layer, |engine, layer| Ok(engine.clamp(layer, activations)?))
    }

    fn release(&self, py: Python, layer: &str) -> PyResult<()> {
        self.with_layer(py, layer, |engine, layer| {
            engine.release(layer);
            Ok(())
        })
    }

    /// `settings` is JSON: a list of paths with their values.
    fn set(&self, py: Python, settings: &str) -> PyResult<()> {
        self.0.with(py, |model| {
            let settings: Vec<Setting> = serde_json::from_str(settings).map_err(|problem| {
                Error::Input(format!("the settings cannot be read: {problem}"))
            })?;
            model.set(&settings)
        })
    }

    fn silence(&self, py: Python, layer: String, areas: Option<Vec<u32>>) -> PyResult<()> {
        let runs = areas.map(|areas| areas.into_iter().map(|area| (area, area)).collect());
        self.0.with(py, |model| model.silence(&Areas { layer, runs }))
    }

    fn unsilence(&self, py: Python) -> PyResult<()> {
        self.0.with(py, |model| model.unsilence())
    }

    fn cut(
        &self,
        py: Python,
        share: f32,
        projection: Option<String>,
        at_random: bool,
    ) -> PyResult<u64> {
        self.0.with(py, |model| model.cut(&Cutting { projection, share, at_random }))
    }

    fn set_kernels(
        &self,
        py: Python,
        projection: &str,
        weights: PyReadonlyArray1<f32>,
    ) -> PyResult<()> {
        let weights = weights.as_slice()?;
        self.0.with(py, |model| model.set_weights(projection, weights))
    }

    /// From below, and from above where the layer expects.
    fn drives<'py>(
        &self,
        py: Python<'py>,
        layer: &str,
    ) -> PyResult<(Vector<'py, f32>, Option<Vector<'py, f32>>)> {
        let Drives { up, down } =
            self.with_layer(py, layer, |engine, layer| Ok(engine.drives(layer)))?;
        Ok((PyArray1::from_vec(py, up), down.map(|down| PyArray1::from_vec(py, down))))
    }

    fn sources(&self, py: Python, layer: &str, neuron: usize) -> PyResult<Vec<Neighbour>> {
        self.neighbours(py, (layer, neuron), Engine::sources)
    }

    fn destinations(&self, py: Python, layer: &str, neuron: usize) -> PyResult<Vec<Neighbour>> {
        self.neighbours(py, (layer, neuron), Engine::destinations)
    }

    /// The live connections, each kernel at its home move: a row for each destination neuron.
    fn connections<'py>(&self, py: Python<'py>, projection: &str) -> PyResult<Entries<'py>> {
        let (mut rows, mut columns, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let size = self.with_projection(py, projection, |engine, projection| {
            let graph = engine.graph();
            let link = &graph.projections[projection];
            for (source, destination, weight) in inspect::connections(graph, projection) {
                if let Some(source) = source {
                    rows.push(destination as u32);
                    columns.push(source as u32);
                    weights.push(weight);
                }
            }
            [link.destination, link.source].map(|layer| graph.layers[layer].grid.neurons())
        })?;
        let indices = |indices| PyArray1::from_vec(py, indices);
        Ok((size, indices(rows), indices(columns), PyArray1::from_vec(py, weights)))
    }

    /// Each neuron's weights, with NaN where a connection is cut.
    fn kernels<'py>(
        &self,
        py: Python<'py>,
        projection: &str,
    ) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
        let (weights, dims) = self.with_projection(py, projection, |engine, projection| {
            let graph = engine.graph();
            let link = &graph.projections[projection];
            let (layer, source) = (&graph.layers[link.destination], link.fields.source());
            let [height, width] = match link.fields.field() {
                Field::Window(window) => window.kernel,
                Field::All => [source.height, source.width],
                _ => [1, link.fields.slots() / source.size],
            };
            let weights = engine.weights(projection, f32::NAN).collect();
            (weights, vec![layer.areas.len(), layer.grid.size, height, width, source.size])
        })?;
        PyArray1::from_vec(py, weights).reshape(dims)
    }
}

fn projection_names(engine: &Engine) -> Vec<String> {
    (0..engine.graph().projections.len()).map(|number| engine.projection_name(number)).collect()
}
