//! A minor version of Kubernetes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Value;

/// A version of Kubernetes that a cluster can answer as. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kubernetes {
    minor: u8,
    patch: u8,
}

impl Kubernetes {
    pub const V1_34: Self = Kubernetes { minor: 34, patch: 3 };
    pub const V1_35: Self = Kubernetes { minor: 35, patch: 12 };
    pub const V1_36: Self = Kubernetes { minor: 36, patch: 8 };
    pub const V1_37: Self = Kubernetes { minor: 37, patch: 3 };

    /// From the oldest, with none left out.
    pub const ALL: &[Self] = &[Self::V1_34, Self::V1_35, Self::V1_36, Self::V1_37];
    pub const OLDEST: Self = Self::ALL[0];
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    pub const fn minor(self) -> u8 {
        self.minor
    }

    /// The patch release whose answers are imitated, as in `1.37.3`.
    pub fn release(self) -> String {
        format!("{self}.{}", self.patch)
    }
}

impl Default for Kubernetes {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}

/// Reads `1.36`, and also `v1.36.2` and `1.36.x`, as envtest's versions are written.
impl FromStr for Kubernetes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_patch = |patch: &str| patch == "x" || patch.parse::<u16>().is_ok();
        let is_named = |known: &&Self| {
            let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix(&known.to_string());
            rest.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('.').is_some_and(is_patch))
        };
        Self::ALL.iter().find(is_named).copied().ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(Self::to_string).collect();
            format!("{text:?} is not a known version of Kubernetes; the known ones are {}", known.join(", "))
        })
    }
}

impl Serialize for Kubernetes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Kubernetes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // YAML reads `1.36` without quotes as a number.
        let value = Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_as_people_write_it() {
        for text in ["1.36", "v1.36", "1.36.0", "v1.36.x"] {
            assert_eq!(text.parse(), Ok(Kubernetes::V1_36));
        }
        assert_eq!(serde_json::from_str::<Kubernetes>("1.35").unwrap(), Kubernetes::V1_35);
        for text in ["1.3", "1.360", "1.33", "1.36.", "36", ""] {
            let error = text.parse::<Kubernetes>().unwrap_err();
            assert!(error.contains("the known ones are 1.34, 1.35, 1.36, 1.37"), "{error}");
        }
    }
}
