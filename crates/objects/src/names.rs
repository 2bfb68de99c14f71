//! What things may be called. Each check returns its complaints, so none means that the text is fine.

use crate::reworded;

pub type Check = fn(&str) -> Vec<String>;

const LABEL_LIMIT: usize = 63;
const SUBDOMAIN_LIMIT: usize = 253;

const SUBDOMAIN_PATTERN: &str = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";
const NAME_PART_PATTERN: &str = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS: &str = "must start and end with an alphanumeric character";

pub fn dns_label(text: &str) -> Vec<String> {
    complaints(text, LABEL_LIMIT, is_label(text), || {
        if text.split('.').all(is_label) {
            return "must not contain dots".to_owned();
        }
        let rule = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-'";
        explain(&format!("{rule}, and {ENDS}"), &["my-name", "123-abc"], "[a-z0-9]([-a-z0-9]*[a-z0-9])?")
    })
}

pub fn dns_subdomain(text: &str) -> Vec<String> {
    complaints(text, SUBDOMAIN_LIMIT, text.split('.').all(is_label), || {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters";
        explain(&format!("{rule}, '-' or '.', and {ENDS}"), &["example.com"], SUBDOMAIN_PATTERN)
    })
}

/// A subdomain as a DNS search list may hold it.
pub fn dns_subdomain_with_underscore(text: &str) -> Vec<String> {
    let fits = |part: &str| is_word(part.strip_prefix('_').unwrap_or(part), is_lower_or_digit, "-_");
    complaints(text, SUBDOMAIN_LIMIT, text.split('.').all(fits), || {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters";
        let pattern = r"_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\._?[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*";
        explain(&format!("{rule}, '_', '-' or '.', and {ENDS}"), &["example.com"], pattern)
    })
}

pub fn wildcard_subdomain(text: &str) -> Vec<String> {
    let fits = text.strip_prefix("*.").is_some_and(|rest| rest.split('.').all(is_label));
    complaints(text, SUBDOMAIN_LIMIT, fits, || {
        let rule = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, \
            which must consist of lower case alphanumeric characters, '-' or '.' and end with an \
            alphanumeric character";
        explain(rule, &["*.example.com"], &format!(r"\*\.{SUBDOMAIN_PATTERN}"))
    })
}

/// An RFC 1035 label, which starts with a letter.
pub fn letter_label(text: &str) -> Vec<String> {
    let fits = is_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase());
    complaints(text, LABEL_LIMIT, fits, || {
        let rule = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with \
            an alphabetic character, and end with an alphanumeric character";
        explain(rule, &["my-name", "abc-123"], "[a-z]([-a-z0-9]*[a-z0-9])?")
    })
}

pub fn kind(text: &str) -> Vec<String> {
    match letter_label(&text.to_lowercase()).join(",").as_str() {
        "" => Vec::new(),
        complaints => vec![format!("may have mixed case, but should otherwise match: {complaints}")],
    }
}

/// Anything that fits between two slashes of a URL.
pub fn path_segment(text: &str) -> Vec<String> {
    if matches!(text, "." | "..") {
        return vec![format!("may not be '{text}'")];
    }
    let banned = ['/', '%'].into_iter().filter(|banned| text.contains(*banned));
    banned.map(|banned| format!("may not contain '{banned}'")).collect()
}

/// A name with an optional domain before it, such as a label's key.
pub fn qualified_name(text: &str) -> Vec<String> {
    let rule = || {
        let rule = format!("must consist of alphanumeric characters, '-', '_' or '.', and {ENDS}");
        explain(&rule, &["MyName", "my.name", "123-abc"], NAME_PART_PATTERN)
    };
    let (of_prefix, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let prefix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!(
                "{} {} {prefix}",
                reworded(35, "a valid label key", "a qualified name"),
                rule()
            )];
        }
        Some(("", name)) => (vec!["must be non-empty".to_owned()], name),
        Some((prefix, name)) => (in_bytes(dns_subdomain(prefix)), name),
    };
    let empty = name.is_empty().then(|| "must be non-empty".to_owned());
    let of_name = empty.into_iter().chain(label_complaints(name, is_name_part(name), rule));
    let of_prefix = of_prefix.into_iter().map(|complaint| format!("prefix part {complaint}"));
    of_prefix.chain(of_name.map(|complaint| format!("name part {complaint}"))).collect()
}

pub fn label_value(text: &str) -> Vec<String> {
    label_complaints(text, text.is_empty() || is_name_part(text), || {
        let rule =
            "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.'";
        let examples = ["MyValue", "my_value", "12345"];
        explain(&format!("{rule}, and {ENDS}"), &examples, &format!("({NAME_PART_PATTERN})?"))
    })
}

/// A key of a ConfigMap or Secret, which must also do as a file's name.
pub fn config_key(text: &str) -> Vec<String> {
    let mut found = complaints(text, SUBDOMAIN_LIMIT, is_alphanumeric_or(text, "-._"), || {
        let rule = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
        explain(rule, &["key.name", "KEY_NAME", "key-name"], "[-._a-zA-Z0-9]+")
    });
    if matches!(text, "." | "..") {
        found.push(format!("must not be '{text}'"));
    } else if text.starts_with("..") {
        found.push("must not start with '..'".to_owned());
    }
    found
}

pub fn port_name(text: &str) -> Vec<String> {
    let fits = !text.is_empty() && text.bytes().all(|byte| is_lower_or_digit(&byte) || byte == b'-');
    broken(&[
        (text.len() > 15, "must be no more than 15 characters"),
        (!fits, "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"),
        (!text.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (text.contains("--"), "must not contain consecutive hyphens"),
        (text.starts_with('-') || text.ends_with('-'), "must not begin or end with a hyphen"),
    ])
}

pub fn env_name(text: &str) -> Vec<String> {
    broken(&[
        (text.is_empty(), "environment variable name must be non-empty"),
        (
            text.bytes().any(|byte| !(b' '..=b'~').contains(&byte) || byte == b'='),
            "a valid environment variable name must consist only of printable ASCII characters other than '='",
        ),
    ])
}

pub fn c_identifier(text: &str) -> Vec<String> {
    let fits = is_alphanumeric_or(text, "_") && !text.starts_with(|first: char| first.is_ascii_digit());
    complaints(text, usize::MAX, fits, || {
        let rule = "a valid C identifier must start with alphabetic character or '_', followed by a string \
            of alphanumeric characters or '_'";
        explain(rule, &["my_name", "MY_NAME", "MyName"], "[A-Za-z_][A-Za-z0-9_]*")
    })
}

pub fn http_header(text: &str) -> Vec<String> {
    complaints(text, usize::MAX, is_alphanumeric_or(text, "-"), || {
        let rule = "a valid HTTP header must consist of alphanumeric characters or '-'";
        explain(rule, &["X-Header-Name"], "[-A-Za-z0-9]+")
    })
}

pub fn percent(text: &str) -> Vec<String> {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    complaints(text, usize::MAX, text.strip_suffix('%').is_some_and(is_number), || {
        let rule = "a valid percent string must be a numeric string followed by an ending '%'";
        explain(rule, &["1%", "93%"], "[0-9]+%")
    })
}

pub(crate) fn condition_reason(text: &str) -> Vec<String> {
    let fits = is_alphanumeric_or(text, "_,:")
        && text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !text.ends_with([',', ':']);
    complaints(text, usize::MAX, fits, || {
        let rule = "a condition reason must start with alphabetic character, optionally followed by a string \
            of alphanumeric characters or '_,:', and must end with an alphanumeric character or '_'";
        let examples = ["my_name", "MY_NAME", "MyName", "ReasonA,ReasonB", "ReasonA:ReasonB"];
        explain(rule, &examples, "[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?")
    })
}

fn complaints(text: &str, limit: usize, fits: bool, rule: impl FnOnce() -> String) -> Vec<String> {
    let too_long = (text.len() > limit).then(|| format!("must be no more than {limit} characters"));
    too_long.into_iter().chain((!fits).then(rule)).collect()
}

fn label_complaints(text: &str, fits: bool, rule: impl FnOnce() -> String) -> Vec<String> {
    in_bytes(complaints(text, LABEL_LIMIT, fits, rule))
}

/// Newer versions give the limits of labels in bytes.
fn in_bytes(mut complaints: Vec<String>) -> Vec<String> {
    if let Some(first) = complaints.first_mut().filter(|it| it.starts_with("must be no more than")) {
        *first = first.replace("characters", reworded(35, "bytes", "characters"));
    }
    complaints
}

fn broken(rules: &[(bool, &str)]) -> Vec<String> {
    rules.iter().filter(|(is_broken, _)| *is_broken).map(|(_, rule)| (*rule).to_owned()).collect()
}

/// The doubled spaces are the real server's.
fn explain(rule: &str, examples: &[&str], pattern: &str) -> String {
    format!("{rule} (e.g. '{}', regex used for validation is '{pattern}')", examples.join("',  or '"))
}

/// Whether the text starts and ends with a `plain` byte, and has only those and `joiners` in between.
fn is_word(text: &str, plain: fn(&u8) -> bool, joiners: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(plain)
        && bytes.last().is_some_and(plain)
        && bytes.iter().all(|byte| plain(byte) || joiners.as_bytes().contains(byte))
}

fn is_lower_or_digit(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

fn is_label(text: &str) -> bool {
    is_word(text, is_lower_or_digit, "-")
}

fn is_name_part(text: &str) -> bool {
    is_word(text, u8::is_ascii_alphanumeric, "-_.")
}

fn is_alphanumeric_or(text: &str, others: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || others.contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_check_draws_its_line() {
        let table: &[(Check, &[&str], &[&str])] = &[
            (dns_label, &["a", "1-a"], &["", "a-", "a.b", "A", "é"]),
            (dns_subdomain, &["a.b-c.1"], &["", "a..b", "a.", "a_b"]),
            (dns_subdomain_with_underscore, &["_a.b_c"], &["_", "a_"]),
            (wildcard_subdomain, &["*.a.b"], &["*", "a.*.b"]),
            (letter_label, &["a1"], &["1a"]),
            (path_segment, &["A b:c", "..."], &["..", "a/b", "a%"]),
            (qualified_name, &["A_b.c", "a.io/B"], &["", "/a", "a/", "A/b", "a/b/c", "_a"]),
            (label_value, &["", "A.b"], &["a/b", "-a"]),
            (config_key, &[".a", "A_-"], &["", ".", "..a", "a/b"]),
            (port_name, &["h2-c"], &["80", "a--b", "-a", "abcdefghijklmnop"]),
            (env_name, &["1 a"], &["", "a=b", "é"]),
            (c_identifier, &["_a1"], &["1a", "a-b"]),
            (http_header, &["X-a"], &["", "a b"]),
            (percent, &["10%"], &["%", "10", "-1%"]),
            (condition_reason, &["A,b:c_"], &["1a", "a:", "a b"]),
        ];
        for (check, good, bad) in table {
            assert!(good.iter().all(|text| check(text).is_empty()), "{good:?}");
            assert!(bad.iter().all(|text| !check(text).is_empty()), "{bad:?}");
        }
        assert_eq!(dns_label(&"a".repeat(64)), ["must be no more than 63 characters"]);
    }
}
