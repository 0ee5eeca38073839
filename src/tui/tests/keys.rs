//! The table of commands, the settings that rebind it, and the page that documents it.

use ratatui::layout::Size;
use ratatui::style::Color;

use super::{Console, config};
use crate::model::{OPERATIONS, State};
use crate::text::Language;
use crate::tui::check_settings;
use crate::tui::command::Command;
use crate::tui::keys::{Key, Keymap};
use crate::tui::model::Model;
use crate::tui::screen::Screen;

#[test]
fn the_manual_lists_exactly_the_commands() {
    let rows = Command::all().map(|command| {
        let keys: Vec<_> = command.default_keys().iter().map(|key| format!("`{key}`")).collect();
        format!(
            "| {} | `{}` | {} |\n",
            keys.join(" "),
            command.name(),
            command.about(Language::English)
        )
    });
    let table = format!("| Key | Command | Does |\n|---|---|---|\n{}\n", rows.collect::<String>());
    assert!(
        include_str!("../../../docs/console.md").contains(&table),
        "docs/console.md needs:\n{table}"
    );
}

#[test]
fn no_default_key_needs_altgr_on_a_german_keyboard() {
    let keys = Command::all().flat_map(Command::default_keys);
    assert_eq!(
        keys.filter(|key| key.contains(['@', '€', '~', '|', '\\', '[', ']', '{', '}'])).count(),
        0
    );
}

#[test]
fn keys_can_be_rebound_and_unbound() {
    let mut console = Console::with("[console.keys]\ncancel = [\"X\"]\nfire = []", |_| {});
    console.press("none<ctrl-s>ntwo<ctrl-s>").shows("X cancel").hides("fire now").press("cyfy");
    assert_eq!(console.count(State::Waiting), 2);
    console.press("Xyk:fire<enter>y");
    assert_eq!((console.state(1), console.state(2)), (State::Finished, State::Cancelled));
}

#[test]
fn bad_settings_are_named() {
    let cases = [
        ("keys = { cancel = ['n'], new = ['n'] }", "\"n\" is bound to both new and cancel"),
        ("commands.open = { key = '6', command = ['x'] }\n[views.mine]\nkey = 6", "open and mine"),
        ("keys = { cancle = [\"x\"] }", "Did you mean \"cancel\"?"),
        ("keys = { cancel = [\"hyper-x\"] }", "\"hyper-x\" is not a key"),
        ("keys = { submit = [\"s\"] }", "In a form \"s\" is text"),
        ("theme = \"ligt\"", "Did you mean \"light\"?"),
        ("colors = { eror = \"red\" }", "Did you mean \"error\"?"),
        ("colors = { error = \"reddish\" }", "\"reddish\" is not a colour"),
    ];
    for (setting, complaint) in cases {
        let error = check_settings(&config(&format!("[console]\n{setting}"))).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn colours_are_the_terminals_own_unless_a_theme_or_no_color_says_otherwise() {
    let colours = |settings: &str, no_color| {
        let mut model = None;
        let mut console = Console::with(settings, |launch| {
            model = Model::new(launch, Size::new(100, 30), no_color).ok();
        });
        console.model.settings = model.unwrap().settings;
        let frame = console.press("nTea<ctrl-s>").draw();
        frame
            .content
            .iter()
            .flat_map(|cell| [cell.fg, cell.bg])
            .filter(|colour| *colour != Color::Reset)
            .collect::<Vec<_>>()
    };
    let themed = "[console]\ntheme = \"light\"\ncolors = { good = \"#008000\" }";
    assert!(colours("", false).contains(&Color::Green));
    assert!(
        !colours("", false)
            .iter()
            .any(|colour| matches!(colour, Color::Indexed(_) | Color::Rgb(..)))
    );
    assert!(colours(themed, false).contains(&Color::Rgb(0, 128, 0)));
    assert_eq!(colours(themed, true), []);
}

#[test]
fn every_operation_has_its_key_wherever_its_targets_are() {
    let keymap = Keymap::new(&config("")).unwrap();
    for operation in OPERATIONS {
        let key = Key::parse(operation.verb.key).unwrap();
        let screens: Vec<_> =
            Screen::all().filter(|screen| screen.operates_on(operation.kind())).collect();
        assert!(!screens.is_empty());
        for screen in screens {
            assert_eq!(keymap.command(key, screen), Some(Command::Operate(operation.verb)));
        }
    }
}

#[test]
fn no_two_commands_share_a_name() {
    for name in Command::all().map(Command::name) {
        assert_eq!(Command::all().filter(|other| other.name() == name).count(), 1, "{name}");
    }
}

#[test]
fn a_key_of_the_config_wins_over_a_default_one_with_a_warning() {
    assert_eq!(check_settings(&config("")), Ok(Vec::new()));
    let settings = "[console.keys]\ncancel = ['L']";
    let warnings = check_settings(&config(settings)).unwrap();
    assert!(
        warnings[0].en.contains("bound to cancel, and so no longer to columns"),
        "{warnings:?}"
    );
    let mut console = Console::with(settings, |_| {});
    console.press("none<ctrl-s>Ly:columns<enter>").shows("Pick the list's columns");
    assert_eq!(console.state(1), State::Cancelled);
}
