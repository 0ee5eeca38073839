//! The child process: takes jobs from stdin, one at a time.

mod analysis;
mod fault;
mod missing;
mod outcome;
mod syntax;
mod untested;
mod uses;

use std::collections::HashMap;
use std::io::BufRead;
use std::path::Path;
use std::process::exit;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use boa_engine::{Context, JsValue, Script, Source, js_string};

use super::protocol::{self, FromWorker, Job, Outcome, Purpose};
use super::{api, host};
use crate::model::Fault;
use crate::platform;
use analysis::Analysis;

/// The parser recurses once for each level of brackets.
const STACK_MIB: u8 = 16;
/// How much source text the worker remembers before it starts afresh.
const REMEMBERED_BYTES: usize = 512 * 1024;
/// After a script this slow, garbage is collected at once: boa does not count strings as garbage.
const SLOW_SCRIPT: Duration = Duration::from_millis(20);

pub fn serve(memory_mib: u64) -> ! {
    let heap_bytes = memory_mib.saturating_add(STACK_MIB.into()).saturating_mul(1 << 20);
    platform::confine_process(protocol::WORKER_NAME, heap_bytes);
    // A panic must end the process, so that the parent does not wait for its deadline.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{}", panic.payload_as_str().unwrap_or_default());
        std::process::abort();
    }));
    let (sender, lines) = mpsc::channel();
    let engine = std::thread::Builder::new().stack_size(usize::from(STACK_MIB) << 20);
    if let Err(error) = engine.spawn(move || work(lines)) {
        eprintln!("{error}");
        exit(1);
    }
    // Stdin ends when the parent does, however it ends, and this thread sees that while a script spins.
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        if sender.send(line).is_err() {
            break;
        }
    }
    exit(0)
}

fn work(lines: Receiver<String>) {
    host::connect(lines);
    let mut worker = Worker::default();
    host::send(&FromWorker::Ready(protocol::VERSION.to_owned()));
    loop {
        for job in host::receive::<Vec<Job<'static>>>() {
            let started = Instant::now();
            let ended = worker.run(job);
            host::send(&FromWorker::Done(ended, host::end()));
            worker.tidy(started.elapsed() > SLOW_SCRIPT);
        }
    }
}

#[derive(Default)]
struct Worker {
    analyses: HashMap<String, Rc<Analysis>>,
    remembered_bytes: usize,
    /// A realm that was prepared for the next script that could leave traces.
    fresh: Option<Context>,
    /// The last job used up a fresh realm, so the next probably needs one too.
    wants_fresh: bool,
    shared: Option<SharedRealm>,
}

/// The realm of all scripts that leave no traces.
struct SharedRealm {
    context: Context,
    /// The compiled scripts by their text.
    compiled: HashMap<String, Script>,
}

impl Worker {
    fn run(&mut self, job: Job<'static>) -> Result<Outcome, Fault> {
        if job.purpose == Purpose::FindMissing {
            let answer = serde_json::json!(missing::find(&job.source)?);
            return Ok(Outcome { answer, ..Outcome::default() });
        }
        let analysis = self.analyse(&job.source)?;
        if job.purpose == Purpose::Syntax {
            return Ok(Outcome::default());
        }
        let seed = job.seed;
        host::begin(job);
        if analysis.leaves_no_trace {
            self.run_in_shared_realm(&analysis)
        } else {
            self.run_in_fresh_realm(&analysis, seed)
        }
    }

    fn run_in_fresh_realm(
        &mut self,
        analysis: &Analysis,
        seed: Option<u64>,
    ) -> Result<Outcome, Fault> {
        self.wants_fresh = true;
        let mut context = match self.fresh.take() {
            Some(context) => context,
            None => new_realm()?,
        };
        if let Some(seed) = seed {
            api::seed_random(seed, &mut context).map_err(protocol::worker_failure)?;
        }
        let script = compile(analysis, &mut context)?;
        evaluate(&script, analysis, &mut context)
    }

    fn run_in_shared_realm(&mut self, analysis: &Analysis) -> Result<Outcome, Fault> {
        let SharedRealm { context, compiled } = match &mut self.shared {
            Some(shared) => shared,
            none => none.insert(SharedRealm { context: new_realm()?, compiled: HashMap::new() }),
        };
        let script = if let Some(script) = compiled.get(&analysis.text) {
            script.clone()
        } else {
            let script = compile(analysis, context)?;
            compiled.insert(analysis.text.clone(), script.clone());
            script
        };
        let ended = evaluate(&script, analysis, context);
        let global = context.global_object();
        let cleared = global.set(js_string!("answer"), JsValue::undefined(), true, context);
        // A script that failed may have left the realm in any state.
        if ended.is_err() || cleared.is_err() {
            self.shared = None;
        }
        ended
    }

    fn analyse(&mut self, source: &str) -> Result<Rc<Analysis>, Fault> {
        if let Some(known) = self.analyses.get(source) {
            return Ok(Rc::clone(known));
        }
        let analysis = Rc::new(Analysis::of(source)?);
        // Even the shortest script holds a few kilobytes once it is compiled.
        self.remembered_bytes += source.len().max(1024);
        self.analyses.insert(source.to_owned(), Rc::clone(&analysis));
        Ok(analysis)
    }

    /// Frees memory and prepares a realm between two jobs, so that the next need not wait for it.
    fn tidy(&mut self, was_slow: bool) {
        if self.remembered_bytes > REMEMBERED_BYTES {
            *self = Self::default();
        }
        if was_slow {
            boa_gc::force_collect();
        }
        if std::mem::take(&mut self.wants_fresh) {
            self.fresh = new_realm().ok();
        }
    }
}

fn new_realm() -> Result<Context, Fault> {
    api::new_realm().map_err(protocol::worker_failure)
}

fn compile(analysis: &Analysis, context: &mut Context) -> Result<Script, Fault> {
    let source = Source::from_bytes(&analysis.text).with_path(Path::new(fault::SCRIPT_PATH));
    Script::parse(source, None, context).map_err(|error| fault::thrown(&error, analysis, context))
}

fn evaluate(script: &Script, analysis: &Analysis, context: &mut Context) -> Result<Outcome, Fault> {
    let ended = script.evaluate(context).and_then(|last| outcome::read(&last, analysis, context));
    ended.map_err(|error| fault::thrown(&error, analysis, context))
}
