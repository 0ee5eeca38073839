//! Hands a file to the operator's editor.

use std::fmt::Display;
use std::path::Path;

use tokio::process::Command;

use crate::{Error, Result, config, platform, text};

/// These editors are known to take `+LINE`. Others might open a file of that name.
const GO_TO_LINE: [&str; 9] =
    ["vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx"];

/// A config that does not exist yet starts as the commented example.
pub async fn edit_config(path: &Path, line: Option<usize>) -> Result<()> {
    if !path.exists() {
        path.parent().map_or(Ok(()), platform::create_private_folder).map_err(file_error)?;
        std::fs::write(path, config::EXAMPLE).map_err(file_error)?;
    }
    edit_file(path, line).await
}

async fn edit_file(path: &Path, line: Option<usize>) -> Result<()> {
    let setting = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let words = setting.filter_map(|editor| shlex::split(&editor)).find(|words| !words.is_empty());
    let mut words = words.unwrap_or_default().into_iter();
    let program = words.next().unwrap_or_else(|| platform::DEFAULT_EDITOR.to_owned());
    let name = Path::new(&program).file_stem().and_then(|name| name.to_str());
    let takes_line = name.is_some_and(|name| GO_TO_LINE.contains(&name));

    let mut command = Command::new(&program);
    command.args(words);
    if takes_line && let Some(line) = line {
        command.arg(format!("+{line}"));
    }
    command.arg(path).kill_on_drop(true);
    let cause = match command.status().await {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(Error::invalid(text!(
        "The editor \"{program}\" failed: {cause}. Name another in EDITOR.",
        "Der Editor „{program}“ ist fehlgeschlagen: {cause}. Nennen Sie in EDITOR einen anderen."
    )))
}

pub async fn edit_text(text: &str, suffix: &str) -> Result<String> {
    let file = tempfile::Builder::new()
        .prefix("waitdeck-")
        .suffix(suffix)
        .tempfile()
        .map_err(file_error)?;
    std::fs::write(file.path(), format!("{text}\n")).map_err(file_error)?;
    edit_file(file.path(), None).await?;
    std::fs::read_to_string(file.path()).map_err(file_error)
}

fn file_error(error: impl Display) -> Error {
    Error::invalid(text!(
        "The file for the editor cannot be used: {error}.",
        "Die Datei für den Editor ist nicht nutzbar: {error}."
    ))
}
