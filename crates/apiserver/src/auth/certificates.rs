//! The user in a client certificate that TLS has verified: CN is the name, and each O a group.

use ring::digest::{SHA256, digest};

use super::CREDENTIAL_ID;
use crate::user::User;

const COMMON_NAME: &[u8] = &[0x55, 4, 3];
const ORGANIZATION: &[u8] = &[0x55, 4, 10];
/// The tag of a certificate's version, which the oldest version leaves out.
const VERSION: u8 = 0xa0;

pub(super) fn user(certificate: &[u8]) -> Option<User> {
    let signed = elements(elements(certificate).next()?.1).next()?.1;
    // Before the subject come the serial number, the algorithm, the issuer and the validity.
    let (_, subject) = elements(signed).skip_while(|(tag, _)| *tag == VERSION).nth(4)?;
    let values = |wanted: &'static [u8]| {
        elements(subject).flat_map(|(_, set)| elements(set)).filter_map(move |(_, attribute)| {
            let mut parts = elements(attribute).map(|(_, contents)| contents);
            parts.next().filter(|identifier| *identifier == wanted)?;
            String::from_utf8(parts.next()?.to_vec()).ok()
        })
    };
    let mut user =
        User::in_groups(&values(COMMON_NAME).last().filter(|name| !name.is_empty())?, values(ORGANIZATION));
    let fingerprint =
        String::from_iter(digest(&SHA256, certificate).as_ref().iter().map(|byte| format!("{byte:02x}")));
    user.extra.insert(CREDENTIAL_ID.to_owned(), vec![format!("X509SHA256={fingerprint}")]);
    Some(user)
}

/// The tag and contents of each DER element, up to the first that is malformed.
fn elements(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, first], rest) = bytes.split_first_chunk()?;
        let (length, rest) = match first {
            0..0x80 => (usize::from(first), rest),
            _ => {
                let (digits, rest) = rest.split_at_checked(usize::from(first - 0x80))?;
                (digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)), rest)
            }
        };
        let (contents, rest) = rest.split_at_checked(length)?;
        bytes = rest;
        Some((tag, contents))
    })
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, DnType, KeyPair};

    #[test]
    fn the_subject_is_read_and_a_cut_certificate_is_nobody() {
        let mut parameters = CertificateParams::default();
        parameters.distinguished_name.push(DnType::CommonName, "ada");
        parameters.distinguished_name.push(DnType::OrganizationName, "builders");
        let certificate = parameters.self_signed(&KeyPair::generate().unwrap()).unwrap();
        let bytes: &[u8] = certificate.der();
        let user = super::user(bytes).unwrap();
        assert_eq!(
            (user.name.as_str(), user.groups.join(" ").as_str()),
            ("ada", "builders system:authenticated")
        );
        assert!((0..bytes.len()).all(|length| super::user(&bytes[..length]).is_none()));
    }
}
