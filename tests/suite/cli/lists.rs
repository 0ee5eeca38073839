//! Record fields, columns, groups and views in `list`, `workflow list` and `sla list`.

use serde_json::{Value, json};

use super::{each, failure, stderr, stdout, words};
use crate::support::Sandbox;

pub const DESK: &str = r#"
[[workflows.ticket.steps]]
name = "answer"
timer = { field = "allowed" }

[slas.resolve]
start_when = "true"
stop_when = "current.state == 'closed'"
targets = [{ duration = "8h" }]

[views.urgent]
filter = "is:live .priority:P1"
columns = ["record", ".owner"]
sort = "-.owner"

[views.moving]
list = "workflows"
sort = "next"
"#;

/// The timers, runs and clocks 1 to 4 belong to the records `A` to `D`. They are due in the order
/// B, A, D, C. Only `C` has no owner.
pub fn desk() -> Sandbox {
    let sandbox = Sandbox::new(DESK);
    for values in [
        "A --set allowed=2h --set priority=P1 --set owner=ada --set cost=10",
        "B --set allowed=1h --set priority=P2 --set owner==zoe --set cost=9",
        "C --set allowed=4h --set priority=P1 --set cost=100",
        "D --set allowed=3h --set priority=P1 --set owner=Bob --set cost=-1",
    ] {
        sandbox.json(&words(&format!("workflow start ticket --record {values}")));
    }
    sandbox
}

const LISTS: [&str; 3] = ["list", "workflow list", "sla list"];

fn records(desk: &Sandbox, line: &str) -> String {
    each(desk, line, "record").iter().map(|key| key.as_str().unwrap()).collect()
}

/// The lines that a command prints, with the columns' padding taken out.
fn table(desk: &Sandbox, line: &str) -> Vec<String> {
    let text = stdout(&desk.run(&words(line)));
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn every_list_filters_and_sorts_by_record_fields() {
    let desk = desk();
    for list in LISTS {
        for (options, expected) in [
            ("--sort .cost", "DBAC"),
            ("--sort .owner", "BADC"),
            ("--sort -.owner", "DABC"),
            ("--sort -.owner --reverse", "BADC"),
            ("--sort=-record --limit 2", "DC"),
            (".priority:p1 -.owner:bob --sort -id", "CA"),
        ] {
            assert_eq!(records(&desk, &format!("{list} {options}")), expected, "{list} {options}");
        }
        let sorted = table(&desk, &format!("{list} --sort .cost"));
        assert!(sorted[0].ends_with("COST NOTE") && sorted[1].ends_with(" -1"), "{sorted:?}");
    }
}

#[test]
fn columns_choose_the_table_and_csv_and_add_to_json() {
    let desk = desk();
    for list in LISTS {
        let line = format!("{list} record:B,C --sort id --columns record,.owner,.cost");
        assert_eq!(table(&desk, &line), ["RECORD OWNER COST", "B =zoe 9", "C - 100"]);
        let csv = stdout(&desk.run(&words(&format!("{line} --format csv --delimiter ;"))));
        assert_eq!(csv, "record;.owner;.cost\nB;'=zoe;9\nC;;100\n");

        let mut with_fields = desk.json(&words(&line)).remove(1);
        let fields = with_fields.as_object_mut().unwrap().remove("fields").unwrap();
        assert_eq!(fields, json!({"owner": null, "cost": 100}));
        let usual = desk.json(&words(&format!("{list} record:C"))).remove(0);
        let keys = |row: &Value| row.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(keys(&with_fields), keys(&usual));
    }
}

#[test]
fn a_story_lists_each_column_and_knows_the_views() {
    let sandbox = Sandbox::new(DESK);
    let story = "\
        2027-03-01T10:00:00Z workflow start ticket --record A --set allowed=2h --set priority=P1
        +30m list --format csv --columns id,state,due-in,due,left,progress,started,schedule,action
        +0 workflow list --columns workflow,step,due-in,due
        +0 sla list --columns sla,state,progress,used
        +0 list --view urgent";
    sandbox.write("story", story);
    let transcript = table(&sandbox, "simulate story").join("\n");
    for expected in [
        "1,waiting,5400,2027-03-01T12:00:00Z,5400,25%,2027-03-01T10:00:00Z,,",
        "WORKFLOW AT MOVES IN MOVES AT\nticket answer 1h 30m 2027-03-01 12:00:00 UTC",
        "SLA STATUS USED WORKING TIME\nresolve running 6% 30m of 8h used",
        "RECORD OWNER\nA -",
    ] {
        assert!(transcript.contains(expected), "{expected} in {transcript}");
    }
}

#[test]
fn groups_count_the_rows_that_match() {
    let desk = desk();
    for list in LISTS {
        let line = format!("{list} --group-by .priority");
        assert_eq!(table(&desk, &line), ["PRIORITY COUNT", "P1 3", "P2 1"]);
        assert_eq!(desk.json(&words(&line))[0], json!({"value": "P1", "count": 3}));
        assert_eq!(table(&desk, &format!("{line} --format csv"))[..2], [".priority,count", "P1,3"]);
        let cut = desk.run(&words(&format!("{line} --limit 1")));
        assert!(stderr(&cut).contains("3 of 4 rows"), "{}", stderr(&cut));
        assert_eq!(table(&desk, &format!("{list} record:C --group-by owner"))[1], "(none) 1");
    }
}

#[test]
fn a_filter_narrows_a_view_and_flags_replace_its_parts() {
    let desk = desk();
    assert_eq!(table(&desk, "list --view URGENT"), ["RECORD OWNER", "D Bob", "A ada", "C -"]);
    assert_eq!(records(&desk, "list --view urgent .cost:9,10"), "A");
    assert_eq!(records(&desk, "list --view urgent --sort due"), "ADC");
    assert_eq!(records(&desk, "list --view urgent --reverse"), "ADC");
    assert_eq!(table(&desk, "list --view urgent --columns .cost"), ["COST", "-1", "10", "100"]);
    assert_eq!(table(&desk, "list --view urgent --group-by .priority")[1..], ["P1 3"]);
    assert_eq!(records(&desk, "workflow list --view moving"), "BADC");
}

#[test]
fn a_wrong_name_is_answered_with_the_choices() {
    let desk = desk();
    for (line, status, expected) in [
        ("list --view xyz", 1, "Choose from: urgent, moving."),
        ("list --view moving", 1, "`waitdeck workflow list`"),
        ("list --columns name,xyz", 1, "Choose from: id, name, record, schedule"),
        ("workflow list --columns left", 1, "state, step, due-in, due, started, .FIELD"),
        ("list --columns .a..b", 1, "--columns:"),
        ("list --group-by state", 1, "Write .state for the field."),
        ("sla list --sort xyz", 2, "Choose from: due, id, sla"),
        ("list --group-by .a --sort id", 2, "cannot be used with"),
        ("list --format csv --json", 2, "either --format or --json"),
    ] {
        let message = failure(&desk.run(&words(line)), status);
        assert!(message.contains(expected), "{line}: {message}");
    }
    for options in [".ownr:ada", "--columns .ownr", "--sort .ownr", "--group-by .ownr"] {
        for list in LISTS {
            let note = stderr(&desk.run(&words(&format!("{list} {options}"))));
            assert!(note.contains("Did you mean \"owner\"?"), "{list} {options}: {note}");
        }
    }
    assert_eq!(stderr(&desk.run(&words("list record:C --columns .owner"))), "");
}

#[test]
fn a_listed_run_has_its_next_move_unless_it_is_stuck_or_ended() {
    let desk = desk();
    desk.json(&words("workflow start ticket --record E"));
    desk.json(&words("workflow cancel 4"));
    let due = &each(&desk, "list record:C", "due")[0];
    assert_eq!(
        json!(each(&desk, "workflow list --limit 3", "next_move")),
        json!([null, null, due])
    );
    assert_eq!(table(&desk, "workflow list --limit 2 --columns due-in")[1..], ["stuck", "-"]);
}

#[test]
fn the_key_of_a_runs_own_record_shows_only_in_the_command_that_needs_it() {
    let sandbox = Sandbox::new(DESK);
    let started = stdout(&sandbox.run(&words("workflow start ticket --set allowed=1h")));
    assert_eq!(started, "Run 1 of ticket: running at answer\n");
    assert_eq!(table(&sandbox, "workflow list --columns record")[1], "-");
    let mut page = table(&sandbox, "workflow show 1");
    page.retain(|line| line.contains('@'));
    assert_eq!(page, ["To set a field waitdeck record set @run1 PATH=VALUE"]);
    sandbox.json(&words("record set @run1 allowed=2h"));
}
