//! Pictures of what the neurons of upper layers win, a row for each neuron.

use areanet_experiment::record::{Details, Favourites};
use maud::html;

use crate::chart::{Drawing, WIDTH, tenths};
use crate::page::Figure;
use crate::picture::thumbnail;
use crate::text::{counted, shorten};

const MOST_LAYERS: usize = 3;
/// Of neurons, and of pictures for each.
const MOST: usize = 8;
/// The room for a neuron's number.
const MARGIN: f64 = 28.0;
const SIDE: usize = 32;

pub fn figures(details: &Details) -> impl Iterator<Item = Figure> {
    let layers = details.favourites.iter().filter(|it| !it.neurons.is_empty());
    layers.take(MOST_LAYERS).map(|it| {
        let layer = shorten(&it.layer, 40);
        let note = format!(
            "A row for each of the busiest neurons in area {}, by number: the items that it won \
             best among {}, cut to what the area can see.",
            it.area,
            counted(it.items, "training item")
        );
        Figure::new(
            &format!("won-by-{layer}"),
            &format!("What {layer}’s neurons win"),
            &note,
            draw(it),
        )
    })
}

fn draw(favourites: &Favourites) -> Drawing {
    let (step, rows) = ((WIDTH - MARGIN) / MOST as f64, favourites.neurons.len().min(MOST));
    let body = html! {
        @for (row, (neuron, pictures)) in favourites.neurons[..rows].iter().enumerate() {
            @let top = row as f64 * step;
            text x=(MARGIN - 6.0) y=(tenths(top + step / 2.0 + 3.0)) text-anchor="end" font-size="11" { (neuron) }
            @for (column, picture) in pictures.iter().take(MOST).enumerate() {
                image x=(tenths(MARGIN + column as f64 * step)) y=(tenths(top + 2.0))
                    width=(step - 2.0) height=(step - 4.0) href=(thumbnail(picture, SIDE))
                    image-rendering="optimizeSpeed" style="image-rendering:pixelated" {}
            }
        }
    };
    Drawing { width: WIDTH, height: rows as f64 * step, body }
}
