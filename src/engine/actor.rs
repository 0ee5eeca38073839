//! Who makes a change, and why.

use std::sync::{Arc, LazyLock};

use crate::model::{EventKind, SYSTEM, State};
use crate::store::NewEvent;
use crate::text::Text;

#[derive(Clone, Debug)]
pub struct Actor {
    pub name: Arc<str>,
    pub reason: Option<Arc<Text>>,
}

impl Actor {
    pub fn named(name: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), reason: None }
    }

    pub fn system() -> Self {
        static NAME: LazyLock<Arc<str>> = LazyLock::new(|| SYSTEM.into());
        Self::named(NAME.clone())
    }

    /// Returns this actor with `reason` in place of its own.
    pub fn because(&self, reason: Text) -> Self {
        Self { name: self.name.clone(), reason: Some(Arc::new(reason)) }
    }

    /// Returns this actor with a reason that tells what was done, followed by its own reason.
    pub fn doing(&self, what: Text) -> Self {
        self.because(match &self.reason {
            Some(reason) => {
                Text::each(|language| format!("{}: {}", what.get(language), reason.get(language)))
            }
            None => what,
        })
    }

    pub fn event(&self, kind: EventKind) -> NewEvent {
        NewEvent {
            kind,
            from: None,
            to: None,
            fired: false,
            actor: self.name.clone(),
            reason: self.reason.clone(),
        }
    }

    pub fn transition(&self, from: Option<State>, to: State) -> NewEvent {
        NewEvent { from, to: Some(to), ..self.event(EventKind::Transition) }
    }
}
