//! The log of operators' acts.

use const_format::formatcp;
use rusqlite::{Row, params};
use strum::VariantArray;

use super::codes::Code;
use super::columns::{columns, sql_count};
use super::condition::Where;
use super::{Tx, View, failure};
use crate::clock::Timestamp;
use crate::model::{Act, ActId, DeliverySince, DeliveryState, Page, TargetKind};
use crate::text::Language;
use crate::{Error, Result, text};

columns!(
    ID, AT, ACTOR, REASON, VERB, TARGET, COUNT, REVERSIBLE, LAST_RUN, UNDONE, UNDONE_AT, UNDONE_BY
);
const SOURCE: &str = formatcp!("{} FROM acts", column::LIST);

/// What stays the same from one commit of an act to the next.
#[derive(Clone, Copy, Debug)]
pub struct NewAct<'a> {
    pub actor: &'a str,
    pub reason: Option<&'a str>,
    pub verb: &'a str,
    pub target: TargetKind,
    pub is_reversible: bool,
}

fn stored_name(kind: TargetKind) -> &'static str {
    kind.noun(1, Language::English)
}

fn read(row: &Row) -> Result<Act> {
    let name: String = row.get(column::TARGET)?;
    let target = TargetKind::VARIANTS.iter().find(|kind| stored_name(**kind) == name);
    let count = |column| usize::try_from(row.get::<_, i64>(column)?).map_err(failure::bad_row);
    Ok(Act {
        id: row.get(column::ID)?,
        at: row.get(column::AT)?,
        actor: row.get(column::ACTOR)?,
        reason: row.get(column::REASON)?,
        verb: row.get(column::VERB)?,
        target: *target.ok_or_else(|| failure::bad_row("unknown kind of target"))?,
        count: count(column::COUNT)?,
        reversible: row.get(column::REVERSIBLE)?,
        undone: count(column::UNDONE)?,
        undone_at: row.get(column::UNDONE_AT)?,
        undone_by: row.get(column::UNDONE_BY)?,
        last_run: row.get(column::LAST_RUN)?,
    })
}

impl View<'_> {
    pub fn act(&self, id: ActId) -> Result<Act> {
        self.first(formatcp!("SELECT {SOURCE} WHERE id = ?"), [id], read)?.ok_or_else(|| {
            Error::not_found(text!(
                "There is no operation {id}. `waitdeck operations` lists them.",
                "Es gibt keinen Vorgang {id}. `waitdeck operations` listet sie auf."
            ))
        })
    }

    pub fn last_act_of(&self, actor: &str) -> Result<Option<ActId>> {
        self.value("SELECT max(id) FROM acts WHERE actor = ?", [actor])
    }

    /// Gives one page of acts, newest first.
    pub fn acts(&self, page: &Page<ActId>, limit: usize) -> Result<Vec<Act>> {
        self.page_by_id(SOURCE, Where::default(), true, page, limit, read)
    }

    /// Lists what has happened to deliveries since the act, for the targets that are not undone.
    pub fn deliveries_since(&self, act: &Act) -> Result<Vec<DeliverySince>> {
        let sql = "SELECT id, action, state FROM act_rows CROSS JOIN deliveries ON deliveries.run = act_rows.run
                   WHERE act = ?1 AND scheduled >= ?2
                   UNION SELECT id, action, state FROM act_rows CROSS JOIN deliveries ON timer = target
                   WHERE act = ?1 AND act_rows.run IS NULL AND scheduled >= ?2
                   ORDER BY 1";
        self.all(sql, params![act.id, act.at], |row| {
            let (id, action, state) = row.try_into()?;
            Ok(DeliverySince { id, action, state: DeliveryState::from_code(state)? })
        })
    }
}

impl Tx<'_> {
    /// Counts more targets for the act `begun`, or for a new one. Returns its id, and how many
    /// targets it had before.
    pub fn count_for_act(
        &mut self,
        begun: Option<ActId>,
        act: NewAct,
        targets: usize,
    ) -> Result<(ActId, i64)> {
        let targets = sql_count(targets);
        let sql = "UPDATE acts SET count = count + ?1 WHERE id = ?2 RETURNING count - ?1";
        if let Some(id) = begun
            && let Some(before) = self.value(sql, [targets, id])?
        {
            return Ok((id, before));
        }
        let NewAct { actor, reason, verb, target, is_reversible } = act;
        let id = self.next_id("acts")?;
        let last_run = self.next_id("runs")? - 1;
        self.execute(
            "INSERT INTO acts (id, at, actor, reason, verb, target, count, reversible, last_run)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                self.now,
                actor,
                reason,
                verb,
                stored_name(target),
                targets,
                is_reversible,
                last_run
            ],
        )?;
        Ok((id, 0))
    }

    pub fn count_undone(&mut self, act: ActId, targets: usize, actor: &str) -> Result<()> {
        let sql = "UPDATE acts SET undone = undone + ?, undone_at = ?, undone_by = ? WHERE id = ?";
        self.update(1, sql, params![sql_count(targets), self.now, actor, act])
    }

    /// Deletes up to `limit` of the acts before `before`, or else of the rows that those have left,
    /// and returns how many. An act goes before its rows, so that none is undone from half of them.
    pub fn prune_acts(&mut self, before: Timestamp, limit: usize) -> Result<usize> {
        let limit = sql_count(limit);
        let oldest: Vec<(ActId, Timestamp)> =
            self.all("SELECT id, at FROM acts ORDER BY id LIMIT ?", [limit], |row| {
                Ok(row.try_into()?)
            })?;
        if let Some((last, _)) = oldest.iter().take_while(|(_, at)| *at < before).last() {
            self.keep_ids_used("acts")?;
            return self.execute("DELETE FROM acts WHERE id <= ?", [last]);
        }
        let first_kept = oldest.first().map_or(ActId::MAX, |(id, _)| *id);
        self.execute(
            "DELETE FROM act_rows WHERE (act, position) IN (
                 SELECT act, position FROM act_rows WHERE act < ? LIMIT ?)",
            [first_kept, limit],
        )
    }
}
