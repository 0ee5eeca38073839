//! Puts a check for missing APIs into each `try` block of a script's text.
//!
//! boa has no hook for a caught error, and its syntax tree does not say where a block lies. So the
//! blocks are found by their braces.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::ControlFlow;

use boa_engine::Source;
use boa_engine::ast::Spanned;
use boa_engine::ast::expression::RegExpLiteral;
use boa_engine::ast::scope::Scope;
use boa_engine::ast::visitor::{VisitWith, Visitor};
use boa_engine::interner::Interner;
use boa_engine::parser::Parser;

const CHECK_START: &str = "try{";
const CHECK_END: &str = "}catch($error){$waitdeck.stopIfMissing($error);throw $error}";

/// What an open brace belongs to.
enum Brace {
    Try,
    Template,
    Other,
}

pub fn ends_line(character: char) -> bool {
    matches!(character, '\n' | '\u{2028}' | '\u{2029}')
}

/// Inserts the checks, and keeps all code on its line. No line may end in a carriage return.
pub fn with_checked_tries(source: &str) -> String {
    if !source.contains("try") {
        return source.to_owned();
    }
    let patterns = regular_expressions(source);
    let mut text = String::with_capacity(source.len());
    let mut open = Vec::new();
    let mut follows_try = false;
    let mut rest = source;
    while let Some(first) = rest.chars().next() {
        let is_comment = ["//", "/*", "<!--"].iter().any(|start| rest.starts_with(start));
        let closed = if first == '}' { open.pop() } else { None };
        let is_template = first == '`' || matches!(closed, Some(Brace::Template));
        let length = match first {
            _ if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            _ if is_comment => rest.find(ends_line),
            _ if is_template => quoted_length(rest, &["`", "${"]),
            '"' | '\'' => quoted_length(rest, &[&rest[..1]]),
            '/' if patterns.contains(&(source.len() - rest.len())) => pattern_length(rest),
            _ if is_word(first) => rest.find(|c| !is_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        if matches!(closed, Some(Brace::Try)) {
            text.push_str(CHECK_END);
        }
        text.push_str(token);
        if is_template && token.ends_with("${") {
            open.push(Brace::Template);
        } else if token == "{" && follows_try {
            text.push_str(CHECK_START);
            open.push(Brace::Try);
        } else if token == "{" {
            open.push(Brace::Other);
        }
        if !is_comment && !first.is_whitespace() {
            follows_try = token == "try";
        }
        rest = after;
    }
    text
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// The length of `text` from its opening sign up to and with the first of `ends` that is not escaped.
fn quoted_length(text: &str, ends: &[&str]) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        let (at, character) = characters.next()?;
        if character == '\\' {
            characters.next();
        } else if let Some(end) = ends.iter().find(|end| text[at..].starts_with(**end)) {
            return Some(at + end.len());
        }
    }
}

/// The length of a regular expression. A slash in square brackets does not end it.
fn pattern_length(text: &str) -> Option<usize> {
    let mut length = quoted_length(text, &["/", "["])?;
    while text[..length].ends_with('[') {
        length += quoted_length(&text[length - 1..], &["]"])? - 1;
        length += quoted_length(&text[length - 1..], &["/", "["])? - 1;
    }
    Some(length)
}

/// The offsets of the slashes that start a regular expression. Only a parser can tell them from
/// those that divide.
fn regular_expressions(source: &str) -> HashSet<usize> {
    let mut starts = Starts(HashSet::new());
    let mut parser = Parser::new(Source::from_bytes(source));
    if let Ok(script) = parser.parse_script(&Scope::new_global(), &mut Interner::default()) {
        let _ = script.visit_with(&mut starts);
    }
    let mut offsets = HashSet::new();
    let mut line = 1;
    let mut column = 1;
    for (offset, character) in source.char_indices() {
        if character == '/' && starts.0.contains(&(line, column)) {
            offsets.insert(offset);
        }
        if ends_line(character) {
            line += 1;
            column = 1;
        } else {
            column += 1;
        }
    }
    offsets
}

/// The lines and columns of regular expressions.
struct Starts(HashSet<(u32, u32)>);

impl<'ast> Visitor<'ast> for Starts {
    type BreakTy = Infallible;

    fn visit_reg_exp_literal(&mut self, node: &'ast RegExpLiteral) -> ControlFlow<Infallible> {
        let start = node.span().start();
        self.0.insert((start.line_number(), start.column_number()));
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_try_blocks_get_the_check() {
        for marked in [
            "try /* { */ {« if (a) { b() } »} catch { try{«»}finally{} }",
            "try {« x = '}\\'' + \"try {\"; // }\n »} catch (e) {}",
            "'ü😀'; try {« if (a) /[/}']\\/}[a]/.test(b); c = d / 2; e = /=}/ »} catch (e) { f / 3 }",
            "try {« `}${ {a: `'`}.a }{${(() => { try {«»} finally {} })()}` »} catch (e) {}",
            "var retry = { try: {} }; class entry {}",
        ] {
            let source = marked.replace(['«', '»'], "");
            let expected = marked.replace('«', CHECK_START).replace('»', CHECK_END);
            assert_eq!(with_checked_tries(&source), expected);
        }
    }
}
