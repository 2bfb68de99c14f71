//! JSON Web Tokens, signed with ES256.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING as SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use shakedown_objects::{Value, json, object};

pub(crate) const ALGORITHM: &str = "ES256";
const HAS_RANDOMNESS: &str = "the system provides random numbers";

pub(crate) struct Key {
    pair: EcdsaKeyPair,
    pub pkcs8: Vec<u8>,
}

impl Key {
    pub fn generate() -> Self {
        let document = EcdsaKeyPair::generate_pkcs8(&SIGNING, &SystemRandom::new()).expect(HAS_RANDOMNESS);
        Key::read(document.as_ref()).expect("a fresh key is well-formed")
    }

    pub fn read(pkcs8: &[u8]) -> Option<Self> {
        let pair = EcdsaKeyPair::from_pkcs8(&SIGNING, pkcs8, &SystemRandom::new()).ok()?;
        Some(Key { pair, pkcs8: pkcs8.to_vec() })
    }

    pub fn sign(&self, claims: &Value) -> String {
        let header = object! { "alg" => ALGORITHM, "kid" => self.id() };
        let signed = [&header, claims].map(|part| BASE64.encode(json::to_bytes(part))).join(".");
        let signature = self.pair.sign(&SystemRandom::new(), signed.as_bytes()).expect(HAS_RANDOMNESS);
        format!("{signed}.{}", BASE64.encode(signature))
    }

    /// The claims of a token that this key signed.
    pub fn verify(&self, token: &str) -> Option<Value> {
        let (signed, signature) = token.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, self.pair.public_key());
        key.verify(signed.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        json::parse(&BASE64.decode(signed.split_once('.')?.1).ok()?).ok()
    }

    /// The public half, as a JSON Web Key.
    pub fn public(&self) -> Value {
        // One byte says that the point is not compressed, and its coordinates follow.
        let (x, y) = self.pair.public_key().as_ref()[1..].split_at(32);
        object! {
            "use" => "sig", "kty" => "EC", "crv" => "P-256", "alg" => ALGORITHM, "kid" => self.id(),
            "x" => BASE64.encode(x), "y" => BASE64.encode(y),
        }
    }

    fn id(&self) -> String {
        BASE64.encode(digest(&SHA256, self.pair.public_key().as_ref()))
    }
}
