//! `language`, `[engine]`, `[console]` and `[tokens]`.

use std::collections::BTreeMap;

use super::node::Node;
use super::own_commands::{self, OwnCommand};
use crate::calendar::Zone;
use crate::clock::Duration;
use crate::model::Policy;
use crate::text::Language;
use crate::{Error, Result, text};

/// The `[console]` table. The console checks the names of commands, keys and colours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConsoleSettings {
    /// The viewer's zone. Without one, the machine's is used.
    pub zone: Option<Zone>,
    pub ascii: bool,
    pub mouse: bool,
    pub bell: bool,
    pub theme: Option<String>,
    /// Colours by role, which replace the theme's.
    pub colors: BTreeMap<String, String>,
    /// Keys by command; an empty list unbinds it.
    pub keys: BTreeMap<String, Vec<String>>,
    pub commands: Vec<OwnCommand>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenSetting {
    pub name: String,
    /// The environment variable that holds the token.
    pub env: String,
    pub read_only: bool,
}

pub(super) fn language(node: Node) -> Result<Language> {
    node.parse(|code| match code.to_lowercase().as_str() {
        "en" => Ok(Language::English),
        "de" => Ok(Language::German),
        _ => Err(Error::unknown(&text!("language", "Sprache"), code, ["en", "de"])),
    })
}

pub(super) fn policy(node: Node) -> Result<Policy> {
    let table = node.table(&[
        "script_timeout",
        "script_memory_mib",
        "stuck_overdue",
        "stuck_waiting",
        "prune_after",
    ])?;
    let duration = |key, most| table.read(key, |node| node.duration(most));
    let memory = table.read("script_memory_mib", |node| node.integer(32..=65_536))?;
    let defaults = Policy::default();
    Ok(Policy {
        script_timeout: duration("script_timeout", Duration::minutes(10))?
            .unwrap_or(defaults.script_timeout),
        script_memory_mib: memory.unwrap_or(defaults.script_memory_mib),
        stuck_overdue: duration("stuck_overdue", Duration::MAX)?.unwrap_or(defaults.stuck_overdue),
        stuck_waiting: duration("stuck_waiting", Duration::MAX)?.unwrap_or(defaults.stuck_waiting),
        prune_after: duration("prune_after", Duration::MAX)?,
    })
}

pub(super) fn console(node: Node) -> Result<ConsoleSettings> {
    let table =
        node.table(&["zone", "ascii", "mouse", "bell", "theme", "colors", "keys", "commands"])?;
    let word = |node: Node| node.scalar().map(str::to_owned);
    let mut colors = BTreeMap::new();
    for entry in table.entries_of("colors")? {
        colors.insert(entry.key.to_owned(), word(entry)?);
    }
    let mut keys = BTreeMap::new();
    for entry in table.entries_of("keys")? {
        keys.insert(entry.key.to_owned(), entry.each(word)?);
    }
    let commands = table.entries_of("commands")?.into_iter().map(own_commands::read);
    Ok(ConsoleSettings {
        zone: table.read("zone", |node| node.parse(Zone::parse))?,
        ascii: table.flag("ascii")?,
        mouse: table.flag("mouse")?,
        bell: table.flag("bell")?,
        theme: table.read("theme", Node::name)?,
        colors,
        keys,
        commands: commands.collect::<Result<_>>()?,
    })
}

pub(super) fn token(node: Node) -> Result<TokenSetting> {
    let table = node.table(&["env", "read_only"])?;
    Ok(TokenSetting {
        name: node.key.to_owned(),
        env: table.require("env")?.variable()?,
        read_only: table.flag("read_only")?,
    })
}
