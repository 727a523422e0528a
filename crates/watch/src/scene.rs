//! All that the page shows of a model and one frame.

use areanet_data::{Frame, Input, Kind, Picture};
use areanet_experiment::architecture::Architecture;
use areanet_experiment::{Error, Glance, Model, Result};
use areanet_network::graph::{Field, LayerId};
use areanet_network::{Engine, Preview};
use serde_json::{Value, json};

use crate::command::Look;
use crate::curves::Curves;
use crate::neuron::Neuron;
use crate::portraits::Portraits;
use crate::recent::{Recent, Sample};
use crate::tiles::{Tile, encoded_levels, tiles};

/// The most classes, neurons of an area, areas of a layer and cells of the diagram that are shown.
const MOST_CLASSES: usize = 10;
const MOST_NEURONS: usize = 100;
const MOST_AREAS: usize = 1024;
const MOST_CELLS: usize = 4096;

/// What is kept of a model's past.
#[derive(Default)]
pub struct Scene {
    pub recent: Recent,
    pub curves: Curves,
}

/// A frame, and what a model makes of it.
pub struct Sight {
    pub picture: Picture,
    pub label: Option<u32>,
    pub glance: Glance,
}

impl Sight {
    /// Of a frame of the model's stream.
    pub fn of(model: &mut Model, frame: Frame, is_learned: bool, look: &Look) -> Result<Self> {
        let unlabelled = (Frame { label: None, ..frame }, 1.0);
        let glance = model.glance(unlabelled, is_learned, look.sweeps)?;
        Ok(Self { picture: model.encoding().picture(frame.values), label: frame.label, glance })
    }

    /// Of a picture from the page, as `predict` would see it.
    pub fn of_picture(model: &mut Model, picture: &Picture, look: &Look) -> Result<Self> {
        let (values, familiarity) = model.encoding().encode_live(Input::Picture(picture))?;
        let frame = Frame { values: values.as_row(), label: None, reset: true, ends_clip: true };
        let glance = model.glance((frame, familiarity), false, look.sweeps)?;
        Ok(Self { picture: model.encoding().picture(frame.values), label: None, glance })
    }

    pub fn surprise(&self) -> Option<f32> {
        self.glance.unfamiliarity.map(|it| it.surprise)
    }
}

impl Scene {
    pub fn remember(&mut self, model: &Model, Sight { picture, label, glance }: Sight) {
        let layers = 0..=model.config().network.layers.len();
        let winners = layers.map(|layer| glance.preview.winners(layer).to_vec()).collect();
        self.recent.add(Sample { picture, label, winners });
    }

    /// With no `sight`, there is only the network at rest.
    pub fn view(&self, model: &Model, sight: Option<&Sight>, look: &Look) -> Result<Value> {
        let (engine, layers) = (model.engine()?, &model.config().network.layers);
        let connections = model.size().live_connections;
        let listeners: Vec<_> = layers.iter().map(|layer| layer.expectation > 0.0).collect();
        let edition = format!("{} {connections} {listeners:?}", model.classes().len());
        let diagram = (edition != look.diagram).then(|| Architecture::of(model)).flatten();
        let mut view = json!({
            "edition": edition,
            "diagram": diagram.as_ref().map(areanet_report::diagram_svg),
            "takes_pictures": model.encoding().kind() == Kind::Pictures,
            "layers": (1..=layers.len()).map(|it| engine.layer_name(it)).collect::<Vec<_>>(),
            "sweeps": engine.sweeps(),
            "classes": model.classes().len(),
            "curves": self.curves.view(),
        });
        let Some(sight) = sight else { return Ok(view) };
        view["frame"] = tiles([Tile::whole(&sight.picture)]);
        view["answer"] = answer(model, sight);
        view["lights"] = lights(engine, &sight.glance.preview).collect();
        if !layers.is_empty() {
            let portraits = Portraits { model, engine, recent: &self.recent };
            view["layer"] = layer(&portraits, &sight.glance.preview, look)?;
        }
        Ok(view)
    }
}

fn answer(model: &Model, sight: &Sight) -> Value {
    let (classes, Glance { prediction, probabilities, unfamiliarity, .. }) =
        (model.classes(), &sight.glance);
    let mut shown: Vec<_> = (0..classes.len()).collect();
    shown.sort_by(|&one, &other| probabilities[other].total_cmp(&probabilities[one]));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();
    let shown =
        shown.into_iter().map(|class| json!([classes[class], rounded(probabilities[class])]));
    json!({
        "label": prediction.map(|it| &classes[it.class as usize]),
        "truth": sight.label.and_then(|class| classes.get(class as usize)),
        "surprise": sight.surprise().map(rounded),
        "unknown": unfamiliarity.is_some_and(|it| it.is_unknown()),
        "classes": shown.collect::<Value>(),
    })
}

/// For each layer, a level for each of the diagram's cells: how well an area's winner fits, or each
/// neuron's activation where there is one area.
fn lights(engine: &Engine, frame: &Preview) -> impl Iterator<Item = String> {
    engine.graph().layers.iter().enumerate().map(|(index, layer)| {
        let size = if layer.grid.areas() == 1 { 1 } else { layer.grid.size };
        let values =
            if index == 0 || size == 1 { frame.activations(index) } else { frame.scores(index) };
        encoded_levels(&strongest(&values, size, MOST_CELLS))
    })
}

fn strongest(values: &[f32], size: usize, most: usize) -> Vec<f32> {
    let areas = values.chunks(size).take(most);
    areas.map(|area| area.iter().copied().fold(0.0, f32::max)).collect()
}

/// The chosen layer's winners, the chosen area's neurons, and the chosen neuron.
fn layer(portraits: &Portraits, frame: &Preview, look: &Look) -> Result<Value> {
    let within = |name, chosen: Option<usize>, usual, range: std::ops::Range<usize>| {
        let chosen = Some(chosen.unwrap_or(usual)).filter(|it| range.contains(it));
        chosen.ok_or_else(|| Error::Input(format!("the network has no such {name}")))
    };
    let layer =
        within("layer", look.layer, 1, 1..portraits.model.config().network.layers.len() + 1)?;
    let grid = portraits.engine.graph().layers[layer].grid;
    let middle = grid.height / 2 * grid.width + grid.width / 2;
    let area = within("area", look.area, middle % MOST_AREAS, 0..grid.areas())?;
    let (winners, activations) = (frame.winners(layer), frame.activations(layer));
    let index = within("neuron", look.neuron, winners[area].unwrap_or(0) as usize, 0..grid.size)?;

    let (portrait, first) = (portraits.of(layer), index / MOST_NEURONS * MOST_NEURONS);
    let shown = first..grid.size.min(first + MOST_NEURONS);
    let winners = &winners[..grid.areas().min(MOST_AREAS)];
    let best =
        winners.iter().enumerate().map(|(area, it)| portrait(area, it.unwrap_or(0) as usize));
    Ok(json!({
        "index": layer,
        "across": grid.width,
        "areas": grid.areas(),
        "size": grid.size,
        "are_means": portraits.are_means(layer),
        "winners": winners,
        "levels": encoded_levels(&strongest(&frame.scores(layer), grid.size, MOST_AREAS)),
        "tiles": tiles(best),
        "area": {
            "index": area,
            "window": window(portraits, layer, area),
            "first": first,
            "levels": encoded_levels(&activations[area * grid.size..][shown.clone()]),
            "tiles": tiles(shown.map(|index| portrait(area, index))),
        },
        "neuron": Neuron { layer, area, index }.view(portraits, frame),
    }))
}

/// The left, top, width and height of the part of the input that an area sees.
fn window(portraits: &Portraits, layer: usize, area: usize) -> Option<[isize; 4]> {
    let link = &portraits.engine.graph().projections[portraits.projection(layer)];
    let (fields, across) = (&link.fields, link.fields.padded().width);
    let Field::Window(window) = fields.field() else { return None };
    let side =
        |axis: usize| (window.kernel[axis] + (window.moves[axis] - 1) * window.step) as isize;
    let [(left, top), (x, y)] = [fields.cell_of(0), fields.origin(area)]
        .map(|cell| ((cell % across) as isize, (cell / across) as isize));
    let is_on_picture = link.source == LayerId::INPUT && fields.source().height > 1;
    is_on_picture.then(|| [x - left, y - top, side(1), side(0)])
}

/// To the four places that `predict` prints.
pub fn rounded(value: f32) -> f64 {
    (f64::from(value) * 1e4).round() / 1e4
}
