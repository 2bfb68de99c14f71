//! Semantic versions.

use shakedown_objects::quoted;

/// Its fields are in the order of their precedence. Build metadata has none, and is not kept.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub numbers: [u64; 3],
    is_release: bool,
    prerelease: Vec<Identifier>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

/// Without a `v` or leading zeros, and with all three numbers.
pub(crate) fn normalized(text: &str) -> Result<String, String> {
    let trim = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<_> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(trim).collect();
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err("short version cannot contain PreRelease/Build meta data".into());
    }
    parts.resize(3, "0".into());
    Ok(parts.join("."))
}

fn is_numeric(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_digit())
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn number(digits: &str, name: &str) -> Result<u64, String> {
    let shown = quoted(digits);
    if !is_numeric(digits) {
        return Err(format!("Invalid character(s) found in {} {shown}", name.to_lowercase()));
    }
    if digits.len() > 1 && digits.starts_with('0') {
        return Err(format!("{name} must not contain leading zeroes {shown}"));
    }
    let cause = if digits.is_empty() { "invalid syntax" } else { "value out of range" };
    digits.parse().map_err(|_| format!("strconv.ParseUint: parsing {shown}: {cause}"))
}

fn identifier(text: &str) -> Result<Identifier, String> {
    match text {
        "" => Err("Prerelease is empty".into()),
        _ if is_numeric(text) => number(text, "Numeric PreRelease version").map(Identifier::Number),
        _ if is_word(text) => Ok(Identifier::Word(text.into())),
        _ => Err(format!("Invalid character(s) found in prerelease {}", quoted(text))),
    }
}

pub(crate) fn parse(text: &str) -> Result<Version, String> {
    let [major, minor, rest] = text.splitn(3, '.').collect::<Vec<_>>()[..] else {
        return Err(if text.is_empty() {
            "Version string empty"
        } else {
            "No Major.Minor.Patch elements found"
        }
        .into());
    };
    let (rest, build) = rest.split_once('+').unwrap_or((rest, "0"));
    let (patch, prerelease) = rest.split_once('-').map_or((rest, None), |(patch, rest)| (patch, Some(rest)));
    let numbers =
        [number(major, "Major number")?, number(minor, "Minor number")?, number(patch, "Patch number")?];
    let prerelease = prerelease.into_iter().flat_map(|words| words.split('.')).map(identifier);
    let prerelease = prerelease.collect::<Result<Vec<_>, _>>()?;
    match build.split('.').find(|word| word.is_empty() || !is_word(word)) {
        Some("") => Err("Build meta data is empty".into()),
        Some(word) => Err(format!("Invalid character(s) found in build meta data {}", quoted(word))),
        None => Ok(Version { numbers, is_release: prerelease.is_empty(), prerelease }),
    }
}
