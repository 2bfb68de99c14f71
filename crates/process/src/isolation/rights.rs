//! An ordinary user may make namespaces inside a user namespace. Only a process with one thread can enter that, so
//! a program that finds that it needs one starts again.

use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::{env, io};

use shakedown_system::namespaces;

use super::obstacle;

/// Holds [`TRIAL`], or the id of the process that has started again. So it means nothing to that one's children.
const MARK: &str = "SHAKEDOWN_USER_NAMESPACE";
const TRIAL: &str = "trial";

fn has_restarted() -> bool {
    env::var(MARK).is_ok_and(|mark| mark == process::id().to_string())
}

/// Replaces the process with a new start of its program, which must call [`resume`] before it has threads.
/// Returns if that would not overcome the [`obstacle`].
pub fn restart_with_rights() {
    let Some(program) = env::current_exe().ok().filter(|_| !has_restarted()) else { return };
    // There is no way back out of a user namespace, and some machines grant one with no rights in it.
    let trial = Command::new(&program).env(MARK, TRIAL).stdin(Stdio::null()).output();
    if trial.is_ok_and(|trial| trial.status.success()) {
        let _ =
            Command::new(program).args(env::args_os().skip(1)).env(MARK, process::id().to_string()).exec();
    }
}

/// The other half of [`restart_with_rights`]. It does nothing in a process that was started in any other way.
pub fn resume() -> io::Result<()> {
    if env::var(MARK).is_ok_and(|mark| mark == TRIAL) {
        let helps = namespaces::enter_new_user_namespace().is_ok() && obstacle().is_none();
        process::exit(i32::from(!helps));
    }
    if has_restarted() { namespaces::enter_new_user_namespace() } else { Ok(()) }
}
