//! A quick look at a script's words, without a worker.
//!
//! boa's parser can overflow the stack, so it never runs in the caller's process. This scan does
//! not know regular expressions from division, which is good enough for a report.

use std::collections::HashSet;

use super::api;

const STANDARD_CLASSES: &str = "Array ArrayBuffer BigInt Boolean Error EvalError Function JSON Map \
    Math Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol \
    SyntaxError TypeError URIError Uint8Array WeakMap WeakSet";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Sign(char),
}

/// Whether a script holds nothing but comments.
pub fn is_blank(source: &str) -> bool {
    tokens(source).is_empty()
}

/// The names that a script passes to `gs.getProperty` as literals.
pub fn properties_read(source: &str) -> Vec<String> {
    let name = |window: &[(Token, u32)]| match window {
        [(Token::Word("getProperty"), _), _, (Token::Quoted(name), _)] => Some((*name).to_owned()),
        _ => None,
    };
    tokens(source).windows(3).filter_map(name).collect()
}

/// The APIs that a script names and scripts here do not have, each with its first line.
pub fn unsupported_apis(source: &str) -> Vec<(String, u32)> {
    use Token::{Sign, Word};
    let (tokens, lines): (Vec<_>, Vec<_>) = tokens(source).into_iter().unzip();
    let declared: HashSet<&str> = (tokens.windows(2))
        .filter_map(|pair| match pair {
            [Word("var" | "let" | "const" | "function" | "class"), Word(name)]
            | [Word(name), Sign('=')] => Some(*name),
            _ => None,
        })
        .collect();
    let is_unknown = |name: &str| {
        !api::has_global(name)
            && !declared.contains(name)
            && !STANDARD_CLASSES.split(' ').any(|class| class == name)
    };
    // Classes, the scopes of applications, and ServiceNow's other globals.
    let is_foreign = |name: &str| {
        let is_scope = matches!(name, "global" | "previous_activity")
            || name.starts_with("sn_")
            || name.starts_with("x_");
        (is_scope || name.starts_with(|c: char| c.is_ascii_uppercase())) && is_unknown(name)
    };
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for (index, line) in lines.into_iter().enumerate() {
        let before = index.checked_sub(1).map(|before| tokens[before]);
        let name = match &tokens[index..] {
            _ if before == Some(Sign('.')) => continue,
            [Word(object), Sign('.'), Word(member), ..] if is_foreign(object) => {
                format!("{object}.{member}")
            }
            [Word(object), Sign('.'), Word(method), Sign('('), ..]
                if api::has_method(object, method) == Some(false) =>
            {
                format!("{object}.{method}")
            }
            [Word(class), Sign('('), ..]
                if is_foreign(class) || (before == Some(Word("new")) && is_unknown(class)) =>
            {
                (*class).to_owned()
            }
            _ => continue,
        };
        if seen.insert(name.clone()) {
            found.push((name, line));
        }
    }
    found
}

/// The tokens outside comments, with their lines.
fn tokens(source: &str) -> Vec<(Token<'_>, u32)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut rest, mut line, mut tokens) = (source, 1, Vec::new());
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '/' if rest.starts_with("//") => (None, rest.find('\n')),
            '/' if rest.starts_with("/*") => (None, rest.find("*/").map(|end| end + 2)),
            '"' | '\'' | '`' => {
                let mut is_escaped = false;
                let end = rest[1..].find(|c| {
                    let ends = !is_escaped && (c == first || (c == '\n' && first != '`'));
                    is_escaped = !is_escaped && c == '\\';
                    ends
                });
                (end.map(|end| Token::Quoted(&rest[1..=end])), end.map(|end| end + 2))
            }
            _ if is_word(first) => {
                let end = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                (Some(Token::Word(&rest[..end])), Some(end))
            }
            _ => ((!first.is_whitespace()).then_some(Token::Sign(first)), Some(first.len_utf8())),
        };
        tokens.extend(token.map(|token| (token, line)));
        let (taken, left) = rest.split_at(length.unwrap_or(rest.len()));
        line += taken.matches('\n').count() as u32;
        rest = left;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsupported_apis_are_found_outside_comments_and_strings() {
        let source = "// new GlideAjax()\nvar note = 'gs.sleep(1) \\' GlideX()', e = '';\n/* a\nb */\
            var task = new GlideRecord('task'); new GlideRecord('user');\n\
            gs.eventQueue(gs.getProperty(\"queue\"), new GlideDateTime(), Math.abs(1));\n\
            function Own() {} new Own(); new sn_ws.RESTMessageV2(); task.current.insert(); new my_Util()";
        let expected =
            [("GlideRecord", 4), ("gs.eventQueue", 5), ("sn_ws.RESTMessageV2", 6), ("my_Util", 6)];
        assert_eq!(unsupported_apis(source), expected.map(|(name, line)| (name.to_owned(), line)));
        assert_eq!(properties_read(source), ["queue"]);
        assert!(is_blank("// answer = 1;\n/* é */ "));
    }
}
