use std::ffi::OsString;

use clap::Command;

use super::german_help::PLACEHOLDERS;
use super::*;

/// Each command of a parser, with the words that name it.
fn commands(command: &Command, path: &str) -> Vec<(String, Command)> {
    let path = format!("{path} {}", command.get_name()).trim().to_owned();
    let mut all = vec![(path.clone(), command.clone())];
    all.extend(command.get_subcommands().flat_map(|it| commands(it, &path)));
    all
}

/// The texts that we have written for a command.
fn texts(command: &Command) -> Vec<String> {
    let own = [command.get_about(), command.get_long_about(), command.get_after_help()];
    let own = own.into_iter().chain([command.get_overridden_usage()]);
    let of_arguments = command.get_arguments().flat_map(|it| [it.get_help(), it.get_long_help()]);
    let headings = command.get_arguments().filter_map(|it| it.get_help_heading());
    let headings = headings.map(str::to_owned);
    own.chain(of_arguments).flatten().map(ToString::to_string).chain(headings).collect()
}

fn refusal(parser: &mut Command, line: &str) -> clap::Error {
    Arguments::read_with(parser, line.split(' ').map(OsString::from).collect()).unwrap_err()
}

#[test]
fn every_text_and_placeholder_has_a_german_wording() {
    let [english, german] = [Language::English, Language::German]
        .map(|language| commands(&help::in_language(language, Arguments::command), ""));
    for ((path, english), (_, german)) in english.iter().zip(&german) {
        assert!(english.get_about().is_some(), "{path}");
        for (english, german) in texts(english).iter().zip(texts(german)) {
            assert_ne!(*english, german, "{path}");
        }
        for argument in english.get_arguments().filter(|it| it.get_action().takes_values()) {
            let name = argument.get_value_names().unwrap().join(" ");
            for word in name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
                assert!(PLACEHOLDERS.iter().any(|known| known.0 == word), "{path}: {word}");
            }
            let values = argument.get_possible_values();
            assert!(values.iter().all(|value| value.get_help().is_none()), "{path}: {name}");
        }
    }
}

#[test]
fn no_page_of_the_german_help_has_a_word_of_claps() {
    const ENGLISH: &str =
        "Usage: Commands: Arguments: Options: OPTIONS COMMAND default possible [env [alias Print";
    let mut german = parser(Language::German);
    let paths = commands(&Arguments::command(), "").into_iter().map(|(path, _)| path);
    let lines = paths.flat_map(|path| [format!("{path} -h"), format!("{path} --help")]);
    for line in lines.chain(["waitdeck help help", "waitdeck sla"].map(str::to_owned)) {
        let page = render(&refusal(&mut german, &line), Language::German).to_string();
        assert!(page.contains("Aufruf: waitdeck"), "{page}");
        for word in ENGLISH.split(' ').chain(["abbrechen"]) {
            assert!(!page.contains(word), "{word} in {line}:\n{page}");
        }
    }
}

#[test]
fn the_notes_on_values_are_german() {
    let mut german = parser(Language::German);
    for (line, note) in [
        ("waitdeck forecast -h", "[Standard: day] [mögliche Werte: hour, day, week]"),
        ("waitdeck import -h", "[auch: --yes]"),
        ("waitdeck status -h", "[Umgebung: WAITDECK_DB]"),
        ("waitdeck record set -h", "[OPTIONEN] <SCHLÜSSEL> [PFAD=WERT]..."),
    ] {
        let page = render(&refusal(&mut german, line), Language::German).to_string();
        assert!(page.split_whitespace().collect::<Vec<_>>().join(" ").contains(note), "{page}");
    }
}

#[test]
fn each_kind_of_bad_usage_is_explained_in_german() {
    let [mut english, mut german] = [Language::English, Language::German].map(parser);
    for (line, expected) in [
        ("status --jsno", "„--jsno“ wird hier nicht erwartet.\n  Tipp: Meinten Sie „--json“?"),
        ("stauts", "Der Befehl „stauts“ ist unbekannt.\n  Tipp: Meinten Sie „status“"),
        ("add --zzz", "Tipp: Soll „--zzz“ ein Wert sein, schreiben Sie „-- --zzz“."),
        ("-- status", "Tipp: „status“ ist ein Befehl. Lassen Sie das „--“ davor weg."),
        ("--repair doctor", "Tipp: Meinten Sie „doctor --repair“?"),
        ("show 1 2", "Das Argument „2“ wird hier nicht erwartet.\n  Aufruf: waitdeck show"),
        ("sla --json", "Auf „waitdeck sla“ muss ein Befehl folgen.\n  [Befehle: list, show"),
        ("prune", "Diese Angabe fehlt:\n  --older-than <DAUER>"),
        ("schedule between office", "Diese Angaben fehlen:\n  <VON>\n  <BIS>"),
        ("operations --limit", "Für „--limit <N>“ fehlt der Wert."),
        ("forecast wek", "[mögliche Werte: hour, day, week]\n  Tipp: Meinten Sie „week“?"),
        ("show x", "„x“ ist kein gültiger Wert für „<ID>“. Eine ID ist eine Zahl, etwa 42."),
        ("cancel is:live", "Ein Filter steht hinter --filter."),
        ("when --run x", "„x“ ist keine ID eines Laufs."),
        ("operations --limit x", "Erwartet wird eine ganze Zahl"),
        ("operations --limit 99999999999999999999", "Die Zahl ist zu groß."),
        ("when --count 0", "Erlaubt ist 1 bis 10000."),
        ("schedule show office --year 5", "Erlaubt ist 1900 bis 2399."),
        ("serve --log loud", "Zur Auswahl stehen: off, error"),
        ("list --sort naem", "Meinten Sie „name“?"),
        ("status --json=yes", "Der Wert „yes“ ist für „--json“ zu viel."),
        ("status --json --json", "„--json“ darf nur einmal vorkommen."),
        ("stuck --each --groups", "„--each“ und „--groups“ schließen einander aus."),
        ("report --month a --from b --to c", "geht nicht zusammen mit:\n  --from <DATUM>\n  --to"),
    ] {
        let line = format!("waitdeck {line}");
        let error = refusal(&mut german, &line);
        assert_eq!(error.kind(), refusal(&mut english, &line).kind(), "{line}");
        let cause = cause(&error, Language::German);
        assert!(cause.contains(expected), "{line}: {cause}");
    }
}
