//! Imports records from a file, and exports a list to one. Calls block.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};

use crate::calendar::Zone;
use crate::service::{RecordImportOptions, Service};
use crate::transfer::records::{self, Settings, Verdict};
use crate::transfer::{self, ListExport, ReadOptions};
use crate::tui::list::Source;
use crate::tui::picker::{Offer, Pick};
use crate::{Error, Result, text};

const EXTENSIONS: [&str; 9] =
    ["csv", "tsv", "txt", "json", "jsonl", "ndjson", "xlsx", "xls", "ods"];
/// The picker offers what it finds among this many of a folder's entries.
const MOST_ENTRIES: usize = 5000;

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub file: PathBuf,
    /// This is the heading of the column that has each record's key.
    pub key: String,
    pub zone: Zone,
    pub is_dry_run: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub source: Source,
    /// The records' fields with these paths become columns. Without any, all that the rows have do.
    pub paths: Option<Vec<String>>,
    pub file: PathBuf,
    pub delimiter: u8,
}

/// No shell stands between the operator and this path, so `~` is read here.
pub fn path_of(typed: &str) -> PathBuf {
    match (Path::new(typed).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

/// Offers the tables in a folder, and then its folders. `folder` is empty or ends in a separator.
pub fn in_folder(folder: &str) -> Vec<Offer> {
    let entries = Path::new(".").join(path_of(folder)).read_dir().into_iter().flatten().flatten();
    let mut offers = Vec::new();
    for entry in entries.take(MOST_ENTRIES) {
        let Some(name) = entry.file_name().into_string().ok().filter(|it| !it.starts_with('.'))
        else {
            continue;
        };
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let path = format!("{folder}{name}");
        if entry.path().is_dir() {
            let path = format!("{path}/");
            offers.push(Offer::new(&path, "", Pick::Folder(path.clone())));
        } else if EXTENSIONS.contains(&&*extension) {
            offers.push(Offer::new(&path, "", Pick::FileToImport(path.clone())));
        }
    }
    offers.sort_by_key(|offer| (offer.label.ends_with(is_separator), offer.label.to_lowercase()));
    offers
}

pub fn headings(file: &Path) -> Result<Vec<Offer>> {
    let mut headings = records::likely_headings(open(file)?, &ReadOptions::default())?;
    headings.retain(|heading| !heading.trim().is_empty());
    if headings.is_empty() {
        let name = file.display();
        return Err(Error::invalid(text!("{name} has no rows.", "{name} enthält keine Zeilen.")));
    }
    let offer = |heading: String| {
        Offer::new(heading.clone(), "", Pick::KeyColumn { file: file.to_owned(), heading })
    };
    Ok(headings.into_iter().map(offer).collect())
}

/// The file is read more than once, which a pipe does not allow.
fn open(file: &Path) -> Result<transfer::Source> {
    let name = file.display();
    if !file.is_file() {
        return Err(Error::not_found(text!(
            "There is no file {name}.",
            "Es gibt keine Datei {name}."
        )));
    }
    File::open(file).map(transfer::Source::file).map_err(|cause| {
        Error::invalid(text!(
            "{name} cannot be read: {cause}.",
            "{name} ist nicht lesbar: {cause}."
        ))
    })
}

impl Import {
    pub fn perform(&self, service: &Service) -> Result<Verdict> {
        let settings = Settings {
            reading: ReadOptions::default(),
            mappings: Vec::new(),
            key: self.key.clone(),
            at: None,
            actor: None,
            zone: Some(self.zone),
            is_sparse: false,
            options: RecordImportOptions { dry_run: self.is_dry_run, ..Default::default() },
        };
        records::import(service, open(&self.file)?, &settings, || {})
    }
}

impl Export {
    /// Returns the number of rows, and the file's whole path. No file is replaced or left half done.
    pub fn perform(&self, service: &Service) -> Result<(u64, PathBuf)> {
        let name = self.file.display();
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AlreadyExists => Error::conflict(text!(
                "{name} exists already. Choose another name.",
                "{name} gibt es schon. Wählen Sie einen anderen Namen."
            )),
            io::ErrorKind::NotFound => Error::not_found(text!(
                "The folder of {name} does not exist.",
                "Den Ordner von {name} gibt es nicht."
            )),
            kind => Error::invalid(text!(
                "{name} cannot be written: {kind}.",
                "{name} lässt sich nicht schreiben: {kind}."
            )),
        };
        let path = std::path::absolute(&self.file).map_err(failed)?;
        if path.exists() {
            return Err(failed(io::ErrorKind::AlreadyExists.into()));
        }
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
        // Excel takes a file for UTF-8 only if it begins with this mark.
        file.write_all("\u{feff}".as_bytes()).map_err(failed)?;
        let export = ListExport { service, filter: &self.source.filter, delimiter: self.delimiter };
        let rows = match self.source.kind.viewed() {
            Some(list) => {
                export.rows(list, &self.source.order, self.paths.as_deref(), &mut file)?
            }
            None => export.records(&mut file)?,
        };
        file.persist_noclobber(&path).map_err(|error| failed(error.into()))?;
        Ok((rows, path))
    }
}
