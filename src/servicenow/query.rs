//! Encoded queries, such as `active=false^ORstate!=5^EQ`, as JavaScript.

use crate::text;
use crate::text::{Text, excerpt};

/// Where one is the start of another, the longer comes first. Those after `BETWEEN` need the
/// instance or a record's history, and are listed so that they are not taken for part of a name.
const OPERATORS: &str = "!=,>=,<=,=,>,<,ISNOTEMPTY,ISEMPTY,EMPTYSTRING,ANYTHING,NOT LIKE,NOTLIKE,\
    LIKE,STARTSWITH,ENDSWITH,NSAMEAS,SAMEAS,GT_OR_EQUALS_FIELD,LT_OR_EQUALS_FIELD,GT_FIELD,\
    LT_FIELD,INSTANCEOF,IN_HIERARCHY,NOT IN,IN,BETWEEN,VALCHANGES,CHANGESFROM,CHANGESTO,NOTON,ON,\
    DYNAMIC,RELATIVE,DATEPART,MORETHAN,LESSTHAN";
/// Marks a value that is code.
pub const CODE: &str = "javascript:";

/// Turns a query into an expression, or gives None if it has no terms. `^OR` binds tighter than
/// `^`, and that tighter than `^NQ`.
pub fn to_script(query: &str) -> Result<Option<String>, Text> {
    let mut alternatives = Vec::new();
    // All of these groups must hold, and a group holds if any of its tests does.
    let mut groups: Vec<Vec<String>> = Vec::new();
    for term in terms(query) {
        if let Some(term) = term.strip_prefix("NQ") {
            alternatives.extend(all_of(&groups));
            groups = vec![vec![test(term)?]];
        } else if let Some(term) = term.strip_prefix("OR") {
            match groups.last_mut() {
                Some(group) => group.push(test(term)?),
                None => groups.push(vec![test(term)?]),
            }
        } else {
            groups.push(vec![test(&term)?]);
        }
    }
    alternatives.extend(all_of(&groups));
    Ok(if alternatives.is_empty() { None } else { Some(alternatives.join(" || ")) })
}

/// Whether a query tests nothing.
pub fn is_empty(query: &str) -> bool {
    terms(query).next().is_none()
}

pub fn tests_field(query: &str, path: &str) -> bool {
    terms(query).any(|term| is_about(&term, path))
}

/// The terms of a query that are not about the field `path`, for comparing queries.
pub fn without_field(query: &str, path: &str) -> String {
    let mut others: Vec<_> = terms(query).filter(|term| !is_about(term, path)).collect();
    // Order matters only to these two.
    if !others.iter().any(|term| term.starts_with("OR") || term.starts_with("NQ")) {
        others.sort();
    }
    others.join("^")
}

fn is_about(term: &str, path: &str) -> bool {
    let term = term.strip_prefix("OR").or(term.strip_prefix("NQ")).unwrap_or(term);
    split_term(term).is_some_and(|(field, ..)| field == path)
}

/// Whether one query is sure to hold exactly when the other does not. Only single terms are compared.
pub fn are_opposites(one: &str, other: &str) -> bool {
    const PAIRS: [[&str; 2]; 3] = [["=", "!="], ["IN", "NOT IN"], ["ISEMPTY", "ISNOTEMPTY"]];
    let (one, other): (Vec<_>, Vec<_>) = (terms(one).collect(), terms(other).collect());
    let ([one], [other]) = (one.as_slice(), other.as_slice()) else { return false };
    let (Some(one), Some(other)) = (split_term(one), split_term(other)) else { return false };
    let ((path, operator, operand), (other_path, other_operator, other_operand)) = (one, other);
    if path != other_path {
        return false;
    }
    if operand == other_operand {
        return PAIRS.contains(&[operator, other_operator])
            || PAIRS.contains(&[other_operator, operator]);
    }
    let is_flag = |value| matches!(value, "true" | "false");
    operator == "=" && other_operator == "=" && is_flag(operand) && is_flag(other_operand)
}

/// Joins groups of tests with `&&`, and the tests in each with `||`.
fn all_of(groups: &[Vec<String>]) -> Option<String> {
    if groups.is_empty() {
        return None;
    }
    let any_of = |tests: &Vec<String>| {
        let joined = tests.join(" || ");
        if tests.len() > 1 && groups.len() > 1 { format!("({joined})") } else { joined }
    };
    Some(groups.iter().map(any_of).collect::<Vec<_>>().join(" && "))
}

/// Reads the fields and values of a template, such as `stage=4^EQ`.
pub fn assignments(template: &str) -> Result<Vec<(String, String)>, Text> {
    let assignment = |term: String| match term.split_once('=') {
        Some((path, value)) if is_path(path) => Ok((path.to_owned(), value.to_owned())),
        _ => Err(unsupported(&term)),
    };
    terms(template).map(assignment).collect()
}

/// Writes `text` as a JavaScript string, from which nothing in it can break out.
pub fn literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '\'' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    });
    format!("'{}'", escaped.collect::<String>())
}

/// Writes a value as an expression: as code if it is marked so, and else as a string.
pub fn value(text: &str) -> String {
    text.strip_prefix(CODE).map_or_else(|| literal(text), bracketed)
}

/// Turns text with `${field}` and `${workflow.scratchpad.key}` into an expression that fills them in.
pub fn template(text: &str) -> String {
    let mut pieces = text.split("${");
    let mut parts = vec![literal(pieces.next().unwrap_or_default())];
    for piece in pieces {
        let placeholder = piece.split_once('}').map(|(path, rest)| (path.trim(), rest));
        let Some((path, rest)) = placeholder.filter(|(path, _)| is_path(path)) else {
            parts.push(literal(&format!("${{{piece}")));
            continue;
        };
        parts.push(match path.strip_prefix("workflow.") {
            Some(inner) => format!("(workflow.{} ?? '')", inner.replace('.', "?.")),
            None => format!("{}.getDisplayValue()", field(path)),
        });
        if !rest.is_empty() {
            parts.push(literal(rest));
        }
    }
    parts.join(" + ")
}

/// Puts code into brackets, so that it is one operand even if it ends in a semicolon or a comment.
pub fn bracketed(code: &str) -> String {
    let code = code.trim().trim_end_matches(';');
    if code.contains("//") { format!("({code}\n)") } else { format!("({code})") }
}

/// Splits a query at `^`, and drops the terms that test nothing. `^^` stands for a `^` in a value.
fn terms(query: &str) -> impl Iterator<Item = String> {
    let mut terms = vec![String::new()];
    let mut characters = query.trim().chars().peekable();
    while let Some(character) = characters.next() {
        if character == '^' && characters.next_if_eq(&'^').is_none() {
            terms.push(String::new());
        } else if let Some(term) = terms.last_mut() {
            term.push(character);
        }
    }
    let is_noise = |term: &str| {
        matches!(term, "" | "EQ") || term.starts_with("ORDERBY") || term.starts_with("GROUPBY")
    };
    terms.into_iter().filter(move |term| !is_noise(term))
}

pub fn is_path(path: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
    };
    path.split('.').all(is_name)
}

/// Writes the expression that reads a field. A name that starts with a digit cannot follow a dot.
pub fn field(path: &str) -> String {
    if path.split('.').any(|name| name.starts_with(|c: char| c.is_ascii_digit())) {
        return format!("current.getElement('{path}')");
    }
    format!("current.{path}")
}

/// Splits a term such as `state!=5` into its field, operator and operand.
fn split_term(term: &str) -> Option<(&str, &'static str, &str)> {
    term.char_indices().skip(1).find_map(|(at, _)| {
        let operator = OPERATORS.split(',').find(|operator| term[at..].starts_with(operator))?;
        Some((&term[..at], operator, &term[at + operator.len()..]))
    })
}

/// Writes the operand of `IN` as an array.
fn list(operand: &str) -> String {
    if operand.starts_with(CODE) {
        return format!("String({}).split(',')", value(operand));
    }
    let items: Vec<_> = operand.split(',').map(|item| literal(item.trim())).collect();
    format!("[{}]", items.join(", "))
}

/// Turns one term into an expression.
fn test(term: &str) -> Result<String, Text> {
    let (path, operator, operand) =
        split_term(term).filter(|(path, ..)| is_path(path)).ok_or_else(|| unsupported(term))?;
    let own = field(path);
    let given = value(operand);
    let other = || if is_path(operand) { Ok(field(operand)) } else { Err(unsupported(term)) };
    // An empty field would count as zero.
    let ordered = |sign: &str, bound: &str| format!("!{own}.nil() && {own} {sign} {bound}");
    Ok(match operator {
        "=" if operand == "NULL" => format!("{own}.nil()"),
        "!=" if operand == "NULL" => format!("!{own}.nil()"),
        "=" => format!("{own} == {given}"),
        "!=" => format!("{own} != {given}"),
        ">" | "<" | ">=" | "<=" => ordered(operator, &bound(operand)),
        "ISEMPTY" | "EMPTYSTRING" => format!("{own}.nil()"),
        "ISNOTEMPTY" => format!("!{own}.nil()"),
        "ANYTHING" => "true".to_owned(),
        "IN" => format!("{}.includes(String({own}))", list(operand)),
        "NOT IN" => format!("!{}.includes(String({own}))", list(operand)),
        // These search the name of what a reference points to, not its id.
        "LIKE" => format!("{own}.getDisplayValue().includes({given})"),
        "NOT LIKE" | "NOTLIKE" => format!("!{own}.getDisplayValue().includes({given})"),
        "STARTSWITH" => format!("{own}.getDisplayValue().startsWith({given})"),
        "ENDSWITH" => format!("{own}.getDisplayValue().endsWith({given})"),
        "SAMEAS" => format!("String({own}) == String({})", other()?),
        "NSAMEAS" => format!("String({own}) != String({})", other()?),
        "GT_FIELD" => ordered(">", &other()?),
        "LT_FIELD" => ordered("<", &other()?),
        "GT_OR_EQUALS_FIELD" => ordered(">=", &other()?),
        "LT_OR_EQUALS_FIELD" => ordered("<=", &other()?),
        "BETWEEN" => {
            let (low, high) = operand.split_once('@').ok_or_else(|| unsupported(term))?;
            format!("{} && {own} <= {}", ordered(">=", &bound(low)), bound(high))
        }
        _ => return Err(unsupported(term)),
    })
}

/// Writes what a field is ordered against. A number stays a number, so that it compares as one even
/// with a field that is text.
fn bound(operand: &str) -> String {
    match operand.parse::<f64>() {
        Ok(number) if number.is_finite() => number.to_string(),
        _ => value(operand),
    }
}

fn unsupported(term: &str) -> Text {
    text!(
        "The term \"{}\" cannot be converted.",
        "Der Ausdruck „{}“ lässt sich nicht umwandeln.",
        excerpt(term)
    )
}

#[cfg(test)]
mod tests {
    use boa_engine::{Context, Source};

    use super::*;

    #[test]
    fn or_binds_tighter_than_and() {
        let script =
            to_script("a=1^ORb!=x^^y^c.dISNOTEMPTY^NQeINp,q^ORDERBYa^EQ").unwrap().unwrap();
        let expected = "(current.a == '1' || current.b != 'x^y') && !current.c.d.nil() || ['p', 'q'].includes(String(current.e))";
        assert_eq!(script, expected);
        assert_eq!(to_script("^EQ"), Ok(None));
    }

    #[test]
    fn null_means_empty() {
        let script = to_script("a=NULL^b!=NULL").unwrap().unwrap();
        assert_eq!(script, "current.a.nil() && !current.b.nil()");
    }

    #[test]
    fn what_needs_the_instance_is_refused() {
        for query in [
            "stateCHANGESTO3",
            "dueONToday@a@b",
            "ownerDYNAMIC90d1",
            "sys_class_nameINSTANCEOFtask",
            "state",
            "a b=1",
        ] {
            assert!(to_script(query).is_err(), "{query}");
        }
    }

    /// Whatever the text, the result is an error or a script in which no value has become code.
    #[test]
    fn no_text_breaks_out_of_its_string() {
        const PIECES: [&str; 22] = [
            "a",
            "a",
            "b.c",
            "9",
            ".",
            "^",
            "^",
            "^OR",
            "^NQ",
            "^EQ",
            "'",
            "\\",
            "\n",
            "\u{2028}",
            "é",
            ",",
            "@",
            "=",
            "=",
            "');escaped();('",
            "//",
            "-",
        ];
        let operators: Vec<_> = OPERATORS.split(',').collect();
        let mut context = Context::default();
        let setting = "Object.prototype.nil = () => false; \
            var current = new Proxy({}, { get: (_, key) => key == Symbol.toPrimitive || key == 'nil' ? () => false : key == 'getElement' ? () => current : key == 'getDisplayValue' ? () => '' : current });";
        context.eval(Source::from_bytes(setting)).unwrap();
        let mut random = fastrand::Rng::with_seed(7);
        let mut converted = 0;
        for _ in 0..3000 {
            let mut query = format!("a{}", random.choice(&operators).unwrap());
            for _ in 0..random.usize(0..8) {
                query += if random.u8(0..6) == 0 {
                    random.choice(&operators)
                } else {
                    random.choice(&PIECES)
                }
                .unwrap();
            }
            let _ = assignments(&query);
            if let Ok(Some(script)) = to_script(&query) {
                let verdict = context.eval(Source::from_bytes(&script));
                assert!(
                    verdict.as_ref().is_ok_and(boa_engine::JsValue::is_boolean),
                    "{query:?}: {script}: {verdict:?}"
                );
                converted += 1;
            }
        }
        assert!(converted > 500, "{converted}");
    }
}
