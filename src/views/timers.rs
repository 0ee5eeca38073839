//! The sections about one timer.

use super::rows::Row;
use super::runs::start_timer;
use crate::model::{Run, Timer};
use crate::text::Language;
use crate::tr;
use crate::words::{self, Account, AccountStep};

/// The options that define a timer, in the terms of the form.
pub fn timer_definition(timer: &Timer, language: Language) -> Vec<Row> {
    let mut rows = Row::with_values([
        ("Name", Some(&timer.name)),
        (language.pick("Record", "Datensatz"), timer.record.as_ref()),
        (language.pick("Key", "Schlüssel"), timer.key.as_ref()),
    ]);
    for (label, value) in words::definition(&timer.spec, language) {
        rows.push(Row::new(label, value));
    }
    let zone_rules = language.pick("Zone rules", "Zeitzonenregeln");
    rows.push(Row::new(zone_rules, timer.setup.tzdb.to_string()));
    rows
}

/// Why a timer of `run` is due when it is. A timer without a due time has no account.
pub fn timer_account(timer: &Timer, run: Option<&Run>, language: Language) -> Option<Account> {
    let mut account = words::account(&timer.explanation()?, language);
    // This timer waits for no time from a start that lies ahead, so it does not complete at once.
    let starts_run = run.and_then(start_timer) == Some(timer.id);
    if starts_run && timer.details.rescheduled.is_none() {
        account.summary = tr!(
            language,
            "It waits for the start of its run.",
            "Er wartet auf den Start seines Laufs."
        );
        account.steps = vec![AccountStep {
            label: "Start".to_owned(),
            text: words::instant(timer.started, timer.setup.zone, language),
        }];
        account.warnings.clear();
    }
    Some(account)
}
