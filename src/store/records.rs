//! Records as they are now, and the changes that wait for their turn.

use std::ops::RangeInclusive;

use rusqlite::types::ValueRef;
use rusqlite::{Row, params};

use super::columns::sql_count;
use super::condition::{Where, any};
use super::tx::{from_json, to_json};
use super::{Task, Tx, View};
use crate::clock::Timestamp;
use crate::model::{DatedChange, FieldSet, Fields, Filter, Record, RunId, Test, UNNAMED, Unseen};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Selects one row of a record's versions. A pruned row's id may be used again, so the record and
/// the number must match as well.
pub(super) const ONE_VERSION: &str = "FROM versions WHERE id = ? AND record = ? AND version = ?";

/// A record that a transaction may change and save.
#[derive(Clone, Debug)]
pub struct StoredRecord {
    pub key: String,
    pub fields: Fields,
    pub updated: Timestamp,
    /// The number of its latest version, which is 0 while there is no such record.
    pub version: i64,
    /// Every field that one of its timers or runs reads, and perhaps more.
    pub watched: FieldSet,
    /// Whether an earlier transaction has left work on it.
    pub is_in_backlog: bool,
    /// Why its fields cannot be read. They are then empty here.
    damage: Option<Error>,
    /// The row of its latest version.
    pub(super) latest: Option<i64>,
    /// Its first version, while that differs from what is stored.
    pub(super) unsaved_first: Option<FirstVersion>,
    /// What its clocks and the workflows' `start_when` have yet to see.
    unseen: Option<Unseen>,
    /// The version of the config by which its clocks were last worked out.
    pub clocks_config: Option<i64>,
    /// Its history before this instant was pruned.
    pub pruned_until: Option<Timestamp>,
    /// The SLAs for which it had clocks that were pruned.
    pub pruned_slas: Vec<String>,
    source: Source,
    /// `fields` as JSON, while they differ from what is stored.
    pub(super) unsaved_fields: Option<String>,
    /// Whether anything but its versions differs from what is stored.
    has_unsaved_notes: bool,
    saved_version: i64,
}

/// The export that a record was last imported from, if any.
#[derive(Clone, Debug, Default, PartialEq)]
struct Source {
    name: Option<String>,
    is_history: bool,
}

/// What the first version of a record has besides its values.
#[derive(Clone, Debug)]
pub(super) struct FirstVersion {
    pub at: Timestamp,
    pub actor: String,
    pub confirmed: Vec<String>,
}

impl StoredRecord {
    /// Makes a record that has no row yet.
    pub fn missing(key: String) -> Self {
        Self {
            key,
            fields: Fields::default(),
            updated: Timestamp::default(),
            version: 0,
            watched: FieldSet::default(),
            is_in_backlog: false,
            damage: None,
            latest: None,
            unsaved_first: None,
            unseen: None,
            clocks_config: None,
            pruned_until: None,
            pruned_slas: Vec::new(),
            source: Source::default(),
            unsaved_fields: None,
            has_unsaved_notes: false,
            saved_version: 0,
        }
    }

    pub fn exists(&self) -> bool {
        self.version > 0
    }

    /// Notes that the record's timers or runs read these fields, so that changes are passed on to
    /// them.
    pub fn watch<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) {
        self.has_unsaved_notes |= self.watched.add_each(paths);
    }

    /// Whether it exists under a key that a user gave it.
    pub fn is_named(&self) -> bool {
        self.exists() && !self.key.starts_with(UNNAMED)
    }

    pub fn unseen(&self) -> Option<&Unseen> {
        self.unseen.as_ref()
    }

    pub fn note_unseen(&mut self, unseen: Unseen) {
        match &mut self.unseen {
            Some(earlier) => earlier.append(unseen),
            None => self.unseen = Some(unseen),
        }
        self.has_unsaved_notes = true;
    }

    /// Keeps the alerts from being sent that its unseen history has passed already.
    pub fn skip_past_alerts(&mut self) {
        if let Some(unseen) = &mut self.unseen {
            unseen.skips_past_alerts = true;
            self.has_unsaved_notes = true;
        }
    }

    pub fn note_all_seen(&mut self) {
        self.has_unsaved_notes |= self.unseen.take().is_some();
    }

    pub fn set_clocks_config(&mut self, config: Option<i64>) {
        self.has_unsaved_notes |= self.clocks_config != config;
        self.clocks_config = config;
    }

    pub fn set_source(&mut self, name: Option<&str>, is_history: bool) {
        let source = Source { name: name.map(str::to_owned), is_history };
        self.has_unsaved_notes |= self.source != source;
        self.source = source;
    }

    pub fn check_readable(&self) -> Result<()> {
        self.damage.clone().map_or(Ok(()), Err)
    }

    pub fn into_record(self) -> Record {
        Record { key: self.key, fields: self.fields, updated: self.updated }
    }
}

/// A change that was accepted while its record had earlier work to do.
#[derive(Debug)]
pub struct QueuedChange {
    pub id: i64,
    pub at: Timestamp,
    pub actor: String,
    /// The changes to the fields, which are applied in order and make one version.
    pub patches: Result<Vec<Fields>>,
    /// The changes that carry their own time. A change has either these or `patches`.
    pub dated: Result<Vec<DatedChange>>,
    /// The run that starts with it.
    pub run: Option<RunId>,
    pub skips_past_alerts: bool,
    /// The export that its record comes from, if the record did not exist when that was imported.
    pub source: Option<String>,
    pub is_from_history: bool,
}

fn in_record(key: &str, error: Error) -> Error {
    let error = error.within(text!("Record \"{}\":", "Datensatz „{}“:", excerpt(key)));
    let way_out = text!(
        "Run `waitdeck doctor --repair`, and then set its fields again.",
        "Rufen Sie `waitdeck doctor --repair` auf, und setzen Sie dann seine Felder neu."
    );
    Error { message: error.message.then(&way_out), ..error }
}

fn read(row: &Row) -> Result<Record> {
    let key: String = row.get(0)?;
    let fields = from_json(row, 2).map_err(|error| in_record(&key, error))?;
    Ok(Record { key, updated: row.get(1)?, fields })
}

impl View<'_> {
    /// Reads a record as it is stored, without its queued changes.
    pub fn record(&self, key: &str) -> Result<Option<Record>> {
        self.first("SELECT key, updated, fields FROM records WHERE key = ?", [key], read)
    }

    /// Reads a record as it will be once its queued changes have had their turn.
    pub fn record_with_queue(&self, key: &str) -> Result<Option<Record>> {
        let stored = self.record(key)?;
        let exists = stored.is_some();
        let mut record = stored.unwrap_or_else(|| StoredRecord::missing(key.into()).into_record());
        match self.apply_queue(key, 0..=i64::MAX, &mut record.fields)? {
            Some(updated) => Ok(Some(Record { updated, ..record })),
            None if exists => Ok(Some(record)),
            None => Ok(None),
        }
    }

    /// Gives the fields of a record that has been read, as they will be once its queued changes
    /// have had their turn.
    pub fn fields_with_queue(&self, record: &StoredRecord) -> Result<Fields> {
        let mut fields = record.fields.clone();
        self.apply_queue(&record.key, 0..=i64::MAX, &mut fields)?;
        Ok(fields)
    }

    /// Applies the record's queued changes whose ids are in `ids` to `fields`, and returns the time
    /// of the last. One that does not fit is passed over, as it will be dropped when its turn
    /// comes.
    pub fn apply_queue(
        &self,
        record: &str,
        ids: RangeInclusive<i64>,
        fields: &mut Fields,
    ) -> Result<Option<Timestamp>> {
        let sql = "SELECT at, patches FROM queued_changes
                   WHERE record = ? AND id BETWEEN ? AND ? ORDER BY id";
        let mut last_change = None;
        self.each(sql, params![record, ids.start(), ids.end()], |row| {
            last_change = Some(row.get(0)?);
            let patches: Vec<Fields> = from_json(row, 1).unwrap_or_default();
            fields.apply_all(&patches).ok();
            Ok(true)
        })?;
        Ok(last_change)
    }

    /// Reads a record in order to change it. The result tells whether it is missing or damaged.
    pub fn stored_record(&self, key: &str) -> Result<StoredRecord> {
        let sql = "SELECT updated, version, latest, watched, fields, unseen, clocks_config, pruned_until, pruned_slas,
                          source, is_from_history
                   FROM records WHERE key = ?";
        let mut record = StoredRecord::missing(key.to_owned());
        record.is_in_backlog = self.is_in_backlog(key)?;
        self.first(sql, [key], |row| {
            record.updated = row.get(0)?;
            record.version = row.get(1)?;
            record.saved_version = record.version;
            record.latest = row.get(2)?;
            record.watched = from_json(row, 3).unwrap_or_else(|_| FieldSet::all());
            if row.get_ref(5)? != ValueRef::Null {
                record.unseen = Some(
                    from_json(row, 5).unwrap_or_else(|_| Unseen::whole_history(record.updated)),
                );
            }
            record.clocks_config = row.get(6)?;
            record.pruned_until = row.get(7)?;
            if row.get_ref(8)? != ValueRef::Null {
                record.pruned_slas = from_json(row, 8).unwrap_or_default();
            }
            record.source = Source { name: row.get(9)?, is_history: row.get(10)? };
            match from_json(row, 4) {
                Ok(fields) => record.fields = fields,
                Err(error) => record.damage = Some(in_record(key, error)),
            }
            Ok(())
        })?;
        Ok(record)
    }

    pub fn last_queued_change(&self, record: &str) -> Result<Option<i64>> {
        self.value("SELECT max(id) FROM queued_changes WHERE record = ?", [record])
    }

    /// Lists the records after the key `after` whose keys contain `containing`. One that cannot be
    /// read is listed without fields; reading it alone tells why.
    pub fn records(&self, containing: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        let mut condition = Where::default();
        let found = condition.contains(&["key"], containing);
        condition.and(found);
        self.records_where(condition, after, limit)
    }

    /// Lists the records after the key `after` that match a filter's words and field terms.
    pub fn find_records(&self, filter: &Filter, after: &str, limit: usize) -> Result<Vec<Record>> {
        let mut condition = Where::default();
        for term in &filter.terms {
            let clause = match &term.test {
                Test::Word(word) => {
                    any([condition.contains(&["key"], word), condition.has_value_with(word)])
                }
                Test::Field(path, values) => {
                    let text = condition.field_text(path);
                    condition.is_one_of(&text, values)
                }
                _ => "0".to_owned(),
            };
            condition.add_term(term.negated, clause);
        }
        self.records_where(condition, after, limit)
    }

    fn records_where(
        &self,
        mut condition: Where,
        after: &str,
        limit: usize,
    ) -> Result<Vec<Record>> {
        let after = condition.bind(after.to_owned());
        let limit = condition.bind(sql_count(limit));
        let sql = format!(
            "SELECT key, updated, fields FROM records WHERE key > {after} AND {condition} ORDER BY key LIMIT {limit}"
        );
        self.all(&sql, condition.params(), |row| {
            let fields = from_json(row, 2).unwrap_or_default();
            Ok(Record { key: row.get(0)?, updated: row.get(1)?, fields })
        })
    }

    /// Lists the next `limit` keys after `after` of the records that users named.
    pub fn named_keys(&self, after: &str, limit: usize) -> Result<Vec<String>> {
        let sql =
            "SELECT key FROM records WHERE key > ? AND key NOT LIKE '@%' ORDER BY key LIMIT ?";
        self.column(sql, params![after, sql_count(limit)])
    }

    /// Lists the next `limit` keys after `after` of the records that were imported from `source`,
    /// and have not changed later than `until`.
    /// A history has closed tickets too, so those of its records do not count that the SLAs have
    /// left without a live clock.
    pub fn imported_keys(
        &self,
        source: &str,
        until: Timestamp,
        after: &str,
        limit: usize,
    ) -> Result<Vec<String>> {
        let sql = "SELECT key FROM records WHERE key > ? AND source = ? AND updated <= ?
                   AND (NOT is_from_history OR clocks_config IS NULL OR EXISTS (
                       SELECT 1 FROM clocks WHERE record = key AND max(is_latest, stuck) = 1 AND ended IS NULL
                   )) ORDER BY key LIMIT ?";
        self.column(sql, params![after, source, until, sql_count(limit)])
    }

    /// Lists the record's first `limit` queued changes, oldest first.
    pub fn queued_changes(&self, record: &str, limit: usize) -> Result<Vec<QueuedChange>> {
        let sql =
            "SELECT id, at, actor, patches, run, dated, skips_past_alerts, source, is_from_history
                   FROM queued_changes WHERE record = ? ORDER BY id LIMIT ?";
        self.all(sql, params![record, sql_count(limit)], |row| {
            Ok(QueuedChange {
                id: row.get(0)?,
                at: row.get(1)?,
                actor: row.get(2)?,
                patches: from_json(row, 3),
                run: row.get(4)?,
                dated: from_json(row, 5),
                skips_past_alerts: row.get(6)?,
                source: row.get(7)?,
                is_from_history: row.get(8)?,
            })
        })
    }
}

impl Tx<'_> {
    /// Writes what has changed in the record, if anything has.
    pub fn save_record(&mut self, record: &mut StoredRecord) -> Result<()> {
        let fields = record.unsaved_fields.take();
        let has_unsaved_notes = std::mem::take(&mut record.has_unsaved_notes);
        if !record.exists() || (fields.is_none() && !has_unsaved_notes) {
            return Ok(());
        }
        let first = record.unsaved_first.take();
        let StoredRecord {
            key,
            updated,
            version,
            latest,
            saved_version,
            clocks_config,
            source,
            ..
        } = &*record;
        let watched = to_json(&record.watched)?;
        let unseen = record.unseen.as_ref().map(to_json).transpose()?;
        let creator = first.as_ref().map(|first| &first.actor);
        let confirmed =
            first.as_ref().map(|first| &first.confirmed).filter(|paths| !paths.is_empty());
        let confirmed = confirmed.map(to_json).transpose()?;
        // While the first version is the only one, `updated` gives its time.
        let created =
            first.as_ref().map(|first| first.at).filter(|at| at != updated || *saved_version > 0);
        let sql = if *saved_version == 0 {
            "INSERT INTO records (key, updated, fields, version, latest, watched, unseen, clocks_config, source,
                                  created, creator, confirmed, is_from_history)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?14 WHERE ?13 = 0"
        } else {
            "UPDATE records SET updated = ?2, fields = ifnull(?3, fields), version = ?4, latest = ?5, watched = ?6,
                 unseen = ?7, clocks_config = ?8, source = ?9, created = coalesce(?10, created, updated),
                 creator = ifnull(?11, creator), confirmed = iif(?11 IS NULL, confirmed, ?12), is_from_history = ?14
             WHERE key = ?1 AND version = ?13"
        };
        self.update(
            1,
            sql,
            params![
                key,
                updated,
                fields,
                version,
                latest,
                watched,
                unseen,
                clocks_config,
                source.name,
                created,
                creator,
                confirmed,
                saved_version,
                source.is_history
            ],
        )?;
        if fields.is_some() && *saved_version > 0 {
            self.note_changed_record(key, false)?;
        }
        record.saved_version = record.version;
        Ok(())
    }

    /// Makes a damaged record readable, so that it can be set anew. What it held becomes the text
    /// of its only field.
    pub fn salvage_record(&mut self, key: &str) -> Result<()> {
        let sql = "SELECT CAST(fields AS BLOB) FROM records WHERE key = ?";
        let bytes: Vec<u8> = self.value(sql, [key])?.unwrap_or_default();
        self.note_changed_record(key, false)?;
        let fields = serde_json::json!({ "unreadable": String::from_utf8_lossy(&bytes) });
        self.update(
            1,
            "UPDATE records SET fields = ? WHERE key = ?",
            params![to_json(&fields)?, key],
        )
    }

    /// Deletes a record with its versions and its queued changes.
    pub fn delete_record(&mut self, mut record: StoredRecord) -> Result<()> {
        self.delete_versions(&mut record, 1)?;
        self.note_changed_record(&record.key, true)?;
        self.execute("DELETE FROM queued_changes WHERE record = ?", [&record.key])?;
        self.execute("DELETE FROM records WHERE key = ?", [&record.key]).map(drop)
    }

    /// Deletes the record's versions from the number `from` on.
    pub(super) fn delete_versions(&mut self, record: &mut StoredRecord, from: i64) -> Result<()> {
        const SQL: &str = const_format::formatcp!("DELETE {ONE_VERSION} RETURNING previous");
        while record.version >= from && record.latest.is_some() {
            record.latest = self.value(SQL, params![record.latest, record.key, record.version])?;
            record.version -= 1;
        }
        record.version = record.version.min(from - 1);
        Ok(())
    }

    /// Stores a change that must wait until the record's earlier work is done.
    pub fn queue_change(
        &mut self,
        record: &str,
        patches: &[Fields],
        dated: &[DatedChange],
        actor: &str,
        run: Option<RunId>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO queued_changes (record, at, actor, patches, dated, run) VALUES (?, ?, ?, ?, ?, ?)",
            params![record, self.now, actor, to_json(&patches)?, to_json(&dated)?, run],
        )?;
        self.add_task(Task::Record(record.to_owned()));
        Ok(())
    }

    /// Keeps the record's last queued change from sending the alerts that have passed.
    pub fn skip_past_alerts_in_queue(&mut self, record: &str) -> Result<()> {
        let last = self.last_queued_change(record)?;
        self.update(1, "UPDATE queued_changes SET skips_past_alerts = 1 WHERE id = ?", [last])
    }

    /// Has the record's last queued change give it its source.
    pub fn set_source_in_queue(
        &mut self,
        record: &str,
        name: &str,
        is_history: bool,
    ) -> Result<()> {
        let last = self.last_queued_change(record)?;
        let sql = "UPDATE queued_changes SET source = ?, is_from_history = ? WHERE id = ?";
        self.execute(sql, params![name, is_history, last]).map(drop)
    }

    pub fn remove_queued_change(&mut self, id: i64) -> Result<()> {
        self.update(1, "DELETE FROM queued_changes WHERE id = ?", [id])
    }
}
