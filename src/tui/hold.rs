//! The dialog that asks before an action is held or released.

use super::entry::Entry;
use crate::model::{HoldBacklog, HoldScope, ReleaseOptions};

#[derive(Clone, Debug)]
pub struct HoldDialog {
    pub scope: HoldScope,
    pub is_release: bool,
    /// A release cannot be confirmed until its backlog has been loaded.
    pub backlog: Option<HoldBacklog>,
    pub options: ReleaseOptions,
    pub reason: Entry,
    /// While the reason has the focus, the key that confirms is a letter like any other.
    pub is_at_reason: bool,
}

impl HoldDialog {
    pub const DROP_CANCELLED_KEY: char = '1';
    pub const DROP_ALERTS_KEY: char = '2';

    pub fn new(scope: HoldScope, is_release: bool) -> Self {
        Self {
            scope,
            is_release,
            backlog: None,
            options: ReleaseOptions::default(),
            reason: Entry::default(),
            is_at_reason: false,
        }
    }

    pub fn lacks_backlog(&self) -> bool {
        self.is_release && self.backlog.is_none()
    }
}
