//! Series on the command line, and through import and export.

use serde_json::{Value, json};

use super::CONFIG;
use crate::cli::{failure, stdout};
use crate::support::Sandbox;

const MONTH_END: [&str; 8] =
    ["--every", "month", "--day=-1", "--time", "15:00", "--schedule", "desk", "--start=2066-03-01"];

fn with<'a>(first: &[&'a str]) -> Vec<&'a str> {
    [first, &MONTH_END].concat()
}

#[test]
fn when_lists_and_explains_occurrences() {
    let sandbox = Sandbox::new(CONFIG);
    let preview = sandbox.json(&with(&["when", "--count", "3"])).remove(0);
    let expected = ["2066-03-31T19:00:00Z", "2066-04-30T19:00:00Z", "2066-05-28T19:00:00Z"];
    assert_eq!(preview["occurrences"], json!(expected));
    let text = stdout(&sandbox.run(&with(&["when"])));
    assert!(text.contains("Fri 28 May 2066 15:00 EDT, since Mon 31 May is Memorial Day"), "{text}");
    assert_eq!(sandbox.json(&["when", "--duration", "1h"])[0].get("occurrences"), None);
    for every in ["day", "Working day", "Arbeitstag"] {
        let options = ["when", "--every", every, "--schedule", "desk", "--start=2066-05-29"];
        assert!(stdout(&sandbox.run(&options)).contains("Fires Tue 1 Jun 2066"), "{every}");
    }
}

#[test]
fn times_of_day_need_a_zone_on_a_machine_that_is_not_in_utc() {
    let sandbox = Sandbox::new(CONFIG);
    let run = |arguments: &[&str]| {
        sandbox.command(arguments).env("TZ", "Europe/Berlin").output().unwrap()
    };
    assert!(failure(&run(&["when", "--every", "day", "--time", "9:00"]), 1).contains("--zone"));
    assert!(failure(&run(&["when", "--at", "tomorrow 9:00"]), 1).contains("--zone"));
    stdout(&run(&["when", "--every", "2h"]));
    stdout(&run(&["when", "--every", "day", "--schedule", "desk"]));
}

#[test]
fn an_export_brings_a_series_back_and_a_calendar_has_its_occurrences() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&with(&["add", "books", "--times", "4", "--workflow", "closing"]));
    sandbox.json(&["add", "poll", "--cron", "*/5 9 * * mon", "--missed", "skip"]);
    let rules = |sandbox: &Sandbox| -> Vec<Value> {
        let timers = sandbox.json(&["list", "--sort", "name"]).into_iter();
        timers.map(|timer| json!([timer["due"], timer["schedule"], timer["repeats"]])).collect()
    };
    for format in ["csv", "jsonl"] {
        let copy = Sandbox::new(CONFIG);
        let file = format!("timers.{format}");
        copy.write(&file, stdout(&sandbox.run(&["export", "timers", "--format", format])));
        copy.json(&["import", &file]);
        assert_eq!(rules(&copy), rules(&sandbox));
    }
    sandbox.json(&["add", "daily", "--every", "day", "--times", "4"]);
    let calendar = stdout(&sandbox.run(&["export", "calendar", "daily"]));
    assert_eq!(calendar.matches("BEGIN:VEVENT").count(), 4);
}

#[test]
fn columns_of_a_series_are_data_unless_the_file_makes_series() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("tickets.csv", "name,duration,Closed,Time,Workflow,Item\na,1h,no,9:00,own,x\n");
    sandbox.json(&["import", "tickets.csv"]);
    let fields = sandbox.json(&["show", "1"]).remove(0)["fields"].take();
    assert_eq!(fields, json!({ "closed": "no", "time": "9:00", "workflow": "own", "item": "x" }));

    sandbox.write("plans.csv", "Number,Due date,Every,Closed\np,2066-01-01T00:00Z,month,no\n");
    sandbox.json(&["import", "plans.csv"]);
    assert_eq!(sandbox.json(&["show", "2"])[0]["source"], "field");

    sandbox.write("duties.csv", "key;Every;Day;Time;duration\nb;month;-1;15:00;\nc;;;;3wd\n");
    sandbox.json(&["import", "duties.csv"]);
    assert_eq!(sandbox.json(&["list", "key:b"])[0]["repeats"], "every=month day=-1 time=15:00");
    sandbox.write("duties.csv", "key;Every;Day;Time\nb;day;;7:00\n");
    sandbox.json(&["import", "duties.csv", "--update"]);
    assert_eq!(sandbox.json(&["list", "key:b"])[0]["repeats"], "every=day time=07:00");

    sandbox.write("near.csv", "name,at\nd,tomorrow 9:00\n");
    assert!(failure(&sandbox.run(&["import", "near.csv"]), 1).contains("Write the full date"));
}

#[test]
fn skip_and_reschedule_work_on_the_command_line() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&with(&["add", "books"]));
    assert!(stdout(&sandbox.run(&["skip", "1"])).starts_with("1 occurrence skipped."));
    let moved = |arguments: &[&str]| {
        sandbox.json(&[&["reschedule", "1"], arguments].concat()).remove(0)["due"].take()
    };
    assert_eq!(moved(&["+3h"]), "2066-05-03T14:00:00Z");
    assert_eq!(moved(&["-30m"]), "2066-05-03T13:30:00Z");
    assert_eq!(moved(&["--at", "-1wd"]), "2066-04-30T13:30:00Z");
    failure(&sandbox.run(&["reschedule", "1"]), 2);
}
