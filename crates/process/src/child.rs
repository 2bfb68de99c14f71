//! The first process of a program, with the hold that this process has on it and on its children.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use shakedown_system::tracer::Tracer;
use shakedown_system::tree;
use tokio::sync::oneshot;

use crate::leash::Leash;

/// Not reaping it yet keeps its id from being given to a stranger while its group is killed.
const UNREAPED_END: WaitIdOptions = WaitIdOptions::EXITED.union(WaitIdOptions::NOWAIT);

pub(crate) enum Child {
    /// It has its leash until it has been killed.
    Plain(process::Child, Option<Leash>),
    Traced(Tracer),
}

impl Child {
    pub fn spawn(mut command: Command, [input, output, errors]: [OwnedFd; 3]) -> io::Result<Child> {
        command.stdin(input).stdout(output).stderr(errors);
        let mut leash = Leash::put_on(command.process_group(0))?;
        let spawned = command.spawn()?;
        let held = leash.include_group(Pid::from_child(&spawned));
        let mut child = Child::Plain(spawned, Some(leash));
        held.inspect_err(|_| _ = child.kill()).map(|()| child)
    }

    pub fn id(&self) -> Pid {
        match self {
            Child::Plain(child, _) => Pid::from_child(child),
            Child::Traced(tracer) => tracer.id(),
        }
    }

    pub fn has_ended(&self) -> bool {
        match self {
            Child::Plain(..) => {
                !matches!(waitid(WaitId::Pid(self.id()), UNREAPED_END | WaitIdOptions::NOHANG), Ok(None))
            }
            Child::Traced(tracer) => tracer.status().is_some(),
        }
    }

    /// It may also return sooner.
    pub fn ended(&self) -> impl Future<Output = io::Result<()>> + Send + use<> {
        let (id, tracer) =
            (self.id(), if let Child::Traced(tracer) = self { Some(tracer.clone()) } else { None });
        async move {
            match tracer {
                // A handler for SIGCHLD would run at every stop of every traced thread.
                None => {
                    let (report, reported) = oneshot::channel();
                    std::thread::Builder::new()
                        .spawn(move || report.send(waitid(WaitId::Pid(id), UNREAPED_END).is_ok()))?;
                    let _ = reported.await;
                }
                Some(tracer) => tracer.ended().await,
            }
            Ok(())
        }
    }

    /// SIGKILL for it and its children. It is dead when this returns.
    pub fn kill(&mut self) -> ExitStatus {
        let id = self.id();
        match self {
            Child::Plain(child, leash) => {
                // A child may have left the group. Failures mean that a process has gone already.
                let family = tree::family(id);
                let _ = kill_process_group(id, Signal::KILL);
                family.into_iter().for_each(|member| _ = kill_process(member, Signal::KILL));
                // Its group's number must leave the watchdog's list before a stranger can get it.
                leash.take().inspect(Leash::kill_marked);
                child.wait().unwrap_or_default()
            }
            Child::Traced(tracer) => tracer.kill(),
        }
    }
}
