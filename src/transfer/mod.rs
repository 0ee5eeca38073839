//! Timers and events to and from files.
