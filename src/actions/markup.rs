//! Keeps a value from pinging people or forging a link in a chat.
//!
//! Slack, Teams and Mattermost share no way to escape: each would show another's backslashes or
//! entities. So markup is broken with characters that mean nothing to any of them.

use std::ops::Range;

use crate::text::steers;

const ZERO_WIDTH_SPACE: char = '\u{200b}';
/// Mattermost finds `<url|label>` whatever follows the `<`, so the sign itself has to go.
const WIDE_LESS_THAN: char = '＜';
const LONGEST_ENTITY: usize = 40;

/// Removes the characters that reorder text, with which one address could look like another.
pub fn without_reordering(value: &str) -> String {
    value.chars().filter(|c| c.is_control() || !steers(*c)).collect()
}

/// Breaks the markup in which `values`, which are rising ranges of `text`, have a part. It looks at
/// the whole text, because markup can be put together from neighbours.
pub fn defuse(text: &str, values: &[Range<usize>]) -> String {
    let is_value = |at: usize| {
        let next = values.partition_point(|value| value.end <= at);
        values.get(next).is_some_and(|value| value.contains(&at))
    };
    // The value may be empty.
    let starts_value = |at: usize| values.binary_search_by_key(&at, |value| value.start).is_ok();
    // Slack reads `<!`, `<#` and `<@` as a mention, where the template means to open a link.
    let opens_mention = |at: usize| {
        text[..at].ends_with('<') && starts_value(at) && text[at..].starts_with(['!', '#', '@'])
    };
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        let needs_break = match c {
            // After a letter it is a mail address.
            '@' => {
                (is_value(at) || opens_mention(at))
                    && !before.ends_with(|c: char| c.is_ascii_alphanumeric())
            }
            // `[label](url)`, or `[label]: url` on a line of its own.
            ']' => after.starts_with(['(', ':']) && (is_value(at) || is_value(at + 1)),
            // Markdown reads `&#64;all` as `@all`.
            '&' => is_value(at) && continues_entity(after),
            _ => false,
        };
        let is_unsafe_bracket = c == '<' && (is_value(at) || opens_mention(at + 1));
        safe.push(if is_unsafe_bracket { WIDE_LESS_THAN } else { c });
        if needs_break {
            safe.push(ZERO_WIDTH_SPACE);
        }
    }
    safe
}

fn continues_entity(after: &str) -> bool {
    let mut start = after.chars().take(LONGEST_ENTITY);
    start.find(|c| !c.is_ascii_alphanumeric() && *c != '#') == Some(';')
}
