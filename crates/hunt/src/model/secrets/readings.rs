//! What a text may spell.
//!
//! Programs write bytes in two ways: with an escape for single characters, or as a run of digits in some base. Taking
//! off one such layer gives another reading of the text, and layers may be stacked in any order.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use regex::bytes::{Captures, Regex};

/// Enough for a password in base64, in JSON, in base64, in a quotation.
const MOST_LAYERS: usize = 4;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?<units>(?:\\u[[:xdigit:]]{4})+)",
        r"(?:\\U|\\u\{|&\#[xX])(?<point>[[:xdigit:]]{1,8})[};]?",
        r"&\#(?<decimal>[0-9]{1,7});",
        r"(?:\\x|%)(?<byte>[[:xdigit:]]{2})",
        r"\\(?<octal>[0-3][0-7]{2})",
        r"(?<named>\\[[:punct:]nrt]|&(?:amp|lt|gt|quot|apos);|'')",
    ];
    Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the pattern is valid")
});

type Decode = fn(&[u8]) -> Vec<Vec<u8>>;

/// Each finds a run of digits, and gives its bytes for each digit at which the run may really begin.
static BASES: LazyLock<[(Regex, Decode); 3]> = LazyLock::new(|| {
    let run = |pattern: &str| Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid");
    [
        (run(r"[\w+/-]{3,}=*"), from_base64 as Decode),
        (run(r"(?:[[:xdigit:]]{2}[: ]?){2,}[[:xdigit:]]?"), from_hexadecimal),
        (run(r"[0-9]{1,3}(?:,? ?\b[0-9]{1,3}\b)+"), from_decimal),
    ]
});

pub(super) struct Reading<'a> {
    pub bytes: &'a [u8],
    /// The reading that this one was made from, and where in it each byte is spelled.
    source: Option<(&'a Reading<'a>, Spelling)>,
}

enum Spelling {
    Run(Range<usize>),
    /// Where each byte starts, and then the end.
    Starts(Vec<usize>),
}

impl Reading<'_> {
    /// Whether it is all of one run of digits.
    pub fn is_a_run(&self) -> bool {
        matches!(self.source, Some((_, Spelling::Run(_))))
    }

    /// The part of the original text that spells some of its bytes.
    pub fn origin(&self, part: Range<usize>) -> Range<usize> {
        match &self.source {
            None => part,
            Some((source, Spelling::Run(run))) => source.origin(run.clone()),
            Some((source, Spelling::Starts(starts))) => {
                let end = starts[part.end..].iter().find(|start| **start > starts[part.end - 1]);
                source.origin(starts[part.start]..*end.expect("the last start is the end"))
            }
        }
    }

    fn visit(&self, layers: usize, visitor: &mut dyn FnMut(&Reading)) {
        visitor(self);
        // Most runs are ordinary words, whose bytes are noise with no layer beneath.
        if layers == 0 || self.is_a_run() && !is_text(self.bytes) {
            return;
        }
        let mut peel = |bytes: &[u8], spelling| {
            Reading { bytes, source: Some((self, spelling)) }.visit(layers - 1, visitor);
        };
        if let Some((bytes, starts)) = unescaped(self.bytes) {
            // Its runs are whole, and those of the escaped text are only parts of them.
            return peel(&bytes, Spelling::Starts(starts));
        }
        for (pattern, decode) in &*BASES {
            for run in pattern.find_iter(self.bytes) {
                decode(run.as_bytes()).iter().for_each(|bytes| peel(bytes, Spelling::Run(run.range())));
            }
        }
    }
}

/// Shows `visitor` the text itself, and then all that it may spell.
pub(super) fn for_each(text: &[u8], mut visitor: impl FnMut(&Reading)) {
    Reading { bytes: text, source: None }.visit(MOST_LAYERS, &mut visitor);
}

pub(super) fn is_text(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|text| text.chars().all(|it| it.is_whitespace() || !it.is_control()))
}

/// `None` if it has no escapes.
fn unescaped(text: &[u8]) -> Option<(Vec<u8>, Vec<usize>)> {
    let (mut bytes, mut starts, mut copied) = (Vec::new(), Vec::new(), 0);
    for escape in ESCAPE.captures_iter(text) {
        let place = escape.get_match().range();
        bytes.extend(&text[copied..place.start]);
        starts.extend(copied..place.start);
        bytes.extend(meaning(&escape));
        starts.resize(bytes.len(), place.start);
        copied = place.end;
    }
    (copied > 0).then(|| {
        bytes.extend(&text[copied..]);
        starts.extend(copied..=text.len());
        (bytes, starts)
    })
}

fn number(digits: &[u8], base: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, base).ok()
}

fn meaning(escape: &Captures) -> Vec<u8> {
    let part = |name: &str, base| number(escape.name(name)?.as_bytes(), base);
    if let Some(units) = escape.name("units") {
        let units = units.as_bytes().chunks(r"\u0000".len()).filter_map(|unit| number(&unit[2..], 16));
        return String::from_utf16_lossy(&Vec::from_iter(units.map(|unit| unit as u16))).into_bytes();
    }
    if let Some(point) = part("point", 16).or(part("decimal", 10)) {
        return char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().into_bytes();
    }
    vec![match (part("byte", 16).or(part("octal", 8)), &escape[0]) {
        (Some(byte), _) => byte as u8,
        (_, br"\n") => b'\n',
        (_, br"\r") => b'\r',
        (_, br"\t") => b'\t',
        (_, b"&amp;") => b'&',
        (_, b"&lt;") => b'<',
        (_, b"&gt;") => b'>',
        (_, b"&quot;") => b'"',
        (_, b"&apos;") => b'\'',
        (_, marked) => marked[1],
    }]
}

fn from_base64(run: &[u8]) -> Vec<Vec<u8>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::RequireNone),
    );
    let standard = |digit: &u8| match digit {
        b'=' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        digit => Some(*digit),
    };
    let digits = Vec::from_iter(run.iter().filter_map(standard));
    let from = |start: usize| {
        let digits = digits.get(start..).filter(|digits| digits.len() > 2)?;
        LENIENT.decode(&digits[..digits.len() - usize::from(digits.len() % 4 == 1)]).ok()
    };
    (0..4).filter_map(from).collect()
}

fn from_hexadecimal(run: &[u8]) -> Vec<Vec<u8>> {
    let digits = Vec::from_iter(run.iter().copied().filter(u8::is_ascii_hexdigit));
    let from =
        |start: usize| digits[start..].chunks_exact(2).filter_map(|pair| Some(number(pair, 16)? as u8));
    (0..2).map(|start| from(start).collect()).collect()
}

/// Go, Rust and Java print a slice of bytes so.
fn from_decimal(run: &[u8]) -> Vec<Vec<u8>> {
    vec![
        run.split(|byte| !byte.is_ascii_digit())
            .filter_map(|digits| Some(number(digits, 10)? as u8))
            .collect(),
    ]
}
