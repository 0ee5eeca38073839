//! Workbooks, and the shapes of JSON.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;

use super::{attempt, column, fields, fixture, imported, refusal};
use crate::cli::stdout;
use crate::support::Sandbox;

fn refusal_of(file: &str, options: &[&str]) -> String {
    refusal(file, std::fs::read(fixture(file)).unwrap(), options)
}

/// Each has the sheets Notes (no table), Open and Later, and a hidden one.
const BOOKS: [&str; 3] = ["sheets.xlsx", "sheets.ods", "sheets.xls"];

#[test]
fn a_workbooks_cells_are_read_by_their_type() {
    for file in BOOKS {
        let sandbox = imported(&fixture(file), &["--sheet", "open"]);
        let due = ["2097-03-02T13:00:00Z", "2097-03-01T11:30:00Z", "2097-03-04T07:00:00Z"];
        assert_eq!(column(&sandbox, "due"), due, "{file}");
        // One cell is merged across the three rows.
        assert_eq!(column(&sandbox, "zone"), ["Asia/Tokyo"; 3], "{file}");
        let expected = json!({ "code": "007", "amount": 12, "opened": "2097-02-01", "paid": true });
        assert_eq!(fields(&sandbox, "1"), expected, "{file}");
    }
}

#[test]
fn of_several_tables_one_must_be_chosen() {
    for file in BOOKS {
        let message = refusal_of(file, &[]);
        assert!(message.contains("--sheet: Open, Later."), "{message}");
        assert!(refusal_of(file, &["--sheet", "Latr"]).contains("Did you mean \"Later\""));
    }
}

#[test]
fn a_percentage_is_never_taken_for_its_fraction() {
    assert!(refusal_of("sheets.xls", &["--sheet", "Later"]).contains("percent=fraction"));
    for file in BOOKS {
        let unit: &[&str] =
            if file == "sheets.xls" { &["--unit", "percent=fraction"] } else { &[] };
        let sandbox = imported(&fixture(file), &[&["--sheet", "Later"], unit].concat());
        assert_eq!(column(&sandbox, "due"), ["2097-03-03T10:00:00Z"], "{file}");
    }
}

#[test]
fn a_formula_without_a_result_is_not_an_empty_cell() {
    let message = refusal_of("sheets.xlsx", &["--sheet", "Hidden"]);
    assert!(message.contains("Line 2, column \"due\": \"=TODAY()+1\""), "{message}");
}

fn archive(name: &str, content: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file(name, SimpleFileOptions::default()).unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_that_is_damaged_or_too_large_is_refused() {
    let whole = std::fs::read(fixture("plain.xlsx")).unwrap();
    assert!(refusal("a.xlsx", &whole[..whole.len() / 2], &[]).contains("cannot be read"));
    assert!(
        refusal("a.docx", archive("word/document.xml", "<a/>"), &[]).contains("cannot be read")
    );
    let repeated = r#"<table:table><table:table-row table:number-rows-repeated="1000000">
        <table:table-cell table:number-columns-repeated="90" office:value-type="float"/>"#;
    assert!(refusal("a.ods", archive("content.xml", repeated), &[]).contains("2000000 cells"));
}

#[test]
fn every_shape_of_json_gives_the_same_timer() {
    let object = r#"{"name": "a ] }", "at": "2097-03-04T16:00:00Z", "set": {"Part No": "5"}}"#;
    let indented = format!("{:#}\n", serde_json::from_str::<serde_json::Value>(object).unwrap());
    let files = [
        object.to_owned(),
        format!("[{object}]"),
        format!("\u{feff}\r\n[\r\n  {indented}]\r\n"),
        format!(
            "{{\"total\": 1, \"fields\": [\"name\"], \"records\": [{object}], \"next\": null}}"
        ),
        indented,
    ];
    for content in files {
        let sandbox = Sandbox::new("");
        stdout(&attempt(&sandbox, "export", &content, &[]));
        assert_eq!(column(&sandbox, "name"), ["a ] }"], "{content}");
        assert_eq!(column(&sandbox, "due"), ["2097-03-04T16:00:00Z"], "{content}");
        assert_eq!(fields(&sandbox, "1"), json!({ "Part No": "5" }), "{content}");
    }
}

#[test]
fn other_keys_of_an_array_are_fields_and_keep_their_types() {
    let sandbox = Sandbox::new("");
    let rows = json!([
        { "title": "a", "due": "2097-03-04", "owner": null },
        { "title": "b", "due": "2097-03-05", "owner": { "id": "7" }, "tags": ["x"], "size": 7 },
    ]);
    stdout(&attempt(&sandbox, "a.json", rows.to_string(), &[]));
    assert_eq!(fields(&sandbox, "2"), rows[1]);
}

#[test]
fn json_lines_is_a_table_once_a_column_is_named() {
    for options in [["--field", "due"], ["--map", "at=due"]] {
        let sandbox = Sandbox::new("");
        stdout(&attempt(&sandbox, "a.jsonl", r#"{"title": "a", "due": "2097-03-04"}"#, &options));
        assert_eq!(column(&sandbox, "due"), ["2097-03-04T00:00:00Z"]);
    }
}

#[test]
fn a_broken_array_is_refused_with_its_line() {
    let row = r#"{"name": "a", "duration": "1h"}"#;
    let cases = [
        (format!("[{row},\n{row}"), "Line 2: The file ends before"),
        (format!("[{row}\n{row}]"), "Line 2: Expected"),
        (format!("[{row},\n{row}]\n[{row}]"), "Line 3: This is not valid JSON"),
        (format!("[{row},\n{{\"name\":\nb}}]"), "Line 3: This is not valid JSON"),
        (format!("[{row},\n{{\"at\": 1, \"at\": 2}}]"), "given twice"),
        (format!("[{row},\n{{\"name\": \"b\", \"duration\": \"soon\"}}]"), "Line 2, column"),
        (format!("[{row},\n{{\"name\": \"b\", \"shedule\": \"office\"}}]"), "\"schedule\""),
    ];
    for (content, cause) in cases {
        let message = refusal("a.json", content, &[]);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn the_object_around_a_list_hides_no_timers() {
    let list = r#"[{"name": "part", "due": "2097-06-01"}]"#;
    let cases = [
        (format!(r#"{{"name": "A", "due": "2097-05-01", "items": {list}}}"#), "put [ and ]"),
        (format!(r#"{{"items": {list}, "Due date": "2097-05-01"}}"#), "put [ and ]"),
        (format!(r#"{{"data": {list}, "items": {list}}}"#), "second list"),
        (format!(r#"{{"data": [], "items": {list}}}"#), "second list"),
        (format!(r#"{{"archived": {list}, "items": {list}}}"#), "second list"),
    ];
    for (content, cause) in cases {
        let message = refusal("a.json", &content, &[]);
        assert!(message.contains(cause), "{content}: {message}");
    }
}

#[test]
fn nested_keys_cannot_multiply_a_files_size() {
    let many: serde_json::Map<_, _> = (0..8000).map(|key| (key.to_string(), json!(1))).collect();
    for (key, cause) in [("k".repeat(100_000), "limit of 1024"), ("k".to_owned(), "limit of 2000")]
    {
        let rows = json!([{ "name": "a", "duration": "1h", key: many }]);
        assert!(refusal("a.json", rows.to_string(), &[]).contains(cause), "{cause}");
    }
    let row = json!({ "name": "a", "duration": "1h", "set": { "k".repeat(100_000): many } });
    for content in [row.to_string(), json!([row]).to_string()] {
        assert!(refusal("a.json", content, &[]).contains("limit of 1024"));
    }
}

#[test]
fn a_key_that_has_lost_digits_is_refused() {
    let files = [
        "key,duration\n1.23457E+15,1h\n",
        r#"[{"key": 12345678901234567890123, "duration": "1h"}]"#,
    ];
    for content in files {
        assert!(refusal("export", content, &[]).contains("lost its last digits"), "{content}");
    }
}
