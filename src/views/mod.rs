//! What the front ends show, as plain data that each of them styles. Pure.
//!
//! Users' text in it is not yet made printable.

mod clock_account;
mod clock_changes;
mod clock_holidays;
mod clock_json;
mod clock_rows;
mod clocks;
mod condition_values;
mod config_plan;
mod future;
mod holds;
mod json;
mod list_query;
mod listed;
mod mending;
mod plan_slas;
mod plan_terms;
mod progress;
mod report;
mod rows;
mod runs;
mod schedules;
mod series;
mod stuck;
mod timers;
mod undo;

pub use clock_account::{ClockAccount, clock_account};
pub use clock_changes::{ClockChangeJson, clock_changes};
pub use clock_json::{ClockDetails, RecordClocksJson, SlaJson};
pub use clock_rows::{AlertRow, StretchRow};
pub use clocks::{
    clock_due_in, clock_glyph, clock_headline, clock_share, clock_status, clock_status_and_state,
    clock_usage,
};
pub use config_plan::{plan_sections, plan_summary};
pub use future::{FutureRow, future_rows, future_title};
pub use holds::{hold_effect, hold_origin, hold_sentence, release_sentence, still_held};
pub use json::{
    DayJson, PreviewJson, RefusalJson, RunDetails, ScheduleJson, TimerDetails, WorkflowJson,
    schedule_status,
};
pub use list_query::{ListQuery, ListRequest, typed_field};
pub use listed::{ChosenFields, ListedClock, ListedRun, ListedTimer};
pub use mending::{
    DryRunJson, FailuresJson, Weight, aftermath, dry_run_course, dry_run_notes, dry_run_targets,
    dry_run_total, obstacle, refusals_by_obstacle, relapse, relapses_by_cause, relapses_in_short,
};
pub use plan_terms::{PLAN_ROWS, Reader};
pub use progress::{Timeline, counted};
pub use report::{
    attainment, no_slas, report_cells, report_figure, report_group, report_headings,
    report_is_empty, report_notes, report_period, unknown_field,
};
pub use rows::{
    EventRow, Row, delivery_next_attempt, delivery_state, event_row, field_rows, subject,
};
pub use runs::{
    StepProgress, StepRow, current_steps, outcome_rows, run_definition, run_ended_too, run_state,
    start_timer, step_rows, successors, what_follows,
};
pub use schedules::{day_hours, open_or_closed, open_spans, opening};
pub use series::{OCCURRENCES_SHOWN, live_timer, next_firings, past_firings, series_goes_on};
pub use stuck::{StuckGroupJson, advised_command, group_command, group_noun, group_place};
pub use timers::{
    Chart, from_now, round_down, time_span, timer_account, timer_account_in, timer_definition,
    timer_headline,
};
pub use undo::{
    Operated, UndoJson, act_headline, undo_examples, undo_refusals, undo_refused, undo_summary,
    undo_warnings,
};
