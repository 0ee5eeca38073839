//! Picking columns, and saved views.

use super::Console;
use crate::config::Config;
use crate::tui::update::Message;

#[test]
fn columns_are_added_removed_and_moved() {
    let mut console = Console::empty().with_tickets(6);
    console.hides("FLOOR").press("Lfloor<enter>owner<enter>id<enter><esc>");
    console.shows("FLOOR").hides("OWNER").hides(" ID ");
    console.press("Lrecord<left><esc>").shows("RECORD  TIMER");
    console.press("Lusual<enter>").shows("OWNER").hides("FLOOR");
}

#[test]
fn a_saved_view_is_in_the_config_and_opens_by_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    std::fs::write(&path, "# mine\n").unwrap();
    let mut console =
        Console::with("", |launch| launch.config_path.clone_from(&path)).with_tickets(6);
    console.press("/.owner:ann<enter>sprio<enter>Lfloor<enter><esc>bstate<enter>");
    console.press("Vsave<enter>Ann<enter>c<enter>").shows("That key is bound to cancel.");
    console.press("<enter>").shows("Saved the view \"Ann\". 6 opens it.");
    assert_eq!(console.press("<esc>").hides("FLOOR").listed(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(console.press("26").shows("FLOOR").shows("open 3").listed(), [6, 4, 2]);

    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.starts_with("# mine\n"), "{text}");
    console.send(Message::Config(Ok(Box::new(Config::load(&path).unwrap()))));
    console.hides("Config reloaded");
    let mut later = Console::with(&text, |_| {}).with_tickets(6);
    assert_eq!(later.press(":ann<enter>").shows("FLOOR").listed(), [6, 4, 2]);
    assert_eq!(later.press("/.floor:4<enter>").listed(), [4]);
}

#[test]
fn a_view_that_cannot_be_saved_says_why_and_gets_no_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config.toml");
    std::fs::write(&path, "broken [").unwrap();
    let mut console = Console::with("", |launch| launch.config_path.clone_from(&path));
    console.press("Vsave<enter>Mine<enter><enter>").shows("config.toml").hides("Saved");
    assert!(console.model.config.views.is_empty());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "broken [");
}

#[test]
fn a_view_of_one_group_keeps_to_that_group() {
    let folder = tempfile::tempdir().unwrap();
    let mut console = Console::with("", |launch| launch.config_path = folder.path().join("c.toml"))
        .with_tickets(4);
    console.press("bowner<enter><right>Vsave<enter>Ann<enter><enter><esc>");
    assert_eq!(console.press("6").shows("is:live .owner:ann").listed(), [2, 4]);
}
