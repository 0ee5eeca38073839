//! Stories as people type them, and those that are refused before they are played.

use super::{START, assert_has, files, simulate, transcript};
use crate::cli::{failure, stdout};
use crate::support::Sandbox;

const PLAIN: &str = "2027-03-01T10:00:00Z add 'Call back' --duration 2h\n+90m cancel 1\n";

#[test]
fn the_same_story_can_be_typed_in_many_ways() {
    let sandbox = Sandbox::new("");
    let events = |story: &[u8]| {
        sandbox.write("a.story", story);
        stdout(&sandbox.run(&["simulate", "a.story", "--json"]))
    };
    let expected = events(PLAIN.as_bytes());
    assert_has(&expected, r#""at":"2027-03-01T11:30:00Z""#);
    for story in [
        &format!("\u{feff}# A note\r\n\r\n{}", PLAIN.replace('\n', "  \r\n")),
        &PLAIN.replace('\n', "\r"),
        "2027-03-01 11:00 +01:00\twaitdeck\tadd \"Call back\" --duration=2h # why\n +1h 30m waitdeck cancel #1",
        "2027-03-01 10:00 add “Call back” \\\n  --duration 2h\n+ 1.5 hours\u{a0}cancel 1",
        "'1 March 2027 11:00 Europe/Berlin' add Call\\ back --duration 2h\n01.03.2027 11:30 cancel 1",
    ] {
        assert_eq!(events(story.as_bytes()), expected, "{story}");
    }
    let utf16 = "\u{feff}".encode_utf16().chain(PLAIN.encode_utf16());
    assert_eq!(events(&utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>()), expected);
}

#[test]
fn a_time_without_an_offset_is_in_the_storys_zone() {
    let story = "2027-07-01 12:00 add tea --duration 5m";
    let in_berlin = Sandbox::new("[console]\nzone = 'Europe/Berlin'");
    assert_has(&transcript(&in_berlin, story), "Thu 1 Jul 2027 12:00 CEST");
    assert_has(&stdout(&simulate(&in_berlin, story, &["--json"])), "2027-07-01T10:00:00Z");
    let in_tokyo = simulate(&in_berlin, story, &["--json", "--zone", "Asia/Tokyo"]);
    assert_has(&stdout(&in_tokyo), "2027-07-01T03:00:00Z");
}

#[test]
fn a_bad_line_is_named_and_nothing_is_played() {
    let sandbox = Sandbox::new("");
    for (line, cause) in [
        ("2027-03-01T09:59:00Z list", "before line 1"),
        ("2027-03-01 25:00 list", "25:00"),
        ("+3 list", "unit"),
        ("list", "is no time"),
        ("+1h", "command must follow"),
        ("+1h waitdeck", "console"),
        ("+1h --json", "console"),
        ("+1h lisst", "'list'"),
        ("+1h add tea", "--duration"),
        ("+1h record", "incomplete"),
        ("+1h list --help", "--help"),
        ("+1h add 'tea --duration 1h", "not closed"),
        ("+1h list > out.txt", "no shell"),
        ("+1h serve", "`serve`"),
        ("+1h demo", "`demo`"),
        ("+1h simulate config.toml", "`simulate`"),
        ("+1h wait 1", "stands still"),
        ("+1h events --follow", "stands still"),
        ("+1h backup copy.db", "writes no file"),
        ("+1h restore config.toml", "empty store"),
        ("+1h export timers --out timers.csv", "writes no file"),
        ("+1h config init --force", "writes no file"),
        ("+1h man --out pages", "`man`"),
        ("+1h list --db other.db", "--db"),
        ("+1h --db=other.db add tea --duration 1h", "--db"),
        ("+1h list --config config.toml", "only `config apply`"),
        ("+1h config apply --config missing.toml", "missing.toml"),
        ("+1h config apply config.toml", "--config FILE"),
        ("+1h import missing.csv", "missing.csv"),
        ("+1h import -", "stdin"),
    ] {
        let output = simulate(&sandbox, &format!("{START} list\n# a note\n{line}\n"), &[]);
        let message = failure(&output, 1);
        assert!(message.starts_with("error: Line 3: "), "{line}: {message}");
        assert_has(&message, cause);
        assert!(output.stdout.is_empty(), "{line}");
    }
    assert_eq!(files(&sandbox), ["config.toml"]);
}

#[test]
fn a_story_needs_a_first_date_and_stays_within_its_limits() {
    let sandbox = Sandbox::new("");
    let refusal = |story: &[u8]| {
        sandbox.write("a.story", story);
        failure(&sandbox.run(&["simulate", "a.story"]), 1)
    };
    assert_has(&refusal(b"\n+1h list"), "Line 2: The first line needs a date");
    assert_has(&refusal(b"# nothing\n"), "no command");
    assert_has(
        &refusal(b"2027-03-01 list\n+1h list M\xfcller"),
        "Line 2: The story is not in UTF-8",
    );
    assert_has(&refusal(&vec![b'#'; 1_100_000]), "1048576 bytes");
    let long = format!("{START} list\n{}", "+1s list\n".repeat(10_000));
    assert_has(&refusal(long.as_bytes()), "more than 10000 commands");
    let german = simulate(&sandbox, "+1h list", &["--lang", "de"]);
    assert_has(&failure(&german, 1), "Zeile 1: Die erste Zeile braucht ein Datum");
}
