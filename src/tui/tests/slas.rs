//! The SLAs tab, a clock's inspector, and the ways to them.

use ratatui::buffer::Cell;
use ratatui::style::Color;
use serde_json::{Value, json};

use super::screens::at_each_size;
use super::{CONFIG, Console};
use crate::clock::Duration;
use crate::model::{ClockState, DatedChange, Filter, Page, SlaClock};
use crate::text::Language;
use crate::tui::effect::Effect;
use crate::tui::theme::Role;

const SLAS: &str = r#"
[slas.respond]
start_when = "current.state == 'new'"
stop_when = "current.state != 'new'"
targets = [{ duration = "1h", schedule = "office-de" }]

[slas.resolve]
start_when = "current.state != 'resolved'"
pause_when = "current.state == 'waiting'"
stop_when = "current.state == 'resolved'"
cancel_when = "current.state == 'withdrawn'"
targets = [
  { when = "current.priority == 'P1'", duration = "4h" },
  { when = "current.priority == 'P2'", duration = "8h", schedule_field = "team" },
  { when = "current.priority == 'P3'", duration = "24h", schedule_field = "team" },
  { when = "current.priority == 'P4'", duration = "600h", schedule_field = "team" },
]
alerts = [{ percent = 50, action = "notify-lead" }, { percent = 100, action = "notify-lead" }]
"#;

impl Console {
    pub fn without_tickets() -> Self {
        let mut console = Self::with(SLAS, |_| {});
        console.clock.set("2027-03-30T09:20:00Z".parse().unwrap());
        console.refresh();
        console
    }

    /// On Tuesday after Easter at 11:20, with a clock of every status.
    pub fn desk() -> Self {
        let mut console = Self::without_tickets();
        let tickets = [
            ("INC-1", "02-10T09:00", "P2", "apps", "Report is empty"),
            ("INC-2", "03-02T09:00", "P2", "desk", "Mouse is broken"),
            ("INC-3", "03-03T09:00", "P1", "network", "Switch is down"),
            ("INC-4", "03-04T09:00", "P3", "desk", "Second screen"),
            ("INC-2102", "03-22T09:00", "P3", "apps", "Export gives wrong totals"),
            ("INC-2190", "03-30T04:38", "P1", "network", "VPN down at the branch"),
            ("INC-2207", "03-25T09:00", "P3", "desk", "Printer queue stalls"),
            ("INC-2231", "03-30T09:05", "P3", "desk", "New laptop 東京"),
            ("INC-900", "01-04T09:00", "P4", "apps", "Replace the archive"),
        ];
        for (key, at, priority, owner, summary) in tickets {
            let values = json!({
                "state": "new", "priority": priority, "team": "office-de", "owner": owner, "summary": summary
            });
            console.report(key, at, values);
        }
        let states = [
            ("INC-1", "02-10T09:30", "resolved"),
            ("INC-2", "03-02T09:30", "resolved"),
            ("INC-3", "03-03T15:00", "resolved"),
            ("INC-4", "03-04T09:10", "withdrawn"),
            ("INC-2102", "03-22T09:20", "open"),
            ("INC-2102", "03-23T12:00", "waiting"),
            ("INC-2190", "03-30T06:10", "open"),
            ("INC-2207", "03-25T09:30", "open"),
            ("INC-2207", "03-25T11:00", "waiting"),
            ("INC-2207", "03-25T14:30", "open"),
            ("INC-900", "01-04T09:30", "open"),
            ("INC-900", "02-01T09:00", "waiting"),
            ("INC-900", "02-22T09:00", "open"),
        ];
        for (key, at, state) in states {
            console.report(key, at, json!({ "state": state }));
        }
        console.report("INC-2207", "03-30T07:30", json!({ "priority": "P2" }));
        console.pass(Duration::ZERO);
        console.model.alert = None;
        console
    }

    /// Reports values as of a day and time of 2027 in UTC.
    pub fn report(&self, key: &str, at: &str, values: Value) {
        let at = format!("2027-{at}:00Z").parse().unwrap();
        let change =
            DatedChange { at, values: serde_json::from_value(values).unwrap(), actor: None };
        self.service.acting_as("desk").set_record_at(key, &change).unwrap();
    }

    fn set(&mut self, key: &str, values: Value) {
        self.service.set_record(key, &serde_json::from_value(values).unwrap()).unwrap();
        self.pass(Duration::ZERO);
    }

    fn selected_clock(&self) -> SlaClock {
        self.service.sla_clock(self.selected()).unwrap()
    }

    fn with_stuck_ticket() -> Self {
        let mut console = Self::desk();
        console.set("INC-7", json!({ "state": "open", "priority": "P2", "team": "ofice" }));
        console
    }
}

const SCREENS: [(&str, &str); 9] = [
    ("slas", "5jj"),
    ("slas_with_ended", "5aG"),
    ("clock", "5jj<enter>"),
    ("clock_scrolled", "5jj<enter>G"),
    ("clock_record", "5jj<enter><tab>"),
    ("clocks_of_record", "5T"),
    ("report", "5r"),
    ("report_by_month", "5r...bmonth<enter>jl"),
    ("clock_events", "4"),
];

#[test]
fn screens() {
    for (name, keys) in SCREENS {
        let mut console = Console::desk();
        insta::assert_snapshot!(name, at_each_size(console.press(keys)));
        if ["slas", "clock", "report"].contains(&name) {
            console.model.settings.language = Language::German;
            insta::assert_snapshot!(format!("{name}_de"), at_each_size(&mut console));
        }
    }
}

#[test]
fn a_wide_window_gets_more_fields_and_the_explanation() {
    let mut console = Console::desk();
    console.press("5jj").resize(170, 42);
    insta::assert_snapshot!("slas_wide", console.screen());
}

#[test]
fn every_screen_survives_any_size_and_can_be_ascii() {
    for (name, keys) in SCREENS {
        let mut console = Console::desk();
        console.press(keys).model.settings.ascii = true;
        let screen = console.screen().replace(['東', '京'], "");
        assert!(screen.is_ascii(), "{name}:\n{screen}");
        for width in [0, 1, 3, 5, 9, 20, 39, 78, 250] {
            for height in [0, 1, 3, 5, 16, 19, 70] {
                console.model.size = (width, height).into();
                console.draw();
            }
        }
    }
}

#[test]
fn the_timeline_suits_an_hour_three_months_and_a_clock_without_a_schedule() {
    let mut console = Console::desk();
    console.press("5").resize(80, 24);
    let mut panes = Vec::new();
    for filter in ["record:INC-2 sla:respond", "record:INC-900 is:live", "record:INC-2190 is:live"]
    {
        let screen = console.press(&format!("/{filter}<enter>")).screen();
        panes.extend(
            screen.lines().skip_while(|line| !line.starts_with('├')).take(8).map(str::to_owned),
        );
    }
    insta::assert_snapshot!("timelines", panes.join("\n"));
}

#[test]
fn a_clock_turns_to_at_risk_and_then_to_breached_as_time_passes() {
    let mut console = Console::without_tickets();
    console.set("A", json!({ "state": "open", "priority": "P1" }));
    console.press("5").shows("▸ running").shows("4h").shows("Running 1   At risk 0");
    console.pass(Duration::minutes(200));
    console.shows("! at risk").shows("40m").shows("At risk 1");
    console.pass(Duration::minutes(82));
    console.shows("× breached").shows("-42m").shows("117%").shows("Breached 1");
}

#[test]
fn nothing_about_a_clock_near_its_end_or_breached_is_green() {
    let mut console = Console::desk();
    for filter in ["is:live is:breached", "is:at-risk", "is:ended is:breached"] {
        // The selected row has one colour, so the timeline and the other rows tell.
        let frame = console.press(&format!("5/sla:resolve {filter}<enter>")).draw();
        let text = |cells: &[Cell]| cells.iter().map(Cell::symbol).collect::<String>();
        let lines = frame.content.chunks(100).filter(|cells| text(cells).contains("resolve"));
        let bars: Vec<_> = lines.flatten().filter(|it| ["■", "▆"].contains(&it.symbol())).collect();
        assert!(!bars.is_empty(), "{filter}");
        assert!(bars.iter().all(|cell| [Color::Red, Color::Yellow].contains(&cell.fg)), "{filter}");
    }
}

#[test]
fn the_cursor_stays_on_its_clock_when_the_list_reorders_and_when_it_ends() {
    let mut console = Console::desk();
    let id = console.press("5jj").selected();
    assert_eq!(console.selected_clock().record, "INC-2207");
    console.set("INC-2207", json!({ "priority": "P4" }));
    assert_eq!(console.selected(), id);
    assert_ne!(console.model.list().cursor, 2);
    console.set("INC-2207", json!({ "state": "resolved" }));
    assert_eq!(console.selected(), id);
    console.shows("✓ met  ").press("k").hides("Printer queue");
}

#[test]
fn the_filter_completes_slas_fields_and_values() {
    let mut console = Console::desk();
    console.press("5/sla:reso<tab> .own<tab>").shows("sla:resolve .owner:");
    console.press("ne<tab><enter>").shows(".owner:network").shows("INC-2190").hides("INC-2207");
}

#[test]
fn the_record_is_edited_and_its_history_shown_from_its_clock() {
    let mut console = Console::desk();
    console.press("5jjH").shows("History of INC-2207").shows("P3 → P2");
    console.press("<esc>e").shows("summary = Printer queue stalls");
    console
        .press("<esc><enter>e")
        .shows("priority = P2")
        .press("<esc><tab><tab>")
        .shows("Version 5");
    console.press("<tab>").shows("\"status\": \"at_risk\"").press("Y");
    let is_copied =
        |effect: &Effect| matches!(effect, Effect::Copy(text) if text.contains("INC-2207"));
    assert!(console.effects.iter().any(is_copied));
}

#[test]
fn editing_starts_at_the_field_that_stops_the_clock() {
    let mut console = Console::desk();
    console
        .press("5jjewaiting<ctrl-s>")
        .shows("Saved record INC-2207: state = waiting.")
        .pass(Duration::ZERO);
    assert_eq!(console.selected_clock().state(), ClockState::Paused);
}

#[test]
fn a_row_and_then_all_marked_clocks_are_migrated() {
    let mut console = Console::desk();
    console.reload(&format!("{CONFIG}{}", SLAS.replace("\"4h\"", "\"6h\"")));
    console.press("5").shows("outdated").press("m").shows("resolve INC-2190").press("y");
    assert_eq!(console.selected_clock().allowed(), Some(Duration::hours(6)));
    console.press("/is:live is:outdated<enter>*m").shows("Migrate 4 clocks?");
    console.press("y").shows("4 migrated").press("j");
    let filter = console.model.list().source.filter.clone();
    assert_eq!(console.service.count_sla_clocks(&filter).unwrap(), 0);
}

#[test]
fn a_read_only_console_shows_everything_and_offers_no_change() {
    let mut console = Console::desk();
    console.model.settings.read_only = true;
    console.press("5").hides("migrate").hides("edit record").press("m").shows("is read-only");
    assert_eq!(console.model.notice.as_ref().unwrap().role, Role::Warning);
    console.press("r<enter>").shows("is:met");
}

#[test]
fn an_empty_tab_says_what_to_do() {
    Console::empty().press("5").shows("The config has no SLA.");
    Console::without_tickets()
        .press("5")
        .shows("Import records from a file")
        .shows("Create a ticket");
    Console::desk().press("5/nothing<enter>").shows("Nothing matches this filter.");
    let mut console = Console::without_tickets();
    console.set("A", json!({ "state": "open", "priority": "P1" }));
    console.set("A", json!({ "state": "resolved" }));
    console.press("5").shows("No clock is live.").press("a").shows("✓ met");
}

#[test]
fn a_record_leads_to_its_clocks_or_to_why_it_has_none() {
    let mut console = Console::without_tickets();
    console.set("A", json!({ "state": "resolved", "priority": "P1" }));
    console.set("B", json!({ "state": "open", "priority": "P1" }));
    console.press("RT").shows("A has no clock.").shows("current.state != 'resolved'");
    console.press("<esc>jT").shows("▸ running").shows("Without a clock").shows("== 'new'");
}

#[test]
fn an_alerts_timer_and_an_event_lead_to_their_clock() {
    let mut console = Console::without_tickets();
    console.set("A", json!({ "state": "open", "priority": "P1" }));
    console.shows("resolve 50% A").press("T").shows("record:A").shows("^50% next");
    console.press("4/kind:clock_started<enter><enter>").shows("Events › resolve A");
}

#[test]
fn a_stuck_clock_is_opened_and_mended_in_its_record() {
    let mut console = Console::with_stuck_ticket();
    console.press("5").shows("? stuck").shows("ofice").shows("e edit the record");
    console.press("!").shows("resolve INC-7").press("<enter>");
    insta::assert_snapshot!("clock_stuck", at_each_size(&mut console));
    console.resize(100, 30);
    console.press("<esc>m").shows("team = ofice");
    console.press("tokyo<ctrl-s>").shows("Nothing is stuck.");
}

#[test]
fn a_misspelt_team_before_a_reassignment_is_corrected_at_its_own_time() {
    let mut console = Console::without_tickets();
    console.report(
        "A",
        "03-29T08:00",
        json!({ "state": "open", "priority": "P2", "team": "ofice" }),
    );
    console.report("A", "03-29T12:00", json!({ "team": "tokyo" }));
    console.resize(100, 30);
    console.press("!m").shows("Correct A as of 2027-03-29T08:00:00Z").shows("team = ofice");
    console.press("office-de<ctrl-s>").shows("Nothing is stuck.");
    assert_eq!(console.service.record("A").unwrap().fields.text("team").unwrap(), "tokyo");
}

#[test]
fn a_clock_that_the_config_has_mended_is_migrated_from_the_stuck_list() {
    let mut console = Console::with_stuck_ticket();
    console.reload(&format!(
        "{CONFIG}{}",
        SLAS.replace("schedule_field = \"team\"", "schedule = \"tokyo\"")
    ));
    console.press("!").shows("migrate the clock").press("my").shows("Nothing is stuck.");
    let clocks = console.service.sla_clocks(&Filter::default(), &Page::First, 100).unwrap();
    let clock = clocks.iter().find(|clock| clock.record == "INC-7").unwrap();
    assert_eq!((clock.state(), &clock.fault), (ClockState::Running, &None));
}

#[test]
fn a_pause_counts_from_its_beginning_although_the_target_changes() {
    let mut console = Console::desk();
    console.report("INC-2102", "03-24T12:00", json!({ "priority": "P4" }));
    console.press("5/record:INC-2102 is:paused<enter><enter>");
    console.shows("PAUSED   since Tue 23 Mar 2027 13:00 CET");
}

#[test]
fn an_ended_clock_shows_just_the_fields_of_its_end() {
    let mut console = Console::desk();
    console.set("INC-2", json!({ "owner": null, "summary": "Mouse works", "vendor": "later" }));
    console.press("5a/record:INC-2 sla:resolve<enter>");
    // The inspector renews the row.
    for keys in ["", "<enter><esc>"] {
        console.press(keys);
        let fields = &console.model.list().window.rows[0].fields;
        let shown = ["owner", "summary", "vendor"].map(|path| fields.get(path).map(String::as_str));
        assert_eq!(shown, [Some("desk"), Some("Mouse is broken"), None]);
    }
}

#[test]
fn saving_a_record_says_what_became_of_its_clock() {
    let mut console = Console::desk();
    console.press("5jjewaiting<ctrl-s>").shows("resolve paused: 6h 50m of 8h used.");
    console.press("eopen<ctrl-s>").shows("resolve resumed: at risk, due Tue 30 Mar 2027 12:30");
}

#[test]
fn a_timers_keys_say_that_a_clock_follows_its_record() {
    for keys in ["5p", "5c", "5<enter>p"] {
        Console::desk().press(keys).shows("A clock follows its record").shows("Press \".\" to");
    }
    Console::desk().press("3p").hides("A clock follows");
}

#[test]
fn a_small_window_keeps_the_priority_the_team_and_a_stuck_tickets_key() {
    let mut console = Console::without_tickets();
    let ticket =
        |team| json!({ "state": "open", "priority": "P2", "team": team, "summary": "No mail" });
    console.set("INC0010001", ticket("office-de"));
    console.set("INC0010002", ticket("ofice"));
    console.resize(80, 24);
    console.press("5").shows("INC0010001  P2    office-de").shows(" · No mail");
    console.press("!").shows(">  SLA resolve INC0010002  ");
}

#[test]
fn a_store_whose_only_timers_are_alerts_opens_on_its_clocks() {
    let opened = |has_other_timer: bool| {
        Console::with(SLAS, |launch| {
            let values = serde_json::from_value(json!({ "state": "open", "priority": "P1" }));
            launch.service.set_record("A", &values.unwrap()).unwrap();
            if has_other_timer {
                let request =
                    serde_json::from_value(json!({ "name": "Tea", "duration": "1h" })).unwrap();
                launch.service.create(&request).unwrap();
            }
        })
    };
    opened(false).shows("[5 SLAs]");
    opened(true).shows("[1 Timers]");
    Console::without_tickets().shows("[1 Timers]");
}
