//! JavaScript, run by boa in worker processes with a deadline and a memory cap.
//!
//! A program that calls [`serve_if_worker`] serves as its own worker.

// `worker`, `api` and `host` run in the child, and the rest in the caller's process.
mod answers;
mod api;
mod cache;
mod host;
mod pool;
mod process;
mod protocol;
mod queue;
mod request;
mod scan;
mod scripts;
mod worker;

pub(crate) use protocol::{MissingName, Purpose};
pub(crate) use queue::Answers;
pub(crate) use request::{Call, CallId, Evaluation, Request, Scope};
pub(crate) use scan::{ScratchpadUse, inputs_read, is_blank, properties_read, renamed};
pub(crate) use scripts::Scripts;
pub use scripts::serve_if_worker;
