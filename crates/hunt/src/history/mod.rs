//! The record of one run, and pure readings of it.

mod baseline;
mod call;
mod complaints;
mod course;
mod duty;
pub(crate) mod eavesdropping;
mod entries;
mod inventory;
mod knowledge;
mod obligation;
mod precondition;
mod present;
mod record;
mod rhythm;
#[cfg(test)]
pub(crate) mod script;
mod sighting;
mod strain;
mod tolerance;
mod variable;

pub(crate) use baseline::Baseline;
pub(crate) use call::{Call, Interest};
pub(crate) use complaints::{Complaint, without_particulars};
pub(crate) use course::{Circumstances, Course};
pub(crate) use duty::Duty;
pub(crate) use entries::{Arrival, Entry, History, MAX_HISTORY_BYTES};
pub(crate) use inventory::Inventory;
pub(crate) use knowledge::{Key, key_of};
pub(crate) use obligation::{Debt, NewValue, Obligation};
pub(crate) use precondition::Precondition;
pub(crate) use present::Present;
pub(crate) use record::{Conduct, Halt, Printed, Record};
pub(crate) use rhythm::{Part, Rhythms, beats};
pub(crate) use sighting::Sighting;
pub(crate) use tolerance::{Tolerance, Tolerated};
pub(crate) use variable::Variable;
