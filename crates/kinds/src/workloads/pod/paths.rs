//! Paths within a volume.

use crate::field::Field;
use crate::platform::storage_drivers::validate_no_backsteps;

/// A path that stays below the place where it starts.
pub(super) fn validate_descending_path(path: &Field) {
    if path.text().starts_with('/') {
        path.invalid("must be a relative path");
    }
    validate_no_backsteps(path);
}

/// The place of a file in a volume, where the kubelet keeps names that start with two dots for itself.
pub(super) fn validate_file_path(path: &Field) {
    path.require();
    validate_descending_path(path);
    if path.text().starts_with("..") && !path.text().starts_with("../") {
        path.invalid("must not start with '..'");
    }
}
