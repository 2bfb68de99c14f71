//! One file for each command.

pub mod completions;
pub mod envtest;
pub mod exec;
pub mod explain;
pub mod hunt;
pub mod init;
pub mod load;
pub mod merge;
pub mod replay;
pub mod run;
pub mod schema;
pub mod serve;
pub mod stress;
