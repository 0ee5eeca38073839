//! A timer's options as the command line spells them.

use super::option::TimerOption;
use super::option_row::ValueKind;
use super::request::{OptionValue, TimerRequest};
use super::value_text;
use crate::text::steers;

impl TimerOption {
    /// The flag that gives its value, without the two hyphens in front.
    pub fn flag(self) -> String {
        let name = self.key().replace('_', "-");
        match self.kind() {
            ValueKind::Switch { default: true, .. } => format!("no-{name}"),
            ValueKind::Script => format!("{name}-text"),
            _ => name,
        }
    }

    /// The flag that names a file with its value. Only a script has one.
    pub fn file_flag(self) -> Option<String> {
        (self.kind() == ValueKind::Script).then(|| self.key().replace('_', "-"))
    }
}

/// The shell command that makes the same request.
pub fn command_line(request: &TimerRequest) -> String {
    let mut flags = Vec::new();
    for (option, value) in request.given().filter(|(option, _)| *option != TimerOption::Name) {
        match value {
            OptionValue::Text(text) => flags.push(flag_with_value(option, text)),
            OptionValue::Run(id) => flags.push(flag_with_value(option, &id.to_string())),
            OptionValue::Switch(is_on) => {
                if matches!(option.kind(), ValueKind::Switch { default, .. } if default != is_on) {
                    flags.push(format!("--{}", option.flag()));
                }
            }
            OptionValue::Values(fields) => {
                for (path, value) in fields.leaves() {
                    flags.push(flag_with_value(option, &format!("{path}={}", value_text(value))));
                }
            }
        }
    }
    let name = request.name.as_deref().unwrap_or("NAME");
    let flags = flags.join(" ");
    if name.starts_with('-') {
        format!("waitdeck add {flags} -- {}", quote(name))
    } else {
        format!("waitdeck add {} {flags}", quote(name))
    }
}

fn flag_with_value(option: TimerOption, value: &str) -> String {
    flag_with_text(&option.flag(), value)
}

/// Writes a flag and its value so that a shell passes both on as they are.
pub fn flag_with_text(flag: &str, value: &str) -> String {
    // As a word of its own, a value that starts with a hyphen would be taken for a flag.
    let separator = if value.starts_with('-') { '=' } else { ' ' };
    format!("--{flag}{separator}{}", quote(value))
}

/// A terminal would obey a pasted control character even inside quotes, so `printf` makes those.
fn quote(word: &str) -> String {
    // Only a NUL cannot be quoted, and no argument can hold one.
    let quoted = |text| shlex::try_quote(text).unwrap_or("''".into());
    let mut parts = Vec::new();
    let mut done = 0;
    for (index, control) in word.match_indices(|c| steers(c) && !matches!(c, '\n' | '\t')) {
        let octal: Vec<String> = control.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        parts.push(quoted(&word[done..index]));
        parts.push(format!("\"$(printf '{}')\"", octal.concat()).into());
        done = index + control.len();
    }
    parts.push(quoted(&word[done..]));
    parts.concat()
}
