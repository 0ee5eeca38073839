//! One attempt at an action: a command or a webhook.

mod attempt;
mod body;
mod client;
mod command;
mod environment;
mod markup;
mod message;
mod process_group;
mod proxy;
mod resolver;
mod secrets;
mod trust;
mod webhook;

pub use attempt::attempt;
pub(crate) use body::escaped_for_url;
pub use body::render as render_body;
pub use client::Client;
pub use environment::missing_variable;
pub use message::{Message, Reply};
