//! A worker's current job and its connection to the parent, for the functions that scripts call.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::process::exit;
use std::sync::mpsc::Receiver;

use boa_engine::{JsError, JsNativeError, JsResult, JsString, JsValue};
use serde::de::DeserializeOwned;

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Fields, LogLevel};
use crate::script::protocol::{self, FromWorker, Job, Purpose, Question, Reads, Reply};
use crate::text::Text;

const LOG_LINES: usize = 100;
const MESSAGE_CHARACTERS: usize = 2000;

/// What a script has been given, and what it has done with it.
pub struct State {
    pub purpose: Purpose,
    /// It is private, so that [`now`] can note each look at the clock.
    now: Timestamp,
    pub zone: Zone,
    pub record: Fields,
    pub assigned: Fields,
    pub scratchpad: LazyObject,
    pub inputs: LazyObject,
    pub previous: Option<String>,
    pub result: Option<String>,
    /// The fields that it read and found missing or blank.
    pub empty_fields: BTreeSet<String>,
    /// The dates that it read from fields, by the text that it got for them.
    pub dates_read: HashMap<String, Timestamp>,
    /// The texts of fields that it read in which the day or the month may come first.
    pub ambiguous_dates: BTreeSet<String>,
    /// The latest texts of dates that it was given, the newest first.
    pub dates_given: VecDeque<(JsString, DateOrigin)>,
    /// The last error that the API threw, in both languages.
    pub refusal: Option<Text>,
    pub reads: Reads,
    logged: usize,
}

/// Where the text of a date came from.
#[derive(Clone, Copy)]
pub enum DateOrigin {
    /// A field with a time of day.
    Field(Timestamp),
    /// A field with a date alone, which starts at this instant.
    Day(Timestamp),
    Utc,
    Local,
}

/// Data that becomes an object only if the script asks for it.
#[derive(Default)]
pub struct LazyObject {
    pub fields: Fields,
    pub object: Option<JsValue>,
}

thread_local! {
    static LINES: OnceCell<Receiver<String>> = const { OnceCell::new() };
    static STATE: RefCell<State> = RefCell::new(State::idle());
}

impl State {
    fn idle() -> Self {
        Self {
            purpose: Purpose::Syntax,
            now: Timestamp::default(),
            zone: Zone::GMT,
            record: Fields::default(),
            assigned: Fields::default(),
            scratchpad: LazyObject::default(),
            inputs: LazyObject::default(),
            previous: None,
            result: None,
            empty_fields: BTreeSet::new(),
            dates_read: HashMap::new(),
            ambiguous_dates: BTreeSet::new(),
            dates_given: VecDeque::new(),
            refusal: None,
            reads: Reads::default(),
            logged: 0,
        }
    }
}

/// Takes the channel on which the parent's lines arrive.
pub fn connect(lines: Receiver<String>) {
    LINES.with(|cell| drop(cell.set(lines)));
}

/// Makes `job` the one that scripts see.
pub fn begin(job: Job) {
    // `Math.random` is the one source of chance, and is not ours to watch.
    let reads = Reads { is_repeatable: !job.source.contains("random"), ..Reads::default() };
    STATE.set(State {
        reads,
        purpose: job.purpose,
        now: job.now,
        zone: job.zone,
        record: job.record.into_owned(),
        scratchpad: LazyObject { fields: job.scratchpad.into_owned(), object: None },
        inputs: LazyObject { fields: job.inputs.into_owned(), object: None },
        previous: job.previous.map(Into::into),
        ..State::idle()
    });
}

/// Forgets the job, and tells what its script has read.
pub fn end() -> Reads {
    let state = STATE.replace(State::idle());
    let run_data = state.scratchpad.object.is_some() || state.inputs.object.is_some();
    Reads { run_data, ..state.reads }
}

/// Lends the state to `visit`. That must not run JavaScript, which could ask for the state again.
pub fn with<T>(visit: impl FnOnce(&mut State) -> T) -> T {
    STATE.with_borrow_mut(visit)
}

pub fn now() -> Timestamp {
    with(|state| {
        state.reads.is_repeatable = false;
        state.now
    })
}

pub fn zone() -> Zone {
    with(|state| state.zone)
}

/// Sends a message to the parent. A worker whose parent is gone exits.
pub fn send(message: &FromWorker) {
    if protocol::send(&mut std::io::stdout().lock(), message).is_err() {
        exit(0);
    }
}

pub fn receive<T: DeserializeOwned>() -> T {
    let Some(line) = LINES.with(|cell| cell.get()?.recv().ok()) else { exit(0) };
    serde_json::from_str(&line).unwrap_or_else(|error| {
        eprintln!("{error}");
        exit(1)
    })
}

/// Asks the parent, and waits for its reply.
pub fn ask<T: DeserializeOwned>(question: Question) -> JsResult<T> {
    with(|state| match &question {
        Question::Property(name) => {
            state.reads.properties.insert(name.clone());
        }
        Question::Relative(_) | Question::Calendar(..) => state.reads.is_repeatable = false,
    });
    send(&FromWorker::Ask(question));
    serde_json::from_value(receive::<Reply>().map_err(refuse)?).map_err(JsError::from_rust)
}

/// Makes an error to throw. If the script does not catch it, `message` becomes the fault's, in both
/// languages.
pub fn refuse(message: Text) -> JsError {
    let error = JsNativeError::error().with_message(message.en.clone());
    with(|state| state.refusal = Some(message));
    error.into()
}

pub fn log(level: LogLevel, message: &str) {
    let line_number = with(|state| {
        state.logged += 1;
        state.logged
    });
    if line_number <= LOG_LINES {
        send(&FromWorker::Log(level, shortened(message)));
    } else if line_number == LOG_LINES + 1 {
        let note = format!("The script wrote more than {LOG_LINES} lines; the rest is left out.");
        send(&FromWorker::Log(LogLevel::Warn, note));
    }
}

pub fn shortened(message: &str) -> String {
    match message.char_indices().nth(MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &message[..end]),
        None => message.to_owned(),
    }
}
