//! The `body` of a webhook.

use serde_json::Value;

use super::node::Node;
use crate::model::{BodyTemplate, Catalog, Piece, Placeholder, StepKind, limits, pieces};
use crate::text::{Language, Text, excerpt, fold_case};
use crate::{Error, Result, text};

const LONGEST_TEMPLATE: usize = 64 * 1024;

pub fn read(node: Node, language: Language) -> Result<BodyTemplate> {
    let shape = Value::Object(node.json_object()?);
    limits::check("body", shape.to_string().len(), LONGEST_TEMPLATE)
        .map_err(|error| node.blame(error))?;
    placeholders(node)?;
    Ok(BodyTemplate { shape, language })
}

/// Checks and lists the placeholders in and below `node`, each with the string that holds it.
fn placeholders(node: Node<'_>) -> Result<Vec<(Node<'_>, Placeholder<'_>)>> {
    if node.key.contains("${") {
        return Err(node.key_error(text!(
            "A key of a body is fixed. Only values may hold ${{path}}.",
            "Ein Schlüssel in body ist fest. Nur Werte dürfen ${{Pfad}} enthalten."
        )));
    }
    let mut found = Vec::new();
    let children = if node.is_table() { node.entries()? } else { node.list().unwrap_or_default() };
    for child in children {
        found.extend(placeholders(child)?);
    }
    for piece in pieces(node.text().unwrap_or_default()) {
        match piece {
            Piece::Text(_) => {}
            Piece::Placeholder(inside) => {
                found.push((node, Placeholder::parse(inside).map_err(|error| node.blame(error))?));
            }
            Piece::Unclosed(rest) => return Err(node.blame(unclosed(rest))),
        }
    }
    Ok(found)
}

fn unclosed(rest: &str) -> Error {
    let rest = excerpt(rest);
    Error::invalid(text!(
        "\"${{{rest}\" has no closing }}. For a literal ${{, write ${{$}}{{.",
        "Nach „${{{rest}“ fehlt die schließende }}. Ein wörtliches ${{ schreiben Sie als ${{$}}{{."
    ))
}

/// Warns if the action's body names a part that those who use the action never send.
pub fn warn_of_unsent_parts(
    action: Node,
    catalog: &Catalog,
    warnings: &mut Vec<Text>,
) -> Result<()> {
    let Some(body) = action.entries()?.into_iter().find(|entry| entry.key == "body") else {
        return Ok(());
    };
    let in_slas = is_used_by_slas(action.key, catalog);
    let in_workflows = is_used_by_workflows(action.key, catalog);
    for (node, placeholder) in placeholders(body)? {
        let path = placeholder.path;
        let message = match placeholder.part() {
            "run" if in_slas && !in_workflows => text!(
                "{path} will be empty: only SLA alerts use this action, and they have no run.",
                "{path} bleibt leer: Nur SLA-Warnungen verwenden diese Aktion, und sie haben keinen Lauf."
            ),
            "clock" | "alert" if in_workflows && !in_slas => text!(
                "{path} will be empty: only workflows use this action, and they have no SLA clock.",
                "{path} bleibt leer: Nur Workflows verwenden diese Aktion, und sie haben keine SLA-Uhr."
            ),
            _ => continue,
        };
        warnings.push(node.warning(&message));
    }
    Ok(())
}

fn is_used_by_slas(action: &str, catalog: &Catalog) -> bool {
    let mut alerts = catalog.slas.iter().flat_map(|(_, sla)| &sla.alerts);
    alerts.any(|alert| fold_case(&alert.action) == fold_case(action))
}

fn is_used_by_workflows(action: &str, catalog: &Catalog) -> bool {
    let steps = catalog.workflows.iter().flat_map(|(_, workflow)| &workflow.steps);
    let mut used = steps.filter_map(|step| match &step.kind {
        StepKind::Action(name) => Some(name),
        kind => kind.timer()?.action.as_ref(),
    });
    used.any(|name| fold_case(name) == fold_case(action))
}
