//! Tables that hold every version at once.
//!
//! A line that not all versions have begins with the minor versions that do: `@36.. ` from 1.36 on, `@..35 ` up to
//! and with 1.35, and `@35..36 ` for both.

use std::fmt;
use std::sync::OnceLock;

use super::{Features, Kubernetes};

/// A value for each version, which is made when a cluster of that version first needs it.
pub struct PerVersion<T> {
    values: [OnceLock<T>; Kubernetes::ALL.len()],
    make: fn() -> T,
}

impl<T> PerVersion<T> {
    pub const fn new(make: fn() -> T) -> Self {
        PerVersion { values: [const { OnceLock::new() }; Kubernetes::ALL.len()], make }
    }

    pub fn current(&self) -> &T {
        self.of(Features::current().kubernetes)
    }

    pub fn of(&self, version: Kubernetes) -> &T {
        let position = usize::from(version.minor() - Kubernetes::OLDEST.minor());
        self.values[position].get_or_init(|| Features::of(version).enter(self.make))
    }
}

/// The first and the last minor version that have a line. It prints as that line's mark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub first: Option<u8>,
    pub last: Option<u8>,
}

impl Span {
    /// Takes the mark off a line.
    pub fn split(line: &str) -> (Span, &str) {
        let marked = || {
            let (mark, rest) = line.strip_prefix('@')?.split_once(' ')?;
            let (first, last) = mark.split_once("..")?;
            Some((Span { first: first.parse().ok(), last: last.parse().ok() }, rest))
        };
        marked().unwrap_or((Span::default(), line))
    }

    pub fn holds(self, version: Kubernetes) -> bool {
        (self.first.unwrap_or(0)..=self.last.unwrap_or(u8::MAX)).contains(&version.minor())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] = [self.first, self.last].map(|end| end.map_or(String::new(), |it| it.to_string()));
        if *self == Span::default() { Ok(()) } else { write!(formatter, "@{first}..{last} ") }
    }
}

/// The lines that the current version has, without their marks and without comments.
pub fn lines_of(table: &str) -> impl Iterator<Item = &str> {
    let version = Features::current().kubernetes;
    let lines = table.lines().filter(|line| !line.starts_with('#')).map(Span::split);
    lines.filter(move |(span, _)| span.holds(version)).map(|(_, line)| line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_reads_its_own_lines() {
        static TEXT: PerVersion<String> =
            PerVersion::new(|| lines_of("# note\na\n@..35 b\n@35..36 c\n@37..  d\n").collect());
        let texts: Vec<_> = Kubernetes::ALL[..4].iter().map(|version| TEXT.of(*version)).collect();
        assert_eq!(texts, ["ab", "abc", "ac", "a d"]);
        assert_eq!(Span::split("@35..36 c").0.to_string(), "@35..36 ");
    }
}
