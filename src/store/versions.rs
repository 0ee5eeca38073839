//! Each record's log of versions.

use rusqlite::params;

use super::columns::sql_count;
use super::records::ONE_VERSION;
use super::tx::{from_json, to_json};
use super::{StoredRecord, Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{FieldChange, Fields, Version};

impl View<'_> {
    /// Gives the latest `limit` versions numbered below `before`, oldest first. Pruned ones are
    /// missing.
    pub fn versions(&self, key: &str, before: i64, limit: usize) -> Result<Vec<Version>> {
        let record = self.stored_record(key)?;
        record.check_readable()?;
        let StoredRecord { mut fields, mut version, mut latest, .. } = record;
        let mut versions = Vec::new();
        let sql = format!("SELECT previous, at, actor, changes {ONE_VERSION}");
        while version > 1 && versions.len() < limit {
            let found = self.first(&sql, params![latest, key, version], |row| {
                let (previous, at, actor) = row.try_into()?;
                Ok((previous, Version { version, at, actor, changes: from_json(row, 3)? }))
            })?;
            let Some((previous, found)) = found else { break };
            fields.undo(&found.changes);
            if version < before {
                versions.push(found);
            }
            latest = previous;
            version -= 1;
        }
        if version == 1 && version < before && versions.len() < limit {
            versions.extend(self.first_version(key, &fields)?);
        }
        versions.reverse();
        Ok(versions)
    }

    /// Describes a record's first version, which has no row of its own. `fields` are its fields.
    fn first_version(&self, key: &str, fields: &Fields) -> Result<Option<Version>> {
        let sql = "SELECT ifnull(created, updated), creator FROM records WHERE key = ?";
        self.first(sql, [key], |row| {
            let mut changes = Fields::default().changes_to(fields);
            // Undoing a field leaves the object that was made to hold it.
            changes.retain(|change| !change.new.is_object());
            Ok(Version { version: 1, at: row.get(0)?, actor: row.get(1)?, changes })
        })
    }
}

impl Tx<'_> {
    /// Makes `fields` the record's next version, unless it has them already, and returns what has
    /// changed. It refuses before it changes anything. The record must be saved afterwards.
    pub fn add_version(
        &mut self,
        record: &mut StoredRecord,
        fields: Fields,
        at: Timestamp,
        actor: &str,
    ) -> Result<Vec<FieldChange>> {
        let changes = record.fields.changes_to(&fields);
        if changes.is_empty() && record.exists() {
            return Ok(changes);
        }
        let json = fields.to_checked_json("set")?;
        if record.exists() {
            self.execute(
                "INSERT INTO versions (record, version, previous, at, actor, changes) VALUES (?, ?, ?, ?, ?, ?)",
                params![record.key, record.version + 1, record.latest, at, actor, to_json(&changes)?],
            )?;
            record.latest = Some(self.db.last_insert_rowid());
        } else {
            record.first = Some((at, actor.to_owned()));
        }
        record.version += 1;
        record.updated = at;
        record.fields = fields;
        record.unsaved_fields = Some(json);
        Ok(changes)
    }

    /// Deletes those of the oldest `limit` versions that were made before `before`, and tells how many.
    pub fn prune_versions(&mut self, before: Timestamp, limit: usize) -> Result<usize> {
        self.execute(
            "DELETE FROM versions WHERE at < ? AND id IN (SELECT id FROM versions ORDER BY id LIMIT ?)",
            params![before, sql_count(limit)],
        )
    }
}
