//! A sweep: many runs of one config, each known by a hash of its config and its data.

mod grid;
mod job;
mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::files::{self, Outlast};
use crate::library::Library;
use crate::recipe::{Request, folder_name};
use crate::run::folder::RUNS;
use crate::run::work::Keep;
use crate::{Control, Error, Figures, Recipe, Result, Stage};
pub use grid::{Axis, Shard};
use job::{Ending, Job};
pub use results::Results;

pub(crate) const PLAN: &str = "sweep.json";
const RESULTS: &str = "results.csv";

/// The least time between two writes of `results.csv` while jobs run.
const RESULTS_PAUSE: Duration = Duration::from_secs(10);

/// Which jobs a sweep has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    /// What is varied.
    pub axes: Vec<Axis>,
    /// Whether the axes are taken side by side. Otherwise every combination is run.
    pub zip: bool,
    /// How many seeds each combination gets, counting up from its config's.
    pub seeds: u64,
}

/// What one process does of a sweep, and with how much of the machine.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    /// Jobs side by side.
    pub jobs: usize,
    /// Threads for each job.
    pub threads: usize,
    /// Its share of the jobs.
    pub shard: Shard,
}

/// `sweep.json`.
#[derive(Serialize, Deserialize)]
struct Plan {
    /// The varied paths, which are the first columns of `results.csv`.
    paths: Vec<String>,
    grid: Grid,
    keep_models: bool,
    #[serde(flatten)]
    request: Request,
}

/// A sweep and its folder, which several processes may share.
pub struct Sweep {
    folder: PathBuf,
    plan: Plan,
}

impl Sweep {
    /// A sweep in `out`; with none, in a folder under `runs` that the same recipe and paths
    /// find again.
    pub fn new(recipe: &Recipe, grid: Grid, out: Option<&Path>) -> Result<Self> {
        let paths: Vec<_> = grid.axes.iter().map(|axis| axis.path.clone()).collect();
        let named = || {
            let keys = paths.iter().filter_map(|path| path.rsplit('.').next());
            let words: Vec<_> = [recipe.name()].into_iter().chain(keys.map(String::from)).collect();
            Path::new(RUNS).join(format!("sweep-{}", folder_name(&words.join("-"))))
        };
        let folder = out.map_or_else(named, Path::to_owned);
        // In this order, because another shard may be writing the plan at this very moment.
        if files::holds_files(&folder) && !folder.join(PLAN).exists() {
            return Err(Error::in_file(&folder, "it holds files but no sweep; give another --out"));
        }
        Ok(Self {
            folder,
            plan: Plan { paths, grid, keep_models: false, request: recipe.request()? },
        })
    }

    /// The sweep that was last started in `folder`.
    pub fn resume(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.to_owned(), plan: files::read_json(&folder.join(PLAN))? })
    }

    /// Whether each job leaves a whole run folder. Otherwise it keeps its config and figures.
    pub fn keep_models(mut self, keep: bool) -> Self {
        self.plan.keep_models = keep;
        self
    }

    /// Where the sweep's files go.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Checks every job, runs those of the shard that are not finished, and writes `results.csv`.
    ///
    /// A job that fails is a row with its reason. When stopped, the jobs in hand write checkpoints.
    pub fn run(&self, resources: Resources, control: Control) -> Result<Results> {
        let library = Arc::new(Library::default());
        let base = self.plan.request.settle(&library, resources.threads, control)?;
        let jobs = job::plan(&base, &self.plan.grid, &self.folder, &library, control)?;
        let plan = files::json_text(&self.plan)?;
        files::create_folder(&self.folder)?;
        files::replace(&self.folder.join(PLAN), plan.as_bytes(), Outlast::PowerCut)?;

        let share = job::share(&jobs, resources.shard);
        let endings = self.work_through(&jobs, &share, &library, resources, control);
        let rows = self.write_results(&jobs)?;
        control.check()?;
        let count = |kind| endings.iter().filter(|&&ending| ending == kind).count();
        Ok(Results {
            paths: self.plan.paths.clone(),
            rows,
            jobs: jobs.len(),
            ran: count(Ending::Ran),
            reused: count(Ending::Reused),
            failed: count(Ending::Failed),
        })
    }

    /// Does `work` while no other process writes the sweep's results.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let lock = files::lock_file(&self.folder)?;
        lock.lock().map_err(Error::writing(&self.folder))?;
        Ok(work())
    }

    fn work_through(
        &self,
        jobs: &[Job],
        share: &[&Job],
        library: &Arc<Library>,
        resources: Resources,
        control: Control,
    ) -> Vec<Ending> {
        let keep = if self.plan.keep_models { Keep::Everything } else { Keep::Figures };
        let (queue, endings) = (Mutex::new(share.iter()), Mutex::new(Vec::new()));
        let results_due = Mutex::new(Instant::now() + RESULTS_PAUSE);
        let next = || control.check().ok().and_then(|()| queue.lock().next());
        let worker = || {
            while let Some(job) = next() {
                let ending = job.run(library, keep, resources.threads, control);
                let mut endings = endings.lock();
                endings.push(ending);
                control.progress(Stage::Sweeping, endings.len() as u64, share.len() as u64);
                drop(endings);
                if let Some(mut due) = results_due.try_lock().filter(|due| **due <= Instant::now())
                {
                    let began = Instant::now();
                    // Only for those who look on meanwhile: the last write reports any error.
                    self.write_results(jobs).ok();
                    *due = Instant::now() + RESULTS_PAUSE.max(100 * began.elapsed());
                }
            }
        };
        control.progress(Stage::Sweeping, 0, share.len() as u64);
        std::thread::scope(|scope| {
            for _ in 1..resources.jobs.min(share.len()) {
                scope.spawn(worker);
            }
            worker();
        });
        endings.into_inner()
    }

    /// Reads and writes under one lock, so the shard that writes last has seen every other's jobs.
    fn write_results(&self, jobs: &[Job]) -> Result<Vec<Figures>> {
        self.exclusively(|| {
            let rows = results::rows(jobs);
            let csv = results::to_csv(&self.plan.paths, &rows);
            files::replace(&self.folder.join(RESULTS), &csv, Outlast::Kill).map(|()| rows)
        })?
    }
}
