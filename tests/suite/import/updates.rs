//! The same table again, with changes.

use serde_json::json;

use super::{attempt, column, fields, refusal};
use crate::cli::stdout;
use crate::support::Sandbox;

/// What a successful import says beside its result.
fn notes(sandbox: &Sandbox, content: &str, options: &[&str]) -> String {
    let output = attempt(sandbox, "export", content, options);
    stdout(&output);
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn an_emptied_cell_removes_its_field_and_no_other() {
    let sandbox = Sandbox::new("");
    notes(&sandbox, "key,name,duration,owner,team\nk,a,1h,Ann,Sales\n", &[]);
    notes(&sandbox, "key,name,duration,owner\nk,a,1h,\n", &["--update"]);
    assert_eq!(fields(&sandbox, "1"), json!({ "team": "Sales" }));
    assert_eq!(sandbox.json(&["import", "export", "--update"])[0]["unchanged"], 1);
}

#[test]
fn null_removes_a_value_or_a_whole_object() {
    let sandbox = Sandbox::new("");
    let row =
        |key, owner, size| json!({ "key": key, "duration": "1h", "owner": owner, "size": size });
    let before = json!([row("a", json!({ "id": 1, "mail": "x" }), json!(1))]);
    notes(&sandbox, &before.to_string(), &[]);
    let after = json!([row("a", json!(null), json!(null)), row("b", json!({ "id": 2 }), json!(2))]);
    notes(&sandbox, &after.to_string(), &["--update"]);
    assert_eq!(fields(&sandbox, "1"), json!({}));
}

#[test]
fn a_new_row_takes_nothing_from_a_shared_record() {
    let sandbox = Sandbox::new("");
    notes(&sandbox, "key,record,duration,owner\na,R,1h,Ann\nb,R,2h,\n", &["--update"]);
    assert_eq!(fields(&sandbox, "2"), json!({ "owner": "Ann" }));
}

#[test]
fn a_row_is_known_by_its_filled_cells_as_they_were_typed() {
    let sandbox = Sandbox::new("");
    sandbox.json(&["add", "a", "--duration", "1h", "--key", "k", "--set", "opened=03/04/2097"]);
    sandbox.write(
        "in.csv",
        "key,name,duration,opened,owner\nk,a,1h,03/04/2097,\nl,b,1h,25/04/2097,\n",
    );
    let counts = sandbox.json(&["import", "in.csv", "--update"]).remove(0);
    assert_eq!([&counts["unchanged"], &counts["created"], &counts["updated"]], [1, 1, 0]);
}

#[test]
fn a_timer_does_not_wait_for_a_due_date_that_is_gone() {
    let sandbox = Sandbox::new("");
    let options = ["--update", "--skip-empty"];
    notes(&sandbox, "key,due\nA-1,2097-03-01\n", &options);
    let said = notes(&sandbox, "key,due\nA-1,\nA-2,\n", &options);
    assert!(said.contains("1. Line 2: \"A-1\"."), "{said}");
    assert_eq!(column(&sandbox, "state"), ["error"]);
    notes(&sandbox, "key,due\nA-1,2097-03-01\n", &options);
    assert_eq!(column(&sandbox, "state"), ["waiting"]);
}

#[test]
fn a_row_that_is_left_out_is_named_if_its_timer_waits_on() {
    let sandbox = Sandbox::new("");
    notes(&sandbox, "key,at\nA-1,2097-03-01\n", &[]);
    let said = notes(&sandbox, "key,at\nA-2,\nA-1,\n", &["--update", "--skip-empty"]);
    assert!(said.contains("until you cancel it: 1. Line 3: \"A-1\"."), "{said}");
}

#[test]
fn an_update_needs_keys() {
    let jira = "Summary,Issue key,Due date\nMail,OPS-1,2097-03-01\n";
    let message = refusal("a.csv", jira, &["--update"]);
    assert!(message.contains("--map \"key=Issue key\""), "{message}");
    for rows in ["key,name,duration\n,a,1h\n", r#"{"name": "a", "duration": "1h"}"#] {
        assert!(refusal("export", rows, &["--update"]).contains("no row has one"), "{rows}");
    }
    let said = notes(&Sandbox::new(""), "key,name,duration\nk,a,1h\n,b,1h\n", &["--update"]);
    assert!(said.contains("creates again: 1. Line 3: \"b\"."), "{said}");
}

#[test]
fn the_first_rows_whose_timer_has_ended_are_named() {
    let sandbox = Sandbox::new("");
    let rows = |owner: &str| {
        let rows = [1, 2, 3, 4, 5, 6, 7].map(|id| format!("k{id},1h,{owner}\n")).concat();
        format!("key,duration,owner\n{rows}")
    };
    notes(&sandbox, &rows("Ann"), &[]);
    for id in 1..=7 {
        sandbox.json(&["cancel", &id.to_string(), "--reason", "done"]);
    }
    let said = notes(&sandbox, &rows(""), &["--update"]);
    assert!(said.contains("7. Line 2: \"k1\".") && said.contains("\"k5\". …"), "{said}");
    assert_eq!(fields(&sandbox, "7"), json!({}));
}
