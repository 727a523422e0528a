//! Running clips side by side, where nothing that their frames read changes between them.

use parking_lot::Mutex;

use crate::workers::Workers;

/// A frame of a stream of clips.
pub trait Clipped: Send + Sync + Sized {
    /// Whether it needs nothing that the frame before left.
    fn starts_clip(&self) -> bool;

    /// Says that `frames` are next. Another core may have written them last.
    fn prefetch(frames: &[Self]);
}

/// A state for each thread.
pub struct States<S> {
    states: Vec<S>,
    /// Which of them ran the latest frame.
    latest: usize,
}

impl<S: Send> States<S> {
    /// With only the state of the calling thread.
    pub fn new(state: S) -> Self {
        Self { states: vec![state], latest: 0 }
    }

    /// The state that the next frame goes on from.
    pub fn latest(&self) -> &S {
        &self.states[self.latest]
    }

    /// The same, to change.
    pub fn latest_mut(&mut self) -> &mut S {
        &mut self.states[self.latest]
    }

    /// Every thread's state.
    pub fn all(&self) -> &[S] {
        &self.states
    }

    /// The same, to change.
    pub fn all_mut(&mut self) -> &mut [S] {
        &mut self.states
    }

    /// Runs `work` on each frame, with whole clips of about `grain` frames together to a thread.
    /// Frames that all go to one thread get the workers to share each of them. Between its own
    /// frames, the calling thread hands those that are done to `in_order`.
    pub fn run<F: Clipped>(
        &mut self,
        (frames, grain): (&mut [F], usize),
        workers: &Workers,
        new_state: impl Fn() -> S,
        work: impl Fn(&mut S, &mut F, &Workers) + Sync,
        mut in_order: impl FnMut(&[F]) + Send,
    ) {
        let run_task = |state: &mut S, task: &mut [F], workers: &Workers| {
            for index in 0..task.len() {
                F::prefetch(task.get(index + 1..index + 2).unwrap_or_default());
                work(state, &mut task[index], workers);
            }
        };
        if grain >= frames.len() || task_length(frames, grain) == frames.len() {
            run_task(self.latest_mut(), frames, workers);
            return in_order(frames);
        }
        if !frames[0].starts_clip() {
            self.states.swap(0, self.latest);
        }
        self.states.resize_with(self.states.len().max(workers.count()), new_state);

        let (mut rest, mut tasks) = (frames, Vec::new());
        while !rest.is_empty() {
            tasks.extend(rest.split_off_mut(..task_length(rest, grain)));
        }
        let done: Vec<Mutex<Option<&[F]>>> = tasks.iter().map(|_| Mutex::new(None)).collect();
        let mut queue = tasks.into_iter().enumerate();
        // The first task may go on from the latest frame, so it belongs to the first state.
        let first = queue.next();
        let (queue, latest, mut handed) = (Mutex::new(queue), Mutex::new(0), 0);
        let mut catch_up = || {
            while let Some(task) = done.get(handed).and_then(|task| *task.lock()) {
                in_order(task);
                handed += 1;
            }
        };
        let mut lead = Some((first, &mut catch_up));
        let threads = self.states[..workers.count()].iter_mut().enumerate();
        workers.each(threads.map(|thread| (thread, lead.take())), |((thread, state), mut lead)| {
            let mut first = lead.as_mut().and_then(|lead| lead.0.take());
            while let Some((number, task)) = first.take().or_else(|| queue.lock().next()) {
                F::prefetch(task);
                run_task(state, task, &Workers::default());
                *done[number].lock() = Some(task);
                if number + 1 == done.len() {
                    *latest.lock() = thread;
                }
                lead.iter_mut().for_each(|(_, catch_up)| catch_up());
            }
        });
        catch_up();
        self.latest = latest.into_inner();
    }
}

/// How many of `frames` the next task takes: whole clips, and fewer towards the end, so that all
/// threads finish together.
fn task_length(frames: &[impl Clipped], grain: usize) -> usize {
    let least = grain.min(frames.len().div_ceil(4).max(grain.div_ceil(4)));
    (least..frames.len()).find(|&index| frames[index].starts_clip()).unwrap_or(frames.len())
}
