//! A console on a store whose config comes from another process.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use super::{CONFIG, Console};
use crate::clock::Clock;
use crate::config::Config;
use crate::model::{RunState, State};
use crate::service::{Options, Service};
use crate::tui::effect::Effect;
use crate::tui::update::Message;

/// A store, and the process that has its config.
struct Owner {
    service: Service,
    folder: TempDir,
}

impl Owner {
    fn new(config: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let clock = Clock::manual("2027-03-25T15:00:00Z".parse().unwrap());
        let options = Options { clock, ..Options::default() };
        let service = Service::open(&folder.path().join("store.db"), options).unwrap();
        let owner = Self { service, folder };
        owner.apply(config);
        owner
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, config: &str) -> Config {
        std::fs::write(self.path(name), config).unwrap();
        Config::load(&self.path(name)).unwrap()
    }

    fn apply(&self, config: &str) {
        self.service.set_catalog(self.write("store.toml", config).catalog);
    }

    fn console(&self, config: Config) -> Console {
        Console::on_store(self.service.path(), config)
    }

    fn add(&self, action: &str) {
        let request =
            json!({ "name": format!("for {action}"), "duration": "1h", "action": action });
        self.service.create(&serde_json::from_value(request).unwrap()).unwrap();
    }
}

#[test]
fn without_a_config_it_offers_the_stores_definitions_and_follows_them() {
    let owner = Owner::new(CONFIG);
    let mut console = owner.console(Config::default());
    console.press("2").hides("No workflow is defined").press("w").shows("approval");
    console.press("<esc>1n<backtab><backtab><backtab><backtab><enter>").shows("notify-lead");
    console.press("<esc><esc>/schedule:to").shows("tab  tokyo");
    console.press("<esc>3/tokyo<enter>").hides("Built in").press("/24x7<enter>").shows("Built in");

    console.press("w<enter>").hides("later");
    owner.apply(&format!("{CONFIG}[workflows.later]\nsteps = [{{ name = \"a\", end = true }}]"));
    console.refresh();
    console.press("<esc><enter>later<enter><ctrl-s>").shows("Started run 1.");
    assert_eq!(console.service.run(1).unwrap().name(), "later");
}

#[test]
fn a_run_that_is_typed_ahead_waits_for_the_stores_workflows() {
    let owner = Owner::new(CONFIG);
    let config = Config::default();
    let mut console = Console::with("", |launch| {
        launch.service = Service::open(owner.service.path(), Options::default()).unwrap();
        launch.config = config;
    });
    console.type_ahead("w<ctrl-s>");
    console.run_pending();
    assert_eq!(console.service.run(1).unwrap().name(), "approval");
}

#[test]
fn editing_a_schedule_opens_the_stores_file_whichever_the_console_has() {
    let owner = Owner::new(CONFIG);
    owner.add("notify-lead");
    let other = owner.write("other.toml", "[schedules.tokyo]\nhours = { sat = [\"09:00-10:00\"] }");
    let line = CONFIG.lines().position(|line| line == "[schedules.tokyo]").map(|index| index + 1);
    for config in [Config::default(), other, owner.write("copy.toml", CONFIG)] {
        let mut console = owner.console(config);
        console.press("3/tokyo<enter>e");
        assert_eq!(console.effects, [Effect::EditConfig { path: owner.path("store.toml"), line }]);
        console.send(Message::Edited(Ok(None)));
        console.shows("Unless a server");
    }
    std::fs::remove_file(owner.path("store.toml")).unwrap();
    let mut console = owner.console(Config::default());
    assert_eq!(console.press("3e").shows("The store's config is").effects, []);
}

#[test]
fn an_idle_store_would_take_the_consoles_file_so_that_is_edited() {
    let owner = Owner::new(CONFIG);
    let other = owner.write("other.toml", "[schedules.shop]\nhours = { sat = [\"09:00-10:00\"] }");
    let mut console = owner.console(other);
    console.press("3/shop<enter>e");
    let path = owner.path("other.toml");
    assert_eq!(console.effects, [Effect::EditConfig { path, line: Some(1) }]);
}

#[test]
fn another_config_is_refused_with_the_way_out_in_view() {
    let named = |file: &str, text: &str| {
        let mut config = super::config(text);
        Arc::make_mut(&mut config.catalog).file = Some(file.into());
        config
    };
    let owner = Owner::new(CONFIG);
    owner.service.set_catalog(named("/srv/waitdeck/production.toml", CONFIG).catalog);
    owner.service.apply_config(None).unwrap();
    owner.add("notify-lead");
    let other = named("/srv/waitdeck/trial.toml", "[actions.a]\ncommand = [\"a\"]");
    insta::assert_snapshot!("another_config", owner.console(other).shows("apply`.").screen());
}

#[test]
fn each_missing_action_is_a_row_whose_remedy_opens_the_config() {
    let owner = Owner::new("[actions.chat]\ncommand = [\"a\"]\n[actions.mail]\ncommand = [\"b\"]");
    owner.add("chat");
    owner.add("mail");
    owner.apply("");
    let mut console = owner.console(Config::default());
    console.press("!j").refresh();
    insta::assert_snapshot!("missing_actions", console.screen());
    console.press("<enter>").shows("1 of 2").shows(">   2  for mail").press("<esc>");
    console.press(" ").shows("1 marked").press("*");
    for tool in ["m", "c", "C", "f", "t", "x"] {
        console.press(tool).shows("applies to none of the marked rows");
    }
    console.press("<esc>cCftxoW").shows("Needs attention");
    assert!(console.model.dialog.is_none() && console.effects.is_empty());
    console.press("m");
    let path = owner.path("store.toml");
    assert_eq!(console.effects, [Effect::EditConfig { path, line: None }]);
}

#[test]
fn a_timer_that_cannot_be_read_is_mended_by_cancelling_it() {
    for keys in ["m", "c", " m", "<enter>c"] {
        let owner = Owner::new(CONFIG);
        let request = json!({ "workflow": "approval" });
        owner.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
        let request = json!({ "name": "Damaged", "duration": "1h", "run": 1 });
        owner.service.create(&serde_json::from_value(request).unwrap()).unwrap();
        let store = rusqlite::Connection::open(owner.service.path()).unwrap();
        store.execute("UPDATE timers SET details = 'x'", []).unwrap();
        owner.service.repair().unwrap();

        let mut console = owner.console(Config::default());
        console.press("!").shows("m cancel the timer").press(keys).shows("Cancel timer #1?");
        console.press("y").shows("Cancelled timer #1.");
        assert_eq!(console.state(1), State::Cancelled);
        assert_eq!(console.service.run(1).unwrap().state, RunState::Running);
    }
}

#[test]
fn an_edit_of_the_stores_file_is_summed_up_before_it_is_applied() {
    let owner = Owner::new(CONFIG);
    let request = json!({ "name": "Review", "duration": "28h", "schedule": "office-de" });
    owner.service.create(&serde_json::from_value(request).unwrap()).unwrap();
    let mut console = owner.console(Config::default());
    let edit = |console: &mut Console, config: &str| {
        console.press("3e");
        std::fs::write(owner.path("store.toml"), config).unwrap();
        console.send(Message::Edited(Ok(None)));
        console.run_pending();
    };
    edit(&mut console, &CONFIG.replace(r#"["DE-BY"]"#, r#"["DE-BY", "2027-03-30"]"#));
    console.shows("Definitions that differ: 1. Timers to recalculate: 1 (0 would fire");
    assert_eq!(owner.service.config_version().unwrap().unwrap().version, 1);
    edit(&mut console, "holydays = []");
    console.shows("Unknown").hides("Definitions that differ");
}

#[test]
fn a_config_with_only_views_never_takes_the_place_of_the_stores() {
    let owner = Owner::new(CONFIG);
    let mut console = owner.console(owner.write("mine.toml", "[views.mine]\nkey = 6"));
    console.press("6nTea<tab>1h<tab>office-de<ctrl-s>").shows("Created #1");
    console.press("cynMore<ctrl-s>").shows("Created #2");
    let file = owner.service.config_version().unwrap().unwrap().file.unwrap();
    assert!(file.ends_with("store.toml"), "{file}");
}

#[test]
fn a_view_is_not_saved_in_place_of_the_stores_missing_file() {
    let owner = Owner::new(CONFIG);
    let path = owner.path("store.toml");
    std::fs::remove_file(&path).unwrap();
    let mut console = owner.console(Config::default());
    console.model.settings.config_path.clone_from(&path);
    console.press("Vsave<enter>Mine<enter><enter>").shows("is missing");
    assert!(!path.exists());
}

#[test]
fn a_config_with_only_views_does_not_keep_the_first_real_one_out() {
    let owner = Owner::new("[views.mine]");
    let mut console = owner.console(owner.write("real.toml", CONFIG));
    owner
        .service
        .create(&serde_json::from_value(json!({ "name": "a", "duration": "1h" })).unwrap())
        .unwrap();
    console.press("nTea<tab>1h<tab>office-de<ctrl-s>").shows("Created #2");
}
