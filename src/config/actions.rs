//! `[actions.NAME]`. No message here quotes a URL or a header's value: it may hold a secret.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};

use super::bodies;
use super::node::{Node, Table, duplicate};
use super::settings::TokenSetting;
use crate::clock::Duration;
use crate::model::{Action, Named, Setting, Target};
use crate::text::{Language, excerpt};
use crate::{Result, text};

const TARGET_KEYS: &[&str] = &["command", "webhook", "webhook_env"];
const COMMAND_KEYS: &[&str] = &["pass_env"];
const WEBHOOK_KEYS: &[&str] = &["headers", "headers_env", "secret_env", "body"];
const LIMIT_KEYS: &[&str] = &["timeout", "attempts", "backoff", "concurrency"];
/// A fixed value would cut the body short, or make a receiver drop every delivery but the first.
const OWN_HEADERS: &[&str] = &["content-length", "transfer-encoding", "idempotency-key"];
const MAIN_TOKEN_VARIABLE: &str = "WAITDECK_TOKEN";

/// Actions are read together, because a command must not get the secrets of the others.
pub fn read_all(
    nodes: &[Node],
    tokens: &[TokenSetting],
    language: Language,
) -> Result<Named<Arc<Action>>> {
    let mut actions: Vec<_> =
        nodes.iter().map(|node| read(*node, language)).collect::<Result<_>>()?;
    let of_actions = actions.iter().flat_map(|action| action.target.secret_variables());
    let of_tokens = tokens.iter().map(|token| token.env.as_str()).chain([MAIN_TOKEN_VARIABLE]);
    let secrets: BTreeSet<String> = of_actions.chain(of_tokens).map(str::to_owned).collect();
    for action in &mut actions {
        if let Target::Command { own_secrets, other_secrets, .. } = &mut action.target {
            other_secrets
                .extend(secrets.iter().filter(|name| !own_secrets.contains(name)).cloned());
        }
    }
    Ok(actions.into_iter().map(|action| (action.name.clone(), Arc::new(action))).collect())
}

fn read(node: Node, language: Language) -> Result<Action> {
    let table = node.table(&[TARGET_KEYS, COMMAND_KEYS, WEBHOOK_KEYS, LIMIT_KEYS].concat())?;
    let target = table.one_of(TARGET_KEYS)?;
    let foreign_keys = if target.key == "command" { WEBHOOK_KEYS } else { COMMAND_KEYS };
    table.refuse_beside(target, foreign_keys)?;
    let target = match target.key {
        "command" => command(target, &table)?,
        "webhook" => webhook(Setting::Plain(url(target)?), &table, language)?,
        _ => webhook(Setting::Env(target.variable()?), &table, language)?,
    };
    let defaults = Action::new(node.key.to_owned(), target);
    let duration = |key| table.read(key, |node| node.duration(Duration::days(1)));
    let concurrency = table.read("concurrency", |node| node.integer(1..=256))?;
    Ok(Action {
        timeout: duration("timeout")?.unwrap_or(defaults.timeout),
        backoff: duration("backoff")?.unwrap_or(defaults.backoff),
        attempts: table
            .read("attempts", |node| node.integer(1..=1000))?
            .unwrap_or(defaults.attempts),
        concurrency: concurrency.unwrap_or(defaults.concurrency),
        ..defaults
    })
}

pub fn arguments(node: Node) -> Result<Vec<String>> {
    let items = node.list().unwrap_or_default().into_iter();
    let arguments: Vec<_> =
        items.map(|node| node.scalar().map(str::to_owned)).collect::<Result<_>>()?;
    if arguments.first().is_none_or(|program| program.trim().is_empty()) {
        return Err(node.must_be(&text!(
            "a list of a program and its arguments, such as [\"sh\", \"-c\", \"cat >> fired.jsonl\"]",
            "eine Liste aus Programm und Argumenten wie [\"sh\", \"-c\", \"cat >> fired.jsonl\"]"
        )));
    }
    Ok(arguments)
}

pub fn folder_of(node: Node) -> PathBuf {
    let beside_file = node.file.folder().join(".");
    std::path::absolute(&beside_file).unwrap_or(beside_file)
}

fn command(node: Node, table: &Table) -> Result<Target> {
    Ok(Target::Command {
        arguments: arguments(node)?,
        folder: folder_of(node),
        own_secrets: table.read("pass_env", |node| node.each(Node::variable))?.unwrap_or_default(),
        other_secrets: Vec::new(),
    })
}

fn url(node: Node) -> Result<String> {
    let url = node.text()?.trim();
    if Target::web_url(url).is_none() {
        return Err(node.must_be(&text!(
            "a URL that starts with http:// or https://",
            "eine URL mit http:// oder https://"
        )));
    }
    Ok(url.to_owned())
}

fn webhook(url: Setting, table: &Table, language: Language) -> Result<Target> {
    let plain = table.entries_of("headers")?.into_iter().map(|node| (node, header_value(node)));
    let from_environment = table.entries_of("headers_env")?.into_iter();
    let from_environment = from_environment.map(|node| (node, node.variable().map(Setting::Env)));
    let secret_env = table.read("secret_env", Node::variable)?;
    let mut seen = HashMap::new();
    let mut headers = Vec::new();
    for (node, value) in plain.chain(from_environment) {
        let Ok(name) = HeaderName::try_from(node.key) else {
            return Err(node.key_error(text!(
                "\"{}\" is not the name of a header. Use letters, digits and dashes.",
                "„{}“ ist kein Name eines Headers. Verwenden Sie Buchstaben, Ziffern und Bindestriche.",
                excerpt(node.key)
            )));
        };
        let is_signature = name == "waitdeck-signature" && secret_env.is_some();
        if is_signature || OWN_HEADERS.contains(&name.as_str()) {
            return Err(node.key_error(text!(
                "waitdeck sets the header {} for each delivery. Remove it here.",
                "waitdeck setzt den Header {} für jede Zustellung selbst. Entfernen Sie ihn hier.",
                node.key
            )));
        }
        if let Some(first) = seen.insert(name, node) {
            return Err(duplicate(node.key, first, node));
        }
        headers.push((node.key.to_owned(), value?));
    }
    let body = table.read("body", |node| bodies::read(node, language))?;
    Ok(Target::Webhook { url, headers, secret_env, body })
}

fn header_value(node: Node) -> Result<Setting> {
    let value = node.scalar()?;
    if HeaderValue::from_str(value).is_err() {
        return Err(node.must_be(&text!("one line of text", "eine Zeile Text")));
    }
    Ok(Setting::Plain(value.to_owned()))
}
