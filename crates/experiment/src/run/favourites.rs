//! What the neurons of upper layers win. Their kernels read other neurons, and so make no picture.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use areanet_data::{Dataset, Frame, Kind, Shape, Size};
use areanet_network::graph::Graph;

use crate::record::{Favourites, Picture};
use crate::{Control, Model, Result};

/// So many items are shown, but no more than one for each so many frames that were learned.
const ITEMS: usize = 1000;
const FRAMES_AN_ITEM: u64 = 10;
/// The top layers that are drawn, the neurons of each, and the pictures of each of those.
const LAYERS: usize = 3;
const NEURONS: usize = 8;
const PICTURES: usize = 8;
/// Pictures are shrunk to this side.
const SIDE: usize = 32;

pub(super) fn of(model: &mut Model, train: &Dataset, control: Control) -> Result<Vec<Favourites>> {
    let (hidden, all) = (model.config().network.layers.len(), train.unlabelled().unwrap_or(train));
    let count = ITEMS.min((model.frames_learned() / FRAMES_AN_ITEM) as usize).min(all.len());
    let Ok(engine) = model.engine() else { return Ok(Vec::new()) };
    if hidden < 2 || count == 0 || model.encoding().kind() != Kind::Pictures {
        return Ok(Vec::new());
    }
    let graph = engine.graph();
    let middle = |layer: usize| {
        let grid = graph.layers[layer].grid;
        (layer, grid.height / 2 * grid.width + grid.width / 2, grid.size)
    };
    let areas: Vec<_> = (2.max(hidden + 1 - LAYERS.min(hidden))..=hidden).map(middle).collect();
    let sample = all.select(&Vec::from_iter((0..count).map(|at| at * all.len() / count)));
    let frames = model.encode(&sample)?;

    // By area and neuron, each item that it won and its score.
    let mut wins: Vec<_> = areas.iter().map(|&(.., size)| vec![Vec::new(); size]).collect();
    for item in 0..frames.len() {
        control.check()?;
        let frame = Frame { label: None, reset: true, ..frames.frame(item) };
        let mut scores = vec![0.0; model.classes().len()];
        model.learner_mut().predict(&[frame], &mut scores);
        let engine = model.engine()?;
        for (&(layer, area, size), wins) in areas.iter().zip(&mut wins) {
            if let Some(winner) = engine.winners(layer)[area].map(|it| it as usize) {
                wins[winner].push((item, engine.scores(layer)[area * size + winner]));
            }
        }
    }

    let engine = model.engine()?;
    let draw = |((layer, area, _), wins): (_, Vec<Vec<(usize, f32)>>)| {
        let seen = receptive_field(engine.graph(), layer, area)?;
        let mut busiest: Vec<_> =
            wins.into_iter().enumerate().filter(|it| !it.1.is_empty()).collect();
        busiest.sort_by_key(|(_, won)| Reverse(won.len()));
        let neurons = busiest.into_iter().take(NEURONS).map(|(neuron, mut won)| {
            won.sort_by(|one, other| other.1.total_cmp(&one.1));
            let picture =
                |&(item, _): &_| crop(model.encoding().picture(frames.frame(item).values), &seen);
            (neuron, won.iter().take(PICTURES).map(picture).collect())
        });
        Some(Favourites {
            layer: engine.layer_name(layer),
            area,
            items: count,
            neurons: neurons.collect(),
        })
    };
    Ok(areas.into_iter().zip(wins).filter_map(draw).collect())
}

/// The rows and the columns of the input that can reach an area, if any can.
fn receptive_field(graph: &Graph, layer: usize, area: usize) -> Option<[Range<usize>; 2]> {
    let mut reached = vec![BTreeSet::new(); layer + 1];
    reached[layer].insert(area);
    // Projections are in the order of their destinations.
    let upwards = graph.projections.iter().filter(|it| it.source.index() < it.destination.index());
    for link in upwards.rev().filter(|it| it.destination.index() <= layer) {
        let feeds = |&source: &usize| {
            let is_reached = |area| reached[link.destination.index()].contains(&area);
            // A sparse field draws from all over its source.
            link.fields.scatter().is_some() || link.fields.readers(source).any(is_reached)
        };
        let sources: Vec<_> = (0..graph.layers[link.source].grid.areas()).filter(feeds).collect();
        reached[link.source.index()].extend(sources);
    }
    let width = graph.layers[0].grid.width;
    let span = |side: fn(usize, usize) -> usize| {
        let places = reached[0].iter().map(|&position| side(position, width));
        Some(places.clone().min()?..places.max()? + 1)
    };
    Some([span(|position, width| position / width)?, span(|position, width| position % width)?])
}

fn crop(whole: areanet_data::Picture, [rows, columns]: &[Range<usize>; 2]) -> Picture {
    let Shape { width, channels, .. } = whole.shape;
    let lines = whole.pixels.chunks(width * channels).skip(rows.start).take(rows.len());
    let pixels = lines.flat_map(|line| &line[columns.start * channels..columns.end * channels]);
    let shape = Shape { height: rows.len(), width: columns.len(), channels };
    let part = areanet_data::Picture { shape, pixels: pixels.copied().collect() };
    let part = part.resized(Size::of(shape).within(SIDE));
    Picture { shape: part.shape, pixels: part.pixels }
}
