//! Selection, paging, filters and the live parts of the dashboard.

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use serde_json::json;

use super::{CONFIG, Console};
use crate::clock::Duration;
use crate::model::Operation;
use crate::service::EngineStatus;
use crate::tui::effect::{Effect, Query};
use crate::tui::update::Message;
use crate::{Error, text};

fn ids(console: &Console) -> Vec<i64> {
    console.model.list().window.rows.iter().map(|row| row.key.id).collect()
}

#[test]
fn the_cursor_stays_on_its_timer_when_the_list_reorders() {
    let mut console = Console::numbered(3);
    console.press("j");
    console.add(json!({ "name": "sooner", "duration": "5s" }));
    console.refresh();
    assert_eq!((console.selected(), ids(&console)), (2, vec![4, 1, 2, 3]));
    console.service.operate(Operation::Pause, &[2], None).unwrap();
    console.refresh();
    assert_eq!((console.selected(), ids(&console)), (2, vec![4, 1, 3, 2]));
}

#[test]
fn a_selected_row_that_ends_stays_until_the_cursor_moves() {
    for (keys, after) in [("j", vec![3]), ("aj", vec![3, 1, 2])] {
        let mut console = Console::numbered(3);
        console.press(keys).pass(Duration::minutes(2));
        assert_eq!((console.selected(), ids(&console)[0]), (2, 2));
        console.shows("✓ finished").press("j");
        assert_eq!((console.selected(), ids(&console)), (3, after));
    }
}

#[test]
fn a_long_list_is_walked_without_being_loaded() {
    let mut console = Console::numbered(1000);
    console.type_ahead(&"j".repeat(700));
    console.run_pending();
    assert_eq!(console.selected(), 701);
    assert!(ids(&console).len() <= 4 * 30);
    console.type_ahead("Gkk");
    console.run_pending();
    assert_eq!(console.selected(), 998);
    console.shows("timer 1000").press("g").shows("timer 1 ");
    assert_eq!(console.selected(), 1);
}

#[test]
fn nothing_slow_is_asked_before_the_first_answers() {
    let console = Console::empty();
    let is_quick = |effect: &Effect| {
        matches!(effect, Effect::Load(Query::Rows { .. } | Query::Summary | Query::Feed, _))
    };
    assert_eq!(console.pending.iter().filter(|effect| is_quick(effect)).count(), 3);
    assert_eq!(console.pending.len(), 3);
}

#[test]
fn an_idle_console_asks_only_for_the_summary() {
    let mut console = Console::numbered(3);
    console.clock.advance(Duration::seconds(5));
    console.send(Message::Tick);
    assert!(matches!(console.pending.make_contiguous(), [Effect::Load(Query::Summary, _)]));
}

#[test]
fn problems_come_first_and_any_column_sorts() {
    let mut console = Console::busy();
    assert_eq!(ids(&console), [9, 2, 3, 4, 1, 5, 6]);
    assert_eq!(ids(console.press("sname<enter>")), [5, 6, 3, 2, 1, 4, 9]);
    assert_eq!(ids(console.press("S")), [9, 4, 1, 2, 3, 6, 5]);
    assert_eq!(ids(console.press("swork<enter>"))[0], 2);
}

#[test]
fn the_filter_completes_and_explains_its_errors() {
    let mut console = Console::busy();
    console.press("/stat<tab>pau<tab><enter>").shows("/ state:paused");
    assert_eq!(ids(&console), [6]);
    console.press("/state:wating<enter>").shows("Did you mean \"waiting\"?");
    assert_eq!(ids(console.press("<esc>")), [6]);
    assert_eq!(ids(console.press("<esc>")).len(), 7);
}

#[test]
fn typing_a_key_searches_for_no_text() {
    let mut console = Console::numbered(3);
    console.type_ahead("/state:paused");
    let filters = console.pending.iter().filter_map(|effect| match effect {
        Effect::Load(Query::Rows { source, .. }, _) => Some(source.text.as_str()),
        _ => None,
    });
    assert_eq!(filters.collect::<Vec<_>>(), ["state:paused"]);
    assert_eq!(ids(console.press("<esc>/s<enter>")), [0; 0]);
}

#[test]
fn an_answer_to_an_older_filter_is_ignored() {
    let mut console = Console::numbered(30);
    console.type_ahead("/timer 27<enter>");
    console.pending.make_contiguous().reverse();
    console.run_pending();
    assert_eq!(ids(&console), [27]);
}

#[test]
fn a_firing_brings_a_toast_and_the_bell_if_it_is_on() {
    let mut console = Console::numbered(2);
    console.pass(Duration::minutes(1));
    console.shows("#1 timer 1 fired");
    assert!(!console.effects.contains(&Effect::Bell));
    console.press("B").pass(Duration::minutes(1));
    assert!(console.effects.contains(&Effect::Bell));
    console.add(json!({ "name": "broken", "field": "missing", "set": { "other": 1 } }));
    console.refresh();
    console.shows("#3 broken failed").pass(Duration::minutes(1));
    console.hides("#3 broken failed");
}

#[test]
fn times_show_in_the_viewers_zone_the_timers_or_utc() {
    let mut console = Console::busy();
    console.press("/tokyo<enter>").shows("FIRES AT (CET)").shows("Fri 04:00");
    console.press("z").shows("today 12:00 JST");
    console.press("z").shows("FIRES AT (UTC)").shows("Fri 03:00");
}

#[test]
fn all_that_would_move_are_counted_and_recalculated_though_not_all_are_listed() {
    let mut console = Console::empty();
    let request = json!({ "name": "review", "duration": "2h", "schedule": "office-de" });
    console.service.create_all(&vec![serde_json::from_value(request).unwrap(); 1200]).unwrap();
    console.reload(&CONFIG.replace(r#"["DE-BY"]"#, "[]"));
    console.press("O").shows("recalculate 1200 marked").press("=1200y").shows("1200 recalculated");
}

#[test]
fn the_forecast_leads_to_the_timers_of_a_bar() {
    let mut console = Console::numbered(9);
    assert_eq!(ids(console.press("Fll<enter>")), [4, 5]);
}

#[test]
fn a_schedule_leads_to_its_timers() {
    assert_eq!(ids(Console::busy().press("3jj<enter>")), [3, 1, 5]);
}

#[test]
fn the_events_tab_runs_on_until_the_cursor_leaves_the_newest() {
    let mut console = Console::numbered(1);
    console.press("4").pass(Duration::minutes(1));
    assert_eq!(console.selected(), console.service.last_event().unwrap());
    let older = console.press("j").selected();
    console.add(json!({ "name": "later", "duration": "1h" }));
    console.refresh();
    assert_eq!(console.selected(), older);
    console.press("/to:finished<enter>").hides("later");
}

#[test]
fn a_failing_store_never_looks_healthy() {
    let failure = || Error::unavailable(text!("The disk is full.", "Die Platte ist voll."));
    let failures = [
        Message::Answered(Query::Summary, Err(failure())),
        Message::Engine(Some(EngineStatus::Failing(failure()))),
        Message::Done(Err(failure())),
    ];
    for failure in failures {
        let mut console = Console::numbered(1);
        console.shows("engine running").send(failure);
        console.shows("STORE FAILING").shows("The disk is full.").hides("engine running");
        console.model.size = (40, 10).into();
        console.shows("STORE FAILING").resize(100, 30);
        console.send(Message::Engine(Some(EngineStatus::Running)));
        console.press("py").hides("STORE FAILING");
    }
}

#[test]
fn holidays_that_run_out_are_announced() {
    let mut console = Console::numbered(1);
    let schedule = console.service.catalog().schedule("office-de").unwrap().clone();
    let last_year = schedule.coverage().unwrap().last_year;
    console.hides("DE-BY").clock.set(format!("{last_year}-11-01T12:00:00Z").parse().unwrap());
    console.pass(Duration::ZERO);
    console.shows("DE-BY");
}

#[test]
fn the_mouse_is_off_until_asked_and_then_clicks_and_scrolls() {
    let mut console = Console::numbered(5);
    assert!(!console.model.settings.mouse);
    assert_eq!(console.press("M").effects, [Effect::Mouse(true)]);
    let point = |console: &mut Console, kind, text: &str| {
        let screen = console.screen();
        let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains(text)).unwrap();
        let column = u16::try_from(line[..line.find(text).unwrap()].chars().count()).unwrap();
        let event = MouseEvent {
            kind,
            column,
            row: u16::try_from(row).unwrap(),
            modifiers: KeyModifiers::NONE,
        };
        console.send(Message::Input(Event::Mouse(event)));
        console.run_pending();
    };
    let click = MouseEventKind::Down(MouseButton::Left);
    point(&mut console, click, "timer 3");
    point(&mut console, MouseEventKind::ScrollDown, "timer 3");
    assert_eq!(console.selected(), 4);
    point(&mut console, click, "Events");
    assert_eq!(console.model.tab, 3);
}

#[test]
fn users_text_keeps_the_columns_and_steers_nothing() {
    let mut console = Console::empty();
    for name in ["plain", "東京の引継ぎ 👩‍👩‍👧", "evil\u{1b}[2J\u{202e}\nname", &"長".repeat(80)]
    {
        console.add(json!({ "name": name, "duration": "1h" }));
    }
    console.refresh();
    let frame = console.draw();
    assert!(frame.content.iter().all(|cell| !cell.symbol().contains(['\u{1b}', '\u{202e}', '\n'])));
    let glyphs = frame.content.iter().enumerate().filter(|(_, cell)| cell.symbol() == "▸");
    let columns: Vec<_> = glyphs.map(|(index, _)| index % 100).collect();
    assert_eq!(columns, [columns[0]; 4]);
}
