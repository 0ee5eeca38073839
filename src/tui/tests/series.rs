//! Timers that repeat: their form, their mark in the list, their inspector and their dialogs.

use serde_json::json;

use super::Console;
use crate::clock::Duration;
use crate::model::{State, TimerOption};
use crate::tui::form::Field;

fn daily() -> Console {
    let mut console = Console::empty();
    console.add(
        json!({ "name": "Hand over", "every": "day", "time": "16:30", "schedule": "office-de" }),
    );
    console.refresh();
    console
}

#[test]
fn the_form_offers_what_fits_the_rule_and_previews_ten() {
    let mut console = Console::empty();
    console.resize(120, 40);
    console.press("nBooks").go_to(Field::BasedOn).press("<enter>repeating<enter>");
    console.shows("A repeating rule").shows("Time of day").hides("Working day");
    console.press("<tab>month<tab>-1<tab>15:00");
    console.go_to(Field::Schedule).press("office-de");
    console.shows("Next firings").shows("Fri 30 Jul 15:00 CEST, since Sat 31 Jul is");
    assert_eq!(console.screen().matches("15:00 CE").count(), 12, "ten, and two for the due time");
    console.press("<ctrl-s>").shows("↻ Books");
    let options = console.service.timer(1).unwrap().options();
    assert_eq!(options.text(TimerOption::Day), Some("-1"));
}

#[test]
fn the_inspector_shows_past_and_next_firings() {
    let mut console = daily();
    console.pass(Duration::hours(1));
    console.resize(100, 40);
    console.press("g<enter>").shows("Tue 30 Mar 16:30 CEST, since Fri 26 Mar is Good Friday");
    console.shows("Past firings").shows("#1 Thu 25 Mar");
}

#[test]
fn cancelling_asks_whether_to_end_the_series_or_to_skip_one() {
    let mut console = daily();
    console.press("c").shows("● End the series").shows("○ Skip this occurrence");
    console
        .press("<down>")
        .shows("Skip one occurrence of timer #1?")
        .shows("Next: Tue 16:30 CEST")
        .press("y");
    assert_eq!(console.service.timer(1).unwrap().due.unwrap().to_string(), "2027-03-30T14:30:00Z");
    console.press("cy");
    assert_eq!(console.state(1), State::Cancelled);
}

#[test]
fn a_reschedule_by_working_time_shows_where_it_leads() {
    let mut console = daily();
    console.press("r+2h").shows("→ Tue 30 Mar 2027 09:30 CEST").press("<enter>y");
    assert_eq!(console.service.timer(1).unwrap().due.unwrap().to_string(), "2027-03-30T07:30:00Z");
    console.press("rtomorrow 9:00<enter>y");
    assert_eq!(console.service.timer(1).unwrap().due.unwrap().to_string(), "2027-03-26T08:00:00Z");
}
