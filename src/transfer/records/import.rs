//! Reads a file's rows into one import of records.

use std::collections::HashSet;

use super::clocks::{ClockSummary, ClockTally};
use super::outcome::{Examples, Summary, Verdict};
use super::rows::RowReader;
use super::settings::Settings;
use super::trial::Trial;
use crate::service::{RecordImport, RecordImportOptions, RecordOutcome, RecordsImported, Service};
use crate::transfer::bad_rows::BadRows;
use crate::transfer::headings::{self, gist};
use crate::transfer::table::{Content, ReadOptions, Source, Table};
use crate::{ErrorKind, Result};

/// Imports a file, or nothing if a row is bad. `on_record` is called for each record that is done.
pub fn import(
    service: &Service,
    source: Source,
    settings: &Settings,
    mut on_record: impl FnMut(),
) -> Result<Verdict> {
    let is_history = settings.at.is_some();
    let options = RecordImportOptions { is_history, ..settings.options.clone() };
    let dry_run = options.dry_run;
    let mut import = service.import_records(options)?;
    let has_slas = !service.catalog().slas.is_empty();
    let mut trial =
        if dry_run && has_slas { Some(Trial::begin(service, is_history)?) } else { None };
    let mut layout = None;
    let mut skipped = 0;
    let mut first_skipped_line = None;
    if let Some(mut table) = open(source, settings)? {
        let mut reader = RowReader::new(&table, settings, &start_fields(service))?;
        let mut bad_rows = BadRows::default();
        first_skipped_line = table.units_line;
        skipped = u64::from(table.units_line.is_some());
        while !bad_rows.is_full() && table.advance()? {
            if reader.is_total(&table) {
                skipped += 1;
                first_skipped_line.get_or_insert(table.line());
                continue;
            }
            let taken = reader.read(&table).and_then(|row| {
                import.push(&row).map_err(|error| reader.blame(error, &table))?;
                trial.as_mut().map_or(Ok(()), |trial| trial.offer(&row))
            });
            match taken {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                Err(error) => bad_rows.add(table.line(), error),
            }
        }
        if !bad_rows.0.is_empty() {
            return Ok(Verdict::Refused(bad_rows.0));
        }
        layout = Some(reader.layout(&table));
    }
    let mut first = Examples::default();
    let report = |key: &str, outcome: &RecordOutcome| {
        first.add(key, outcome);
        on_record();
    };
    let (counts, clocks) = if has_slas {
        commit_and_count_clocks(service, import, trial, report)?
    } else {
        (import.commit(report)?, None)
    };
    let stuck = if dry_run { None } else { Some(count_stuck_clocks(service)?) };
    let summary =
        Summary { counts, dry_run, stuck, clocks, skipped, first_skipped_line, first, layout };
    Ok(Verdict::Accepted(Box::new(summary)))
}

/// Only a dry run has a `trial`.
fn commit_and_count_clocks(
    service: &Service,
    import: RecordImport,
    trial: Option<Trial>,
    mut report: impl FnMut(&str, &RecordOutcome),
) -> Result<(RecordsImported, Option<ClockSummary>)> {
    let mut tally = ClockTally::begin(service, ClockSummary::default())?;
    let counts = import.commit(|key, outcome| {
        report(key, outcome);
        match (outcome, &trial) {
            (RecordOutcome::Gone | RecordOutcome::Refused(_), _) => {}
            (_, Some(trial)) if trial.has(key) => {}
            (RecordOutcome::New | RecordOutcome::Changed(_), Some(_)) => tally.add_unknown(),
            _ => tally.add(key),
        }
    })?;
    let clocks = match trial {
        Some(trial) => Some(trial.finish(tally.finish()?)?),
        // The records are stored, so this must not look like a failed import.
        None => tally.finish().ok(),
    };
    Ok((counts, clocks))
}

/// Opens the table whose header has the columns that the user named.
fn open(source: Source, settings: &Settings) -> Result<Option<Table>> {
    let reading = &settings.reading;
    let named: HashSet<String> = settings.named_columns().map(|name| gist(name)).collect();
    let is_named = |heading: &str| {
        let gist = gist(heading);
        heading == settings.key || (!gist.is_empty() && named.contains(&gist))
    };
    let error = match Table::open(Content::of(source.clone(), reading)?, reading, &is_named) {
        Ok(table) => return Ok(table),
        Err(error) => error,
    };
    // The key is mostly misspelt.
    let columns = likely_headings(source, reading)?;
    if !columns.is_empty() {
        headings::find(&columns, &settings.key).map_err(|error| error.at("key"))?;
    }
    Err(error)
}

/// Gives the cells of the fullest row near the top, which is the header in most files.
pub fn likely_headings(source: Source, reading: &ReadOptions) -> Result<Vec<String>> {
    let is_filled = |heading: &str| !heading.trim().is_empty();
    let table = Table::open(Content::of(source, reading)?, reading, &is_filled)?;
    Ok(table.map(|table| table.headings).unwrap_or_default())
}

/// The paths of the fields that the SLAs count from.
fn start_fields(service: &Service) -> Vec<String> {
    let catalog = service.catalog();
    catalog.slas.iter().filter_map(|(_, sla)| sla.start_field.clone()).collect()
}

fn count_stuck_clocks(service: &Service) -> Result<u64> {
    Ok(service.sla_counts()?.iter().map(|(_, counts)| counts.stuck).sum())
}
