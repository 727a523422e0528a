//! Settling frames side by side, where nothing that they read changes between them.

use std::ops::Range;

use areanet_rules::prefetch;
use parking_lot::Mutex;

use crate::crew::Crew;
use crate::engine::Input;
use crate::network::Network;
use crate::state::State;
use crate::tally::Counts;

/// The nanoseconds of work that a thread takes at a time.
const GRAIN: usize = 50_000;

/// A state for each thread.
pub(crate) struct States {
    states: Vec<State>,
    /// Which of them settled the latest frame.
    latest: usize,
}

impl States {
    pub fn new(network: &Network) -> Self {
        Self { states: vec![State::new(network)], latest: 0 }
    }

    /// The state that the next frame goes on from.
    pub fn latest(&self) -> &State {
        &self.states[self.latest]
    }

    pub fn latest_mut(&mut self) -> &mut State {
        self.states.swap(0, std::mem::take(&mut self.latest));
        &mut self.states[0]
    }

    /// Takes what each thread has counted.
    pub fn take_counts(&mut self) -> impl Iterator<Item = Counts> {
        self.states.iter_mut().map(|state| std::mem::take(&mut state.counts))
    }

    /// Settles a block of frames, whole clips to a thread. `observe` takes what is needed of each
    /// frame. The calling thread hands runs of results to `consume`, in order and with the first one's index,
    /// between its own frames.
    pub fn settle_block<T: Send + Sync>(
        &mut self,
        network: &Network,
        (inputs, first_frame): (&[Input], Option<u64>),
        results: &mut [T],
        crew: &Crew,
        observe: impl Fn(&mut State, usize, &mut T) + Sync,
        mut consume: impl FnMut(usize, &[T]) + Send,
    ) {
        let is_clamped = self.latest().shared.layers.iter().any(|layer| layer.is_clamped);
        let tasks = split(
            inputs,
            if is_clamped { inputs.len() } else { GRAIN.div_ceil(network.frame_cost()) },
        );
        let settle = |state: &mut State, task: Range<usize>, results: &mut [T], crew: &Crew| {
            // The leading thread wrote these lists. Fetched line by line, each would stall a helper.
            prefetch(&inputs[task.start..inputs.len().min(task.end + 1)]);
            prefetch(results);
            for (index, result) in task.zip(results) {
                if let Some(next) = inputs.get(index + 1) {
                    next.prefetch();
                }
                network.settle(
                    state,
                    &inputs[index],
                    first_frame.map(|first| first + index as u64),
                    crew,
                );
                observe(state, index, result);
            }
        };
        if tasks.len() == 1 {
            settle(self.latest_mut(), 0..inputs.len(), results, crew);
            return consume(0, results);
        }
        if inputs.first().is_some_and(|first| !first.reset) {
            self.latest_mut();
        }
        self.states.resize_with(self.states.len().max(crew.size()), || State::new(network));

        let mut rest = results;
        let mut queue = tasks.iter().enumerate().map(move |(number, task)| {
            (number, rest.split_off_mut(..task.len()).expect("a result for each frame"))
        });
        // The first task may go on from the latest frame, so it belongs to the first state.
        let first = queue.next();
        let (queue, latest) = (Mutex::new(queue), Mutex::new(0));
        let done: Vec<Mutex<Option<&[T]>>> = tasks.iter().map(|_| Mutex::new(None)).collect();
        let mut consumed = 0;
        let mut catch_up = || {
            while let Some(results) = done.get(consumed).and_then(|results| *results.lock()) {
                consume(tasks[consumed].start, results);
                consumed += 1;
            }
        };
        let mut lead = Some((first, &mut catch_up));
        let shares = self.states[..crew.size()]
            .iter_mut()
            .enumerate()
            .map(|(thread, state)| (thread, state, lead.take()));
        crew.each(shares, |(thread, state, mut lead)| {
            let mut first = lead.as_mut().and_then(|lead| lead.0.take());
            while let Some((number, results)) = first.take().or_else(|| queue.lock().next()) {
                settle(state, tasks[number].clone(), results, &Crew::default());
                *done[number].lock() = Some(results);
                if number + 1 == tasks.len() {
                    *latest.lock() = thread;
                }
                if let Some((_, catch_up)) = &mut lead {
                    catch_up();
                }
            }
        });
        catch_up();
        self.latest = latest.into_inner();
    }
}

/// Splits frames into runs of at least `grain`, each but the first starting from a cleared state.
fn split(inputs: &[Input], grain: usize) -> Vec<Range<usize>> {
    let (mut tasks, mut start) = (Vec::new(), 0);
    while start < inputs.len() {
        // Shorter runs towards the end let all threads finish together.
        let least = grain.min((inputs.len() - start).div_ceil(4).max(grain.div_ceil(4)));
        let least = if grain >= inputs.len() { grain } else { least };
        let end = (start + least..inputs.len())
            .find(|&index| inputs[index].reset)
            .unwrap_or(inputs.len());
        tasks.push(start..end);
        start = end;
    }
    tasks
}
