//! Each record's log of versions, in the order of their times.

use const_format::formatcp;
use rusqlite::params;

use super::records::{FirstVersion, ONE_VERSION};
use super::tx::{from_json, to_json};
use super::{StoredRecord, Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Entry, FieldChange, Fields, Merged, Timeline, Version};

impl View<'_> {
    /// Gives the latest `limit` versions numbered below `before`, oldest first. Pruned ones are
    /// missing, and so are those that changed nothing.
    pub fn versions(&self, key: &str, before: i64, limit: usize) -> Result<Vec<Version>> {
        let record = self.stored_record(key)?;
        record.check_readable()?;
        let mut versions = Vec::new();
        self.walk_back(&record, |version, entry| {
            if version < before
                && (version == 1 || !entry.changes.is_empty())
                && versions.len() < limit
            {
                let Entry { at, actor, changes, .. } = entry.clone();
                versions.push(Version { version, at, actor, changes });
            }
            versions.len() < limit
        })?;
        versions.reverse();
        Ok(versions)
    }

    /// Reads the record's versions from the instant `since` on.
    pub fn timeline(&self, record: &StoredRecord, since: Timestamp) -> Result<Timeline> {
        let mut entries = Vec::new();
        let mut first_version = record.version + 1;
        let mut base = record.fields.clone();
        if record.updated >= since {
            base = self.walk_back(record, |version, entry| {
                if entry.at >= since {
                    first_version = version;
                    entries.push(entry.clone());
                }
                entry.at >= since
            })?;
        }
        entries.reverse();
        Ok(Timeline { base, first_version, entries })
    }

    /// Visits a record's versions from the latest, and undoes each for which `visit` returns true.
    /// Returns the fields that remain.
    fn walk_back(
        &self,
        record: &StoredRecord,
        mut visit: impl FnMut(i64, &Entry) -> bool,
    ) -> Result<Fields> {
        const SQL: &str = formatcp!("SELECT previous, at, actor, changes, confirmed {ONE_VERSION}");
        let mut fields = record.fields.clone();
        let mut row_id = record.latest;
        for version in (2..=record.version).rev() {
            let found = self.first(SQL, params![row_id, record.key, version], |row| {
                let (previous, at, actor) = row.try_into()?;
                let confirmed = from_json(row, 4).unwrap_or_default();
                Ok((previous, Entry { at, actor, changes: from_json(row, 3)?, confirmed }))
            })?;
            // The rest has been pruned.
            let Some((previous, entry)) = found else { return Ok(fields) };
            if !visit(version, &entry) {
                return Ok(fields);
            }
            fields.undo(&entry.changes);
            row_id = previous;
        }
        // The first version has no row. It is what remains when the others are undone.
        let Some(FirstVersion { at, actor, confirmed }) = self.first_version(record)? else {
            return Ok(fields);
        };
        let changes = Fields::default().changes_to(&fields);
        Ok(if visit(1, &Entry { at, actor, changes, confirmed }) {
            Fields::default()
        } else {
            fields
        })
    }

    fn first_version(&self, record: &StoredRecord) -> Result<Option<FirstVersion>> {
        if record.unsaved_first.is_some() {
            return Ok(record.unsaved_first.clone());
        }
        let sql = "SELECT ifnull(created, updated), creator, confirmed FROM records WHERE key = ?";
        self.first(sql, [&record.key], |row| {
            let confirmed = from_json(row, 2).unwrap_or_default();
            Ok(FirstVersion { at: row.get(0)?, actor: row.get(1)?, confirmed })
        })
    }
}

impl Tx<'_> {
    /// Makes `patches` the record's next version, unless they change nothing, and returns what has
    /// changed. It refuses before it changes anything. The record must be saved afterwards.
    pub fn add_version(
        &mut self,
        record: &mut StoredRecord,
        patches: &[Fields],
        at: Timestamp,
        actor: &str,
    ) -> Result<Vec<FieldChange>> {
        let fields = record.fields.with(patches)?;
        let changes = record.fields.changes_to(&fields);
        if changes.is_empty() && record.exists() {
            return Ok(changes);
        }
        let json = fields.to_checked_json("set")?;
        // The log stays in the order of time, although the clock may have been set back.
        let at = if record.exists() { at.max(record.updated) } else { at };
        let entry = Entry::new(at, actor, patches, changes);
        self.append_entry(record, &entry)?;
        record.fields = fields;
        record.unsaved_fields = Some(json);
        Ok(entry.changes)
    }

    /// Replaces the record's versions from the number `from` on. It refuses before it changes
    /// anything. The record must be saved afterwards.
    pub fn rewrite_versions(
        &mut self,
        record: &mut StoredRecord,
        from: i64,
        merged: Merged,
    ) -> Result<()> {
        let json = merged.fields.to_checked_json("set")?;
        self.delete_versions(record, from)?;
        for entry in &merged.entries {
            self.append_entry(record, entry)?;
        }
        record.fields = merged.fields;
        record.unsaved_fields = Some(json);
        Ok(())
    }

    fn append_entry(&mut self, record: &mut StoredRecord, entry: &Entry) -> Result<()> {
        let Entry { at, actor, changes, confirmed } = entry;
        if record.exists() {
            let confirmed = if confirmed.is_empty() { None } else { Some(to_json(confirmed)?) };
            self.execute(
                "INSERT INTO versions (record, version, previous, at, actor, changes, confirmed)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    record.key,
                    record.version + 1,
                    record.latest,
                    at,
                    actor,
                    to_json(changes)?,
                    confirmed
                ],
            )?;
            record.latest = Some(self.db.last_insert_rowid());
        } else {
            let first =
                FirstVersion { at: *at, actor: actor.clone(), confirmed: confirmed.clone() };
            record.unsaved_first = Some(first);
        }
        record.version += 1;
        record.updated = *at;
        Ok(())
    }
}
