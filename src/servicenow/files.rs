//! Finds the export files among the paths that the user named, and reads them.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::export::Export;
use super::xml::{self, Malformed};
use crate::text::printable;
use crate::{Error, Result, text};

/// Each path must be an export, or a folder with at least one in it.
pub fn read(paths: &[PathBuf]) -> Result<Export> {
    let mut export = Export::default();
    for path in paths {
        let files_before = export.files;
        if path.is_dir() {
            read_folder(path, &mut export)?;
        } else {
            read_file(path, &mut export)?;
        }
        if export.files == files_before {
            return Err(Error::invalid(text!(
                "{} holds no ServiceNow export. Name an update set, an XML export of a list, or an application's folder.",
                "{} enthält keinen ServiceNow-Export. Nennen Sie ein Update Set, den XML-Export einer Liste oder den Ordner einer Anwendung.",
                shown(path)
            )));
        }
    }
    Ok(export)
}

/// Reads the XML files in a folder and below it, except hidden ones.
fn read_folder(folder: &Path, export: &mut Export) -> Result<()> {
    for path in sorted_entries(folder).map_err(|error| unreadable(folder, &error))? {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        let is_xml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xml"));
        // A linked folder could hold itself.
        if path.is_dir() && !path.is_symlink() {
            read_folder(&path, export)?;
        } else if is_xml && path.is_file() {
            read_file(&path, export)?;
        }
    }
    Ok(())
}

/// The order is fixed, so that the same folder gives the same config on every machine.
fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

fn read_file(path: &Path, export: &mut Export) -> Result<()> {
    let file = File::open(path).map_err(|error| unreadable(path, &error))?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let is_export =
        xml::read(BufReader::new(decoded), export).map_err(|error| malformed(path, error))?;
    if is_export {
        export.files += 1;
    }
    Ok(())
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::invalid(text!("Cannot read {}: {error}.", "{} ist nicht lesbar: {error}.", shown(path)))
}

fn malformed(path: &Path, Malformed { line, cause }: Malformed) -> Error {
    let way_out = text!(
        "Export it again, as XML in UTF-8.",
        "Exportieren Sie die Datei erneut als XML in UTF-8."
    );
    let place = text!("{}, line {line}:", "{}, Zeile {line}:", shown(path));
    Error::invalid(cause.then(&way_out)).within(place)
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string()).into_owned()
}
