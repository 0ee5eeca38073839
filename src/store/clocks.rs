//! SLA clocks to rows and back.

use const_format::formatcp;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::codes::Code;
use super::columns::columns;
use super::fields::Table;
use super::tx::{from_json, to_json};
use super::{Tx, View, failure};
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Borrowed, ClockFigures, ClockId, ClockState, Correction, Doubts, Era, Fault, NextAlert,
    PastAlert, SlaClock, Stretch, Terms,
};
use crate::{Error, ErrorKind, Result, text};

columns!(
    ID, RECORD, SLA, CONFIG, IS_LATEST, STATE, STARTED, ENDED, DUE, AT_RISK, BREACHED, USED,
    PAUSED, FIELDS, COURSE
);

/// The column `course`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Course {
    stretches: Vec<StoredStretch>,
    #[serde(skip_serializing_if = "Doubts::is_empty")]
    doubts: Doubts,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<Fault>,
    #[serde(skip_serializing_if = "Option::is_none")]
    correction: Option<Correction>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    borrowed: Vec<Borrowed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    past_alerts: Vec<PastAlert>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_alert: Option<NextAlert>,
}

/// A stretch's time in milliseconds, its version, the code of its state, its target, and then the
/// milliseconds that the target allows with the id of its setup.
type StoredStretch = (i64, i64, i64, usize, Option<(i64, i64)>);

impl View<'_> {
    /// Reads a row of `column::LIST`. A clock whose course cannot be read comes back as stuck.
    pub(super) fn read_clock(&self, row: &Row) -> Result<SlaClock> {
        let mut clock = SlaClock {
            id: row.get(column::ID)?,
            record: row.get(column::RECORD)?,
            sla: row.get(column::SLA)?,
            config: row.get(column::CONFIG)?,
            is_latest: row.get(column::IS_LATEST)?,
            stretches: Vec::new(),
            doubts: Doubts::default(),
            fault: None,
            correction: None,
            borrowed: Vec::new(),
            figures: ClockFigures {
                used: row.get(column::USED)?,
                paused: row.get(column::PAUSED)?,
                due: row.get(column::DUE)?,
                was_breached: row.get(column::BREACHED)?,
                at_risk: row.get(column::AT_RISK)?,
            },
            fields_at_end: from_json(row, column::FIELDS).ok(),
            past_alerts: Vec::new(),
            next_alert: None,
        };
        match self.read_course(row, &mut clock) {
            Ok(()) => {}
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => {
                let ended: Option<Timestamp> = row.get(column::ENDED)?;
                let from = row.get(column::STARTED)?;
                let first = Stretch {
                    from,
                    version: 1,
                    state: ClockState::Running,
                    target: 0,
                    terms: None,
                };
                let state = ClockState::from_code(row.get(column::STATE)?)?;
                let last = Stretch { from: ended.unwrap_or(from), state, ..first.clone() };
                clock.stretches = vec![first, last];
                clock.doubts.is_damaged = true;
                clock.fault = Some(error.within(text!("Clock {}:", "Uhr {}:", clock.id)).into());
            }
        }
        Ok(clock)
    }

    fn read_course(&self, row: &Row, clock: &mut SlaClock) -> Result<()> {
        let course: Course = from_json(row, column::COURSE)?;
        if course.stretches.is_empty() {
            return Err(failure::bad_row("it has no course"));
        }
        for (from, version, state, target, terms) in course.stretches {
            let terms = match terms {
                Some((allowed, setup)) => {
                    Some(Terms { allowed: Duration::millis(allowed), setup: self.setup(setup)? })
                }
                None => None,
            };
            let from = Timestamp::from_millis(from);
            let state = ClockState::from_code(state)?;
            clock.stretches.push(Stretch { from, version, state, target, terms });
        }
        clock.doubts = course.doubts;
        clock.fault = course.fault;
        clock.correction = course.correction;
        clock.borrowed = course.borrowed;
        clock.past_alerts = course.past_alerts;
        clock.next_alert = course.next_alert;
        Ok(())
    }

    pub fn find_clock(&self, id: ClockId) -> Result<Option<SlaClock>> {
        const SQL: &str = formatcp!("SELECT {} FROM clocks WHERE id = ?", column::LIST);
        self.first(SQL, [id], |row| self.read_clock(row))
    }

    pub fn clock(&self, id: ClockId) -> Result<SlaClock> {
        self.find_clock(id)?.ok_or_else(|| {
            Error::not_found(text!("There is no SLA clock {id}.", "Es gibt keine SLA-Uhr {id}."))
        })
    }

    /// Reads those of the clocks that still exist, in the order of `ids`.
    pub fn clocks_by_id(&self, ids: &[ClockId]) -> Result<Vec<SlaClock>> {
        ids.iter().filter_map(|id| self.find_clock(*id).transpose()).collect()
    }

    /// Lists a record's clocks, oldest first. Unless `all` are wanted, it lists only those that a new
    /// version can change: the latest of each SLA, and the stuck ones.
    pub fn clocks_on(&self, record: &str, all: bool) -> Result<Vec<SlaClock>> {
        const ALL: &str = formatcp!("SELECT {} FROM clocks WHERE record = ?", column::LIST);
        const OPEN: &str = formatcp!("{ALL} AND max(is_latest, stuck) = 1");
        let mut clocks =
            self.all(if all { ALL } else { OPEN }, [record], |row| self.read_clock(row))?;
        clocks.sort_by_key(|clock| (clock.is_latest, clock.stretches[0].version, clock.id));
        Ok(clocks)
    }

    /// When the clock before this one ended, on the same record and for the same SLA.
    pub fn end_of_clock_before(&self, clock: &SlaClock) -> Result<Option<Timestamp>> {
        let sql = "SELECT max(ended) FROM clocks
                   WHERE record = ? AND sla = ? COLLATE NOCASE AND id != ? AND ended <= ?";
        self.value(sql, params![clock.record, clock.sla, clock.id, clock.started()])
    }

    /// Lists the versions of the config after `version`, each with when the store took it.
    pub fn configs_after(&self, version: i64) -> Result<Vec<(i64, Timestamp)>> {
        let sql = "SELECT id, at FROM configs WHERE id > ? ORDER BY id";
        self.all(sql, [version], |row| Ok(row.try_into()?))
    }

    /// Lists the parts of a record's history that earlier definitions have judged.
    pub fn eras(&self, record: &str) -> Result<Vec<Era>> {
        let sql = "SELECT eras FROM records WHERE key = ? AND eras IS NOT NULL";
        // Without them today's definition judges, which is better than no clocks at all.
        let eras = self.first(sql, [record], |row| Ok(from_json(row, 0).unwrap_or_default()))?;
        Ok(eras.unwrap_or_default())
    }
}

impl Tx<'_> {
    /// Gives the id for a clock that is saved before the next one gets its id.
    pub fn new_clock_id(&self) -> Result<ClockId> {
        self.next_id("clocks")
    }

    /// Stores a new clock, or replaces the one that has its id.
    pub fn save_clock(&mut self, clock: &SlaClock) -> Result<()> {
        let mut stretches = Vec::with_capacity(clock.stretches.len());
        for Stretch { from, version, state, target, terms } in &clock.stretches {
            let terms = match terms {
                Some(terms) => Some((terms.allowed.as_millis(), self.pin_setup(&terms.setup)?)),
                None => None,
            };
            stretches.push((from.as_millis(), *version, state.code(), *target, terms));
        }
        let course = Course {
            stretches,
            doubts: clock.doubts,
            fault: clock.fault.clone(),
            correction: clock.correction.clone(),
            borrowed: clock.borrowed.clone(),
            past_alerts: clock.past_alerts.clone(),
            next_alert: clock.next_alert,
        };
        let ClockFigures { used, paused, due, was_breached, at_risk } = clock.figures;
        let position = clock.position();
        // An ended clock has fields of its own.
        if clock.ended().is_some() {
            self.note_changed_row(Table::Clocks, clock.id)?;
        } else {
            self.note_if_ended(Table::Clocks, clock.id)?;
        }
        self.execute(
            "INSERT INTO clocks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)
             ON CONFLICT DO UPDATE SET config = ?4, is_latest = ?5, state = ?6, stuck = ?7, rank = ?8, position = ?9,
                 started = ?10, ended = ?11, due = ?12, at_risk = ?13, breached = ?14, used = ?15, paused = ?16,
                 fields = ?17, course = ?18",
            params![
                clock.id,
                clock.record,
                clock.sla,
                clock.config,
                clock.is_latest,
                clock.state().code(),
                clock.fault.is_some(),
                position.major,
                position.minor,
                clock.started(),
                clock.ended(),
                due,
                at_risk,
                was_breached,
                used,
                paused,
                clock.fields_at_end.as_ref().map(to_json).transpose()?,
                to_json(&course)?
            ],
        )?;
        Ok(())
    }

    pub fn save_eras(&mut self, record: &str, eras: &[Era]) -> Result<()> {
        let sql = "UPDATE records SET eras = ? WHERE key = ?";
        self.execute(sql, params![to_json(&eras)?, record]).map(drop)
    }

    pub fn delete_clock(&mut self, id: ClockId) -> Result<()> {
        self.keep_ids_used("clocks")?;
        self.renew_blocks_of(Table::Clocks, &[id])?;
        self.update(1, "DELETE FROM clocks WHERE id = ?", [id])
    }

    /// Has every record that users named judged again, because the config has other SLAs.
    pub fn ask_for_clocks_on_all_records(&mut self) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO backlog (record) SELECT key FROM records WHERE key NOT LIKE '@%'";
        self.is_urgent |= self.execute(sql, [])? > 0;
        Ok(())
    }
}
