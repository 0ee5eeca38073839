//! What lasts from one delivery to the next.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::trust::Trust;
use super::webhook::Webhook;
use crate::model::Action;

/// Keeps each webhook set up and its connections open. The connections are tasks of the runtime
/// that opened them, so a client serves one runtime.
#[derive(Clone, Debug, Default)]
pub struct Client(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    token_file: Option<PathBuf>,
    webhooks: Mutex<Webhooks>,
}

#[derive(Debug, Default)]
struct Webhooks {
    /// The certificates are read only when the first webhook needs them, because that takes a
    /// moment.
    trust: Option<Arc<Trust>>,
    by_name: HashMap<String, Arc<Webhook>>,
}

impl Client {
    /// A client that also masks the API's token, which lies beside `store` where a command can read
    /// it.
    pub fn for_store(store: &Path) -> Self {
        let token_file = Some(store.with_added_extension("token"));
        Self(Arc::new(Shared { token_file, ..Shared::default() }))
    }

    pub(super) fn main_token(&self) -> Option<String> {
        std::fs::read_to_string(self.0.token_file.as_ref()?).ok()
    }

    /// The action's webhook. It is set up anew when the action has changed, or needs new
    /// certificates.
    pub(super) fn webhook(&self, action: &Arc<Action>) -> Result<Arc<Webhook>, String> {
        let mut webhooks = self.0.webhooks.lock();
        if let Some(known) = webhooks.by_name.get(&action.name)
            && known.action == *action
            && !known.needs_new_trust()
        {
            return Ok(Arc::clone(known));
        }
        let trust = match webhooks.trust.take() {
            Some(trust) if trust.is_fresh() => trust,
            _ => Arc::new(Trust::load()?),
        };
        webhooks.trust = Some(Arc::clone(&trust));
        let webhook = Arc::new(Webhook::new(Arc::clone(action), trust)?);
        webhooks.by_name.insert(action.name.clone(), Arc::clone(&webhook));
        Ok(webhook)
    }
}
