//! What more than one front end shows, as plain data that each of them styles. Pure.
//!
//! Users' text in it is not yet made printable.

mod json;
mod rows;
mod runs;
mod timers;

pub use json::{
    DayJson, PreviewJson, RefusalJson, RunDetails, ScheduleJson, TimerDetails, WorkflowJson,
};
pub use rows::{EventRow, Row, delivery_next_attempt, event_row, field_rows};
pub use runs::{
    StepProgress, StepRow, remedy_operation, run_definition, run_ended_too, start_timer, step_rows,
    successors,
};
pub use timers::{timer_account, timer_definition};
