//! What the front ends show, as plain data that each of them styles. Pure.
//!
//! Users' text in it is not yet made printable.

mod json;
mod progress;
mod rows;
mod runs;
mod schedules;
mod timers;

pub use json::{
    DayJson, PreviewJson, RefusalJson, RunDetails, ScheduleJson, TimerDetails, WorkflowJson,
    schedule_status,
};
pub use progress::{Timeline, counted};
pub use rows::{
    EventRow, Row, delivery_next_attempt, delivery_state, event_row, field_rows, subject,
};
pub use runs::{
    StepProgress, StepRow, current_steps, outcome_rows, run_definition, run_ended_too, run_state,
    start_timer, step_rows, successors, what_follows,
};
pub use schedules::{day_hours, open_or_closed, open_spans, opening};
pub use timers::{
    Chart, from_now, round_down, time_span, timer_account, timer_definition, timer_headline,
};
