//! Importing records, and exporting a list.

use std::fs;

use super::Console;
use crate::text::Language;

#[test]
fn an_import_shows_what_it_would_do_before_it_stores_anything() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("desk.csv"),
        "Export of today\n\nstate;Number\nclosed;T-1\nnew;T-9\n",
    )
    .unwrap();
    let keys = format!("RI{}/de<enter>numb<enter>", folder.path().display());
    let mut console = Console::empty().with_tickets(2);
    console.press(&keys).shows("1 new, 1 changed").shows("open → closed").press("<enter><esc>");
    assert_eq!(console.field("T-1", "state"), "open");
    console.type_ahead(&format!("{keys}y"));
    console.press("").shows("Imported desk.csv: 1 new, 1 changed");
    assert_eq!([console.field("T-1", "state"), console.field("T-9", "state")], ["closed", "new"]);
}

#[test]
fn a_bad_row_or_a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("desk.csv"), "key,state\nA,new\n,new\n").unwrap();
    let mut console = Console::empty();
    console.press(&format!("RI{}/desk.csv<enter><enter>", folder.path().display()));
    console.shows("Nothing was imported").shows("Line 3").press("y");
    assert!(console.service.record("A").is_err());
    console
        .press(&format!("I{}/absent.csv<enter>", folder.path().display()))
        .shows("There is no file");
}

#[test]
fn an_export_has_every_match_and_replaces_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out.csv");
    let keys = format!("<ctrl-e>{}<enter>", file.display());
    let mut console = Console::empty().with_tickets(300);
    console.press(".owner==2+2<enter>/-.owner:ann<enter>").press(&keys).shows(": 150.");
    let text = fs::read_to_string(&file).unwrap();
    assert_eq!(text.lines().count(), 151);
    assert!(text.starts_with("\u{feff}id,name,") && text.contains(",.owner,"), "{text}");
    assert!(text.contains("'=2+2"), "{text}");
    console.press("<esc>").press(&keys).shows("exists already");
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

#[test]
fn exported_records_import_again_unchanged() {
    for language in [Language::English, Language::German] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("out.csv").display().to_string();
        let mut console = Console::empty().with_tickets(5);
        console.model.settings.language = language;
        console.add(serde_json::json!({ "name": "No key", "duration": "1h", "set": { "a": 1 } }));
        console
            .press(&format!("Rj.owner==Jörg;,<enter><ctrl-e>{file}<enter>I{file}<enter><enter>"));
        console.shows(language.pick("0 changed, 5 unchanged", "0 geändert, 5 unverändert"));
    }
}

#[test]
fn a_fields_name_is_no_formula_in_the_heading() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("out.csv");
    let mut console = Console::empty().with_tickets(1);
    console.press(&format!("R.+cmd=1<enter><ctrl-e>{}<enter>", file.display()));
    assert!(fs::read_to_string(&file).unwrap().contains("key,'+cmd,"));
}
