//! Tells a slip of the finger from another name.

use crate::text::fold_case;

/// In a shorter word one letter makes another name, as in `Team A` or `Tier II`.
const SHORTEST_WORD: usize = 4;
/// A longer text is no name, and would be slow to compare.
const LONGEST_NAME: usize = 200;

/// Whether `typed` is `meant`, but for letter case and one letter that is wrong, missing, extra or
/// swapped. Another digit is another name.
pub fn is_typo_of(typed: &str, meant: &str) -> bool {
    if typed.len().max(meant.len()) > LONGEST_NAME {
        return false;
    }
    let (typed, meant) = (fold_case(typed.trim()), fold_case(meant.trim()));
    if strsim::damerau_levenshtein(&typed, &meant) > 1 || numbers(&typed) != numbers(&meant) {
        return false;
    }
    let (typed, meant) = (words(&typed), words(&meant));
    if typed.concat() == meant.concat() {
        return true;
    }
    let mut differing = typed.iter().zip(&meant).filter(|(typed, meant)| typed != meant);
    differing.next().is_some_and(|(_, meant)| meant.chars().count() >= SHORTEST_WORD)
}

fn numbers(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_numeric()).filter(|number| !number.is_empty()).collect()
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slip_in_a_word_is_a_typo_and_another_name_is_not() {
        for (typed, meant) in [
            ("Viena", "Vienna"),
            ("offcie", "Office"),
            ("Europe/Berlim", "Europe/Berlin"),
            ("Zurich", "Zürich"),
            ("help desk", "helpdesk"),
        ] {
            assert!(is_typo_of(typed, meant), "{typed}");
        }
        for (typed, meant) in [
            ("Viena", "Toronto"),
            ("Team C", "Team B"),
            ("Tier II", "Tier I"),
            ("support3", "support2"),
            ("net-east", "net-west"),
            ("1-2h", "12h"),
            ("x", ""),
        ] {
            assert!(!is_typo_of(typed, meant), "{typed}");
        }
    }
}
