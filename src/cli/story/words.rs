//! Splits a line into words as a shell would, but expands nothing.
//!
//! It differs from a shell where people would be surprised: `#42` is an id and no comment, and the
//! quotation marks of a word processor count as quotes.

use std::iter::Peekable;
use std::str::CharIndices;

use crate::{Error, Result, text};

const OPERATORS: [&str; 9] = ["|", "||", "&", "&&", ";", "<", ">", ">>", "2>&1"];

#[derive(Debug)]
pub struct Word {
    pub text: String,
    /// Where it stands in its line, with its quotes.
    pub place: std::ops::Range<usize>,
}

type Characters<'a> = Peekable<CharIndices<'a>>;

pub fn split(line: &str) -> Result<Vec<Word>> {
    let mut words = Vec::new();
    let mut characters = line.char_indices().peekable();
    loop {
        while characters.next_if(|(_, c)| c.is_whitespace()).is_some() {}
        let Some(&(start, _)) = characters.peek() else { break };
        if is_comment(&line[start..], words.is_empty()) {
            break;
        }
        let text = read_word(&mut characters)?;
        let end = characters.peek().map_or(line.len(), |(index, _)| *index);
        let typed = &line[start..end];
        if OPERATORS.contains(&typed) {
            return Err(Error::invalid(text!(
                "A story has no shell, so {typed} does not work. Give one command a line, or put the sign in quotes.",
                "Ein Ablauf hat keine Shell, daher geht {typed} nicht. Schreiben Sie einen Befehl je Zeile, oder setzen Sie das Zeichen in Anführungszeichen."
            )));
        }
        words.push(Word { text, place: start..end });
    }
    Ok(words)
}

fn is_comment(rest: &str, is_first_word: bool) -> bool {
    let Some(after) = rest.strip_prefix('#') else { return false };
    is_first_word || !after.starts_with(|c: char| c.is_ascii_digit())
}

fn read_word(characters: &mut Characters) -> Result<String> {
    let mut word = String::new();
    while let Some((_, c)) = characters.next_if(|(_, c)| !c.is_whitespace()) {
        match c {
            '\\' => word.extend(characters.next().map(|(_, escaped)| escaped)),
            '\'' | '"' => read_quoted(characters, c, &[c], &mut word)?,
            '“' | '„' => read_quoted(characters, c, &['”', '“'], &mut word)?,
            '‘' => read_quoted(characters, c, &['’'], &mut word)?,
            _ => word.push(c),
        }
    }
    Ok(word)
}

fn read_quoted(
    characters: &mut Characters,
    opening: char,
    closing: &[char],
    word: &mut String,
) -> Result<()> {
    while let Some((_, c)) = characters.next() {
        if closing.contains(&c) {
            return Ok(());
        }
        let is_escape = opening == '"' && c == '\\';
        let escaped = characters.next_if(|(_, next)| is_escape && "\"\\$`".contains(*next));
        word.push(escaped.map_or(c, |(_, escaped)| escaped));
    }
    Err(Error::invalid(text!(
        "The quote {opening} is not closed.",
        "Das Anführungszeichen {opening} wird nicht geschlossen."
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        split(line).unwrap().into_iter().map(|word| word.text).collect()
    }

    #[test]
    fn quotes_work_as_in_a_shell() {
        for line in [r#"a "b c" 'd "e' f\ g h="i \"j\" \n" '' '|'"#, "a\tb  $HOME *", r"'a\b'\''c'"]
        {
            assert_eq!(words(line), shlex::split(line).unwrap());
        }
    }

    #[test]
    fn an_id_is_no_comment() {
        assert_eq!(words("cancel #1 #2 a#b # it's over"), ["cancel", "#1", "#2", "a#b"]);
        assert!(words("  #1 comes first").is_empty());
    }

    #[test]
    fn a_word_processors_quotes_count() {
        assert_eq!(words("a=“b c” „d e“ ‘f g’ it’s \"“\""), ["a=b c", "d e", "f g", "it’s", "“"]);
    }
}
