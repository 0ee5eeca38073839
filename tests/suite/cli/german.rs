//! When help and usage errors are German.

use super::{failure, stdout, words};
use crate::support::Sandbox;

const GERMAN: &str = "language = 'de'";

fn is_german(help: &str) -> bool {
    assert_ne!(help.contains("Aufruf: waitdeck"), help.contains("Usage: waitdeck"), "{help}");
    help.contains("Aufruf: waitdeck")
}

fn help_is_german(sandbox: &Sandbox, line: &str, locale: &str) -> bool {
    is_german(&stdout(&sandbox.command(&words(line)).env("LC_ALL", locale).output().unwrap()))
}

#[test]
fn the_flag_decides_and_then_the_config_and_then_the_locale() {
    let sandbox = Sandbox::new("");
    sandbox.write("german.toml", GERMAN);
    sandbox.write("english.toml", "language = 'en'");
    sandbox.write("including.toml", "include = ['german.toml']");
    for (line, locale, expected) in [
        ("--help", "C", false),
        ("--help", "de_DE.UTF-8", true),
        ("--lang de add --help", "C", true),
        ("add --help --lang=de", "C", true),
        ("help workflow goto --lang de", "C", true),
        ("help add --lang en", "de_DE.UTF-8", false),
        ("add --help -- --lang de", "C", false),
        ("-h --config german.toml", "C", true),
        ("-h --config=including.toml", "C", true),
        ("-h --config german.toml --lang en", "C", false),
        ("-h --config english.toml", "de_DE.UTF-8", false),
    ] {
        assert_eq!(help_is_german(&sandbox, line, locale), expected, "{line} in {locale}");
    }
    assert!(help_is_german(&Sandbox::new(GERMAN), "help", "C"));
}

#[test]
fn a_broken_config_does_not_break_the_help() {
    let sandbox = Sandbox::new("");
    sandbox.write("mistake.toml", "language = 'de'\n[schedules.shop]\nzone = 'Atlantis'");
    sandbox.write("no-toml.toml", "language = [");
    assert!(help_is_german(&sandbox, "--help --config mistake.toml", "C"));
    for file in ["no-toml.toml", "missing.toml", "."] {
        let line = format!("--help --config {file}");
        assert!(help_is_german(&sandbox, &line, "de_AT.UTF-8"));
        assert!(!help_is_german(&sandbox, &line, "C"));
    }
}

#[test]
fn both_languages_have_the_same_status_and_streams() {
    let [english, german] = ["", GERMAN].map(Sandbox::new);
    for line in ["--help", "help sla", "-V", "sla", "help nope", "list --jsno", "show x", "add a"] {
        let [english, german] = [&english, &german].map(|sandbox| {
            let output = sandbox.run(&words(line));
            assert!(!output.stdout.contains(&0x1b) && !output.stderr.contains(&0x1b), "{line}");
            (output.status.code(), output.stdout.is_empty(), output.stderr.is_empty())
        });
        assert_eq!(english, german, "{line}");
    }
    assert_eq!(
        failure(&german.run(&["show"]), 2),
        "Fehler: Diese Angabe fehlt:\n  <ID>\n\nAufruf: waitdeck show --db <PFAD> --config <PFAD> <ID>\n\nMehr dazu zeigt --help.\n"
    );
}

#[test]
fn a_story_explains_bad_usage_in_the_readers_language() {
    let sandbox = Sandbox::new("");
    sandbox.write("story", "2027-03-05T10:00:00Z prune");
    let [english, german] = ["en", "de"]
        .map(|language| failure(&sandbox.run(&["simulate", "story", "--lang", language]), 1));
    assert!(english.contains("not provided:\n  --older-than <DURATION>\n  Usage:"), "{english}");
    assert!(german.contains("Zeile 1: Diese Angabe fehlt:\n  --older-than <DAUER>\n  Aufruf:"));
}
