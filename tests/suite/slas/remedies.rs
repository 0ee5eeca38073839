//! The commands that mend a clock, and what they say when they do less than it seems.

use super::cli::{assert_has, notes, printed, words};
use super::{DESK, OPEN};
use crate::support::Sandbox;

fn desk_with(values: &str) -> Sandbox {
    let desk = Sandbox::new(DESK);
    printed(&desk, &format!("record set A {OPEN} {values} --at 2020-03-02T10:00Z"));
    desk
}

#[test]
fn a_typed_start_becomes_an_instant_and_a_second_one_names_the_time_that_it_needs() {
    let desk = desk_with("opened=junk");
    let at = "--at 2020-03-02T10:00:00Z";
    let remedy = format!("record set A opened=YYYY-MM-DDThh:mm+hh:mm {at}");
    assert_has(&printed(&desk, "sla show 1"), &[&remedy]);

    let typed = "record set A opened=2020-03-02T10:00 other=2020-03-02T10:00 --zone Europe/Vienna";
    assert_has(&printed(&desk, typed), &["opened was read as Mon 2 Mar 2020 10:00 CET", "mended"]);
    let fields = &desk.json(&words("record show A"))[0]["fields"];
    assert_eq!([&fields["opened"], &fields["other"]], ["2020-03-02T09:00:00Z", "2020-03-02T10:00"]);
    assert_has(&printed(&desk, "sla show 1"), &["Borrowed", "opened was empty or unusable"]);

    let second = "record set A opened=2020-03-02T08:00";
    assert_has(&notes(&desk, second), &["opened has no offset and no --zone"]);
    assert_has(&printed(&desk, second), &["keeps its start", at]);
    assert!(!printed(&desk, &format!("{second} {at}")).contains("keeps its start"));
    assert_eq!(desk.json(&words("sla list"))[0]["started"], "2020-03-02T08:00:00Z");
}

#[test]
fn a_late_change_says_when_a_later_version_takes_it_back() {
    let desk = desk_with("opened=2020-03-02T08:00Z");
    let said = printed(&desk, "record set A state=resolved --at 2020-03-02T09:00Z");
    assert_has(&said, &["holds only until 2020-03-02T10:00:00Z", "\"state\" to \"open\""]);
}

#[test]
fn a_partial_first_version_is_explained_with_what_it_has_borrowed() {
    let desk = desk_with("opened=2020-03-02T08:00Z");
    printed(&desk, "record set A owner=network --at 2020-03-02T09:00Z");
    assert_has(&printed(&desk, "sla show 1"), &["priority = P2 at version 1", "have no opened"]);
}

#[test]
fn a_correction_that_counts_as_a_repeat_says_what_helps() {
    let desk = desk_with("kind=mail");
    let set = |values| printed(&desk, &format!("record set A {values} --at 2020-03-02T11:00Z"));
    set("team=late");
    set("team=nobody");
    assert_has(&set("team=late"), &["\"team\" stays \"nobody\"", "corrected=true"]);
    assert_has(&set("team=late corrected=true"), &["mended"]);
}

#[test]
fn a_change_of_a_reports_group_is_told() {
    let desk = desk_with("kind=mial");
    printed(&desk, "record set A state=resolved --at 2020-03-02T11:00Z");
    let said = printed(&desk, "record set A kind=mail --at 2020-03-02T11:00Z");
    assert_has(&said, &["#1 resolve regrouped in reports: kind mial"]);
}

#[test]
fn a_filter_in_place_of_an_id_is_pointed_to_its_option() {
    let refusal = desk_with("kind=mail").run(&words("sla migrate is:outdated")).stderr;
    assert_has(&String::from_utf8(refusal).unwrap(), &["a filter goes after --filter"]);
}

#[test]
fn a_printed_command_takes_a_key_that_looks_like_an_option() {
    let desk = Sandbox::new(DESK);
    assert_has(&printed(&desk, "record set -- -x state=resolved"), &["sla show --record=-x"]);
    assert_has(&printed(&desk, "sla show --record=-x"), &["-x has no clock"]);
}

#[test]
fn an_import_counts_the_clocks_that_it_ends_and_removes() {
    let desk = desk_with("kind=mail");
    printed(&desk, &format!("record set B {OPEN} --at 2020-03-02T10:00Z"));
    printed(&desk, "record set B state=resolved --at 2020-03-02T11:00Z");
    printed(&desk, "record set B state=open --at 2020-03-02T12:00Z");
    desk.write("h.csv", "key,at,state\nA,2020-03-02T11:00Z,resolved\nB,2020-03-02T11:30Z,new\n");
    let import = "record import h.csv --key key --at at";
    assert_has(&printed(&desk, import), &["0 started, 1 earlier ones ended, 0 stuck"]);

    printed(&desk, "record set C state=resolved team=office --at 2020-03-02T10:00Z");
    printed(&desk, "record set C state=open --at 2020-03-02T10:30Z");
    printed(&desk, "record set C priority=P2 --at 2020-03-02T12:00Z");
    desk.write("h.csv", "key,at,state\nC,2020-03-02T11:00Z,resolved\n");
    assert_has(&printed(&desk, import), &["0 started, 1 removed, 0 stuck"]);
}

#[test]
fn a_dry_run_does_not_judge_a_history_without_its_records_past() {
    let desk = Sandbox::new(DESK);
    printed(&desk, "record set A state=resolved priority=P2 team=office --at 2020-03-02T10:00Z");
    desk.write("h.csv", "key,at,state\nA,2020-03-02T11:00Z,open\n");
    let clocks = &desk.json(&words("record import h.csv --key key --at at --dry-run"))[0]["clocks"];
    assert_eq!([&clocks["records_unknown"], &clocks["records_without_clock"]], [1, 0]);
}
