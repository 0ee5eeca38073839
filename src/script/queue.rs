//! Runs scripts in the background, in batches.
//!
//! Each script has a queue and threads of its own, so a slow one holds up only itself. A call that
//! is already queued or running is not run again: all who asked for it share the result.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::ConditionCache;
use super::pool::Pool;
use super::protocol::worker_failure;
use super::request::{CallId, Evaluation, Request};

const THREADS_PER_SCRIPT: usize = 2;
const BATCH_CALLS: usize = 64;
/// A worker holds a whole batch, within the memory that one script may use.
const BATCH_BYTES: usize = 256 * 1024;

pub type Answers = HashMap<CallId, Arc<Evaluation>>;

#[derive(Debug)]
pub struct Queue {
    pub pool: Pool,
    pub cache: ConditionCache,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Each script's lane, by the script's text.
    lanes: HashMap<String, Lane>,
    /// The submissions that wait for each call which is queued or running.
    submissions: HashMap<CallId, Vec<Arc<Mutex<Submission>>>>,
}

/// The queued calls of one script, and how many threads work on them.
#[derive(Debug, Default)]
struct Lane {
    waiting: VecDeque<Request>,
    threads: usize,
}

/// One call of [`Queue::submit`], which collects its answers.
struct Submission {
    answers: Answers,
    missing: usize,
    when_done: Option<Box<dyn FnOnce(Answers) + Send>>,
}

impl fmt::Debug for Submission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a submission that lacks {} answers", self.missing)
    }
}

impl Queue {
    pub fn new(pool: Pool) -> Self {
        Self { pool, cache: ConditionCache::default(), state: Mutex::default() }
    }

    /// Calls `when_done` on another thread, once all of `requests` have been run.
    pub fn submit(
        self: &Arc<Self>,
        requests: Vec<Request>,
        when_done: impl FnOnce(Answers) + Send + 'static,
    ) {
        let submission = Arc::new(Mutex::new(Submission {
            answers: Answers::new(),
            missing: requests.len(),
            when_done: Some(Box::new(when_done)),
        }));
        let mut new_threads = Vec::new();
        let mut state = self.state.lock();
        for request in requests {
            let submissions = state.submissions.entry(request.id).or_default();
            submissions.push(submission.clone());
            if submissions.len() > 1 {
                continue;
            }
            let source = request.call().source.to_owned();
            let lane = state.lanes.entry(source.clone()).or_default();
            lane.waiting.push_back(request);
            if lane.threads < THREADS_PER_SCRIPT {
                lane.threads += 1;
                new_threads.push(source);
            }
        }
        drop(state);
        for source in new_threads {
            self.start_thread(&source);
        }
    }

    fn start_thread(self: &Arc<Self>, source: &str) {
        let queue = self.clone();
        let lane = source.to_owned();
        let thread = std::thread::Builder::new().name("scripts".into());
        if let Err(error) = thread.spawn(move || queue.run_lane(&lane)) {
            // No thread will come, so the calls fail rather than wait for ever.
            let failure = Arc::new(Evaluation::failed(worker_failure(&error)));
            while let Some(batch) = self.next_batch(source) {
                for request in &batch {
                    self.answer(request, &failure);
                }
            }
        }
    }

    fn run_lane(&self, source: &str) {
        while let Some(batch) = self.next_batch(source) {
            let mut to_run = Vec::new();
            for request in batch {
                match self.cache.get(&request.call()) {
                    Some(evaluation) => self.answer(&request, &evaluation),
                    None => to_run.push(request),
                }
            }
            let calls: Vec<_> = to_run.iter().map(Request::call).collect();
            self.pool.run(&calls, |index, evaluation| {
                let evaluation = Arc::new(evaluation);
                self.cache.insert(&calls[index], &evaluation);
                self.answer(&to_run[index], &evaluation);
            });
        }
    }

    /// Takes this thread's share of a lane. If nothing is left, the thread is counted out and must end.
    fn next_batch(&self, source: &str) -> Option<Vec<Request>> {
        let mut state = self.state.lock();
        let lane = state.lanes.get_mut(source)?;
        let share = lane.waiting.len().div_ceil(lane.threads).min(BATCH_CALLS);
        let mut batch = Vec::new();
        let mut bytes = 0;
        while batch.len() < share
            && bytes < BATCH_BYTES
            && let Some(request) = lane.waiting.pop_front()
        {
            bytes += request.bytes;
            batch.push(request);
        }
        if !batch.is_empty() {
            return Some(batch);
        }
        lane.threads -= 1;
        if lane.threads == 0 {
            state.lanes.remove(source);
        }
        None
    }

    fn answer(&self, request: &Request, evaluation: &Arc<Evaluation>) {
        let submissions = self.state.lock().submissions.remove(&request.id);
        for submission in submissions.unwrap_or_default() {
            let mut submission = submission.lock();
            submission.answers.insert(request.id, evaluation.clone());
            submission.missing -= 1;
            if submission.missing == 0
                && let Some(when_done) = submission.when_done.take()
            {
                when_done(std::mem::take(&mut submission.answers));
            }
        }
    }
}
