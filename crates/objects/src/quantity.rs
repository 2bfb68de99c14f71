//! Amounts such as `500m` and `1.5Gi`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Neg, Sub};
use std::str::FromStr;

/// A number that remembers its notation. Equality and order look at the amount alone.
///
/// It is exact to a billionth and to 36 significant digits, beyond which it rounds away from zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    /// Without trailing zeros, so that equal amounts are held alike.
    digits: i128,
    /// The power of ten by which `digits` is multiplied.
    exponent: i64,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Scientific,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")]
    Format,
    #[error("unable to parse numeric part of quantity")]
    Number,
    #[error("unable to parse quantity's suffix")]
    Suffix,
}

const PRECISION: i64 = 36;
const SMALLEST_EXPONENT: i64 = -9;
/// In steps of a thousand, from [`SMALLEST_EXPONENT`].
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

impl Quantity {
    pub fn is_zero(&self) -> bool {
        self.digits == 0
    }

    /// -1, 0 or 1.
    pub fn sign(&self) -> i64 {
        self.digits.signum() as i64
    }

    /// Whether the amount is whole and fits in an `i64`.
    pub fn is_integer(&self) -> bool {
        self.exponent >= 0 && i64::try_from(self.in_units_of(0)).is_ok()
    }

    /// The amount, rounded away from zero. It saturates.
    pub fn value(&self) -> i64 {
        saturate(self.in_units_of(0))
    }

    /// The amount in thousandths, rounded away from zero. It saturates.
    pub fn milli_value(&self) -> i64 {
        saturate(self.in_units_of(-3))
    }

    pub fn as_f64(&self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().expect("that is a float's syntax")
    }

    /// What Go writes after reading `text`, or `None` if that is `text` itself.
    pub(crate) fn respell(text: &str) -> Result<Option<String>, Error> {
        let trimmed = text.trim();
        let spelling = Spelling::split(trimmed)?;
        if spelling.passes_for_canonical() {
            return Ok((trimmed != text).then(|| trimmed.to_owned()));
        }
        let written = smol_str::format_smolstr!("{}", spelling.amount()?);
        Ok((written != text).then(|| written.to_string()))
    }

    fn new(mut digits: i128, mut exponent: i64, notation: Notation) -> Self {
        if digits == 0 {
            exponent = 0;
        }
        while digits != 0 && digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        Quantity { digits, exponent, notation }
    }

    /// The least power of ten that exceeds the amount's size.
    fn magnitude(&self) -> i64 {
        self.exponent + self.digits.unsigned_abs().checked_ilog10().map_or(0, |log| i64::from(log) + 1)
    }

    /// How many times 10^`exponent` goes into the amount, rounded away from zero. It saturates.
    fn in_units_of(&self, exponent: i64) -> i128 {
        let shift = self.exponent - exponent;
        let factor = 10i128.saturating_pow(shift.abs().min(39) as u32);
        if shift >= 0 {
            self.digits.saturating_mul(factor)
        } else {
            self.digits / factor + (self.digits % factor).signum()
        }
    }

    /// Drops what is finer than a billionth or than the precision.
    fn rounded(self) -> Self {
        let exponent = self.exponent.max(SMALLEST_EXPONENT).max(self.magnitude() - PRECISION);
        Quantity::new(self.in_units_of(exponent), exponent, self.notation)
    }
}

fn saturate(number: i128) -> i64 {
    number.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// The parts of a quantity's text.
struct Spelling<'a> {
    negative: bool,
    has_digits: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    notation: Notation,
    /// Of two in binary notation, and otherwise of ten.
    power: i64,
}

impl<'a> Spelling<'a> {
    fn split(text: &'a str) -> Result<Self, Error> {
        let unsigned = |text: &'a str| text.strip_prefix(['+', '-']).unwrap_or(text);
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(unsigned(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let after_letters = suffix.trim_start_matches(|letter| "eEinumkKMGTP".contains(letter));
        if text.is_empty() || !digits(unsigned(after_letters)).1.is_empty() {
            return Err(Error::Format);
        }
        let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
        let (notation, power) = if let Some(step) = position(&DECIMAL_SUFFIXES) {
            (Notation::Decimal, SMALLEST_EXPONENT + 3 * step as i64)
        } else if let Some(step) = position(&BINARY_SUFFIXES) {
            (Notation::Binary, 10 * step as i64)
        } else {
            let power = suffix.strip_prefix(['e', 'E']).and_then(|power| power.parse::<i64>().ok());
            // Go truncates the exponent too.
            (Notation::Scientific, i64::from(power.ok_or(Error::Suffix)? as i32))
        };
        let has_digits = !(whole.is_empty() && fraction.is_empty());
        let whole = whole.trim_start_matches('0');
        Ok(Spelling { negative: text.starts_with('-'), has_digits, whole, fraction, notation, power })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        self.whole.bytes().chain(self.fraction.bytes()).map(|digit| digit - b'0')
    }

    /// Whether Go reads this with 64-bit arithmetic, which is when it may keep the text.
    fn is_small(&self) -> bool {
        let (whole, fraction) = (self.whole.len().max(1) as i64, self.fraction.len() as i64);
        match self.notation {
            Notation::Binary => fraction == 0 && whole + self.power * 3 / 10 <= 14,
            _ => whole + fraction <= 18 && self.power - fraction >= SMALLEST_EXPONENT,
        }
    }

    /// Go keeps a text that looks canonical at a glance, even `+1`, `1.500` or `1E3`.
    fn passes_for_canonical(&self) -> bool {
        if !self.is_small() || self.whole.is_empty() {
            return false;
        }
        match self.notation {
            Notation::Binary => self.whole.parse::<u64>().is_ok_and(|number| number % 8 != 0),
            _ => {
                let zeros = self.digits().rev().take_while(|digit| *digit == 0).count();
                (self.power - self.fraction.len() as i64) % 3 == 0 && zeros < 3
            }
        }
    }

    fn amount(&self) -> Result<Quantity, Error> {
        if !self.has_digits && !self.is_small() {
            return Err(Error::Number);
        }
        let mut significant = self.digits().skip_while(|digit| *digit == 0);
        let kept = significant.by_ref().take(PRECISION as usize);
        let mut digits = kept.fold(0, |number, digit| number * 10 + i128::from(digit));
        let exponent = significant.clone().count() as i64 - self.fraction.len() as i64;
        digits += i128::from(significant.any(|digit| digit != 0));

        let size = if self.notation == Notation::Binary {
            let plain = Quantity::new(digits, exponent, Notation::Binary);
            let size = (0..self.power).fold(plain, |size, _| size + size).rounded();
            let size = size.min(Quantity { notation: Notation::Binary, ..i64::MAX.into() });
            let is_fraction = !size.is_zero() && size.magnitude() <= 0;
            Quantity { notation: if is_fraction { Notation::Decimal } else { Notation::Binary }, ..size }
        } else {
            Quantity::new(digits, exponent + self.power, self.notation).rounded()
        };
        Ok(if self.negative { -size } else { size })
    }
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Spelling::split(text)?.amount()
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Self {
        Quantity::new(number.into(), 0, Notation::Decimal)
    }
}

/// The canonical form: no fraction, and the largest suffix that loses nothing.
impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.notation == Notation::Binary && self.exponent >= 0 && self.magnitude() <= PRECISION {
            let whole = self.in_units_of(0);
            if whole.abs() >= 1024 {
                let steps = (whole.trailing_zeros() / 10) as usize;
                let suffix = BINARY_SUFFIXES.get(steps).unwrap_or(&"");
                return write!(formatter, "{}{suffix}", whole >> (10 * steps));
            }
        }
        let zeros = self.exponent.rem_euclid(3);
        let exponent = self.exponent - zeros;
        write!(formatter, "{}{}", self.digits, &"00"[..zeros as usize])?;
        if self.notation == Notation::Scientific && exponent != 0 {
            return write!(formatter, "e{exponent}");
        }
        // Beyond the largest suffix Go writes none, so that `1000E` becomes `1`.
        let step = ((exponent - SMALLEST_EXPONENT) / 3) as usize;
        formatter.write_str(DECIMAL_SUFFIXES.get(step).unwrap_or(&""))
    }
}

/// The sum has the notation of the first term that is not zero.
impl Add for Quantity {
    type Output = Quantity;

    fn add(self, other: Quantity) -> Quantity {
        if self.is_zero() {
            return other;
        }
        let magnitude = self.magnitude().max(other.magnitude());
        let exponent = self.exponent.min(other.exponent).max(magnitude - PRECISION);
        Quantity::new(self.in_units_of(exponent) + other.in_units_of(exponent), exponent, self.notation)
    }
}

impl Sub for Quantity {
    type Output = Quantity;

    fn sub(self, other: Quantity) -> Quantity {
        self + -other
    }
}

impl Neg for Quantity {
    type Output = Quantity;

    fn neg(self) -> Quantity {
        Quantity { digits: -self.digits, ..self }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        // At most one side is scaled up, and if it saturates it is the larger anyway.
        let exponent = self.exponent.min(other.exponent);
        self.in_units_of(exponent).cmp(&other.in_units_of(exponent))
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        (self.digits, self.exponent) == (other.digits, other.exponent)
    }
}

impl Eq for Quantity {}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantity(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn texts_are_written_back_as_go_writes_them() {
        let cases = "0.5>500m 1.5Gi>1536Mi 1000>1k 1024Ki>1Mi 0.5Ki>512 0.0001Ki>102400u 1e-12>1e-9 -0.0>0 \
                     12e4>120e3 0.1n>1n 9Ei>9223372036854775807 1000E>1 1.500>1.500 +1>+1 1E3>1E3 m>0 1.>1.";
        for (text, written) in cases.split(' ').map(|case| case.split_once('>').unwrap()) {
            assert_eq!(Quantity::respell(text).unwrap().as_deref().unwrap_or(text), written);
        }
    }

    #[test]
    fn bad_texts_are_told_apart() {
        for (text, error) in
            [("", Error::Format), ("1x", Error::Format), ("1K", Error::Suffix), ("Ei", Error::Number)]
        {
            assert_eq!(text.parse::<Quantity>(), Err(error), "{text}");
        }
    }

    #[test]
    fn arithmetic_is_exact_and_keeps_the_notation() {
        assert_eq!((quantity("1Gi") + quantity("512Mi")).to_string(), "1536Mi");
        assert_eq!((quantity("0") - quantity("1Ki")).to_string(), "-1Ki");
        assert_eq!((quantity("1E") + quantity("1n") - quantity("1E")).to_string(), "1n");
        assert_eq!(quantity("1000m"), quantity("1"));
        assert!(quantity("1G") < quantity("1Gi") && quantity("-1e2000000000") < quantity("-1n"));
    }

    #[test]
    fn conversions_round_away_from_zero() {
        assert_eq!((quantity("1.1").value(), quantity("-1.1").value()), (2, -2));
        assert_eq!((quantity("1u").milli_value(), quantity("1e99").value()), (1, i64::MAX));
        assert_eq!(quantity("1500m").as_f64(), 1.5);
        assert!(quantity("2k").is_integer() && !quantity("10E").is_integer());
    }
}
