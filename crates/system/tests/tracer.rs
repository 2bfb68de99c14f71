//! Programs on a clock that leaps.
#![cfg(target_os = "linux")]

use std::io::{PipeReader, Read};
use std::net::TcpListener;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use shakedown_system::tracer::{Look, Peer, Shift, Tracer, Tracing, obstacle};

const HOUR: Duration = Duration::from_secs(3600);

fn streams(output: std::io::PipeWriter) -> [std::os::fd::OwnedFd; 3] {
    [std::io::pipe().unwrap().0.into(), output.try_clone().unwrap().into(), output.into()]
}

struct Program {
    tracer: Tracer,
    output: PipeReader,
    skipped: Duration,
}

impl Program {
    fn start(command: &mut Command) -> Program {
        let (output, writer) = std::io::pipe().unwrap();
        let shift = Shift { head_start: 30 * HOUR, skipped: 5 * HOUR };
        Program {
            tracer: Tracer::start(command, streams(writer), Tracing { shift, doorman: None }).unwrap(),
            output,
            skipped: shift.skipped,
        }
    }

    fn shell(script: &str) -> Program {
        Program::start(Command::new("bash").args(["-c", script]))
    }

    /// Gives the time until it wakes.
    fn asleep(&self) -> Option<Duration> {
        let began = Instant::now();
        loop {
            match self.tracer.look() {
                Look::Asleep(left) => return left,
                Look::Hidden(why) => panic!("{why}"),
                _ => assert!(began.elapsed() < HOUR / 60, "it never falls asleep"),
            }
            std::thread::yield_now();
        }
    }

    fn leap(&mut self, by: Duration) {
        self.skipped += by;
        self.tracer.skip_to(self.skipped);
    }

    /// Leaps until it sleeps for good or has ended, and gives what it has printed.
    fn finish(mut self) -> String {
        while let Some(left) = self.asleep() {
            self.leap(left.min(HOUR / 7));
        }
        self.tracer.kill();
        let mut printed = String::new();
        self.output.read_to_string(&mut printed).unwrap();
        printed.trim().to_owned()
    }
}

#[test]
fn this_machine_can_trace() {
    assert_eq!(obstacle(), None);
}

#[test]
fn every_way_to_wait_takes_an_hour_by_every_clock() {
    let ways = "nanosleep sleep sleep-until futex futex-until poll ppoll select epoll epoll_pwait2 sigtimedwait \
        timerfd-until timerfd-thrice alarm alarm-cancelled posix-timer remainder interrupted-sleep interrupted-poll \
        interrupted-ppoll child";
    for linking in ["-pie", "-static"] {
        let sleeper = format!("{}/sleeper{linking}", env!("CARGO_TARGET_TMPDIR"));
        let built =
            Command::new("cc").args(["tests/sleeper.c", "-pthread", linking, "-o", &sleeper]).status();
        assert!(built.unwrap().success());
        let printed = |way| Program::start(Command::new(&sleeper).arg(way)).finish();
        for way in ways.split(' ') {
            assert_eq!(printed(way), "60 60 60 60 60 60 cpu 0", "{way} {linking}");
        }
        assert_eq!(printed("last-thread"), "woke");
    }
}

#[test]
fn children_and_daemons_share_the_clock() {
    let script =
        "then=$(date +%s); (setsid env -i sh -c 'sleep 7200; echo daemon' &); timeout 3600 sleep 9999
        echo $?; sleep 7200; echo $(( ($(date +%s) - then + 60) / 3600 ))";
    assert_eq!(Program::shell(script).finish(), "124\ndaemon\n3");
}

#[test]
fn a_stopped_program_sleeps_through_its_deadline_and_wakes_when_it_goes_on() {
    let mut program = Program::start(Command::new("sleep").arg("3600"));
    assert!(program.asleep().is_some());
    kill_process(program.tracer.id(), Signal::STOP).unwrap();
    assert_eq!(program.asleep(), None);
    program.leap(2 * HOUR);
    assert_eq!((program.asleep(), program.tracer.status()), (None, None));
    kill_process(program.tracer.id(), Signal::CONT).unwrap();
    while program.tracer.status().is_none() {
        assert!(program.asleep().is_none_or(|left| left.is_zero()));
    }
    assert!(program.tracer.kill().success());
}

#[test]
fn a_program_that_computes_is_never_asleep() {
    let program = Program::shell("(while :; do :; done) & sleep 3600");
    assert!((0..1000).all(|_| program.tracer.look() == Look::Awake));
    program.tracer.kill();
}

#[test]
fn a_program_that_cannot_start_says_why() {
    let error = |program| {
        Tracer::start(&Command::new(program), streams(std::io::pipe().unwrap().1), Tracing::default())
            .err()
            .unwrap()
            .kind()
    };
    use std::io::ErrorKind::{NotFound, PermissionDenied};
    assert_eq!(
        ["no-such-program", "./no/such", "./Cargo.toml"].map(error),
        [NotFound, NotFound, PermissionDenied]
    );
}

#[test]
fn a_connection_is_seen_and_so_is_whose_port_it_goes_to() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut program = Program::shell(&format!(
        "exec 3<>/dev/tcp/127.0.0.1/{}; sleep 60; exec 3>&-; sleep 3600",
        address.port()
    ));
    program.asleep();
    let dial = program.tracer.take_dials().into_iter().find(|dial| dial.peer == Peer::Tcp(address)).unwrap();
    assert!(dial.is_open() && Tracer::is_a_strangers_port(address.port(), [&program.tracer]));
    drop(listener);
    program.leap(HOUR / 2);
    program.asleep();
    assert!(!dial.is_open());
    program.tracer.kill();
}
