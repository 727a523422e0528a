//! `areanet imagine`.

use std::path::PathBuf;

use areanet_data::replace::{Outlast, replace_file, require_not_input};
use areanet_experiment::{Drawing, Error, Half, Model};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use crate::console::{self, print};
use crate::failure::{Failure, Outcome};
use crate::options::picture_path;

/// The most pictures on a sheet.
const MOST_PICTURES: u16 = 1000;

#[derive(Args)]
pub struct Imagine {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// The class to draw [default: each class; with --given, the predicted one]
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    /// Pictures to complete: a file, a folder, or a named data set for its test part
    #[arg(long, value_name = "PATH")]
    given: Option<PathBuf>,
    /// The half of each given picture that is kept
    #[arg(long, value_name = "HALF", requires = "given", default_value = "top")]
    #[arg(value_parser = PossibleValuesParser::new(["top", "bottom", "left", "right"]).map(half))]
    keep: Half,
    /// The most pictures to draw
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_PICTURES)))]
    count: u16,
    /// The PNG to write, with ten pictures in a row
    #[arg(long, value_name = "FILE", default_value = "imagined.png")]
    #[arg(value_parser = picture_path("png"))]
    out: PathBuf,
    /// Print a line of JSON for each picture instead, as `areanet stream` reads them
    #[arg(long, conflicts_with = "out")]
    json: bool,
}

fn half(name: String) -> Half {
    match name.as_str() {
        "top" => Half::Top,
        "bottom" => Half::Bottom,
        "left" => Half::Left,
        _ => Half::Right,
    }
}

impl Imagine {
    pub fn execute(self) -> Outcome {
        if !self.json {
            require_not_input(&self.out, self.given.iter().chain([&Model::file_at(&self.model)]))?;
        }
        let model = Model::load(&self.model, 1)?;
        model.require_classes()?;
        let drawings = self.draw(&model)?;
        let label = |drawing: &Drawing| &model.classes()[drawing.class as usize];
        if self.json {
            return drawings.iter().try_for_each(|drawing| {
                let (shape, pixels) = (drawing.picture.shape, &drawing.picture.pixels);
                let rows = pixels.chunks(shape.width * shape.channels);
                let rows: Vec<Vec<_>> =
                    rows.map(|it| it.chunks(shape.channels).collect()).collect();
                print(json!({"label": label(drawing), "frame": rows}).to_string())
            });
        }
        let pictures: Vec<_> = drawings.iter().map(|drawing| &drawing.picture).collect();
        replace_file(&self.out, &areanet_report::sheet_png(&pictures), Outlast::Kill)
            .map_err(|cause| Error::Write { path: self.out.clone(), cause })?;
        console::say(&format!("{} pictures are in {}", pictures.len(), self.out.display()));
        drawings.iter().try_for_each(|drawing| print(label(drawing)))
    }

    fn draw(&self, model: &Model) -> Outcome<Vec<Drawing>> {
        let classes = model.classes();
        let find = |name: &String| {
            model.class_named(name).ok_or_else(|| {
                let some = &classes[..classes.len().min(20)];
                Failure::BadInput(format!("the model has no class {name:?}; it has {some:?}"))
            })
        };
        let class = self.label.as_ref().map(find).transpose()?;
        let Some(path) = &self.given else {
            let wanted = class.map_or(0..classes.len() as u32, |class| class..class + 1);
            return wanted.take(self.count.into()).map(|it| Ok(model.imagine(it)?)).collect();
        };
        let data = console::watch(|control| model.read(path, &[], control))?;
        let first: Vec<_> = (0..data.len()).take(self.count.into()).collect();
        Ok(model.complete(&data.select(&first), self.keep, class)?)
    }
}
