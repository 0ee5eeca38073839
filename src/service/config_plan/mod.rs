//! What another config would change. It only reads, and uses the code that would make the changes.

mod effects;
mod runs;
mod scripts;
mod sends;
mod sla_tally;
mod slas;
mod stranded;
mod timers;
mod whole;
