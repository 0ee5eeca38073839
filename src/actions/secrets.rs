//! Keeps secrets out of what an attempt stores. A receiver, a command or an error may quote them.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::Url;

use super::message::OUTPUT_LIMIT;

/// A path as short as `/hook` is no key, and masking it would only make replies hard to read.
const SHORTEST_URL_PART: usize = 12;
/// A value as short as `enabled` is a setting, even if its variable is called `USE_AUTH`.
const SHORTEST_GUESSED_SECRET: usize = 8;
const SHORTEST_GUESSED_PASSWORD: usize = 6;
/// A shorter line or word of a secret is likely to stand in other text too.
const SHORTEST_PIECE: usize = 8;
const SECRET_WORDS: [&str; 6] = ["auth", "cookie", "credential", "key", "secret", "token"];
/// Words that only end like a password's name. The first two are the shell's folders.
const NO_PASSWORDS: [&str; 4] = ["pwd", "oldpwd", "askpass", "bypass"];
/// How shells write an apostrophe within quotes.
const APOSTROPHES: [&str; 3] = [r"'\''", r#"'"'"'"#, r"\'"];

/// Whether a header or variable of this name holds a secret, though the config does not say so.
pub fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word)) || names_a_password(&name)
}

fn names_a_password(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    let is_short_form = |word: &str| {
        let has_ending = word.ends_with("pass") || word.ends_with("pwd");
        word == "pw"
            || (word == "pwd" && name != "pwd")
            || (has_ending && !NO_PASSWORDS.contains(&word))
    };
    name.contains("passw") || name.contains("passphrase") || words.any(is_short_form)
}

/// Whether a value has a secret-sounding name, and is too long to be a mere setting.
fn is_likely_secret(name: &str, value: &str) -> bool {
    let shortest =
        if names_a_password(name) { SHORTEST_GUESSED_PASSWORD } else { SHORTEST_GUESSED_SECRET };
    value.len() >= shortest && sounds_secret(name)
}

fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

/// Each secret in the forms in which it may be quoted.
#[derive(Debug, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// Collects the values of the `named` variables and of those that sound secret, and the
    /// passwords in variables that hold a URL.
    pub fn in_environment(named: &[String]) -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if is_likely_secret(&name, &value) || named.iter().any(|known| *known == name) {
                secrets.add(&value);
            } else if let Ok(url) = Url::parse(&value) {
                secrets.add_password_of(&url);
            }
        }
        secrets
    }

    /// Adds a secret, and the pieces of it that may be quoted alone.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        let words: Vec<_> = secret.split_whitespace().collect();
        self.add_spellings(secret);
        // A shell splits an unquoted variable into words, and `echo` joins them with blanks.
        self.add_spellings(&words.join(" "));
        for piece in secret.lines().map(str::trim).chain(words.iter().copied()) {
            if piece.len() >= SHORTEST_PIECE {
                self.add_spellings(piece);
            }
        }
        // A receiver may quote the token of `Bearer TOKEN` alone.
        if let Some(last_word) = words.last() {
            self.add_spellings(last_word);
        }
        if let ["Basic" | "basic", credential] = words[..]
            && let Ok(login) = BASE64_STANDARD.decode(credential)
            && let Some((_, password)) = String::from_utf8_lossy(&login).split_once(':')
        {
            self.add_spellings(password);
        }
        if let Ok(url) = Url::parse(secret) {
            self.add_parts_of(&url);
        }
    }

    /// Adds the long parts of a URL. Chat services put their key into the path or the query, and an
    /// error page often quotes it.
    pub fn add_parts_of(&mut self, url: &Url) {
        if !url.has_host() {
            return;
        }
        self.add_password_of(url);
        let path = url.path();
        let query = url.query().unwrap_or_default();
        for part in [url.username(), path, query].into_iter().chain(path.split('/')) {
            if part.len() >= SHORTEST_URL_PART {
                self.add_url_part(part);
            }
        }
        for pair in query.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            if value.len() >= SHORTEST_URL_PART || is_likely_secret(name, value) {
                self.add_url_part(value);
                self.add_url_part(&value.replace('+', " "));
            }
        }
    }

    /// Adds a URL's password, and the `Basic` credential in which it is sent.
    pub fn add_password_of(&mut self, url: &Url) {
        let password = url.password().unwrap_or_default();
        self.add_url_part(password);
        if !(url.username().is_empty() && password.is_empty()) {
            let login = format!("{}:{}", decoded(url.username()), decoded(password));
            self.add_spellings(&BASE64_STANDARD.encode(login));
        }
    }

    fn add_url_part(&mut self, part: &str) {
        self.add_spellings(part);
        self.add_spellings(&decoded(part));
    }

    /// Adds a text as it is, and as JSON and shells write it.
    fn add_spellings(&mut self, secret: &str) {
        if secret.trim().is_empty() {
            return;
        }
        let quoted = serde_json::Value::from(secret).to_string();
        let in_json = &quoted[1..quoted.len() - 1];
        let in_double_quotes = in_json.replace('$', r"\$").replace('`', r"\`");
        self.0.extend([secret.to_owned(), in_json.to_owned(), in_json.replace('/', r"\/")]);
        self.0.insert(in_double_quotes);
        self.0.extend(APOSTROPHES.map(|apostrophe| secret.replace('\'', apostrophe)));
    }

    /// How much output `mask` needs. That is more than is kept, so that a secret across the cut is
    /// still found.
    pub fn bytes_to_read(&self) -> usize {
        OUTPUT_LIMIT + self.0.iter().map(String::len).max().unwrap_or_default()
    }

    /// The start of `output` as text, without the secrets.
    pub fn mask(&self, output: &[u8]) -> String {
        let text = String::from_utf8_lossy(output);
        let cut = text.floor_char_boundary(OUTPUT_LIMIT);
        let mut ranges: Vec<_> = self
            .0
            .iter()
            .flat_map(|secret| text.match_indices(secret.as_str()))
            .map(|(start, secret)| (start, start + secret.len()))
            .filter(|(start, _)| *start < cut)
            .collect();
        ranges.sort_unstable();
        let mut masked = String::new();
        let mut done = 0;
        for (start, end) in ranges {
            if start >= done {
                masked.push_str(&text[done..start]);
                masked.push_str("[secret]");
            }
            done = done.max(end);
        }
        masked.push_str(&text[done.min(cut)..cut]);
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(secrets: &[&str], output: &str) -> String {
        let mut known = Secrets::default();
        for secret in secrets {
            known.add(secret);
        }
        known.mask(&output.as_bytes()[..output.len().min(known.bytes_to_read())])
    }

    #[test]
    fn overlapping_secrets_leave_no_piece_behind() {
        assert_eq!(mask(&["abcd", "abcdef", "efgh", "e"], "1 abcdefgh 2"), "1 [secret] 2");
    }

    #[test]
    fn a_secret_across_the_cut_is_masked_whole() {
        let filler = ".".repeat(OUTPUT_LIMIT - 3);
        let masked = mask(&["open-sesame"], &format!("{filler}open-sesame and more"));
        assert_eq!(masked, format!("{filler}[secret]"));
    }

    #[test]
    fn parts_and_json_spellings_are_masked() {
        let url = "https://me:hunter2@chat.example/services/T1/B2/xyz";
        assert_eq!(mask(&[url], "Cannot POST /services/T1/B2/xyz"), "Cannot POST [secret]");
        assert_eq!(mask(&[url], "wrong password hunter2"), "wrong password [secret]");
        assert_eq!(mask(&["Bearer a/b\"c"], r#"{"bad":"a\/b\"c"}"#), r#"{"bad":"[secret]"}"#);
    }

    #[test]
    fn each_long_part_of_a_url_is_masked_raw_and_decoded() {
        let url = "https://me:p%40ss@chat.example/hook/abcdef%3A123456?sig=12345%2B678+90&key=abcd1234&v=2";
        for quoted in [
            "abcdef%3A123456",
            "abcdef:123456",
            "12345%2B678+90",
            "12345+678 90",
            "abcd1234",
            "p@ss",
            "bWU6cEBzcw==",
        ] {
            assert_eq!(mask(&[url], &format!("hook v=2: {quoted}")), "hook v=2: [secret]");
        }
        assert_eq!(mask(&["Basic bWU6cEBzcw=="], "me, p@ss"), "me, [secret]");
    }

    #[test]
    fn what_a_shell_makes_of_a_secret_is_masked() {
        let key = "-----BEGIN KEY-----\nfirstlineofkey\nend=\n-----END KEY-----\n";
        assert_eq!(mask(&[key], &key.replace('\n', " ")), "[secret] ");
        assert_eq!(mask(&[key], "bad line firstlineofkey"), "bad line [secret]");
        assert_eq!(mask(&["it's$mine"], r"+ true 'it'\''s$mine'"), "+ true '[secret]'");
        assert_eq!(
            mask(&["it's$mine"], r#"declare -x A="it's\$mine""#),
            r#"declare -x A="[secret]""#
        );
    }

    #[test]
    fn short_names_of_passwords_sound_secret_and_folders_do_not() {
        for name in ["SMTP_PASS", "DB_PWD", "DBPWD", "SSHPASS", "ROOT_PW", "GPG_PASSPHRASE"] {
            assert!(is_likely_secret(name, "hunter2"), "{name}");
        }
        for name in ["PWD", "OLDPWD", "SSH_ASKPASS", "PROXY_BYPASS", "PASSENGER_ROOT"] {
            assert!(!sounds_secret(name), "{name}");
        }
    }
}
