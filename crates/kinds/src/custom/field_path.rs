//! The plain paths of selectable fields and of a rule's `fieldPath`, such as `.spec.limits['a.b']`.

use shakedown_objects::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Brackets {
    Allowed,
    Refused,
}

const EARLY_END: &str = "unexpected end of JSON path";

/// Follows a path through an OpenAPI schema. Gives the path as a problem shows it, and the schema at its end.
pub(super) fn resolve<'a>(
    text: &str,
    mut schema: &'a Value,
    brackets: Brackets,
) -> Result<(String, &'a Value), String> {
    let (mut tokens, mut shown) = (tokens(text), String::new());
    while let Some(token) = tokens.next() {
        let name = match token {
            "." => tokens.next().ok_or(EARLY_END)?.to_owned(),
            "[" if brackets == Brackets::Refused => return Err("array notation is not allowed".to_owned()),
            "[" => {
                let name = unquote(tokens.next().ok_or(EARLY_END)?).ok_or("expected single quoted string")?;
                tokens.next().filter(|next| *next == "]").ok_or("expected ]")?;
                name
            }
            other => return Err(format!("expected [ or . but got: {other}")),
        };
        if let Some(property) = schema["properties"].get(&name) {
            schema = property;
            shown += &if shown.is_empty() { name } else { format!(".{name}") };
        } else if schema["properties"].is_empty() && schema["additionalProperties"].is_set() {
            schema = &schema["additionalProperties"];
            shown += &format!("[{name}]");
        } else {
            return Err("does not refer to a valid field".to_owned());
        }
    }
    Ok((shown, schema))
}

/// Delimiters, quoted strings, and the words between them.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = if text.starts_with('\'') {
            text.as_bytes()
                .windows(2)
                .position(|pair| pair[0] != b'\\' && pair[1] == b'\'')
                .map(|before| before + 2)
        } else {
            text.find(['.', '[', ']']).map(|delimiter| delimiter.max(1))
        };
        let token;
        (token, text) = text.split_at(length.unwrap_or(text.len()));
        Some(token).filter(|token| !token.is_empty())
    })
}

fn unquote(token: &str) -> Option<String> {
    let mut characters = token.strip_prefix('\'')?.strip_suffix('\'')?.chars();
    let mut name = String::new();
    while let Some(character) = characters.next() {
        name.push(match character {
            '\\' => "\x07\x08\x0c\n\r\t\x0b'\\".chars().nth("abfnrtv'\\".find(characters.next()?)?)?,
            plain => plain,
        });
    }
    Some(name)
}
