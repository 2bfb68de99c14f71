//! Protobuf's wire format, without any types.

use super::Error;
use crate::nesting::deeper;

const VARINT: u8 = 0;
const FIXED64: u8 = 1;
const DELIMITED: u8 = 2;
const FIXED32: u8 = 5;

/// Appends numbered fields to a buffer.
pub struct Writer<'a>(pub &'a mut Vec<u8>);

impl Writer<'_> {
    /// An `int32`, an `int64` or a `bool`.
    pub fn integer(&mut self, number: u32, integer: i64) {
        self.tag(number, VARINT);
        self.varint(integer as u64);
    }

    pub fn double(&mut self, number: u32, double: f64) {
        self.tag(number, FIXED64);
        self.0.extend(double.to_le_bytes());
    }

    /// Bytes, a string, or a message that is encoded already.
    pub fn bytes(&mut self, number: u32, bytes: impl AsRef<[u8]>) {
        self.tag(number, DELIMITED);
        self.varint(bytes.as_ref().len() as u64);
        self.0.extend_from_slice(bytes.as_ref());
    }

    pub fn message(&mut self, number: u32, write_fields: impl FnOnce(&mut Self)) {
        self.tag(number, DELIMITED);
        // Most lengths take one byte. A longer one is written after the message, and then moved before it.
        self.0.push(0);
        let start = self.0.len();
        deeper(|| write_fields(self));
        let end = self.0.len();
        if end - start < 0x80 {
            self.0[start - 1] = (end - start) as u8;
            return;
        }
        self.0[start - 1] = (end - start) as u8 | 0x80;
        self.varint((end - start) as u64 >> 7);
        let length_bytes = self.0.len() - end;
        self.0[start..].rotate_right(length_bytes);
    }

    fn tag(&mut self, number: u32, wire_type: u8) {
        self.varint(u64::from(number) << 3 | u64::from(wire_type));
    }

    fn varint(&mut self, mut bits: u64) {
        while bits >= 0x80 {
            self.0.push(bits as u8 | 0x80);
            bits >>= 7;
        }
        self.0.push(bits as u8);
    }
}

/// What a field holds, before its type gives it a meaning.
#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    Delimited(&'a [u8]),
    Fixed32,
}

impl<'a> Payload<'a> {
    pub fn integer(self) -> Result<i64, Error> {
        if let Payload::Varint(bits) = self { Ok(bits as i64) } else { Err(Error::WrongWireType) }
    }

    pub fn double(self) -> Result<f64, Error> {
        if let Payload::Fixed64(bits) = self { Ok(f64::from_bits(bits)) } else { Err(Error::WrongWireType) }
    }

    pub fn bytes(self) -> Result<&'a [u8], Error> {
        if let Payload::Delimited(bytes) = self { Ok(bytes) } else { Err(Error::WrongWireType) }
    }

    /// As in Go's JSON, what is not UTF-8 is replaced.
    pub fn text(self) -> Result<crate::Str, Error> {
        Ok(String::from_utf8_lossy(self.bytes()?).into())
    }
}

/// The unread rest of a message.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn field(&mut self) -> Result<Option<(u32, Payload<'a>)>, Error> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let tag = self.varint()?;
        let number =
            u32::try_from(tag >> 3).ok().filter(|number| *number > 0).ok_or(Error::IllegalTag(tag))?;
        let payload = match tag as u8 & 7 {
            VARINT => Payload::Varint(self.varint()?),
            FIXED64 => {
                Payload::Fixed64(u64::from_le_bytes(self.take(8)?.try_into().expect("eight were taken")))
            }
            DELIMITED => {
                let length = self.varint()?;
                Payload::Delimited(self.take(length)?)
            }
            FIXED32 => self.take(4).map(|_| Payload::Fixed32)?,
            _ => return Err(Error::IllegalTag(tag)),
        };
        Ok(Some((number, payload)))
    }

    /// The fields numbered from 1 to `N`. Of a repeated one, the last wins.
    pub fn first_fields<const N: usize>(mut self) -> Result<[Option<Payload<'a>>; N], Error> {
        let mut fields = [None; N];
        while let Some((number, payload)) = self.field()? {
            if let Some(field) = fields.get_mut(number as usize - 1) {
                *field = Some(payload);
            }
        }
        Ok(fields)
    }

    pub fn varint(&mut self) -> Result<u64, Error> {
        let mut bits = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            bits |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(bits);
            }
        }
        Err(Error::Overflow)
    }

    fn take(&mut self, length: u64) -> Result<&'a [u8], Error> {
        let length = usize::try_from(length).map_err(|_| Error::Truncated)?;
        self.0.split_off(..length).ok_or(Error::Truncated)
    }
}
