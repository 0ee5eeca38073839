//! Reads files within limits, and remembers which were read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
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
    /// The file of each view.
    pub(super) views: Named<PathBuf>,
    /// The content of each feed, by its path.
    pub(super) feeds: Contents,
    /// The files of a config that was sent. With these, the disk is never touched.
    given: Option<Contents>,
    bytes: u64,
}

type Contents = BTreeMap<PathBuf, Arc<[u8]>>;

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
    /// Makes sources that have these files and no others. Of two with one path, the later holds.
    pub(super) fn of_only(files: impl Iterator<Item = (PathBuf, Arc<[u8]>)>) -> Self {
        let files = files.map(|(path, bytes)| (without_dots(&path), bytes));
        Self { given: Some(files.collect()), ..Self::default() }
    }

    pub(super) fn read(&mut self, path: &Path) -> Result<File> {
        File::decode(path, &self.read_bytes(path)?)
    }

    pub(super) fn read_feed(&mut self, path: &Path) -> Result<Arc<[u8]>> {
        let bytes = self.read_bytes(path)?;
        self.feeds.insert(path.to_owned(), bytes.clone());
        Ok(bytes)
    }

    /// The file's real path, which is the same by whichever path or link it is reached.
    pub(super) fn identity(&self, path: &Path) -> PathBuf {
        if self.given.is_some() {
            return without_dots(path);
        }
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    fn read_bytes(&mut self, path: &Path) -> Result<Arc<[u8]>> {
        let room = (MOST_MIB << 20).saturating_sub(self.bytes);
        let bytes = if let Some(given) = &self.given {
            given.get(&without_dots(path)).cloned().ok_or_else(|| not_sent(path))?
        } else {
            // Stamped first, so that a change during the read is noticed later.
            self.stamps.insert(path.to_owned(), Stamp::of(path));
            read_from_disk(path, room + 1)?.into()
        };
        if bytes.len() as u64 > room {
            let name = shown(path);
            return Err(Error::too_large(text!(
                "With {name}, the config and its files are above the limit of {MOST_MIB} MiB.",
                "Mit {name} überschreiten die Konfiguration und ihre Dateien die Grenze von {MOST_MIB} MiB."
            )));
        }
        self.bytes += bytes.len() as u64;
        Ok(bytes)
    }
}

fn read_from_disk(path: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    read.map_err(|cause| {
        let name = shown(path);
        Error::invalid(text!("Cannot read {name}: {cause}.", "{name} ist nicht lesbar: {cause}."))
    })?;
    Ok(bytes)
}

fn not_sent(path: &Path) -> Error {
    let name = shown(path);
    Error::invalid(text!(
        "{name} was not sent, and the server reads no file for a request. Send it in \"files\".",
        "{name} wurde nicht mitgesendet, und der Server liest für eine Anfrage keine Datei. Senden Sie sie in „files“."
    ))
}

/// Resolves `.` and `..` in the text of a path, without asking the disk.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            _ => plain.push(part),
        }
    }
    plain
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
