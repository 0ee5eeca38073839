//! The environment variables that actions read.

use crate::model::Action;

/// A variable that the action needs and that this process lacks.
pub fn missing_variable(action: &Action) -> Option<&str> {
    action.target.secret_variables().into_iter().find(|name| variable(name).is_none())
}

/// The value of an environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The value of a variable without which the attempt fails.
pub fn required(name: &str) -> Result<String, String> {
    variable(name)
        .ok_or_else(|| format!("the environment variable {name} is not set for the engine"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn a_command_needs_the_variables_that_it_is_passed() {
        let toml = "[actions.mail]\ncommand = ['true']\npass_env = ['PATH', 'WAITDECK_NOT_SET']";
        let catalog = Config::parse(toml, ".".as_ref()).unwrap().catalog;
        assert_eq!(missing_variable(catalog.action("mail").unwrap()), Some("WAITDECK_NOT_SET"));
    }
}
