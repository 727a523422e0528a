//! A run: one config trained and tested in a folder, which outlasts a kill at any moment.

mod details;
mod favourites;
pub(crate) mod folder;
mod links;
mod numbers;
mod old_classes;
mod stored;
mod summary;
mod watched;
pub(crate) mod work;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::files::{self, Outlast};
use crate::library::Library;
use crate::recipe::Request;
use crate::{Control, Error, Recipe, Result, migration};
use folder::{CHECKPOINT, Folder, PLAN, SUMMARY, SWEEP_PLAN};
pub use old_classes::{Change, OldClasses};
pub use stored::Unfinished;
pub use summary::Summary;
pub use watched::{Follower, Training};
use work::{Keep, Work};

/// `run.json`: written before anything slow is done, so that there is always something to resume.
#[derive(Serialize, Deserialize)]
struct RunPlan {
    #[serde(flatten)]
    request: Request,
    /// The fingerprint of the inputs, once they have been read.
    inputs: Option<String>,
}

/// A run that holds its folder. No other process can write there until it is dropped.
pub struct Run {
    folder: Folder,
    plan: RunPlan,
    resumed: bool,
    /// Whether the folder is this run's own making.
    made_folder: bool,
}

impl Run {
    /// Begins a run in `out`, which must be new or empty; with none, in a new folder under `runs`.
    pub fn create(recipe: &Recipe, out: Option<&Path>) -> Result<Self> {
        let plan = RunPlan { request: recipe.request()?, inputs: None };
        let text = files::json_text(&plan)?;
        let made_folder = !out.is_some_and(Path::exists);
        let folder = out.map_or_else(|| Folder::claim_next(&recipe.name()), Folder::claim)?;
        folder.write(PLAN, text.as_bytes(), Outlast::PowerCut)?;
        Ok(Self { folder, plan, resumed: false, made_folder })
    }

    /// Takes up the run in `folder`, stopped or finished.
    pub fn resume(folder: &Path) -> Result<Self> {
        if !folder.join(PLAN).exists() {
            let problem = if folder.join(SWEEP_PLAN).exists() {
                "it holds a sweep; continue that with areanet sweep --resume"
            } else {
                "it has no run.json, so no run was begun there; give a run's folder"
            };
            return Err(Error::in_file(folder, problem));
        }
        let folder = Folder::lock(folder)?;
        let plan = files::read_record(&folder.path.join(PLAN))?;
        Ok(Self { folder, plan, resumed: true, made_folder: false })
    }

    /// Where the run's files go.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// Trains, tests and writes the folder. A finished run is left as it is.
    ///
    /// When stopped, it writes a checkpoint first. A new run that is refused leaves nothing behind.
    pub fn finish(mut self, threads: usize, control: Control) -> Result<Summary> {
        if let Some(summary) = self.folder.find(SUMMARY) {
            let summary = files::read_record(&summary)?;
            self.folder.remove(CHECKPOINT);
            control.note("this run is already finished");
            return Ok(summary);
        }
        let outcome = self.work(threads, control);
        let refused = matches!(outcome, Err(Error::Input(_) | Error::Other(_)));
        let learned =
            [CHECKPOINT, folder::MODEL].iter().any(|name| self.folder.find(name).is_some());
        if refused && !self.resumed && !learned {
            let path = self.folder.path.clone();
            self.folder.abandon();
            if self.made_folder {
                std::fs::remove_dir(path).ok();
            }
        }
        outcome
    }

    fn work(&mut self, threads: usize, control: Control) -> Result<Summary> {
        let library = Arc::new(Library::default());
        let request = &self.plan.request;
        // Reading is no part of the time of training, but choosing is.
        request.config.check()?;
        library.data(&request.config, control)?;
        let choosing = Instant::now();
        let config = request.settle(&library, threads, control)?;
        let choice_seconds = choosing.elapsed().as_secs_f64();
        let inputs = library.fingerprint(&config, control)?;
        match &self.plan.inputs {
            Some(earlier) if *earlier == inputs => {}
            Some(earlier) if *earlier == migration::inputs(&config, &library, control)? => {}
            Some(_) => {
                let problem = "the data, or the model given to --from, has changed since this run \
                               began, or another version of areanet read it otherwise; put it \
                               back as it was, or start a new run";
                return Err(Error::in_file(&self.folder.path, problem));
            }
            None => {
                let request = Request { config: config.clone(), choose: None };
                self.plan = RunPlan { request, inputs: Some(inputs) };
                self.folder.write_json(PLAN, &self.plan, Outlast::PowerCut)?;
            }
        }
        let (folder, resumed) = (&self.folder, self.resumed);
        Work {
            folder,
            config: &config,
            library: &library,
            keep: Keep::Everything,
            resumed,
            threads,
            choice_seconds,
        }
        .perform(control)
    }
}
