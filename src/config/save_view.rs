//! Writes a view into the config, and leaves the rest of the file as it is.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use toml_edit::{Array, DocumentMut, Item, RawString, Table, TableLike, Value};

use super::files::shown;
use super::loaded::Config;
use crate::model::{SavedView, ViewedList};
use crate::{Error, Result, platform, text};

/// Replaces the view of that name in the file that has it, or else adds it to `main`.
pub fn save_view(main: &Path, view: &SavedView) -> Result<()> {
    // A file that does not load is not written to, and another console may have saved since.
    let config = Config::load(main)?;
    let name = config.view(&view.name).map_or(&view.name, |known| &known.name);
    let path = config.sources.views.get(name).map_or(main, |path| path);
    let old = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| cannot_save(path, error))?,
    };
    let new = with_view(&old, name, view).map_err(|error| cannot_save(path, error))?;
    replace(path, &new).map_err(|error| cannot_save(path, error))
}

fn with_view(text: &str, name: &str, view: &SavedView) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    // Comments at the end of the file would otherwise come to stand under a first view.
    let is_first = !document.contains_key("views");
    let mut ending = String::new();
    if is_first {
        ending += document.trailing().as_str().unwrap_or_default();
        document.set_trailing("");
    }
    let mut no_heading = Table::new();
    no_heading.set_implicit(true);
    let views = document.entry("views").or_insert(Item::Table(no_heading));
    let mut new = Table::new();
    if is_first {
        new.set_position(Some(isize::MAX));
    }
    if !text.is_empty() {
        new.decor_mut().set_prefix(format!("{ending}\n"));
    }
    let new =
        if views.is_inline_table() { new.into_inline_table().into() } else { Item::Table(new) };
    let table = views.as_table_like_mut().map(|views| views.entry(name).or_insert(new));
    let table = table.and_then(Item::as_table_like_mut).ok_or("[views]")?;

    let list = (view.list != ViewedList::Timers).then(|| view.list.to_string());
    let columns: Array = view.columns.iter().map(ToString::to_string).collect();
    let values = [
        ("list", list.map(Value::from)),
        ("filter", Some(Value::from(&view.filter))),
        ("columns", (!columns.is_empty()).then(|| columns.into())),
        ("sort", view.sort.as_ref().map(Value::from)),
        ("group", view.group.as_ref().map(|path| format!(".{path}").into())),
        ("key", view.key.as_ref().map(Value::from)),
    ];
    let mut homeless = String::new();
    for (key, value) in values {
        if value.is_none() {
            homeless += &comments_of(table, key);
        }
        set(table, key, value);
    }
    // The comments of a key that has gone move to the one key that is always there.
    if let Some(mut filter) = table.key_mut("filter").filter(|_| !homeless.is_empty()) {
        let own = text_of(filter.leaf_decor().prefix()).to_owned();
        filter.leaf_decor_mut().set_prefix(homeless + &own);
    }

    let written = document.to_string();
    if text.contains("\r\n") {
        return Ok(written.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    Ok(written)
}

fn text_of(decor: Option<&RawString>) -> &str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

/// Gives the comments above a key and beside its value, each on a line.
fn comments_of(table: &dyn TableLike, key: &str) -> String {
    let Some((key, item)) = table.get_key_value(key) else { return String::new() };
    let above = text_of(key.leaf_decor().prefix());
    let beside = text_of(item.as_value().and_then(|value| value.decor().suffix()));
    let lines = above.lines().chain(beside.lines()).map(str::trim);
    lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}

/// A value that changes keeps the comments around it.
fn set(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    match (table.get_mut(key).and_then(Item::as_value_mut), value) {
        (Some(old), Some(mut new)) if !says_the_same(old, &new) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (Some(_), Some(_)) | (None, None) => {}
        (None, Some(new)) => drop(table.insert(key, new.into())),
        (Some(_), None) => drop(table.remove(key)),
    }
}

fn says_the_same(old: &Value, new: &Value) -> bool {
    match (old.as_array(), new.as_array()) {
        (Some(old), Some(new)) => old.iter().map(Value::as_str).eq(new.iter().map(Value::as_str)),
        _ => old.as_str() == new.as_str(),
    }
}

/// A server that watches the file must never read half of it. A link stays a link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    platform::create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = path.metadata() {
        if old.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        platform::give_to_owner_of(&path, file.as_file())?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(io::Error::from)
}

fn cannot_save(path: &Path, cause: impl Display) -> Error {
    let name = shown(path);
    Error::invalid(text!(
        "The view cannot be saved in {name}: {cause}.",
        "Die Ansicht lässt sich nicht in {name} speichern: {cause}."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ListColumn, OwnColumn};

    fn urgent() -> SavedView {
        SavedView {
            name: "my \"desk\"".into(),
            filter: "is:live .owner:\"Ann Lee\"".into(),
            columns: vec![ListColumn::Own(OwnColumn::Name), ListColumn::Field("owner".into())],
            sort: Some("-.priority".into()),
            group: Some("team".into()),
            key: Some("6".into()),
            ..SavedView::default()
        }
    }

    #[test]
    fn a_saved_view_reads_back_and_the_file_keeps_all_that_it_had() {
        let files = [
            "",
            "# only a comment",
            "# top\nlanguage = 'de'  # beside\n\n[console]\n# bell = true\n",
            "[console]\n[properties]\na = 1\n[console.keys]\nfire = []\n# last\n",
            "[console]\r\nbell = true # loud\r\n",
            "[views.other] # mine\nfilter = 'x'\n\n[console]\nbell = true\n",
        ];
        for old in files {
            let new = with_view(old, &urgent().name, &urgent()).unwrap();
            let mut lines = new.lines();
            assert!(old.lines().all(|line| lines.any(|kept| kept == line)), "{new}");
            assert_eq!(new.contains("\r\n"), old.contains("\r\n"));
            let config = Config::parse(&new, ".".as_ref()).unwrap();
            assert_eq!(config.view(&urgent().name).unwrap(), &urgent(), "{new}");
        }
        let inline = with_view("views = { a = {} }", &urgent().name, &urgent()).unwrap();
        assert_eq!(Config::parse(&inline, ".".as_ref()).unwrap().views.len(), 2);
    }

    #[test]
    fn a_view_is_replaced_in_the_file_that_has_it() {
        let folder = tempfile::tempdir().unwrap();
        let main = folder.path().join("config.toml");
        let included = folder.path().join("views.toml");
        std::fs::write(&main, "include = ['views.toml']").unwrap();
        std::fs::write(
            &included,
            "[views.Mine]\n# why\nfilter = 'a' # beside\n# agreed\nsort = 'id' # keep\n",
        )
        .unwrap();
        let view = SavedView { name: "mine".into(), filter: "b".into(), ..SavedView::default() };
        save_view(&main, &view).unwrap();
        let text = std::fs::read_to_string(&included).unwrap();
        assert_eq!(text, "[views.Mine]\n# agreed\n# keep\n# why\nfilter = \"b\" # beside\n");
    }
}
