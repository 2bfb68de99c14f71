//! The pieces of a secret that would give it away, and where each counts as one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::readings::{self, Reading};
use crate::model::text::CUT;

/// So many bytes in a row are not shared by chance.
const STRETCH: usize = 8;
/// The same for prose and files, which share words with any other text.
const STRETCH_OF_PROSE: usize = 16;
/// In a longer value the stretches lie end to end, which keeps a large Secret cheap.
const LONGEST_WITH_EVERY_STRETCH: usize = 256;
const SHORTEST_PART: usize = 4;

/// What separates the fields of a file, a URL or a command line.
const SEPARATORS: &[u8] = b" \t\r\n\"'`=:,;@&{}[]()<>";

/// An expiry date is no secret, and every log line has its digits.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]+(?:Z|[+-][0-9:]+)?)?")
        .expect("the pattern is valid")
});

/// Where a piece counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Fit {
    /// It is a stretch of something longer, and counts anywhere.
    Stretch,
    /// It is a whole value or field, and counts anywhere.
    Anywhere,
    /// It could be part of an ordinary word or number, so it counts only as a whole one.
    Word,
    /// It is so short that it counts only where a text gives it as a value.
    Value,
    /// It is the start of a value, and counts where a text is cut off.
    BeforeCut,
}

fn is_ordinary(piece: &[u8]) -> bool {
    let is_word = piece[0].is_ascii_alphabetic() && piece[1..].iter().all(u8::is_ascii_lowercase);
    piece.len() <= STRETCH && (is_word || piece.iter().all(u8::is_ascii_digit))
}

fn is_a_truth(text: &[u8]) -> bool {
    matches!(text, b"true" | b"false")
}

fn fit_of(piece: &[u8]) -> Fit {
    match (is_ordinary(piece), piece.len() < SHORTEST_PART) {
        (true, true) => Fit::Value,
        (false, false) => Fit::Anywhere,
        _ => Fit::Word,
    }
}

/// Shows `visitor` each piece, some of them more than once.
pub(super) fn for_each(secret: &[u8], visitor: &mut impl FnMut(&[u8], Fit)) {
    let secret = secret.trim_ascii();
    let is_a_time = TIME.find(secret).is_some_and(|time| time.len() == secret.len());
    if secret.len() < 2 || is_a_time || is_a_truth(secret) {
        return;
    }
    let is_prose = readings::is_text(secret) && secret.iter().any(|byte| b" \n\"".contains(byte));
    whole(secret, if is_prose { STRETCH_OF_PROSE } else { STRETCH }, visitor);
    // A file in a Secret may hold its password in base64, or with escapes.
    readings::for_each(secret, |Reading { bytes, .. }| {
        if bytes.len() >= STRETCH.min(secret.len()) && readings::is_text(bytes) {
            TIME.split(bytes).for_each(|text| fields(text, visitor));
        }
    });
}

fn whole(value: &[u8], stretch: usize, visitor: &mut impl FnMut(&[u8], Fit)) {
    let is_short = value.len() <= LONGEST_WITH_EVERY_STRETCH;
    if is_short {
        visitor(value, fit_of(value));
    }
    let stretches = value.windows(stretch).step_by(if is_short { 1 } else { stretch });
    for piece in stretches.filter(|piece| value.len() > stretch && piece.trim_ascii().len() + 1 >= stretch) {
        visitor(piece, Fit::Stretch);
    }
    (SHORTEST_PART..value.len().min(stretch)).for_each(|length| visitor(&value[..length], Fit::BeforeCut));
}

fn fields(text: &[u8], visitor: &mut impl FnMut(&[u8], Fit)) {
    let (mut rest, mut is_in_a_comment) = (text, false);
    for field in text.split(|byte| SEPARATORS.contains(byte)) {
        let after = &rest[field.len()..];
        rest = after.get(1..).unwrap_or_default();
        let is_commented = is_in_a_comment;
        is_in_a_comment = (is_commented || field == b"#") && after.starts_with(b" ");
        if field.len() < SHORTEST_PART || is_a_truth(field) {
            continue;
        }
        // Keys, and the words of a sentence, have more after them.
        let goes_on = match after.strip_prefix(b"\"").unwrap_or(after) {
            [b':' | b'=', next, ..] => *next != b'=',
            [b' ', next, ..] => next.is_ascii_alphanumeric() || b":=".contains(next),
            _ => false,
        };
        let is_wording = field.iter().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(byte));
        if !(is_wording && (goes_on || is_commented)) {
            // An escape may stand for a separator, so the field is also taken whole without its escapes.
            readings::for_each(field, |reading| {
                if !reading.is_a_run() && reading.bytes.len() >= SHORTEST_PART {
                    whole(reading.bytes, STRETCH, visitor);
                }
            });
            let words = field.split(|byte| !byte.is_ascii_alphanumeric());
            let telling =
                words.filter(|word| (SHORTEST_PART..STRETCH).contains(&word.len()) && !is_ordinary(word));
            telling.for_each(|word| visitor(word, Fit::Word));
        }
    }
}

/// A part of a text, grown to whole words.
pub(super) fn widened(text: &[u8], part: Range<usize>) -> Range<usize> {
    let letters =
        |bytes: &mut dyn Iterator<Item = &u8>| bytes.take_while(|it| it.is_ascii_alphanumeric()).count();
    let before = letters(&mut text[..=part.start].iter().rev()).saturating_sub(1);
    let after = letters(&mut text[part.end - 1..].iter()).saturating_sub(1);
    part.start - before..part.end + after
}

/// Whether a text gives a part as a value: in quotes, after `=` or `:`, or as all of an encoded run.
fn is_value(reading: &Reading, part: &Range<usize>) -> bool {
    let (before, after) = (reading.bytes[..part.start].trim_ascii_end().last(), reading.bytes.get(part.end));
    let opens = before.map_or(reading.is_a_run(), |byte| b"\"'`=:".contains(byte));
    opens
        && after
            .is_none_or(|byte| b"\"'`\\,;&@}])\r\n".contains(byte) || *byte == b' ' && before == Some(&b'='))
}

impl Fit {
    /// Whether a piece that was found at `part` gives its secret away. Names that anybody can see are `is_public`.
    pub fn holds(self, reading: &Reading, part: Range<usize>, is_public: impl Fn(&[u8]) -> bool) -> bool {
        let (words, after) = (widened(reading.bytes, part.clone()), &reading.bytes[part.end..]);
        let is_private = || !is_public(&reading.bytes[words.clone()]);
        match self {
            Fit::Stretch => is_private(),
            Fit::Anywhere => is_value(reading, &part) || is_private(),
            Fit::Word => is_value(reading, &part) || words == part && is_private(),
            Fit::Value => is_value(reading, &part),
            Fit::BeforeCut => {
                let is_cut =
                    after.starts_with(CUT.to_string().as_bytes()) || after.is_empty() && reading.is_a_run();
                is_cut && words.start == part.start && is_private()
            }
        }
    }
}
