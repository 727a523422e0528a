//! The page that runs and sweeps share: headline figures, then sections of charts.

use maud::{DOCTYPE, Html, html};

use crate::chart::Drawing;
use crate::text::shorten;

/// The page has no script, and the browser is told to load nothing from outside it.
const CONTENT_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub struct Report {
    /// `run`, `sweep`, `stream` or `comparison`.
    pub kind: &'static str,
    pub subtitle: String,
    /// What the reader must know before the figures.
    pub warnings: Vec<String>,
    pub cards: Vec<Card>,
    pub sections: Vec<Section>,
    /// The main charts in one picture, which is saved but not shown.
    pub overview: Option<Drawing>,
}

/// A headline figure.
pub struct Card {
    pub label: &'static str,
    pub value: String,
    pub note: String,
}

/// A heading with its figures, and then anything else. An empty one is left out.
pub struct Section {
    title: String,
    pub figures: Vec<Figure>,
    rest: Html,
}

pub struct Figure {
    /// Names its file, and so is unique in a report.
    pub name: String,
    pub title: String,
    pub note: String,
    pub drawing: Drawing,
}

impl Section {
    pub fn new(title: impl Into<String>, figures: impl IntoIterator<Item = Figure>) -> Self {
        Self { title: title.into(), figures: figures.into_iter().collect(), rest: html! {} }
    }

    pub fn followed_by(self, rest: Html) -> Self {
        Self { rest, ..self }
    }

    fn is_empty(&self) -> bool {
        self.figures.is_empty() && self.rest.clone().into_string().is_empty()
    }
}

impl Figure {
    pub fn new(name: &str, title: &str, note: &str, drawing: Drawing) -> Self {
        Self { name: name.into(), title: title.into(), note: note.into(), drawing }
    }

    /// Names come partly from the folder's files, so only plain characters reach the path.
    pub fn file_name(&self) -> String {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        self.name.chars().take(160).map(plain).chain(".svg".chars()).collect()
    }

    fn html(&self) -> Html {
        html! {
            figure {
                h3 { (self.title) }
                (self.drawing.inline(&self.title))
                figcaption { (self.note) }
            }
        }
    }
}

impl Report {
    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.sections.iter().flat_map(|section| &section.figures)
    }

    pub fn html(&self, name: &str) -> String {
        let sections = self.sections.iter().filter(|section| !section.is_empty()).enumerate();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                    link rel="icon" href="data:,";
                    title { (name) " · areanet " (self.kind) }
                    style { (Html::from_already_escaped_const(include_str!("page.css"))) }
                }
                body {
                    header {
                        p.kind { "areanet " (self.kind) }
                        h1 { (name) }
                        p { (self.subtitle) }
                    }
                    @for warning in &self.warnings {
                        p.warning { b { "Warning: " } (shorten(warning, 600)) }
                    }
                    dl.cards {
                        @for card in &self.cards {
                            div { dt { (card.label) } dd { b { (card.value) } (card.note) } }
                        }
                    }
                    nav {
                        @for (index, section) in sections.clone() {
                            a href={ "#section-" (index) } { (section.title) }
                        }
                    }
                    main {
                        @for (index, section) in sections {
                            section id={ "section-" (index) } {
                                h2 { (section.title) }
                                div.figures {
                                    @for figure in &section.figures { (figure.html()) }
                                    (section.rest)
                                }
                            }
                        }
                    }
                    @if matches!(self.kind, "run" | "sweep") {
                        footer { "Each chart is also saved as SVG, in the folder charts beside this page." }
                    }
                }
            }
        };
        page.into_string()
    }
}
