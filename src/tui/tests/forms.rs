//! The forms for timers, runs and records.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use serde_json::json;

use super::Console;
use crate::calendar::Zone;
use crate::clock::Duration;
use crate::model::option_examples::request_with;
use crate::model::{Source, State, TimerOption, TimerRequest, command_line};
use crate::text::Language;
use crate::tui::effect::Effect;
use crate::tui::form::{Field, Form};
use crate::tui::update::Message;

impl Console {
    pub(super) fn go_to(&mut self, field: Field) -> &mut Self {
        if !self.model.form().unwrap().fields().contains(&field) && field != Field::More {
            self.go_to(Field::More).press("<enter>");
        }
        assert!(self.model.form().unwrap().fields().contains(&field), "{field:?} is hidden");
        while self.model.form().unwrap().focus != field {
            self.press("<tab>");
        }
        self
    }

    fn due(&self, id: i64) -> String {
        self.service.timer(id).unwrap().due.unwrap().to_string()
    }
}

#[test]
fn a_name_is_enough_for_an_hour_and_the_new_timer_is_selected() {
    let mut console = Console::numbered(300);
    console.press("/timer 5<enter>4n<ctrl-s>").shows("Fill in \"Name\".").press("Tea<ctrl-s>");
    let timer = console.service.timer(console.selected()).unwrap();
    assert_eq!((timer.name.as_str(), timer.setup.zone.name()), ("Tea", "Europe/Berlin"));
    assert_eq!(timer.spec.source, Source::Duration(Duration::hours(1)));
}

#[test]
fn every_option_survives_the_form() {
    // A key is for programs that repeat a request, so the form does not ask for one.
    for option in TimerOption::all().filter(|option| *option != TimerOption::Key) {
        let request = request_with(option);
        let form = Form::of_request(&request, Zone::parse("UTC").unwrap(), Language::English);
        assert_eq!(form.timer_request().unwrap(), request, "{option:?}");
    }
}

/// A form for a timer at 10:00 on 1 April 2027, with the focus on the schedule.
fn at_ten(console: &mut Console) -> &mut Console {
    console.go_to(Field::When).press("2027-04-01 10:00<tab>")
}

#[test]
fn the_zone_follows_the_schedule_until_it_is_set() {
    let mut console = Console::empty();
    let zone = |console: &Console| console.model.form().unwrap().text(Field::Zone);
    at_ten(console.press("nx")).type_ahead("tokyo<ctrl-n>");
    assert_eq!(console.press("").due(1), "2027-04-01T01:00:00Z");
    assert_eq!(zone(console.go_to(Field::Schedule).press("office")), "Europe/Berlin");
    console.go_to(Field::Zone).press("<enter>Europe/Berlin<enter>");
    assert_eq!(zone(console.go_to(Field::Schedule).press("tokyo")), "Europe/Berlin");
    console.go_to(Field::Zone).press("UTC").go_to(Field::Schedule).press("office-de");
    assert_eq!(console.go_to(Field::Name).press("y<ctrl-s>").due(2), "2027-04-01T10:00:00Z");
    assert_eq!(
        zone(console.press("3/office-de<enter>i").go_to(Field::Schedule).press("tokyo")),
        "Asia/Tokyo"
    );
}

#[test]
fn the_zone_follows_a_schedule_that_a_record_or_a_run_names() {
    let mut console = Console::empty();
    let run = json!({ "workflow": "approval", "record": "R", "set": { "team": "tokyo" }, "schedule": "tokyo" });
    console.service.start_run(&serde_json::from_value(run).unwrap()).unwrap();
    at_ten(console.press("nx"))
        .go_to(Field::ScheduleFrom)
        .press("<enter>field<enter><tab>team")
        .go_to(Field::Record)
        .type_ahead("R<ctrl-s>");
    assert_eq!(console.press("").due(1), "2027-04-01T01:00:00Z");
    at_ten(console.press("nx").go_to(Field::Run).press("1"))
        .go_to(Field::ScheduleFrom)
        .press("<enter>workflow<enter><ctrl-s>");
    assert_eq!(console.due(2), "2027-04-01T01:00:00Z");
}

#[test]
fn a_copied_command_holds_no_control_character_and_gives_the_same_name() {
    let name = "a\u{3}b 'c'\u{1b}[201~\r\u{9b}";
    let command =
        command_line(&TimerRequest { name: Some(name.into()), ..TimerRequest::default() });
    assert!(!command.contains(char::is_control), "{command:?}");
    let script = format!("waitdeck() {{ printf %s \"$2\"; }}; {command}");
    let echoed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
    assert_eq!(echoed.stdout, name.as_bytes());
}

#[test]
fn hidden_values_are_kept_but_not_submitted() {
    let mut console = Console::empty();
    console
        .press("nx")
        .go_to(Field::BasedOn)
        .press("<right><tab><enter>end of<enter><tab><right><tab>25");
    console.go_to(Field::BasedOn).press("<left>").hides("Percentage");
    assert_eq!(console.model.form().unwrap().timer_request().unwrap().percent, None);
    console.press("<right><ctrl-s>");
    assert_eq!(console.due(1), "2027-03-25T21:15:00Z");
}

#[test]
fn an_error_shows_under_its_field_and_nothing_is_stored() {
    let mut console = Console::empty();
    console.press("nx").go_to(Field::Schedule).press("ofice-de<up><up><ctrl-s>");
    let screen = console.screen();
    let below = screen.lines().skip_while(|line| !line.contains("> Schedule ")).nth(1).unwrap();
    assert!(below.contains("× Unknown schedule"), "{screen}");
    assert_eq!(console.service.summary().unwrap().timers.total(), 0);
}

#[test]
fn escape_asks_before_it_discards() {
    let mut console = Console::empty();
    console.press("n<esc>").hides("New timer");
    console.press("ndraft<esc>").shows("Discard your changes?").press("<esc>").shows("draft");
    console.press("<esc>y").hides("draft");
}

#[test]
fn the_preview_start_moves_only_the_preview() {
    let mut console = Console::empty();
    console
        .press("nx")
        .go_to(Field::PreviewStart)
        .press("2027-06-01 08:00")
        .shows("Tue 1 Jun 2027 09:00 CEST");
    assert_eq!(console.press("<ctrl-s>").due(1), "2027-03-25T16:00:00Z");
}

#[test]
fn create_and_add_another_keeps_all_but_the_name() {
    let mut console = Console::empty();
    console.press("none").go_to(Field::When).type_ahead("5m<ctrl-n>two<ctrl-s>");
    console.run_pending();
    assert_eq!(
        (console.due(2), console.service.timer(2).unwrap().name),
        (console.due(1), "two".into())
    );
}

#[test]
fn a_duplicate_has_the_same_definition() {
    let mut console = Console::busy();
    console.press("jjjjd<ctrl-s>");
    let original = console.service.timer(1).unwrap();
    let copy = console.service.timer(10).unwrap();
    assert_eq!(
        (copy.spec.source, copy.spec.wait, copy.record),
        (original.spec.source, original.spec.wait, original.record)
    );
    assert_eq!((copy.setup.schedule_name(), copy.run), (Some("office-de"), None));
}

#[test]
fn a_timer_attached_to_a_run_can_take_its_schedule() {
    let mut console = Console::busy();
    console.press("nextra").go_to(Field::Run).type_ahead("<enter>incident<enter>");
    console
        .press("")
        .go_to(Field::ScheduleFrom)
        .press("<enter>workflow<enter>")
        .shows("This workflow's schedule")
        .press("<ctrl-s>");
    let timer = console.service.timer(10).unwrap();
    assert_eq!((timer.run, timer.setup.schedule_name()), (Some(1), Some("office-de")));
}

#[test]
fn altgr_characters_and_pastes_are_text() {
    let mut console = Console::empty();
    let altgr = KeyEvent::new(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT);
    console.press("nq?").send(Message::Input(Event::Key(altgr)));
    console.send(Message::Input(Event::Paste("a\r\nb\u{1b}€\n".into())));
    console.go_to(Field::Values).send(Message::Input(Event::Paste("x = 1\r\ny = 2".into())));
    console.press("<ctrl-s>");
    let created = console.service.inspect(1).unwrap();
    assert_eq!(created.timer.name, "q?@a b€");
    assert_eq!(json!(created.record.unwrap().fields), json!({ "x": 1, "y": 2 }));
}

#[test]
fn the_command_quotes_what_a_shell_would_read() {
    let request = json!({ "name": "-it's", "script": "answer = $x", "follow": false, "set": { "a.b": "c d" }, "zone_field": "tz" });
    let command = command_line(&serde_json::from_value::<TimerRequest>(request).unwrap());
    let words = [
        "waitdeck",
        "add",
        "--script-text",
        "answer = $x",
        "--zone-field",
        "tz",
        "--set",
        "a.b=c d",
        "--no-follow",
        "--",
        "-it's",
    ];
    assert_eq!(shlex::split(&command).unwrap(), words);
    let copied = Effect::Copy("waitdeck add Tea --duration 1h --zone Europe/Berlin".into());
    assert_eq!(Console::empty().press("nTea<ctrl-g>").effects, [copied]);
}

#[test]
fn a_moved_deadline_moves_its_timer_and_leaves_other_fields_alone() {
    let mut console = Console::busy();
    let set = |console: &Console, changes| {
        console.service.set_record("INC-2207", &serde_json::from_value(changes).unwrap()).unwrap();
    };
    set(&console, json!({ "a_code": "7", "a_note": "two\nlines" }));
    console.refresh();
    console.press("jjjje2027-03-30 15:00<up><ctrl-a><ctrl-k>");
    set(&console, json!({ "team": "storage" }));
    assert_eq!(console.press("<ctrl-s>").due(1), "2027-03-30T09:00:00Z");
    let expected = json!({ "a_code": "7", "a_note": "two\nlines", "resolve_by": "2027-03-30 15:00", "team": "storage" });
    assert_eq!(json!(console.service.record("INC-2207").unwrap().fields), expected);
}

#[test]
fn a_mistyped_deadline_is_questioned_once() {
    let mut console = Console::busy();
    assert_eq!(console.press("jjjje2027-13-01<ctrl-s>").shows("anyway").state(1), State::Waiting);
    assert_eq!(console.press("<ctrl-s>").state(1), State::Error);
    console.press("2").shows("! stuck");
}

#[test]
fn a_run_starts_from_its_form() {
    let mut console = Console::empty();
    console.press("2n<enter>inc<enter>").shows("Its timers read resolve_by");
    console.press("<tab>INC-1<tab>resolve_by = 4h<ctrl-s>").shows("Started run 1.");
    assert_eq!(
        (console.service.run(1).unwrap().record.as_str(), console.state(1)),
        ("INC-1", State::Waiting)
    );
}

#[test]
fn a_long_line_leaves_the_rest_of_a_script_in_view_and_numbered() {
    let mut console = Console::empty();
    console.press("nx").go_to(Field::BasedOn).press("<enter>script<enter><tab>");
    let script = format!("var a = 1;\n\n\nanswer = a; // {} end", "long ".repeat(20));
    console.send(Message::Input(Event::Paste(script)));
    console.shows(" 1│ var a = 1;").shows("long  end").hides("4 lines");
    console.press("<up>").shows(" 4│ answer = a;").press("<tab>").shows("Script  4 lines");
}

#[test]
fn the_exact_name_comes_first_in_a_picker() {
    let mut console = Console::empty();
    console.press("n").go_to(Field::BasedOn).press("<enter>a script<enter>").shows("● A script");
}

#[test]
fn a_preview_from_another_start_says_so_wherever_the_focus_is() {
    let mut console = Console::empty();
    console.press("n").hides("if started").go_to(Field::PreviewStart).press("2027-06-01<tab>");
    console.shows("Preview if started 2027-06-01").resize(60, 10);
    console.shows("CEST if started 2027-06-01");
}

#[test]
fn a_short_wait_is_previewed_with_its_unit() {
    let mut console = Console::empty();
    console.press("n").go_to(Field::When).press("35m").shows("after 35m");
    console.press("<ctrl-u>0s").shows("│ at once");
}

#[test]
fn a_field_that_has_half_scrolled_away_leaves_no_blank_lines() {
    let mut console = Console::empty();
    console.press("n").go_to(Field::Values).press("a = 1<enter>b = 2<enter>c = 3");
    console.go_to(Field::PreviewStart);
    for height in 16..=25 {
        console.resize(60, height);
        let screen = console.screen();
        assert!(screen.lines().nth(2).unwrap().contains(char::is_alphabetic), "{screen}");
    }
}

#[test]
fn two_hours_on_the_last_schedule_take_a_name_a_tab_and_the_duration() {
    let mut console = Console::empty();
    console.press("nFirst<tab>1h<tab>office-de<ctrl-s>nSecond<tab>2h").hides("Based on");
    console.press("<ctrl-s>");
    assert_eq!(console.due(2), "2027-03-30T07:00:00Z");
}
