//! Every screen at three sizes.

use super::{CONFIG, Console};
use crate::calendar::tzdb_version;
use crate::clock::Duration;
use crate::text::Language;

const SIZES: [(u16, u16); 3] = [(100, 30), (80, 24), (40, 10)];

/// The timer of the run, which fires on Tuesday.
const SLA: &str = "jjjj";
const FORM: &str = "nSLA warning INC-2207<tab>INC-2207<tab><tab><tab><right><right><tab>resolve_by\
    <tab><right><tab><tab><tab><tab><right><tab>office-de<tab><tab><tab>notify-lead<up><up><up><up><up><up><up>";

/// Names, the keys that lead there, and whether it is also kept in German.
const SCREENS: [(&str, &[&str], bool); 27] = [
    ("dashboard", &["j  j"], true),
    ("form", &[FORM], true),
    ("form_script", &["nRetry<tab><tab><tab><tab><right><right><right><tab>"], false),
    ("form_error", &["nRetry<tab><tab><tab><tab><left><tab>03/04/2027"], false),
    (
        "field_picker",
        &["n<tab>INC-2207<tab>ticket.opened = 2027-03-25<tab><tab><right><right><tab><enter>"],
        false,
    ),
    ("inspector", &[SLA, "<enter>"], true),
    ("inspector_error", &["<enter>"], false),
    ("definition", &[SLA, "<enter><tab>"], false),
    ("history", &[SLA, "<enter><tab><tab>"], false),
    ("cancel", &[SLA, "c"], true),
    ("reschedule", &["jr2h"], false),
    ("filter", &["/state:"], false),
    ("palette", &[":re"], false),
    ("workflows", &["2j"], true),
    ("run", &["2<enter>"], false),
    ("start_run", &["wincident-sla"], false),
    ("schedules", &["3jj"], true),
    ("what_if", &["3jji1d"], false),
    ("events", &["4"], true),
    ("stuck", &["!"], true),
    ("forecast", &["Fj"], false),
    ("records", &["R"], false),
    ("record_form", &["R<enter><backspace>2"], false),
    ("record_history", &["RH"], true),
    ("delete_record", &["Rx"], true),
    ("deliveries", &["D"], false),
    ("help", &["?"], false),
];

pub fn at_each_size(console: &mut Console) -> String {
    let screens = SIZES.map(|(width, height)| {
        console.resize(width, height);
        console.screen()
    });
    let mut screens = screens.join("\n\n").replace(tzdb_version(), "YYYYx");
    // What the receiver of a delivery sees is random.
    for delivery in console.service.deliveries(None, &crate::model::Page::First, 10).unwrap() {
        screens = screens.replace(&delivery.delivery, &"0".repeat(delivery.delivery.len()));
    }
    screens
}

#[test]
fn screens() {
    for (name, keys, is_main) in SCREENS {
        let mut console = Console::busy();
        console.press(&keys.concat());
        insta::assert_snapshot!(name, at_each_size(&mut console));
        if is_main {
            console.model.settings.language = Language::German;
            insta::assert_snapshot!(format!("{name}_de"), at_each_size(&mut console));
        }
    }
}

#[test]
fn an_empty_store_shows_how_to_begin() {
    insta::assert_snapshot!("empty", at_each_size(&mut Console::empty()));
}

#[test]
fn a_changed_schedule_lists_what_would_move() {
    let mut console = Console::busy();
    console.reload(&CONFIG.replace(r#"["DE-BY"]"#, r#"["DE-BY", "2027-03-30"]"#));
    insta::assert_snapshot!("outdated", at_each_size(console.press("<esc>O")));
}

#[test]
fn every_screen_survives_any_size_and_can_be_ascii() {
    for (name, keys, _) in SCREENS {
        let mut console = Console::busy();
        console.press(&keys.concat()).model.settings.ascii = true;
        let screen = console.screen().replace("東京", "");
        assert!(screen.is_ascii(), "{name}:\n{screen}");
        console
            .model
            .tell(crate::tui::theme::Role::Error, "A toast that is longer than a narrow window");
        for width in [0, 1, 2, 3, 5, 9, 20, 39, 78, 250] {
            for height in [0, 1, 2, 3, 4, 5, 7, 16, 19, 70] {
                console.model.size = (width, height).into();
                console.draw();
            }
        }
    }
}

#[test]
fn a_wide_window_gets_more_columns() {
    let mut console = Console::busy();
    console.press(SLA).resize(160, 30);
    insta::assert_snapshot!("dashboard_wide", console.screen());
}

#[test]
fn a_note_stays_under_its_day_wherever_the_present_is() {
    let mut console = Console::busy();
    let mut strips = Vec::new();
    console.press(SLA);
    // Good Friday, early and late.
    for hours in [10, 18] {
        console.pass(Duration::hours(hours));
        let screen = console.screen();
        let strip = screen.lines().skip_while(|line| !line.contains("Sat 27")).take(4);
        strips.extend(strip.map(str::to_owned));
    }
    insta::assert_snapshot!("strip_on_a_holiday", strips.join("\n"));
}

#[test]
fn a_forecast_too_tight_for_its_counts_names_its_peak() {
    Console::numbered(300).press("F").shows("Next week  300, peak 181");
}
