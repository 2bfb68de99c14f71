//! A system call of a traced thread.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub number: i64,
    pub arguments: [u64; 6],
}

/// A call that a signal has cut short.
pub struct Interrupted {
    pub call: Call,
    /// If not, it fails with EINTR.
    pub may_restart: bool,
}

impl Call {
    /// From a thread's `syscall` in `/proc`. `None` if it is in no call.
    pub fn parse(text: &str) -> Option<Call> {
        let mut words = text.split_whitespace();
        let (number, mut arguments) = (words.next()?.parse().ok()?, [0; 6]);
        for argument in &mut arguments {
            *argument = u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()?;
        }
        Some(Call { number, arguments })
    }
}
