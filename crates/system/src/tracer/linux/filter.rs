//! The seccomp filter that stops a program at the few system calls which the tracer must see.

use std::mem::offset_of;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

use super::arch::{self, number};
use super::stub::PASS;

const ALWAYS: [i64; 5] = [
    libc::SYS_connect,
    libc::SYS_timerfd_settime,
    libc::SYS_timer_settime,
    libc::SYS_setitimer,
    number::ALARM,
];
const WITHOUT_THE_PASS: [i64; 3] = [libc::SYS_clock_gettime, libc::SYS_gettimeofday, number::TIME];

#[derive(Clone, Copy)]
enum Next {
    Line,
    CheckThePass,
    Trace,
    Allow,
}

pub fn program() -> Vec<sock_filter> {
    let load = |offset: usize| (BPF_LD | BPF_W | BPF_ABS, offset as u32, Next::Line, Next::Line);
    let compare = |value: u32, equal, other| (BPF_JMP | BPF_JEQ | BPF_K, value, equal, other);
    let give = |verdict| (BPF_RET | BPF_K, verdict, Next::Line, Next::Line);

    let mut lines = vec![
        load(offset_of!(seccomp_data, arch)),
        compare(arch::AUDIT_ARCH, Next::Line, Next::Allow),
        load(offset_of!(seccomp_data, nr)),
    ];
    lines.extend(ALWAYS.map(|call| compare(call as u32, Next::Trace, Next::Line)));
    lines.extend(WITHOUT_THE_PASS.map(|call| compare(call as u32, Next::CheckThePass, Next::Line)));
    lines.push(give(libc::SECCOMP_RET_ALLOW));
    let check = lines.len();
    lines.extend([
        load(offset_of!(seccomp_data, args) + 5 * size_of::<u64>()),
        compare(PASS, Next::Allow, Next::Trace),
        give(libc::SECCOMP_RET_TRACE),
        give(libc::SECCOMP_RET_ALLOW),
    ]);

    let assembled = lines.iter().enumerate().map(|(line, &(code, k, equal, other))| {
        let [jt, jf] = [equal, other].map(|next| match next {
            Next::Line => 0,
            Next::CheckThePass => check - line - 1,
            Next::Trace => lines.len() - line - 3,
            Next::Allow => lines.len() - line - 2,
        } as u8);
        sock_filter { code: code as u16, jt, jf, k }
    });
    assembled.collect()
}
