//! `areanet inspect`.

use std::io::Write;
use std::path::{Path, PathBuf};

use areanet_experiment::inspect::{Description, Export};
use areanet_experiment::{Control, Model, Result, Setting};
use clap::Args;

use crate::console::{self, print};
use crate::failure::Outcome;
use crate::options::{READING, Threads, setting_in};

/// How many class names the text shows.
const NAMED_CLASSES: usize = 20;

#[derive(Args)]
pub struct Inspect {
    /// A model file, or the run folder that holds one
    model: PathBuf,
    /// Export weights.npz, connections.csv and pictures of the kernels to this new folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also export winners.csv, with each area's winner for each item of this data
    #[arg(long, value_name = "PATH", requires = "out")]
    winners: Option<PathBuf>,
    /// Change how that data is read, as in data.read.header=false; repeatable
    #[arg(long = "set", value_name = "PATH=VALUE", requires = "winners")]
    #[arg(value_parser = setting_in(&[READING]))]
    settings: Vec<Setting>,
    #[command(flatten)]
    threads: Threads,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub fn execute(self) -> Outcome {
        let mut model = Model::load(&self.model, self.threads.count())?;
        let description = Description::of(&model);
        if let Some(folder) = &self.out {
            console::watch(|control| self.export(&mut model, folder, control))?;
            console::say(&format!("exported to {}", console::pasteable(folder)));
        }
        if self.json { console::print_json(&description) } else { print_text(&description) }
    }

    fn export(&self, model: &mut Model, folder: &Path, control: Control) -> Result<()> {
        let data = self.winners.as_ref().map(|path| model.read(path, &self.settings, control));
        let (data, export) = (data.transpose()?, Export::begin(folder)?);
        if let Some(data) = &data {
            export.winners(model, data, control)?;
        }
        export.weights(model)?;
        if let Some(engine) = model.learner().engine() {
            export.connections(engine)?;
        }
        let sheets = model.learner().kernels();
        for (index, sheet) in sheets.iter().filter(|sheet| !sheet.kernels.is_empty()).enumerate() {
            let png = areanet_report::kernels_png(sheet);
            export.write(&format!("kernels-{index}.png"), |file| file.write_all(&png))?;
        }
        Ok(())
    }
}

fn print_text(model: &Description) -> Outcome {
    let line = |name: &str, text: &str| print(format!("{name:<15} {text}"));
    if !model.description.is_empty() {
        line("about", &model.description)?;
    }
    line("data", &model.encoding)?;
    let named = &model.classes[..model.classes.len().min(NAMED_CLASSES)];
    let more = if named.len() < model.classes.len() { " and more" } else { "" };
    line("classes", &format!("{}: {named:?}{more}", model.classes.len()))?;
    line("learned", &format!("{} frames, label rule {}", model.frames_learned, model.label_rule))?;
    for layer in &model.layers {
        let [down, across] = layer.areas;
        let rule = layer.rule.as_ref().map_or(String::new(), |rule| format!(", rule {rule}"));
        let links = layer.lateral_links.map_or(String::new(), |it| format!(", {it} lateral links"));
        line(&layer.name, &format!("{down}×{across} areas of {}{rule}{links}", layer.area_size))?;
    }
    for (index, rule) in model.heads.iter().enumerate() {
        line(&format!("head{index}"), &format!("rule {rule}"))?;
    }
    for weights in &model.weights {
        let all: u64 = weights.shape.iter().product();
        line(&weights.name, &format!("{} of {all} weights live", weights.live))?;
    }
    line("memory", &format!("{} bytes", model.graph_bytes))?;
    line("digest", &model.model_digest)
}
