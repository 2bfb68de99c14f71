//! Splits source text into tokens.

use crate::errors::Faults;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    /// An operator, a bracket or a keyword.
    Symbol,
    Identifier,
    /// An identifier in backquotes.
    Quoted,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

/// A token's class and length, or how many bytes were read before one that fits no token.
type Scan = Result<(Class, usize), usize>;

/// What is no token is reported and skipped. The last token is the end.
pub(super) fn tokens<'a>(source: &'a str, faults: &mut Faults) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0c']);
        let offset = source.len() - rest.len();
        if rest.is_empty() {
            tokens.push(Token { class: Class::End, text: "<EOF>", offset });
            return tokens;
        }
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|character| character != '\n');
            continue;
        }
        let length = match scan(rest.as_bytes()) {
            Ok((class, length)) => {
                tokens.push(Token { class, text: &rest[..length], offset });
                length
            }
            Err(read) => {
                let length = rest.ceil_char_boundary(read + 1);
                faults
                    .add(offset, format!("Syntax error: token recognition error at: '{}'", &rest[..length]));
                length
            }
        };
        rest = &rest[length..];
    }
}

fn run(text: &[u8], start: usize, fits: impl Fn(&u8) -> bool) -> usize {
    start + text.iter().skip(start).take_while(|byte| fits(byte)).count()
}

fn scan(text: &[u8]) -> Scan {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Ok(number(text)),
        [b'"' | b'\'', ..] => string(text, 0, false).map(|length| (Class::String, length)),
        [first, ..] if is_word(first) => {
            let length = run(text, 0, is_word);
            let prefixed = |class, is_raw| string(text, length, is_raw).ok().map(|length| (class, length));
            let token = match &text[..length] {
                b"r" | b"R" => prefixed(Class::String, true),
                b"b" | b"B" => prefixed(Class::Bytes, false),
                [b'b' | b'B', b'r' | b'R'] => prefixed(Class::Bytes, true),
                b"true" | b"false" | b"null" | b"in" => Some((Class::Symbol, length)),
                _ => None,
            };
            Ok(token.unwrap_or((Class::Identifier, length)))
        }
        [b'`', ..] => match run(text, 1, |byte| is_word(byte) || b".-/ ".contains(byte)) {
            end if end > 1 && text.get(end) == Some(&b'`') => Ok((Class::Quoted, end + 1)),
            end => Err(end),
        },
        [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] => Ok((Class::Symbol, 2)),
        [b'=' | b'&' | b'|', ..] => Err(1),
        [first, ..] if b"<>[]{}().,-!?:+*/%".contains(first) => Ok((Class::Symbol, 1)),
        _ => Err(0),
    }
}

fn number(text: &[u8]) -> (Class, usize) {
    let whole = |end: usize| match text.get(end) {
        Some(b'u' | b'U') => (Class::Uint, end + 1),
        _ => (Class::Int, end),
    };
    if matches!(text, [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return whole(run(text, 2, u8::is_ascii_hexdigit));
    }
    let digits = run(text, 0, u8::is_ascii_digit);
    let mut end = digits;
    if let [b'.', b'0'..=b'9', ..] = text[end..] {
        end = run(text, end + 1, u8::is_ascii_digit);
    }
    if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = text[end..] {
        end = run(text, end + 2, u8::is_ascii_digit);
    }
    if end > digits { (Class::Double, end) } else { whole(end) }
}

/// The end of the string whose opening quote is at `start`.
fn string(text: &[u8], start: usize, is_raw: bool) -> Result<usize, usize> {
    let quote = *text.get(start).filter(|byte| b"\"'".contains(byte)).ok_or(start)?;
    let closed_by = |fence: &[u8]| {
        let mut at = start + fence.len();
        while !text[at..].starts_with(fence) {
            at = match text.get(at) {
                None => return Err(at),
                Some(b'\n' | b'\r') if fence.len() == 1 => return Err(at),
                Some(b'\\') if !is_raw => escape_end(text, at + 1)?,
                Some(_) => at + 1,
            };
        }
        Ok(at + fence.len())
    };
    if text[start..].starts_with(&[quote; 3]) {
        closed_by(&[quote; 3]).or(Ok(start + 2))
    } else {
        closed_by(&[quote])
    }
}

/// The end of the escape sequence whose first byte after the backslash is at `start`.
fn escape_end(text: &[u8], start: usize) -> Result<usize, usize> {
    let (digits, radix) = match text.get(start) {
        Some(b'x' | b'X') => (2, 16),
        Some(b'u') => (4, 16),
        Some(b'U') => (8, 16),
        Some(b'0'..=b'3') => (2, 8),
        Some(letter) if b"abfnrtv\"'\\?`".contains(letter) => (0, 10),
        _ => return Err(start),
    };
    let end = start + 1 + digits;
    let read = run(&text[..end.min(text.len())], start + 1, |byte| char::from(*byte).is_digit(radix));
    if read == end { Ok(end) } else { Err(read) }
}

/// The content of a string or bytes token. That of a string is UTF-8.
pub(super) fn unquote(token: &Token) -> Result<Vec<u8>, &'static str> {
    let quoted = token.text.trim_start_matches(char::is_alphabetic);
    let is_raw = token.text[..token.text.len() - quoted.len()].contains(['r', 'R']);
    let fence = if quoted.starts_with("'''") || quoted.starts_with("\"\"\"") { 3 } else { 1 };
    let text = quoted[fence..quoted.len() - fence].replace("\r\n", "\n").replace('\r', "\n");
    let (mut content, mut rest) = (Vec::new(), text.as_str());
    while let Some((plain, escaped)) = rest.split_once('\\').filter(|_| !is_raw) {
        content.extend(plain.bytes());
        let (sequence, after) = escaped.split_at(escape_end(escaped.as_bytes(), 0).unwrap_or(0));
        rest = after;
        let code = match sequence.as_bytes() {
            [b'u' | b'U', ..] if token.class == Class::Bytes => None,
            [b'0'..=b'3', ..] => u32::from_str_radix(sequence, 8).ok(),
            [letter] => {
                Some("abfnrtv".find(sequence).map_or(*letter, |at| b"\x07\x08\x0c\n\r\t\x0b"[at]).into())
            }
            _ => sequence.get(1..).and_then(|digits| u32::from_str_radix(digits, 16).ok()),
        };
        let code = code.ok_or("unable to unescape string")?;
        match token.class {
            Class::Bytes => content.push(code as u8),
            _ => {
                content.extend(char::from_u32(code).ok_or("invalid unicode code point")?.to_string().bytes())
            }
        }
    }
    content.extend(rest.bytes());
    Ok(content)
}
