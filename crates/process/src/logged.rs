//! A process whose whole output is wanted, also when it hangs.

use std::fs::File;
use std::io;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Signal, kill_process, kill_process_group};
use shakedown_system::tree;

use crate::{Process, no_input};

impl Process {
    /// Like [`Process::start`], with both outputs going to a file. So it has no last lines.
    pub fn start_writing_to(command: Command, file: &File) -> io::Result<Process> {
        let streams = [no_input()?, file.try_clone()?.into(), file.try_clone()?.into()];
        Process::start_with(command, streams, io::pipe()?.0, None, None)
    }

    /// SIGABRT for its group, on which a Go program prints its stacks. Once it has ended, or after `grace`, SIGKILL
    /// for it and its children.
    pub async fn abort(mut self, grace: Duration) {
        if self.exit_status().is_some() {
            return;
        }
        // Children that have left the group cannot be found once their parent has ended.
        let descendants = tree::family(self.id()).split_off(1);
        let _ = kill_process_group(self.id(), Signal::ABORT);
        let _ = tokio::time::timeout(grace, self.finished()).await;
        for descendant in descendants {
            let _ = kill_process(descendant, Signal::KILL);
        }
    }
}
