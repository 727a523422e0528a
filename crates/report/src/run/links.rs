//! The graph of lateral links, with each neuron as a picture of what it wins.

use areanet_experiment::record::{Details, LinkedGroup};
use maud::html;

use super::details::class_name;
use crate::chart::{Drawing, WIDTH, tenths};
use crate::page::{Figure, Section};
use crate::picture::thumbnail;
use crate::text::{counted, shorten};

const HEIGHT: f64 = 300.0;
/// The side of a neuron's picture.
const SIDE: f64 = 34.0;
const ROUNDS: usize = 300;

pub fn section(details: &Details) -> Section {
    let figure = |(number, group): (usize, &LinkedGroup)| {
        let name = group.neurons.first().and_then(|it| it.class).map(|it| class_name(details, it));
        let name = name.map(|name| format!(": {name}")).unwrap_or_default();
        let note = format!(
            "{:.1}% of the items. Each of these {} is shown as the item that matches it best, \
             and a thicker link is a stronger one.",
            100.0 * group.share,
            counted(group.neurons.len(), "neuron")
        );
        let title = format!("Group {number}{name}");
        Figure::new(&format!("links-{number}"), &title, &note, draw(details, group))
    };
    Section::new("Lateral links", details.links.iter().enumerate().map(figure))
}

fn draw(details: &Details, group: &LinkedGroup) -> Drawing {
    let places = lay_out(group);
    let strongest = group.links.iter().map(|link| link.2).fold(1e-9, f32::max);
    let body = html! {
        @for &(one, other, weight) in &group.links {
            @let ([x1, y1], [x2, y2]) = (places[one].map(tenths), places[other].map(tenths));
            line x1=(x1) y1=(y1) x2=(x2) y2=(y2) stroke="currentColor" stroke-opacity="0.55"
                stroke-width=(tenths(0.4 + 3.0 * f64::from(weight / strongest))) {}
        }
        @for (neuron, [x, y]) in group.neurons.iter().zip(places) {
            @let class = neuron.class.map(|it| format!(": {}", class_name(details, it)));
            g {
                title { (shorten(&neuron.item, 60)) (class.unwrap_or_default()) }
                @if let Some(picture) = &neuron.picture {
                    image x=(tenths(x - SIDE / 2.0)) y=(tenths(y - SIDE / 2.0)) width=(SIDE)
                        height=(SIDE) href=(thumbnail(picture, SIDE as usize)) {}
                } @else {
                    circle cx=(tenths(x)) cy=(tenths(y)) r=(SIDE / 2.0) fill="#1f6fc5" {}
                    text x=(tenths(x)) y=(tenths(y + 4.0)) text-anchor="middle" fill="#fff"
                        font-size="10" { (shorten(&neuron.item, 5)) }
                }
            }
        }
    };
    Drawing { width: WIDTH, height: HEIGHT, body }
}

/// Where each neuron goes. Links pull, all neurons push each other away, and the frame holds them.
fn lay_out(group: &LinkedGroup) -> Vec<[f64; 2]> {
    let (count, frame) = (group.neurons.len(), [WIDTH, HEIGHT]);
    let on_a_circle = |index: usize| {
        let (sin, cos) = (std::f64::consts::TAU * index as f64 / count as f64).sin_cos();
        [WIDTH * (0.5 + 0.3 * cos), HEIGHT * (0.5 + 0.3 * sin)]
    };
    let mut places: Vec<_> = (0..count).map(on_a_circle).collect();
    for round in 0..ROUNDS {
        let longest_step = 30.0 * (1.0 - round as f64 / ROUNDS as f64);
        for own in 0..count {
            let mut force = [0.0; 2];
            for other in (0..count).filter(|&other| other != own) {
                let gap = [0, 1].map(|axis| places[own][axis] - places[other][axis]);
                let distance = gap[0].hypot(gap[1]).max(1.0);
                let ends = (own.min(other), own.max(other));
                let is_linked = group.links.iter().any(|link| (link.0, link.1) == ends);
                let pull = if is_linked { 0.04 * distance } else { 0.0 };
                // Steep at close range, so that no picture hides another.
                let push = 40.0 / distance + (1.6 * SIDE - distance).max(0.0);
                [0, 1].iter().for_each(|&axis| force[axis] += (push - pull) * gap[axis] / distance);
            }
            let scale = longest_step / force[0].hypot(force[1]).max(30.0);
            for axis in 0..2 {
                let moved = places[own][axis] + scale * force[axis];
                places[own][axis] = moved.clamp(SIDE / 2.0, frame[axis] - SIDE / 2.0);
            }
        }
    }
    places
}
