//! What it means when a controller ends by itself.

use std::process::ExitStatus;

use shakedown_gateway::Credential;

use super::panic;
use crate::history::Halt;
use crate::model::error::{Error, Place};

/// A controller that exits this often is not going to recover.
const EXITS_THAT_ARE_A_LOOP: usize = 3;

pub(super) struct Exit<'a> {
    pub name: &'a str,
    pub process: Option<Credential>,
    pub status: ExitStatus,
    pub place: &'a Place,
    pub output: String,
    pub count: usize,
}

impl Exit<'_> {
    pub fn error(self) -> Error {
        self.place.failed(
            format_args!("the controller `{}` ended by itself ({})", self.name, self.status),
            self.output,
        )
    }

    pub fn halt(&self, deed: &str) -> Halt {
        Halt::Exited { controller: self.name.to_owned(), deed: deed.to_owned(), output: self.output.clone() }
    }

    pub fn panic(&self) -> Option<Halt> {
        panic::ended(self.status, &self.output).then(|| self.halt(panic::DEED))
    }

    pub fn crash_loop(&self) -> Option<Halt> {
        (self.count >= EXITS_THAT_ARE_A_LOOP).then(|| self.halt("keeps exiting by itself"))
    }
}
