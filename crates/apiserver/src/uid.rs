//! The identity of an object, a token or a review.

/// A random UUID.
pub(crate) fn new_uid() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}
