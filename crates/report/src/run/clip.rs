//! Test clips playing beside their predictions. The style sheet moves them, so no script is needed.

use areanet_experiment::record::{Details, Example};
use maud::html;

use super::details::class_name;
use super::mistakes::{confidence, true_class};
use crate::page::Section;
use crate::picture::thumbnail;
use crate::text::shorten;

const MOST_FRAMES: usize = 64;
const FRAME_SIDE: usize = 48;

pub fn section(details: &Details) -> Section {
    let frames = &details.clip[..details.clip.len().min(MOST_FRAMES)];
    Section::new("Clips", []).followed_by(html! {
        @if !frames.is_empty() {
            div.clip.wide style={ "--frames:" (frames.len()) } {
                div.screen { div.reel {
                    @for frame in frames {
                        div.frame {
                            div {
                                @if let Some(picture) = &frame.picture {
                                    img src=(thumbnail(picture, FRAME_SIDE)) alt="";
                                }
                            }
                            div {
                                small { "item " (shorten(&frame.item, 60)) }
                                b class=[verdict(frame)] { (class_name(details, frame.predicted)) }
                                small { (confidence(frame)) " sure" }
                                "true class: " (true_class(details, frame))
                            }
                        }
                    }
                } }
                div.timeline {
                    @for frame in frames { i class=[verdict(frame)] {} }
                    span.cursor {}
                }
                label { input type="checkbox" checked; " Play" }
                p.note { "The first test frames and their predictions: blue where right, orange where wrong." }
            }
        }
    })
}

fn verdict(frame: &Example) -> Option<&'static str> {
    frame.label.map(|class| if class == frame.predicted { "right" } else { "wrong" })
}
