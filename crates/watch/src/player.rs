//! The model that is watched: it learns its stream, and is then shown test items for ever.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use areanet_data::{Dataset, Frame};
use areanet_experiment::{
    Control, Error, Event, Follower, Model, Onlooker, Result, RunningSurprise, Training,
};
use serde::Serialize;
use serde_json::json;

use crate::command::{Command, Job, Look, Reply};
use crate::curves::{Mean, Point};
use crate::dials::Dials;
use crate::items::{PATIENCE, items_for, items_of, mixed, score};
use crate::pace::{Pace, Rate, Turn};
use crate::scene::{Scene, Sight};
use crate::subject::Subject;

/// At full pace, learning gets so many times as long as the page has just taken.
const LEARNING_PER_LOOK: u32 = 50;
/// The frames a second at which a trained model is shown test items: at first, and at most.
const TEST_RATES: [usize; 2] = [2, 30];
/// How often a run's folder is looked at.
const POLL: Duration = Duration::from_millis(500);
/// A run gets so many times as long as its last checkpoint took to test, before the next is read.
const RUN_PER_TEST: u32 = 30;
/// A training's curves get at least so many points, and begin with points of at most so many frames.
const POINTS: usize = 60;
const LONGEST_STRETCH: usize = 100;
/// The test items that show at once what each neuron wins.
const FIRST_ITEMS: usize = 300;

/// The end of a training.
pub struct Finished {
    /// The frames that it learned.
    pub frames: usize,
    /// The time that took, with every pause.
    pub seconds: f64,
    /// As `model_digest` in a run's summary.
    pub digest: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    /// For a run's first checkpoint.
    #[default]
    Waiting,
    Learning,
    /// Testing the latest checkpoint of a run.
    Following,
    Testing,
}

/// What the page is told beside the scene.
#[derive(Default, Serialize)]
struct Status {
    phase: Phase,
    /// The frames that have been learned, and of how many.
    frames: usize,
    total: usize,
    can_restart: bool,
    /// On the test items, and how many those are.
    accuracy: Option<f64>,
    items: usize,
    /// Why there are none.
    no_items: Option<String>,
}

pub struct Player {
    jobs: Receiver<Job>,
    threads: usize,
    status: Status,
    scene: Scene,
    pace: Pace,
    /// The rate that the user chose for training.
    rate: Option<Rate>,
    /// At full pace, the page is not answered before this.
    next_look: Instant,
    running_surprise: RunningSurprise,
    /// That of the first frame of the batch in hand.
    surprise: Option<f32>,
    /// The sliders that have been moved since the training.
    dials: Dials,
    /// The trained model as it was before that, and its test items.
    trained: Option<(Vec<u8>, Option<Arc<Dataset<'static>>>)>,
    restart: Arc<AtomicBool>,
}

impl Player {
    pub fn new(jobs: Receiver<Job>, rate: Option<Rate>, threads: usize) -> Self {
        Self {
            jobs,
            threads,
            status: Status::default(),
            scene: Scene::default(),
            pace: Pace::new(rate.unwrap_or(Rate::of(TEST_RATES[0]))),
            rate,
            next_look: Instant::now(),
            running_surprise: RunningSurprise::default(),
            surprise: None,
            dials: Dials::default(),
            trained: None,
            restart: Arc::default(),
        }
    }

    pub fn play(
        mut self,
        subject: Subject,
        on_note: &(dyn Fn(&str) + Sync),
        on_finish: &dyn Fn(Finished),
    ) -> Result<()> {
        let on_event = |event: Event| {
            if let Event::Note(note) = event {
                on_note(note);
            }
        };
        let control = Control { stop: None, on_event: Some(&on_event) };
        match subject {
            Subject::Config(training) => loop {
                self.train(&training, control, on_finish)?;
                self = Self::new(self.jobs, self.rate, self.threads);
            },
            Subject::Saved(model, items) => {
                self.status.frames = model.frames_learned() as usize;
                let items = self.keep(*items);
                self.test(*model, items, Phase::Testing, &mut || Ok(None)).map(drop)
            }
            Subject::Run(follower, test) => self.follow(follower, test.as_deref(), control),
        }
    }

    /// Trains and then tests, until the page asks for a new start.
    fn train(
        &mut self,
        training: &Training,
        control: Control,
        on_finish: &dyn Fn(Finished),
    ) -> Result<()> {
        self.status = Status { phase: Phase::Learning, can_restart: true, ..Status::default() };
        let (restart, began) = (Arc::clone(&self.restart), Instant::now());
        let control = Control { stop: Some(&restart), ..control };
        let model = match training.train(self.threads, control, self) {
            Err(Error::Stopped) => return Ok(()),
            model => model?,
        };
        let (frames, seconds) = (self.status.frames, began.elapsed().as_secs_f64());
        on_finish(Finished { frames, seconds, digest: model.digest() });
        (self.pace.rate, self.dials) = (Rate::of(TEST_RATES[0]), Dials::default());
        let items = self.keep(items_of(training));
        self.test(model, items, Phase::Testing, &mut || Ok(None)).map(drop)
    }

    /// Tests each model that a run leaves in its folder.
    fn follow(&mut self, mut run: Follower, test: Option<&Path>, control: Control) -> Result<()> {
        let mut model = loop {
            if let Some(model) = run.next_model(self.threads)? {
                break model;
            }
            let until = Instant::now() + POLL;
            while let Ok((command, reply_to)) =
                self.jobs.recv_timeout(until.saturating_duration_since(Instant::now()))
            {
                _ = reply_to.send(match command {
                    Command::Look(_) => Ok(Reply::View(json!({"status": self.status}))),
                    _ => Err(Error::Input("the run has not yet saved a checkpoint".into())),
                });
            }
        };
        model.engine()?;
        let (items, threads) = (self.keep(items_for(&model, test, control)), self.threads);
        loop {
            self.scene.curves.read(&run.metrics());
            self.status.frames = model.frames_learned() as usize;
            let phase = if run.is_finished() { Phase::Testing } else { Phase::Following };
            match self.test(model, items.clone(), phase, &mut || run.next_model(threads))? {
                Some(later) => model = later,
                None => return Ok(()),
            }
        }
    }

    fn keep(&mut self, items: Result<Dataset<'static>>) -> Option<Arc<Dataset<'static>>> {
        self.status.no_items = items.as_ref().err().map(Error::to_string);
        items.ok().map(Arc::new)
    }

    /// Shows `items` round and round, until there is a `later` model or a new start.
    fn test(
        &mut self,
        mut model: Model,
        items: Option<Arc<Dataset<'static>>>,
        phase: Phase,
        later: &mut dyn FnMut() -> Result<Option<Model>>,
    ) -> Result<Option<Model>> {
        let began = Instant::now();
        (self.status.phase, self.trained) = (phase, Some((model.to_bytes()?, items.clone())));
        self.tune(&mut model, self.dials)?;
        let frames = items.as_deref().map(|items| model.encode(items)).transpose()?;
        let frames = frames.as_ref().map(mixed).unwrap_or_default();
        let sampling = Instant::now();
        for &frame in frames.iter().take(FIRST_ITEMS).take_while(|_| sampling.elapsed() < PATIENCE)
        {
            self.sample(&mut model, frame)?;
        }
        let (mut shown, next_model) = (0, began + RUN_PER_TEST * began.elapsed());
        while !self.restart.load(Relaxed) {
            let frame = frames.get(shown % frames.len().max(1)).copied();
            if self.wait(&mut model, frame, Some(Instant::now() + POLL)) > 0
                && let Some(frame) = frame
            {
                let surprise = Mean::of(self.sample(&mut model, frame)?);
                let (accuracy, size) =
                    (Mean::of(self.status.accuracy.map(|it| it as f32)), model.size());
                let connections = size.live_connections;
                self.scene.curves.show(Point { frames: 1, accuracy, surprise, connections });
                // What a clip carries over must move on.
                let mut scores = vec![0.0; model.classes().len()];
                model.learner_mut().predict(&[frame], &mut scores);
                shown += 1;
            }
            if Instant::now() >= next_model
                && let Some(later) = later()?
            {
                return Ok(Some(later));
            }
        }
        Ok(None)
    }

    /// Notes who wins a frame, and gives its surprise.
    fn sample(&mut self, model: &mut Model, frame: Frame) -> Result<Option<f32>> {
        let is_learned = self.status.phase == Phase::Learning;
        let sight = Sight::of(model, frame, is_learned, &Look::default())?;
        let running = self.running_surprise.judge(model, &sight.glance.preview, true);
        let surprise = sight.surprise().or(running.map(|it| it.surprise));
        self.scene.remember(model, sight);
        Ok(surprise)
    }

    /// Answers the page until frames are due, and says how many. At the `deadline` there are none.
    fn wait(
        &mut self,
        model: &mut Model,
        frame: Option<Frame>,
        deadline: Option<Instant>,
    ) -> usize {
        while !self.restart.load(Relaxed) {
            let began = Instant::now();
            if deadline.is_some_and(|deadline| began >= deadline) {
                return 0;
            }
            if self.status.phase != Phase::Learning {
                let most = Rate::of(TEST_RATES[1]).0;
                self.pace.rate.0 = self.pace.rate.0.or(most).min(most);
            }
            match self.pace.turn() {
                Turn::Wait(time) => {
                    if let Ok(job) = self.jobs.recv_timeout(time.min(POLL)) {
                        self.answer(model, frame, job);
                    }
                }
                // A learner that has no time to spare still answers now and then.
                Turn::Frames(count) => {
                    if !self.pace.is_paused
                        && began >= self.next_look
                        && let Ok(job) = self.jobs.try_recv()
                    {
                        let is_look = matches!(job.0, Command::Look(_));
                        self.answer(model, frame, job);
                        let cost = if is_look { began.elapsed() } else { Duration::ZERO };
                        self.next_look = began + LEARNING_PER_LOOK * cost;
                    }
                    return if self.pace.is_paused { 1 } else { count };
                }
            }
        }
        usize::MAX
    }

    fn answer(&mut self, model: &mut Model, frame: Option<Frame>, (command, reply_to): Job) {
        let mut reply = Ok(Reply::Done);
        match command {
            Command::Look(look) => reply = self.look(model, frame, &look),
            Command::Pause(is_paused) => self.pace.is_paused = is_paused,
            Command::Step => (self.pace.is_paused, self.pace.has_step) = (true, true),
            Command::Pace(rate) => {
                self.pace.rate = rate;
                self.rate = (self.status.phase == Phase::Learning).then_some(rate).or(self.rate);
            }
            Command::Tune(dials) => reply = self.tune(model, dials).and(reply),
            Command::Restart => self.restart.store(self.status.can_restart, Relaxed),
            Command::Save => reply = model.to_bytes().map(Reply::Model),
        }
        // The page may have gone.
        _ = reply_to.send(reply);
    }

    fn look(&mut self, model: &mut Model, frame: Option<Frame>, look: &Look) -> Result<Reply> {
        let sight = match &look.picture {
            Some(picture) => Some(Sight::of_picture(model, picture, look)),
            None => {
                frame.map(|it| Sight::of(model, it, self.status.phase == Phase::Learning, look))
            }
        };
        let sight = sight.transpose()?;
        let mut view = self.scene.view(model, sight.as_ref(), look)?;
        if let Some(sight) = sight.filter(|it| it.surprise().is_none()) {
            let running = self.running_surprise.judge(model, &sight.glance.preview, false);
            view["answer"]["surprise"] = json!(running.map(|it| it.surprise));
        }
        view["status"] = json!(self.status);
        view["status"]["rate"] = json!(self.pace.rate);
        view["status"]["is_paused"] = json!(self.pace.is_paused);
        view["dials"] = json!(Dials::of(model));
        Ok(Reply::View(view))
    }

    fn tune(&mut self, model: &mut Model, dials: Dials) -> Result<()> {
        let Some((bytes, items)) = &self.trained else { return dials.apply(model) };
        let all = dials.or(self.dials);
        if dials.regrows(model) {
            let mut whole = Model::from_bytes(bytes, self.threads)?;
            all.apply(&mut whole)?;
            *model = whole;
        } else {
            dials.apply(model)?;
        }
        self.dials = all;
        if let Some(items) = items {
            let hits = score(model, &mixed(&model.encode(items)?));
            (self.status.accuracy, self.status.items) = (hits.value(), hits.count);
        }
        Ok(())
    }
}

impl Onlooker for Player {
    fn before(&mut self, model: &mut Model, next: Frame, total: usize) -> usize {
        if self.status.frames == 0 {
            self.status.total = total;
            self.scene.curves.stretch = LONGEST_STRETCH.min(total / POINTS);
            self.pace.rate = self.rate.unwrap_or(Rate::for_training(total));
        }
        let count = self.wait(model, Some(next), None);
        self.surprise = self.sample(model, next).ok().flatten();
        count
    }

    fn after(&mut self, model: &Model, frames: usize, labelled: usize, right: usize) {
        self.status.frames += frames;
        self.scene.curves.learn(Point {
            frames,
            accuracy: Mean { sum: right as f32, count: labelled },
            surprise: Mean::of(self.surprise),
            connections: model.size().live_connections,
        });
    }
}
