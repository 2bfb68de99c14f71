//! Field selectors, such as `spec.nodeName=a,status.phase!=Failed`.

use super::SelectorError;

/// Terms that must all hold. The default has none, and matches everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldSelector(Vec<Term>);

#[derive(Clone, Debug, PartialEq)]
struct Term {
    field: String,
    equal: bool,
    value: String,
}

impl FieldSelector {
    pub fn parse(text: &str) -> Result<Self, SelectorError> {
        let mut escaped = false;
        let mut parts: Vec<_> = text
            .split(|letter| {
                let separates = letter == ',' && !escaped;
                escaped = letter == '\\' && !escaped;
                separates
            })
            .filter(|part| !part.is_empty())
            .collect();
        parts.sort_unstable();
        let term = |part: &str| {
            let Some((before, after)) = part.split_once('=') else {
                return Err(SelectorError(format!("invalid selector: '{text}'; can't understand '{part}'")));
            };
            let (field, equal, value) = match before.strip_suffix('!') {
                Some(field) => (field, false, after),
                None => (before, true, after.strip_prefix('=').unwrap_or(after)),
            };
            Ok(Term { field: field.to_owned(), equal, value: unescape(value)? })
        };
        let mut terms = parts.into_iter().map(term).collect::<Result<Vec<_>, _>>()?;
        terms.retain(|term| !term.field.is_empty() || !term.value.is_empty());
        Ok(FieldSelector(terms))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|term| term.field.as_str())
    }

    /// The value that `field` must have, if the selector pins it.
    pub fn exact(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|term| term.equal && term.field == field).map(|term| term.value.as_str())
    }

    pub fn matches(&self, lookup: impl Fn(&str) -> String) -> bool {
        self.0.iter().all(|term| (lookup(&term.field) == term.value) == term.equal)
    }
}

fn unescape(value: &str) -> Result<String, SelectorError> {
    let refuse = |fault: String| Err(SelectorError(format!("invalid field selector: {fault}")));
    let (mut plain, mut letters) = (String::new(), value.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some(escaped @ ('\\' | ',' | '=')) => plain.push(escaped),
                other => return refuse(format!("invalid escape sequence: \\{}", String::from_iter(other))),
            },
            '=' => return refuse(format!("unescaped character in value: {}", u32::from(letter))),
            _ => plain.push(letter),
        }
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_are_split_and_unescaped() {
        let selector = FieldSelector::parse(r"b!=x,,a==1\,2\\").unwrap();
        assert_eq!(selector.fields().collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!((selector.exact("a"), selector.exact("b")), (Some(r"1,2\"), None));
        assert!(selector.matches(|_| r"1,2\".to_owned()));
        assert!(!selector.matches(|_| "x".to_owned()));
    }

    #[test]
    fn faults_are_named() {
        let fault = |text| FieldSelector::parse(text).unwrap_err().to_string();
        assert_eq!(fault("a=1,b"), "invalid selector: 'a=1,b'; can't understand 'b'");
        assert_eq!(fault("a=b=c"), "invalid field selector: unescaped character in value: 61");
        assert_eq!(fault(r"a=\n"), r"invalid field selector: invalid escape sequence: \n");
    }
}
