//! Describes a model, and exports what it has learned for other tools.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use areanet_data::{Dataset, Shape};
use areanet_network::graph::{Graph, LayerId};
use npyz::WriterBuilder;
use serde::Serialize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::learner::{Array, Engine};
use crate::{Control, Error, Model, Result, Stage, files, learners, text_cell};

/// How many frames are settled between two writes of their winners.
const BATCH: usize = 1024;

/// What a model is.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// Its config's note.
    pub description: String,
    /// A sentence on how items become frames.
    pub encoding: String,
    /// The shape of a frame.
    pub frame: Shape,
    /// The class names, in the order of the scores.
    pub classes: Vec<String>,
    /// `margin`, `winner`, or `backprop` for the baseline.
    pub label_rule: String,
    /// The frames of all its trainings together.
    pub frames_learned: u64,
    /// Connections before any pruning.
    pub initial_connections: u64,
    /// Connections now.
    pub live_connections: u64,
    /// Bytes of the graph, its counters and its tiles.
    pub graph_bytes: u64,
    /// A hash of all that it has learned.
    pub model_digest: String,
    /// From the input to the label. The baseline has none.
    pub layers: Vec<Layer>,
    /// The rule of each of the config's `heads`.
    pub heads: Vec<String>,
    /// The network's projections, or the baseline's arrays.
    pub weights: Vec<Weights>,
}

/// A layer of a network.
#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    /// `input`, `layer0` and so on, or `label`.
    pub name: String,
    /// Its areas, down and across.
    pub areas: [usize; 2],
    /// The neurons in each.
    pub area_size: usize,
    /// The id of its first neuron in `connections.csv`.
    pub first_neuron: u32,
    /// How a hidden layer learns.
    pub rule: Option<String>,
    /// How many lateral links it has, if it grows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lateral_links: Option<usize>,
}

/// One array of `weights.npz`.
#[derive(Clone, Debug, Serialize)]
pub struct Weights {
    /// Such as `input-layer0`.
    pub name: String,
    /// For a projection: areas, neurons in each, positions in a field, and sources at a position.
    pub shape: Vec<u64>,
    /// How many are not cut.
    pub live: usize,
}

impl Description {
    /// Describes `model`.
    pub fn of(model: &Model) -> Self {
        let (size, engine) = (model.size(), model.learner().engine());
        let network = &model.config().network;
        let flat = |(name, values): (String, Vec<f32>)| Weights {
            name,
            shape: vec![values.len() as u64],
            live: values.len(),
        };
        Self {
            description: model.config().description.clone(),
            encoding: model.encoding().describe(),
            frame: model.encoding().shape(),
            classes: model.classes().to_vec(),
            label_rule: learners::label_rule(model.config()),
            frames_learned: model.frames_learned(),
            initial_connections: size.initial_connections,
            live_connections: size.live_connections,
            graph_bytes: size.graph_bytes,
            model_digest: model.digest(),
            layers: engine.map(|it| layers(it, network)).unwrap_or_default(),
            heads: network.heads.iter().map(|head| head.rule.clone()).collect(),
            weights: engine.map_or_else(|| baseline_arrays(model).map(flat).collect(), projections),
        }
    }
}

fn layers(engine: &Engine, config: &areanet_network::NetworkConfig) -> Vec<Layer> {
    let graph = engine.graph();
    let layers = graph.layers.iter().enumerate().map(|(index, layer)| Layer {
        name: engine.layer_name(index),
        areas: [layer.grid.height, layer.grid.width],
        area_size: layer.grid.size,
        first_neuron: graph.neuron_id(index, 0).0,
        rule: config.layers.get(index.wrapping_sub(1)).map(|it| it.rule.clone()),
        lateral_links: layer.lateral.as_ref().map(|it| it.weights().len()),
    });
    layers.collect()
}

fn projections(engine: &Engine) -> Vec<Weights> {
    let graph = engine.graph();
    let projections = (0..graph.projections.len()).map(|index| Weights {
        name: engine.projection_name(index),
        shape: engine.weights_shape(index).map(|side| side as u64).into(),
        live: graph.banks(index).map(|bank| bank.live()).sum(),
    });
    projections.collect()
}

fn baseline_arrays(model: &Model) -> impl Iterator<Item = (String, Vec<f32>)> {
    model.learner().save().into_iter().filter_map(|(name, array)| match array {
        Array::F32(values) if name.ends_with("weights") || name.ends_with("biases") => {
            Some((name, values))
        }
        _ => None,
    })
}

/// A folder of exported files.
pub struct Export(PathBuf);

impl Export {
    /// Takes `folder`, which must be new or empty, so that no export replaces a file.
    pub fn begin(folder: &Path) -> Result<Self> {
        if files::holds_files(folder) {
            return Err(Error::in_file(folder, "it holds files; give --out a new or empty folder"));
        }
        files::create_folder(folder).map(|()| Self(folder.into()))
    }

    /// Writes the file `name`, as `fill` makes it.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.0.join(name);
        let write = || {
            let mut file = BufWriter::new(File::create_new(&path)?);
            fill(&mut file).and_then(|()| file.flush())
        };
        write().map_err(Error::writing(&path))
    }

    /// `weights.npz`: an array for each of [`Description::weights`]. A cut weight is zero.
    pub fn weights(&self, model: &Model) -> Result<()> {
        self.write("weights.npz", |file| {
            let mut zip = ZipWriter::new(file);
            let options = SimpleFileOptions::default().large_file(true);
            let options = options.compression_method(CompressionMethod::Stored);
            let mut add = |name: &str, shape: &[u64], values: &mut dyn Iterator<Item = f32>| {
                zip.start_file(format!("{name}.npy"), options)?;
                let array = npyz::WriteOptions::<f32>::new().default_dtype().shape(shape);
                let mut array = array.writer(BufWriter::new(&mut zip)).begin_nd()?;
                array.extend(values).and_then(|()| array.finish())
            };
            match model.learner().engine() {
                Some(engine) => {
                    projections(engine).iter().zip(0..).try_for_each(|(it, link)| {
                        add(&it.name, &it.shape, &mut engine.weights(link, 0.0))
                    })?
                }
                None => baseline_arrays(model).try_for_each(|(name, values)| {
                    add(&name, &[values.len() as u64], &mut values.into_iter())
                })?,
            }
            zip.finish()?;
            Ok(())
        })
    }

    /// `connections.csv`: `source,destination,weight` for each live connection, by neuron id. A
    /// lateral link has a row for either direction.
    pub fn connections(&self, engine: &Engine) -> Result<()> {
        let graph = engine.graph();
        self.write("connections.csv", |file| {
            let mut csv = csv::Writer::from_writer(file);
            csv.write_record(["source", "destination", "weight"])?;
            for (index, link) in graph.projections.iter().enumerate() {
                let id = |layer: LayerId, index| graph.neuron_id(layer, index).0;
                for (source, destination, weight) in connections(graph, index) {
                    let source = source.map(|source| id(link.source, source));
                    csv.serialize((source, id(link.destination, destination), weight))?;
                }
            }
            for (layer, lateral) in graph.laterals() {
                let id = |index| graph.neuron_id(layer, index).0;
                for neuron in 0..lateral.neurons() {
                    for (partner, weight) in lateral.partners(neuron) {
                        csv.serialize((id(partner), id(neuron), weight))?;
                    }
                }
            }
            csv.flush()
        })
    }

    /// `winners.csv`: for each item, the winner of each hidden area and the predicted class.
    pub fn winners(&self, model: &mut Model, data: &Dataset, control: Control) -> Result<()> {
        let (classes, network) = (model.classes().to_vec(), model.config().network.clone());
        let frames = model.encoding().encode(data, &classes)?;
        let engine = model.learner_mut().engine_mut();
        let engine =
            engine.ok_or(Error::Input("the baseline has no areas, so no winners".into()))?;
        let layers = layers(engine, &network);
        let areas =
            layers[1..=network.layers.len()].iter().flat_map(|Layer { name, areas, .. }| {
                (0..areas[0] * areas[1]).map(move |area| format!("{name}.{area}"))
            });
        self.write("winners.csv", |file| {
            let mut csv = csv::Writer::from_writer(file);
            csv.write_record(["item".into()].into_iter().chain(areas).chain(["label".into()]))?;
            for start in (0..frames.len()).step_by(BATCH) {
                let items = start..frames.len().min(start + BATCH);
                let batch: Vec<_> = items.clone().map(|item| frames.frame(item)).collect();
                for (item, row) in items.zip(engine.winners_of(&learners::network::inputs(&batch)))
                {
                    let (hidden, label) = row.split_at(row.len() - classes.len().min(1));
                    // With no score above zero, the tie goes to the first class.
                    let class =
                        label.first().map(|it| text_cell(&classes[it.unwrap_or(0) as usize]));
                    csv.serialize((text_cell(&data.item_name(item)), hidden, class))?;
                }
                let done = start + batch.len();
                control.progress(Stage::Predicting, done as u64, frames.len() as u64);
            }
            csv.flush()
        })
    }
}

/// A projection's live connections, each kernel at its home move: the source's index in its layer
/// (none over padding), the destination's, and the weight.
pub fn connections(
    graph: &Graph,
    projection: usize,
) -> impl Iterator<Item = (Option<usize>, usize, f32)> {
    let link = &graph.projections[projection];
    let (fields, grid) = (&link.fields, graph.layers[link.destination].grid);
    (0..grid.neurons()).flat_map(move |neuron| {
        let area = neuron / grid.size;
        let kernel = graph.bank(projection, area).kernel(neuron % grid.size);
        kernel.weights.iter().enumerate().map(move |(place, &weight)| {
            let (own, slot) = ((area, neuron % grid.size), kernel.slot(place));
            (fields.source_of(own, fields.home_move(), slot), neuron, weight)
        })
    })
}
