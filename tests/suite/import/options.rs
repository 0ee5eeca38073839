//! Every row of the table of timer options, in the docs and through an export.

use waitdeck::model::{Section, TimerOption};

use super::{attempt, refusal};
use crate::cli::stdout;
use crate::support::Sandbox;

/// The part of a manual from `start` to the next heading.
fn passage<'a>(manual: &'a str, start: &str) -> &'a str {
    let (_, rest) = manual.split_once(start).unwrap();
    rest.split("\n## ").next().unwrap()
}

#[test]
fn the_docs_name_every_option() {
    let flags = passage(include_str!("../../../docs/cli.md"), "## Timer options");
    let keys = passage(include_str!("../../../docs/import.md"), "All formats use the option names");
    let of_steps = passage(include_str!("../../../docs/workflows.md"), "A step's timer takes");
    for option in TimerOption::all() {
        let names = |text: &str, word: &str| {
            text.contains(&format!("`{word}`")) || text.contains(&format!("`{word} "))
        };
        let paragraph = keys.split("\n\n").next().unwrap();
        assert!(names(paragraph, option.key()), "docs/import.md lacks {option:?}");
        if option.row().section != Section::Identity {
            assert!(names(flags, &format!("--{}", option.flag())), "docs/cli.md lacks {option:?}");
        }
        let is_in_steps = names(of_steps, option.key());
        assert_eq!(is_in_steps, option.row().in_steps, "docs/workflows.md on {option:?}");
    }
}

#[test]
fn every_exported_option_survives_an_export_and_its_import() {
    let config = format!("[actions.{}]\ncommand = ['true']", TimerOption::Action.row().example);
    let mut request = serde_json::Map::new();
    for option in TimerOption::all() {
        if option.row().export_column.is_some() {
            request.insert(option.key().to_owned(), option.row().example.into());
        }
    }
    let original = Sandbox::new(&config);
    stdout(&attempt(&original, "timer.jsonl", serde_json::to_vec(&request).unwrap(), &[]));
    for format in ["csv", "jsonl"] {
        let export = stdout(&original.run(&["export", "timers", "--format", format]));
        let copy = Sandbox::new(&config);
        stdout(&attempt(&copy, &format!("export.{format}"), export, &[]));
        let timer = &copy.json(&["list"])[0];
        for option in TimerOption::all() {
            let Some(column) = option.row().export_column else { continue };
            assert_eq!(timer[column], option.row().example, "{option:?} in {format}");
        }
    }
}

#[test]
fn a_flag_that_is_wrong_for_every_row_is_named_once() {
    let csv = "name,duration\na,1h\nb,1h\n";
    let json = "{\"name\":\"a\",\"duration\":\"1h\"}\n{\"name\":\"b\",\"duration\":\"1h\"}\n";
    for (file, content) in [("rows.csv", csv), ("rows.jsonl", json)] {
        for [flag, value] in [["--run", "7"], ["--from", "run"], ["--schedule", "none"]] {
            let message = refusal(file, content, &[flag, value]);
            assert_eq!(message.matches(&format!("{flag}:")).count(), 1, "{message}");
        }
    }
}
