//! Checks the file, and what must hold between its tables.

use std::collections::HashMap;

use super::View;
use crate::model::{EventKind, NO_DUE, RunState, State, TimerId};
use crate::text::Text;
use crate::{Result, text};

impl View<'_> {
    /// What SQLite finds wrong with the file.
    pub fn damage(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check(5)", [])?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    /// One sentence for each invariant that does not hold.
    pub fn broken_invariants(&self) -> Result<Vec<Text>> {
        let mut broken = Vec::new();
        let mut report = |count: u64, what: Text| {
            if count > 0 {
                broken.push(Text::verbatim(count.to_string()).then(&what));
            }
        };
        report(
            self.count(
                &format!(
                    "SELECT count(*) FROM timers WHERE state IN (2, 3) AND due = {}",
                    NO_DUE.0
                ),
                [],
            )?,
            text!("waiting timers have no due time.", "wartende Timer haben keine Fälligkeit."),
        );
        report(
            self.count(
                "SELECT count(*) FROM (
                     SELECT 1 FROM (SELECT setup, state, -timers AS timers FROM counts
                                    UNION ALL SELECT setup, state, 1 FROM timers LEFT JOIN plans ON plans.id = plan)
                     GROUP BY setup, state HAVING sum(timers) != 0)",
                [],
            )?,
            text!("totals differ from the timers that they count.", "Summen weichen von ihren Timern ab."),
        );
        report(
            self.count(
                "SELECT count(*) FROM timers WHERE run IS NOT NULL AND +state < 4 AND NOT EXISTS (
                     SELECT 1 FROM runs, json_each(place, '$.branches')
                     WHERE runs.id = timers.run AND runs.state = 0 AND value ->> 'timer' = timers.id)",
                [],
            )?,
            text!("live timers belong to no live step of their run.", "laufende Timer gehören zu keinem Schritt ihres Laufs."),
        );
        report(
            self.runs_without_footing()?,
            text!("runs wait on nothing that is live.", "Läufe warten auf nichts, das noch läuft."),
        );
        let (early, torn) = self.replay_histories()?;
        report(early, text!("timers fired early.", "Timer haben zu früh ausgelöst."));
        report(
            torn,
            text!(
                "timers have a history that does not lead to their state.",
                "Timer haben einen Verlauf, der nicht zu ihrem Status führt."
            ),
        );
        Ok(broken)
    }

    fn runs_without_footing(&self) -> Result<u64> {
        let mut count = 0;
        for id in self.column("SELECT id FROM runs WHERE state = ?", [RunState::Running as i64])? {
            let branches = self.run(id)?.place.branches;
            let mut is_sound = !branches.is_empty();
            for timer in branches.iter().filter_map(|branch| branch.timer) {
                is_sound &= self.find_timer(timer)?.is_some_and(|timer| !timer.state.has_ended());
            }
            count += u64::from(!is_sound);
        }
        Ok(count)
    }

    /// Counts early firings, and timers whose transitions do not each start where the last ended.
    fn replay_histories(&self) -> Result<(u64, u64)> {
        let mut early = 0;
        // None once a history is torn.
        let mut reached: HashMap<TimerId, Option<State>> = HashMap::new();
        self.each_event(
            0,
            false,
            |_| true,
            |event| {
                early += u64::from(event.late.is_some_and(|late| late.0 < 0));
                if let (Some(timer), EventKind::Transition) = (event.timer, event.kind) {
                    let follows = match reached.get(&timer) {
                        None => event.from.is_none(),
                        Some(state) => state
                            .is_some_and(|state| event.from == Some(state) && !state.has_ended()),
                    };
                    reached.insert(timer, event.to.filter(|_| follows));
                }
                true
            },
        )?;
        let mut torn = 0;
        self.each("SELECT id, state FROM timers", [], |row| {
            let replayed = reached.get(&row.get(0)?).copied().flatten();
            torn += u64::from(replayed.map(|state| state as i64) != row.get(1)?);
            Ok(true)
        })?;
        Ok((early, torn))
    }
}
