//! Imports of records through the library.

use waitdeck::model::{ClockStatus, Fields};
use waitdeck::service::{RecordImportOptions, RecordRow, RecordsImported};

use super::{DESK, OPEN, fields, matching, sent, week};
use crate::support::{TestStore, assert_sound};

/// Each row is a key, a time or nothing, and its values.
pub fn import(
    desk: &TestStore,
    options: RecordImportOptions,
    rows: &[(&str, &str, &str)],
) -> waitdeck::Result<RecordsImported> {
    let mut import = desk.service.import_records(options)?;
    for (number, (key, time, values)) in (1..).zip(rows) {
        let at = if time.is_empty() { None } else { Some(week(time)) };
        import.push(&RecordRow {
            number,
            key: (*key).into(),
            values: fields(values),
            at,
            actor: None,
        })?;
    }
    import.commit(|_, _| {})
}

pub fn history() -> RecordImportOptions {
    RecordImportOptions { is_history: true, ..RecordImportOptions::default() }
}

fn counts(imported: RecordsImported) -> [u64; 4] {
    [imported.new, imported.changed, imported.unchanged, imported.gone]
}

#[test]
fn repeated_exports_keep_records_in_step() {
    let desk = TestStore::new(DESK);
    let options = |dry_run, missing: Fields| RecordImportOptions {
        missing,
        dry_run,
        ..RecordImportOptions::default()
    };
    let first = [("A", "", OPEN), ("B", "", OPEN), ("C", "", OPEN)];
    import(&desk, options(false, Fields::default()), &first).unwrap();
    desk.service.set_record("by hand", &fields(OPEN)).unwrap();
    let second = [("A", "", OPEN), ("B", "", "state=waiting"), ("D", "", OPEN)];
    for dry_run in [true, false] {
        assert!(matching(&desk, "is:met").is_empty());
        let imported = import(&desk, options(dry_run, fields("state=resolved")), &second).unwrap();
        assert_eq!(counts(imported), [1, 1, 1, 1]);
    }
    assert_eq!(matching(&desk, "is:met")[0].record, "C");
    assert_eq!(
        counts(import(&desk, options(false, fields("state=resolved")), &second).unwrap()),
        [0, 0, 3, 0]
    );
    assert_sound(&desk.service);
}

#[test]
fn a_key_that_is_repeated_without_times_refuses_the_file() {
    let desk = TestStore::new(DESK);
    let rows = [("A", "", OPEN), ("B", "", OPEN), ("B", "", "state=resolved")];
    let error = import(&desk, RecordImportOptions::default(), &rows).unwrap_err();
    assert!(error.to_string().contains("Rows 2 and 3"), "{error}");
    assert!(desk.service.record("A").is_err());
}

#[test]
fn a_history_sends_no_alert_for_what_has_ended_and_may_be_loaded_twice() {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Fri 12:00"));
    let rows = [
        ("A", "Wed 10:00", "state=resolved"),
        ("B", "Mon 10:00", OPEN),
        ("A", "Mon 10:00", OPEN),
        ("A", "Mon 11:00", "state=waiting"),
        ("A", "Mon 11:00", "state=open"),
        ("A", "Mon 11:00", "state=waiting"),
    ];
    assert_eq!(counts(import(&desk, history(), &rows).unwrap()), [2, 0, 0, 0]);
    assert_eq!(counts(import(&desk, history(), &rows).unwrap()), [0, 0, 2, 0]);
    assert_eq!(matching(&desk, "record:A")[0].status(desk.clock.now()), ClockStatus::Met);
    assert_eq!(sent(&desk), [100]);

    let quiet = RecordImportOptions { skips_past_alerts: true, ..history() };
    import(&desk, quiet, &[("C", "Mon 10:00", OPEN)]).unwrap();
    desk.service.tick().unwrap();
    assert_eq!((matching(&desk, "is:breached").len(), sent(&desk).len()), (2, 1));
    assert_sound(&desk.service);
}

#[test]
fn only_the_open_tickets_of_a_history_can_go_missing() {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Fri 10:00"));
    let past = [
        ("kept", "Mon 10:00", OPEN),
        ("left", "Mon 10:00", OPEN),
        ("withdrawn", "Mon 10:00", OPEN),
        ("withdrawn", "Mon 11:00", "state=withdrawn"),
    ];
    import(&desk, history(), &past).unwrap();
    let missing = fields("state=resolved");
    let options = RecordImportOptions { missing, ..RecordImportOptions::default() };
    assert_eq!(counts(import(&desk, options, &[("kept", "", OPEN)]).unwrap()), [0, 0, 1, 1]);
    for (key, state) in [("left", "resolved"), ("withdrawn", "withdrawn")] {
        assert_eq!(desk.service.record(key).unwrap().fields.get("state").unwrap(), state);
    }
}

#[test]
fn a_history_that_comes_again_with_other_columns_starts_no_second_clock() {
    let desk = TestStore::new(DESK);
    desk.clock.set(week("Fri 10:00"));
    for more in ["summary=a", "", "summary=b", "owner=network"] {
        let [open, resolved] = [OPEN, "state=resolved"].map(|values| format!("{values} {more}"));
        let rows =
            [("A", "Mon 09:00", &*open), ("A", "Mon 15:00", &open), ("A", "Mon 15:00", &resolved)];
        import(&desk, history(), &rows).unwrap();
        assert_eq!(matching(&desk, "").len(), 1, "{more}");
        assert_eq!(counts(import(&desk, history(), &rows).unwrap()), [0, 0, 1, 0], "{more}");
    }
    let expected = fields(&format!("{OPEN} state=resolved summary=b owner=network"));
    assert_eq!(desk.service.record("A").unwrap().fields, expected);
}
