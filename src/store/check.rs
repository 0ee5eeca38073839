//! Checks the file, its rows and what must hold between them, and rebuilds what is derived.

use std::collections::HashMap;

use const_format::formatcp;

use super::codes::{Code, EXECUTING, FINISHED, NO_MOVE, PAUSED, RUNNING, WAITING};
use super::event_row::{self, EventRow};
use super::{Tx, View, runs, timers};
use crate::clock::Duration;
use crate::model::{ClockId, EventId, EventKind, NO_DUE, RunId, State, TimerId};
use crate::text::Text;
use crate::{Result, text};

/// Damaged rows beyond this many are counted, not named.
const MOST_NAMED: usize = 20;

/// Selects each record, and each timer without a record, that has work left to do.
const UNFINISHED: &str = formatcp!(
    "SELECT record, NULL AS timer FROM runs WHERE next_move > {NO_MOVE}
     UNION SELECT record, NULL FROM queued_changes
     UNION SELECT key, NULL FROM records WHERE unseen IS NOT NULL
     UNION SELECT record, iif(record IS NULL, id, NULL) FROM timers WHERE state = {EXECUTING}"
);
/// Selects what the table `counts` should hold.
const TRUE_COUNTS: &str = "SELECT ifnull(setup, 0) AS setup, state, count(*) AS timers
     FROM timers LEFT JOIN plans ON plans.id = plan GROUP BY 1, 2";

/// The rows that cannot be read.
#[derive(Debug, Default)]
pub struct DamagedRows {
    /// One sentence for each of the first rows, and then one that counts the rest.
    pub messages: Vec<Text>,
    pub live_timers: Vec<TimerId>,
    pub live_runs: Vec<RunId>,
    pub records: Vec<String>,
    pub clocks: Vec<ClockId>,
}

impl View<'_> {
    /// Lists what SQLite finds wrong with the file.
    pub fn file_damage(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check(5)", [])?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    /// Tells whether the store holds no data of its users, apart from a config.
    pub fn is_empty(&self) -> Result<bool> {
        let sql =
            "SELECT 1 FROM timers UNION ALL SELECT 1 FROM runs UNION ALL SELECT 1 FROM records
                   UNION ALL SELECT 1 FROM staged UNION ALL SELECT 1 FROM pruned_keys";
        Ok(!self.exists(sql, [])?)
    }

    /// Reads every live timer and run, every record and every event, to find those that are
    /// damaged.
    pub fn damaged_rows(&self) -> Result<DamagedRows> {
        const TIMERS: &str =
            formatcp!("SELECT {} FROM timers WHERE state < {FINISHED}", timers::COLUMNS);
        const RUNS: &str = formatcp!("SELECT {} WHERE state = {RUNNING}", runs::SOURCE);
        let mut damaged = DamagedRows::default();
        let mut count = 0;
        let mut note = |message: Text| {
            count += 1;
            if count <= MOST_NAMED {
                damaged.messages.push(message);
            }
        };
        self.each(TIMERS, [], |row| {
            if let Err(error) = self.read_timer(row).and_then(|timer| timer.check_readable()) {
                note(error.message);
                damaged.live_timers.push(row.get(0)?);
            }
            Ok(true)
        })?;
        self.each(RUNS, [], |row| {
            let run = self.read_run(row)?;
            if run.is_damaged
                && let Some(fault) = run.fault()
            {
                note(fault.message.clone());
                damaged.live_runs.push(run.id);
            }
            Ok(true)
        })?;
        self.each(formatcp!("SELECT {} FROM clocks", super::clocks::column::LIST), [], |row| {
            let clock = self.read_clock(row)?;
            if let (true, Some(fault)) = (clock.doubts.is_damaged, clock.fault) {
                note(fault.message);
                damaged.clocks.push(clock.id);
            }
            Ok(true)
        })?;
        self.each("SELECT key FROM records", [], |row| {
            let key: String = row.get(0)?;
            if let Err(error) = self.record(&key) {
                note(error.message);
                damaged.records.push(key);
            }
            Ok(true)
        })?;
        self.each(formatcp!("SELECT {} FROM events", event_row::COLUMNS), [], |row| {
            if let Err(error) = EventRow::read(row) {
                let id: EventId = row.get(0)?;
                note(text!("Event {id}:", "Ereignis {id}:").then(&error.message));
            }
            Ok(true)
        })?;
        if count > MOST_NAMED {
            let more = count - MOST_NAMED;
            damaged.messages.push(text!(
                "{more} more rows are damaged.",
                "{more} weitere Zeilen sind beschädigt."
            ));
        }
        Ok(damaged)
    }

    /// Gives one sentence for each invariant that does not hold.
    pub fn broken_invariants(&self) -> Result<Vec<Text>> {
        const WITHOUT_DUE: &str = formatcp!(
            "SELECT count(*) FROM timers WHERE state IN ({WAITING}, {PAUSED}) AND due = ?"
        );
        const WRONG_TOTALS: &str = formatcp!(
            "SELECT count(*) FROM (
                 SELECT 1 FROM (SELECT setup, state, -timers AS timers FROM counts UNION ALL {TRUE_COUNTS})
                 GROUP BY setup, state HAVING sum(timers) != 0)"
        );
        const FORGOTTEN: &str = formatcp!(
            "SELECT count(*) FROM ({UNFINISHED} EXCEPT SELECT record, timer FROM backlog)"
        );
        let (stray_timers, stranded_runs) = self.compare_runs_with_timers()?;
        let (early, inconsistent) = self.replay_histories()?;
        let counts = [
            (
                self.count(WITHOUT_DUE, [NO_DUE])?,
                text!("waiting timers have no due time.", "wartende Timer haben keine Fälligkeit."),
            ),
            (
                self.count(WRONG_TOTALS, [])?,
                text!(
                    "totals differ from the timers that they count. `waitdeck doctor --repair` rebuilds them.",
                    "Summen weichen von ihren Timern ab. `waitdeck doctor --repair` berechnet sie neu."
                ),
            ),
            (
                self.count(FORGOTTEN, [])?,
                text!(
                    "records or timers have work left that no engine knows of. `waitdeck doctor --repair` hands it over.",
                    "Datensätze oder Timer haben offene Arbeit, die keine Engine kennt. `waitdeck doctor --repair` übergibt sie."
                ),
            ),
            (
                stray_timers,
                text!(
                    "live timers belong to no live step of their run.",
                    "laufende Timer gehören zu keinem Schritt ihres Laufs."
                ),
            ),
            (
                stranded_runs,
                text!(
                    "runs wait on nothing that is live.",
                    "Läufe warten auf nichts, das noch läuft."
                ),
            ),
            (early, text!("timers fired early.", "Timer haben zu früh ausgelöst.")),
            (
                inconsistent,
                text!(
                    "timers have a history that does not lead to their state.",
                    "Timer haben einen Verlauf, der nicht zu ihrem Status führt."
                ),
            ),
        ];
        let broken = counts.into_iter().filter(|(count, _)| *count > 0);
        Ok(broken.map(|(count, what)| Text::verbatim(count.to_string()).then(&what)).collect())
    }

    /// Counts the live timers that no branch of their run waits on, and the runs that wait on
    /// nothing or on a timer that has ended.
    fn compare_runs_with_timers(&self) -> Result<(u64, u64)> {
        const IN_RUNS: &str =
            formatcp!("SELECT count(*) FROM timers WHERE run IS NOT NULL AND +state < {FINISHED}");
        let mut stray_timers = self.count(IN_RUNS, [])?;
        let mut stranded_runs = 0;
        self.each(formatcp!("SELECT {} WHERE state = {RUNNING}", runs::SOURCE), [], |row| {
            let run = self.read_run(row)?;
            let live = self.live_timers_of_run(run.id)?;
            let awaited = if run.is_damaged { live.clone() } else { run.timers() };
            let found = live.iter().filter(|timer| awaited.contains(timer)).count();
            let has_no_step = run.progress.branches.is_empty() && !run.is_damaged;
            stray_timers -= found as u64;
            stranded_runs += u64::from(has_no_step || found < awaited.len());
            Ok(true)
        })?;
        Ok((stray_timers, stranded_runs))
    }

    /// Counts early firings, and timers whose transitions do not each start where the last ended.
    fn replay_histories(&self) -> Result<(u64, u64)> {
        let mut early = 0;
        // The state that each timer's events lead to. It is None once one does not follow on.
        let mut reached: HashMap<TimerId, Option<State>> = HashMap::new();
        self.each_event(
            0,
            false,
            |_| true,
            |event| {
                early += u64::from(event.late.is_some_and(|late| late < Duration::ZERO));
                if let (Some(timer), EventKind::Transition) = (event.timer, event.kind) {
                    let follows = match reached.get(&timer) {
                        None => event.from.is_none(),
                        // A cancel can be undone, and a firing cannot.
                        Some(Some(state)) => {
                            event.from == Some(*state) && *state != State::Finished
                        }
                        Some(None) => false,
                    };
                    reached.insert(timer, if follows { event.to } else { None });
                }
                true
            },
        )?;
        let mut inconsistent = 0;
        self.each("SELECT id, state FROM timers", [], |row| {
            let replayed = reached.get(&row.get(0)?).copied().flatten();
            inconsistent += u64::from(replayed.map(Code::code) != row.get(1)?);
            Ok(true)
        })?;
        Ok((early, inconsistent))
    }
}

impl Tx<'_> {
    /// Computes again what follows from other rows: the totals, the backlog and the indexes.
    pub fn rebuild_derived_data(&mut self) -> Result<()> {
        self.db.execute_batch(formatcp!(
            "REINDEX;
             DELETE FROM counts;
             INSERT INTO counts {TRUE_COUNTS};
             INSERT OR IGNORE INTO backlog (record, timer) {UNFINISHED};"
        ))?;
        self.is_urgent = true;
        self.clear_index()
    }
}
