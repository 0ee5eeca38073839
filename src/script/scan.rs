//! A quick look at a script's words, without a worker.
//!
//! boa's parser can overflow the stack, so it never runs in the caller's process. This scan does
//! not know regular expressions from division. What must be exact is asked of a worker.

use std::collections::BTreeSet;
use std::ops::Range;

/// Methods that change the list that they are called on.
const CHANGING_METHODS: [&str; 5] = ["pop", "push", "shift", "splice", "unshift"];

/// The keys of `workflow.scratchpad` that a script names.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ScratchpadUse {
    /// The keys that it reads before any statement of its own has set them.
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    /// It passes the scratchpad on or computes a key, so it may read any.
    pub reads_any: bool,
}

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
    let name = |window: &[Token]| match window {
        [Token::Word("getProperty"), _, Token::Quoted(name)] => Some((*name).to_owned()),
        _ => None,
    };
    bare_tokens(source).windows(3).filter_map(name).collect()
}

/// The names that a script reads from `workflow.inputs`.
pub fn inputs_read(source: &str) -> Vec<String> {
    use Token::{Sign, Word};
    let name = |window: &[Token]| match window {
        [Word("workflow"), Sign('.'), Word("inputs" | "variables"), Sign('.'), Word(name)] => {
            Some((*name).to_owned())
        }
        _ => None,
    };
    bare_tokens(source).windows(5).filter_map(name).collect()
}

/// Puts `to` in place of each use of a name such as `gs.sleep`. Strings and comments stay as they are.
pub fn renamed(source: &str, name: &str, to: &str) -> String {
    let wanted = bare_tokens(name);
    let (tokens, ranges): (Vec<_>, Vec<_>) = tokens(source).into_iter().unzip();
    let mut text = String::new();
    let mut copied_to = 0;
    for (index, range) in ranges.iter().enumerate() {
        let is_member = tokens[..index].ends_with(&[Token::Sign('.')]);
        if range.start >= copied_to && !is_member && tokens[index..].starts_with(&wanted) {
            text += &source[copied_to..range.start];
            text += to;
            copied_to = ranges[index + wanted.len().saturating_sub(1)].end;
        }
    }
    text + &source[copied_to..]
}

impl ScratchpadUse {
    pub fn of(source: &str) -> Self {
        use Token::{Quoted, Sign, Word};
        let mut found = Self::default();
        let mut replaced = BTreeSet::new();
        for statement in bare_tokens(source).split(|token| *token == Sign(';')) {
            let mut assigned = Vec::new();
            for index in 0..statement.len() {
                let [Sign('.'), Word("scratchpad"), rest @ ..] = &statement[index..] else {
                    continue;
                };
                let ([Sign('.'), Word(key), rest @ ..]
                | [Sign('['), Quoted(key), Sign(']'), rest @ ..]) = rest
                else {
                    found.reads_any = true;
                    continue;
                };
                if is_assignment(rest) {
                    assigned.push(*key);
                } else if !replaced.contains(key) {
                    found.reads.insert((*key).to_owned());
                }
                if changes_value(rest) {
                    found.writes.insert((*key).to_owned());
                }
            }
            replaced.extend(assigned);
        }
        found
    }
}

fn is_assignment(after: &[Token]) -> bool {
    after.first() == Some(&Token::Sign('=')) && after.get(1) != Some(&Token::Sign('='))
}

/// Whether the tokens after a value change it or a part of it.
fn changes_value(mut after: &[Token]) -> bool {
    use Token::{Sign, Word};
    loop {
        after = match after {
            [Sign('.'), Word(method), Sign('('), ..] => return CHANGING_METHODS.contains(method),
            [Sign('.'), Word(_), rest @ ..] | [Sign('['), _, Sign(']'), rest @ ..] => rest,
            [Sign('+' | '-' | '*' | '/'), Sign('='), ..]
            | [Sign('+'), Sign('+'), ..]
            | [Sign('-'), Sign('-'), ..] => return true,
            _ => return is_assignment(after),
        };
    }
}

fn bare_tokens(source: &str) -> Vec<Token<'_>> {
    tokens(source).into_iter().map(|(token, _)| token).collect()
}

/// The tokens outside comments, each with its range in the source.
fn tokens(source: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = source[start..].chars().next() {
        let (token, length) = first_token(first, &source[start..]);
        if let Some(token) = token {
            tokens.push((token, start..start + length));
        }
        start += length;
    }
    tokens
}

/// Reads the token with which `text` starts, and gives its length. A space or a comment has a
/// length but no token, and so has a string that never ends.
fn first_token(first: char, text: &str) -> (Option<Token<'_>>, usize) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    if text.starts_with("//") {
        return (None, text.find('\n').unwrap_or(text.len()));
    }
    if let Some(comment) = text.strip_prefix("/*") {
        return (None, comment.find("*/").map_or(text.len(), |end| end + "/**/".len()));
    }
    match first {
        '"' | '\'' | '`' => match string_content(&text[1..], first) {
            Some(content) => (Some(Token::Quoted(content)), content.len() + 2),
            None => (None, text.len()),
        },
        _ if is_word(first) => {
            let end = text.find(|c| !is_word(c)).unwrap_or(text.len());
            (Some(Token::Word(&text[..end])), end)
        }
        _ if first.is_whitespace() => (None, first.len_utf8()),
        _ => (Some(Token::Sign(first)), first.len_utf8()),
    }
}

/// The text up to the closing `quote`. The end of the line also closes all but a template, so that
/// a quote in a regular expression spoils only its own line.
fn string_content(text: &str, quote: char) -> Option<&str> {
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == quote || (character == '\n' && quote != '`') {
            return Some(&text[..at]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_are_not_code() {
        let source =
            "// a.b\nf('a.b \\' a.b', a . b, x.a.b, a.bc, gs.getProperty(\"p\")) /* a.b */";
        assert_eq!(renamed(source, "a.b", "c"), source.replace("a . b", "c"));
        assert_eq!(properties_read(source), ["p"]);
        assert!(is_blank("// answer = 1;\n/* é */ "));
        assert!(is_blank("/*/ answer = 1; /*/ /**/"));
    }

    #[test]
    fn reads_and_writes_of_the_scratchpad_are_told_apart() {
        let source =
            "#.own = 1; f(#.own, #['a b'] == 1); #.n = #.n + 1; #.list.push(1); #.o.k = 2;";
        let found = ScratchpadUse::of(&source.replace('#', "workflow.scratchpad"));
        assert_eq!(Vec::from_iter(found.reads), ["a b", "list", "n", "o"]);
        assert_eq!(Vec::from_iter(found.writes), ["list", "n", "o", "own"]);
        assert!(!found.reads_any);
        assert!(ScratchpadUse::of("var pad = workflow.scratchpad;").reads_any);
    }
}
