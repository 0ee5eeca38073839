//! The report screen.

use serde_json::json;

use super::Console;
use crate::clock::Duration;
use crate::tui::effect::{Effect, Query};
use crate::tui::report::FIGURES;

#[test]
fn every_figure_opens_exactly_its_clocks_and_esc_leads_back() {
    let mut console = Console::desk();
    console.press("5r.bowner<enter>bmonth<enter>");
    let page = console.model.report_page().unwrap();
    let rows = page.report(console.model.now, console.model.zone()).unwrap().rows.clone();
    assert!(rows.len() > 5);
    for row in rows {
        for figure in FIGURES {
            console.press("<enter>");
            assert_eq!(console.model.list().total, Some(row.count(figure)), "{row:?} {figure:?}");
            console.press("<esc>l");
        }
        console.press("hhhhj");
    }
}

#[test]
fn keys_step_through_the_periods() {
    let mut console = Console::desk();
    console.press("5r").shows("This month, 2027-03").shows("(6 of 8)");
    console.press(",").shows("Last month, 2027-02").shows("(2 of 2)");
    console.press(",,").shows("2026-12").shows("No clock ended in this period");
    console.press("....").shows("This quarter, Q1 2027").shows("(9 of 11)");
    console.press(".").shows("This year, 2027").press("..").shows("All time");
    console.press("p2027-01<enter>").shows("Report · 2027-01").shows("(1 of 1)");
}

#[test]
fn a_group_is_added_and_removed() {
    let mut console = Console::desk();
    console.press("5r").shows("by SLA, priority").press("bowner<enter>").shows("network");
    console.press("bpriority<enter>").shows("by SLA, owner").hides("PRIORITY");
}

#[test]
fn the_palette_opens_it_where_its_key_means_something_else() {
    Console::desk().press(":report<enter>").shows("Report · This month");
}

#[test]
fn keys_typed_ahead_wait_for_the_figures() {
    let mut console = Console::desk();
    console.type_ahead("5r,<enter>");
    console.run_pending();
    console.shows("INC-1 ").shows("✓ met");
}

#[test]
fn the_header_is_not_counted_again_when_the_operator_moves_about() {
    let mut console = Console::desk();
    console.press("5").type_ahead("T");
    let is_report = |effect: &Effect| matches!(effect, Effect::Load(Query::Attainment(_), _));
    assert!(!console.pending.is_empty());
    assert!(!console.pending.iter().any(is_report));
}

#[test]
fn it_says_when_pruning_has_cut_into_the_period() {
    let mut console = Console::desk();
    console.service.prune(Duration::days(40)).unwrap();
    console.press("5r").hides("Pruning").press(",").shows("Pruning has cut into this period");
}

#[test]
fn a_figure_opens_its_clocks_although_their_value_has_a_quotation_mark() {
    let mut console = Console::without_tickets();
    for (key, owner) in [("INC-1", "24\" screens"), ("INC-2", "24 screens")] {
        let values = json!({ "state": "open", "priority": "P1", "owner": owner });
        console.report(key, "03-02T09:00", values);
        console.report(key, "03-02T10:00", json!({ "state": "resolved" }));
    }
    console.refresh();
    console.press("5rbowner<enter>j<enter>");
    let found = console.model.list().window.rows.iter().filter_map(|row| row.item.record_key());
    assert_eq!(found.collect::<Vec<_>>(), ["INC-1"]);
}
