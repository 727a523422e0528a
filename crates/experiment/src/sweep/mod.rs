//! A sweep: many runs of one config, each known by a hash of its config and its data.

mod job;
mod results;
mod variations;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use areanet_data::replace::require_not_input;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::files::{self, LOCK, Lock, Outlast};
use crate::library::Library;
use crate::recipe::{Request, folder_name};
use crate::run::folder::{RUNS, SWEEP_PLAN};
use crate::run::work::Keep;
use crate::{Control, Error, Figures, Recipe, Result, Stage};
pub(crate) use job::job_id;
use job::{Ending, Job};
pub use results::{Results, Seeds};
pub use variations::{Axis, Shard, Variations};

const RESULTS: &str = "results.csv";
const REPORT: &str = "report.html";
/// The subfolder for the plans that are kept by name.
const PLANS: &str = "plans";

/// The least time between two writes of `results.csv` while jobs run.
const RESULTS_PAUSE: Duration = Duration::from_secs(10);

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
struct SweepPlan {
    /// The varied paths, which are the first columns of `results.csv`.
    paths: Vec<String>,
    grid: Variations,
    keep_models: bool,
    #[serde(flatten)]
    request: Request,
}

/// A sweep and its folder, which several processes may share.
pub struct Sweep {
    folder: PathBuf,
    plan: SweepPlan,
    /// Where a copy of the plan is kept, which no other sweep in the folder replaces.
    own_plan: Option<PathBuf>,
}

impl Sweep {
    /// A sweep in `out`; with none, in a folder under `runs` that the same recipe and paths
    /// find again.
    pub fn new(recipe: &Recipe, grid: Variations, out: Option<&Path>) -> Result<Self> {
        let paths: Vec<_> = grid.axes.iter().map(|axis| axis.path.clone()).collect();
        let named = || {
            let keys = paths.iter().filter_map(|path| path.rsplit('.').next());
            let words: Vec<_> = [recipe.name()].into_iter().chain(keys.map(String::from)).collect();
            Path::new(RUNS).join(format!("sweep-{}", folder_name(&words.join("-"))))
        };
        let folder = out.map_or_else(named, Path::to_owned);
        // In this order, because another shard may be writing the plan at this very moment.
        if files::holds_files(&folder) && !folder.join(SWEEP_PLAN).exists() {
            return Err(Error::in_file(&folder, "it holds files but no sweep; give another --out"));
        }
        let request = recipe.request()?;
        let data = &request.config.data;
        let inputs = [
            &recipe.config,
            &data.train,
            &data.test,
            &data.test_labels_file,
            &data.read.labels_file,
        ];
        // A data folder may hold the sweep's folder, whose files are not read from there.
        let inputs: Vec<_> = inputs.into_iter().flatten().filter(|it| !it.is_dir()).collect();
        for output in [SWEEP_PLAN, RESULTS, REPORT] {
            require_not_input(&folder.join(output), &inputs)?;
        }
        let plan = SweepPlan { paths, grid, keep_models: false, request };
        Ok(Self { folder, plan, own_plan: None })
    }

    /// The sweep that was last started in the folder `path`, or that of a plan which
    /// [`keep_plan`](Self::keep_plan) left at `path`.
    pub fn resume(path: &Path) -> Result<Self> {
        let (folder, plan) = if path.is_file() {
            let plans = path.parent().filter(|plans| plans.ends_with(PLANS));
            let problem = "expected a sweep's folder, or a file in its subfolder `plans`";
            let folder = plans.and_then(Path::parent);
            (folder.ok_or_else(|| Error::in_file(path, problem))?, path.to_owned())
        } else {
            (path, path.join(SWEEP_PLAN))
        };
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        Ok(Self { folder: folder.to_owned(), plan: files::read_record(&plan)?, own_plan: None })
    }

    /// Also keeps the plan as `plans/NAME.json`, so that this very sweep can be resumed after
    /// others have been started in its folder.
    pub fn keep_plan(mut self, name: &str) -> Result<Self> {
        if name.is_empty() || folder_name(name) != name {
            return Err(Error::Input(format!(
                "the plan's name is {name:?}; expected up to 48 letters, digits, `-` and `_`"
            )));
        }
        self.own_plan = Some(self.folder.join(PLANS).join(format!("{name}.json")));
        Ok(self)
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
        files::replace(&self.folder.join(SWEEP_PLAN), plan.as_bytes(), Outlast::PowerCut)?;
        if let Some(path) = &self.own_plan {
            files::create_folder(&self.folder.join(PLANS))?;
            files::replace(path, plan.as_bytes(), Outlast::PowerCut)?;
        }

        let share = job::share(&jobs, resources.shard);
        let endings = self.work_through(&jobs, &share, &library, resources, control);
        let mut rows = self.write_results(&jobs)?;
        // Where there are no locks, this may have replaced the newer results of another shard.
        while resources.shard != Shard::ALL && results::rows(&jobs) != rows {
            rows = self.write_results(&jobs)?;
        }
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
        let _lock = Lock::take(&self.folder.join(LOCK)).map_err(Error::writing(&self.folder))?;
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
