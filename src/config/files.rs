//! Reads files within limits, and remembers which were read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::model::Named;
use crate::text::{Text, printable};
use crate::{Error, Result, text};

/// The limit on the size of the config, its includes and its feeds together.
const MOST_MIB: u64 = 32;

/// The files that a config was read from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(super) stamps: Stamps,
    /// The file and line of each schedule.
    pub(super) schedules: Named<(PathBuf, usize)>,
    bytes: u64,
}

/// Each file's stamp when it was read. A file that did not exist has none.
pub(super) type Stamps = BTreeMap<PathBuf, Option<Stamp>>;

/// What tells that a file has changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    modified: Option<SystemTime>,
    length: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { modified: metadata.modified().ok(), length: metadata.len() })
    }
}

impl Sources {
    pub(super) fn read(&mut self, path: &Path) -> Result<File> {
        File::decode(path, &self.read_bytes(path)?)
    }

    pub(super) fn read_bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        // Stamped first, so that a change during the read is noticed later.
        self.stamps.insert(path.to_owned(), Stamp::of(path));
        let name = shown(path);
        let room = (MOST_MIB << 20).saturating_sub(self.bytes);
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(room + 1).read_to_end(&mut bytes));
        let size = read.map_err(|cause| {
            Error::invalid(text!(
                "Cannot read {name}: {cause}.",
                "{name} ist nicht lesbar: {cause}."
            ))
        })? as u64;
        if size > room {
            return Err(Error::too_large(text!(
                "With {name}, the config and its files are above the limit of {MOST_MIB} MiB.",
                "Mit {name} überschreiten die Konfiguration und ihre Dateien die Grenze von {MOST_MIB} MiB."
            )));
        }
        self.bytes += size;
        Ok(bytes)
    }
}

/// A path as messages show it.
pub(super) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

pub(super) struct File {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
}

impl File {
    pub fn new(path: PathBuf, text: String) -> Self {
        Self { path, text, line_starts: OnceCell::new() }
    }

    pub fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let file = Self::new(path.to_owned(), text.into_owned());
        if is_malformed {
            let message = text!(
                "The file is not in UTF-8. Save it as UTF-8.",
                "Die Datei ist nicht in UTF-8 kodiert. Speichern Sie sie als UTF-8."
            );
            let offset = file.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(Error::invalid(message).within(file.place(offset)));
        }
        Ok(file)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The line and the column of a byte offset, both counted from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        let before = self.text.get(starts[line - 1]..offset).unwrap_or_default();
        (line, before.chars().count() + 1)
    }

    /// What goes before a message about the text at `offset`.
    pub fn place(&self, offset: usize) -> Text {
        let name = shown(&self.path);
        let (line, column) = self.position(offset);
        text!("{name}, line {line}, column {column}:", "{name}, Zeile {line}, Spalte {column}:")
    }
}
