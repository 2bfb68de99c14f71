//! The programs under test. Each runs in a process group of its own, and dies with its children when it is
//! dropped or when this process dies.

mod child;
pub mod isolation;
mod leash;
mod logged;
mod output;
mod scratch;
mod transcript;
mod watchdog;

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use shakedown_system::tracer::{Tracer, Tracing};
use shakedown_system::tree;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::broadcast;

use child::Child;
use isolation::Machine;
pub use leash::Leash;
use output::Output;
pub use scratch::ScratchFolder;
pub use transcript::Transcript;

/// Where the `PATH` has a program.
pub fn on_path(program: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(program).ok()?).ok()
}

fn no_input() -> io::Result<OwnedFd> {
    File::open("/dev/null").map(OwnedFd::from)
}

pub struct Process {
    child: Child,
    output: Output,
    status: Option<ExitStatus>,
}

impl Process {
    /// Starts a command with no input, and with both outputs captured. Needs a tokio runtime.
    pub fn start(command: Command) -> io::Result<Process> {
        Process::start_on(command, None, None)
    }

    /// Like [`Process::start`], for a program with a host name and folders of its own, or with a clock that can leap.
    pub fn start_on(
        command: Command,
        host: Option<&dyn Machine>,
        tracing: Option<Tracing>,
    ) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        Process::start_with(
            command,
            [no_input()?, writer.try_clone()?.into(), writer.into()],
            reader,
            host,
            tracing,
        )
    }

    /// Like [`Process::start`], with its standard output going to a file. Its last lines are its complaints.
    pub fn start_printing_to(command: Command, file: &File) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        Process::start_with(
            command,
            [no_input()?, file.try_clone()?.into(), writer.into()],
            reader,
            None,
            None,
        )
    }

    /// Like [`Process::start_on`], with nothing captured. Gives its input, its output and its error output.
    pub fn start_piped(
        command: Command,
        host: Option<&dyn Machine>,
        tracing: Option<Tracing>,
    ) -> io::Result<(Process, Sender, [Receiver; 2])> {
        let [(its_input, input), (output, its_output), (errors, its_errors)] =
            [io::pipe()?, io::pipe()?, io::pipe()?];
        let streams = [its_input.into(), its_output.into(), its_errors.into()];
        let process = Process::start_with(command, streams, io::pipe()?.0, host, tracing)?;
        let outputs = [Receiver::from_owned_fd(output.into())?, Receiver::from_owned_fd(errors.into())?];
        Ok((process, Sender::from_owned_fd(input.into())?, outputs))
    }

    fn start_with(
        command: Command,
        streams: [OwnedFd; 3],
        captured: io::PipeReader,
        host: Option<&dyn Machine>,
        tracing: Option<Tracing>,
    ) -> io::Result<Process> {
        let start = || match tracing {
            Some(tracing) => Tracer::start(&command, streams, tracing).map(Child::Traced),
            None => Child::spawn(command, streams),
        };
        let output = Output::capture(captured)?;
        let child = if let Some(host) = host { isolation::within(host, start) } else { start() }?;
        Ok(Process { child, output, status: None })
    }

    /// `None` if it is on the machine's clock.
    pub fn tracer(&self) -> Option<&Tracer> {
        if let Child::Traced(tracer) = &self.child { Some(tracer) } else { None }
    }

    /// Whether every thread of the process and of its children is asleep. Always true outside Linux.
    pub fn is_idle(&self) -> bool {
        self.status.is_some() || tree::is_asleep(self.id())
    }

    /// What it and its children have used so far. Always zero outside Linux.
    pub fn cpu_time(&self) -> Duration {
        if self.status.is_some() { Duration::ZERO } else { tree::cpu_time(self.id()) }
    }

    /// How it ended, if it has. What it left running is killed then.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        if self.status.is_none() && self.child.has_ended() {
            self.kill();
        }
        self.status
    }

    /// Waits until it ends by itself.
    pub async fn finished(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.exit_status() {
                return Ok(status);
            }
            self.child.ended().await?;
        }
    }

    /// Returns when [`Process::exit_status`] is worth asking again. It borrows nothing.
    pub fn stirred(&self) -> impl Future<Output = io::Result<()>> + Send + use<> {
        self.child.ended()
    }

    /// SIGKILL for it and its children. It is dead when this returns.
    pub fn kill(&mut self) {
        self.status.get_or_insert_with(|| self.child.kill());
    }

    /// SIGTERM for the process alone, as a kubelet sends it.
    pub fn terminate(&self) {
        self.signal([self.id()], Signal::TERM);
    }

    /// Whether it has a handler for SIGTERM. Always true outside Linux.
    pub fn catches_termination(&self) -> bool {
        tree::catches(self.id(), Signal::TERM)
    }

    /// Stops it and its children where they are.
    pub fn freeze(&self) {
        self.signal(tree::family(self.id()), Signal::STOP);
    }

    pub fn thaw(&self) {
        self.signal(tree::family(self.id()), Signal::CONT);
    }

    /// Once it has been reaped, its id may be a stranger's.
    fn signal(&self, processes: impl IntoIterator<Item = Pid>, signal: Signal) {
        for process in processes.into_iter().filter(|_| self.status.is_none()) {
            let _ = kill_process(process, signal);
        }
    }

    /// The whole lines that it has printed since this was last asked, as far as they are still kept.
    pub fn new_lines(&self) -> String {
        self.output.new_lines()
    }

    /// The last lines that it has printed.
    pub fn last_lines(&self, count: usize) -> String {
        self.output.last_lines(count)
    }

    /// What it has printed since this was last asked, as far as that is still kept.
    pub fn take_transcript(&self) -> Transcript {
        self.output.take_transcript()
    }

    /// The end of all that it has printed, and what it prints from now on. A slow reader misses some of that.
    pub fn follow(&self) -> (Transcript, broadcast::Receiver<Vec<u8>>) {
        self.output.follow()
    }

    fn id(&self) -> Pid {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Process {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Process::start(command).unwrap()
    }

    async fn until(mut condition: impl FnMut() -> bool) {
        let reached = async {
            while !condition() {
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(std::time::Duration::from_secs(60), reached).await.unwrap();
    }

    #[tokio::test]
    async fn the_end_of_both_outputs_is_kept() {
        let mut process = shell("seq 100000; echo oops >&2; exit 3");
        assert_eq!(process.finished().await.unwrap().code(), Some(3));
        assert_eq!(process.last_lines(2), "100000\noops");
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn output_that_is_asked_for_while_it_arrives_is_whole_and_in_order() {
        let expected: String = (1..=10_000).map(|number| format!("{number}\n")).collect();
        for _ in 0..10 {
            let (mut process, mut seen) = (shell("for n in $(seq 10000); do echo $n; done"), String::new());
            until(|| {
                let has_ended = process.exit_status().is_some();
                seen += &process.new_lines();
                has_ended
            })
            .await;
            assert!(seen == expected, "lines were lost or swapped");
        }
    }

    #[tokio::test]
    async fn output_is_kept_whole_up_to_its_limit() {
        for (printed, kept) in [(65_536, "start"), (65_537, "tart"), (50_000_000, "yyyy")] {
            let mut process = shell(&format!("printf start; yes | tr -d '\\n' | head -c {}", printed - 5));
            process.finished().await.unwrap();
            let output = process.last_lines(1);
            assert_eq!((output.len(), &output[..kept.len()]), (65_536, kept));
        }
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_busy_child_keeps_its_parent_from_being_idle() {
        let sleeper = shell("sleep 600; true");
        until(|| sleeper.is_idle()).await;
        let spinner = shell("(echo spinning; while :; do :; done) & wait");
        until(|| spinner.last_lines(1) == "spinning").await;
        assert!((0..100).all(|_| !spinner.is_idle()));
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_frozen_process_handles_its_signal_when_it_thaws() {
        let mut process = shell("trap 'echo bye; exit 7' TERM; echo ready; while :; do :; done");
        until(|| process.new_lines() == "ready\n").await;
        assert!(process.catches_termination());
        process.freeze();
        until(|| process.is_idle()).await;
        process.terminate();
        assert_eq!(process.exit_status(), None);
        process.thaw();
        assert_eq!(process.finished().await.unwrap().code(), Some(7));
        assert_eq!(process.new_lines(), "bye\n");
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn children_die_too_even_outside_the_group_or_with_no_parent() {
        for script in
            ["env -i setsid CHILD & wait", "(setsid CHILD &); sleep 600", "(env -i CHILD &); sleep 600"]
        {
            let process = shell(&script.replace("CHILD", "sh -c 'echo $$; exec sleep 600'"));
            until(|| !process.last_lines(1).is_empty() && process.is_idle()).await;
            let stat = format!("/proc/{}/stat", process.last_lines(1));
            drop(process);
            until(|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "))).await;
        }
    }
}
