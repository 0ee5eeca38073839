//! The records' own fields in the lists: columns, filters, orders, groups, and setting one.

use serde_json::{Value, json};

use super::Console;
use crate::clock::Duration;
use crate::model::{Operation, State};

impl Console {
    /// Ticket `T-n` has timer `n`, which is due in `n` hours. Every third is P1.
    pub(super) fn with_tickets(self, count: usize) -> Self {
        for n in 1..=count {
            let (priority, owner) = (format!("P{}", n % 3 + 1), ["ann", "bob"][n % 2]);
            let summary = format!("Printer {n} is jammed");
            let set = json!({ "priority": priority, "owner": owner, "state": "open", "summary": summary, "floor": n % 5 });
            self.add(json!({ "name": "Call back", "duration": format!("{n}h"), "record": format!("T-{n}"), "set": set }));
        }
        let mut console = self;
        console.refresh();
        console
    }

    pub(super) fn listed(&self) -> Vec<i64> {
        self.model.list().window.rows.iter().map(|row| row.key.id).collect()
    }

    pub(super) fn field(&self, key: &str, path: &str) -> Value {
        json!(self.service.record(key).unwrap().fields.get(path))
    }
}

#[test]
fn a_small_window_has_fifteen_tickets_with_what_tells_them_apart() {
    let mut console = Console::empty().with_tickets(40);
    console.resize(80, 24);
    console.shows("T-15 ").shows("P2").shows("bob");
    console.resize(200, 50);
    console.shows("Printer 40 is jammed");
}

#[test]
fn a_search_stays_among_the_live_unless_it_asks_for_others() {
    let mut console = Console::empty().with_tickets(12);
    console.service.operate(Operation::Cancel, &[1], None).unwrap();
    assert_eq!(
        console.press("/\"printer 1\"<enter>").shows("/ is:live \"printer").listed(),
        [10, 11, 12]
    );
    assert_eq!(console.press("/.prio<tab>P1<enter>").listed(), [3, 6, 9, 12]);
    assert_eq!(console.press("/state:cancelled<enter>").hides("is:live").listed(), [1]);
    assert_eq!(console.press("<esc>/<backspace>\"printer 1\"<enter>").listed(), [10, 11, 12, 1]);
}

#[test]
fn a_selected_row_that_has_ended_goes_after_a_while() {
    let mut console = Console::empty().with_tickets(3);
    console.pass(Duration::hours(1));
    assert_eq!((console.state(1), console.listed()), (State::Finished, vec![1, 2, 3]));
    console.pass(Duration::minutes(3));
    assert_eq!((console.selected(), console.listed()), (2, vec![2, 3]));
}

#[test]
fn a_field_sorts_and_groups() {
    let mut console = Console::empty().with_tickets(6);
    assert_eq!(console.press("sprio<enter>").shows("by .priority").listed(), [3, 6, 1, 4, 2, 5]);
    assert_eq!(console.press("S").listed(), [5, 2, 4, 1, 6, 3]);
    console.press("bowner<enter>").shows("all 6").shows("ann 3").shows("bob 3");
    // Keys that are typed ahead wait for the counts.
    console.press("<esc>").hides("ann 3").type_ahead("bowner<enter><right><right>");
    assert_eq!(console.press("").listed(), [5, 1, 3]);
    assert_eq!(console.press("/.floor:1<enter>").shows("bob 1").listed(), [1]);
    console.press("*cy");
    assert_eq!((console.state(1), console.count(State::Cancelled)), (State::Cancelled, 1));
}

#[test]
fn one_key_sets_a_field_to_a_value_in_use_or_to_a_typed_one() {
    let mut console = Console::empty().with_tickets(6);
    console
        .press(".")
        .shows("Set a field of T-1")
        .shows("owner = ann")
        .hides("summary = Printer 9");
    console.press("<enter>");
    assert_eq!(console.field("T-1", "state"), "open");
    console
        .type_ahead(".ann<enter>j.state=on hold<enter>.floor=0<enter>.priority=<pagedown><enter>");
    console.press("").shows("Saved record T-2: priority =");
    let set = [("T-1", "owner"), ("T-2", "state"), ("T-2", "floor"), ("T-2", "priority")];
    assert_eq!(
        json!(set.map(|(key, path)| console.field(key, path))),
        json!(["ann", "on hold", 0, null])
    );
}

#[test]
fn a_field_of_marked_rows_is_set_after_a_question() {
    let mut console = Console::empty().with_tickets(300);
    console.press("  .state=done<enter>").shows("Set a field of 2 records?").press("<enter><esc>");
    assert_eq!(console.field("T-1", "state"), "open");
    console.press("<esc>/.owner:bob<enter>* .state=done<enter>").shows("149 records?");
    console.press("y").shows("Type 149 first.").press("149y").shows("Records saved: 149.");
    let states = ["T-1", "T-2", "T-3", "T-299"].map(|key| console.field(key, "state"));
    assert_eq!(states, ["open", "open", "done", "done"]);
    console.press("R/.state:done<enter>* .floor=9<enter>148y").shows("Records saved: 148.");
}

#[test]
fn a_value_that_only_an_sla_names_is_offered() {
    let sla = r#"[slas.answer]
        start_when = "current.state == 'open'"
        pause_when = "current.state == 'waiting'"
        stop_when = "current.state == 'closed'"
        targets = [{ duration = "4h" }]"#;
    let mut console = Console::with(sla, |_| {}).with_tickets(2);
    console.press("5.wait<enter>").shows("state = waiting").shows("‖ paused");
}

#[test]
fn a_second_y_copies_nothing_and_n_under_schedules_opens_the_config() {
    let mut console = Console::empty().with_tickets(2);
    assert_eq!(console.press("cyy").effects, []);
    console.press("3n").hides("New timer");
    assert!(matches!(console.effects[..], [crate::tui::effect::Effect::EditConfig { .. }]));
}

#[test]
fn a_match_that_has_left_the_filter_is_spared_and_a_stray_enter_sets_nothing() {
    let mut console = Console::empty().with_tickets(4);
    console.press("/.owner:bob<enter>*.floor=9<enter>");
    let changes = serde_json::from_value(json!({ "owner": "ann", "state": null })).unwrap();
    console.service.set_record("T-1", &changes).unwrap();
    console.press("y").shows("No longer matching: 1.");
    assert_eq!([console.field("T-1", "floor"), console.field("T-3", "floor")], [1, 9]);
    console.press("<esc>g.<enter>").shows("not set");
    assert_eq!(console.field("T-1", "state"), Value::Null);
}

#[test]
fn the_start_of_a_value_wins_and_a_likely_slip_is_questioned() {
    let mut console = Console::empty();
    for (key, state, priority, floor) in
        [("A", "In Progress", "1 - Low", 10), ("B", "Resolved", "2 - High", 12)]
    {
        let set = json!({ "state": state, "priority": priority, "floor": floor });
        console.add(json!({ "name": "Call", "duration": "1h", "record": key, "set": set }));
    }
    console.press(".res<enter>.priority=2<enter>.floor=1<enter>");
    let fields = ["state", "priority", "floor"].map(|path| console.field("A", path));
    assert_eq!(json!(fields), json!(["Resolved", "2 - High", 1]));
    console
        .press(".state=Resloved<enter>")
        .shows("Did you mean \"Resolved\"?")
        .press("<enter><esc>");
    assert_eq!(console.field("A", "state"), "Resolved");
    console.press(".priorty=x<enter>").shows("Did you mean priority?").press("y");
    assert_eq!(console.field("A", "priorty"), "x");
    console.press("U").shows("cannot be undone");
    console.press("/.priority:hi").shows("tab  \"2 - High\"");
}

#[test]
fn a_filter_that_matches_nothing_names_its_likely_slip() {
    let mut console = Console::empty().with_tickets(3);
    for (filter, hint) in [
        (".ownr:ann", "Did you mean .owner?"),
        (".owner:ann lee", "needs quotes"),
        (".floor:>1", "not with < or >"),
        ("owner:ann", ".owner: with a dot"),
    ] {
        console.press(&format!("/{filter}")).shows(hint).press("<esc>");
    }
}
