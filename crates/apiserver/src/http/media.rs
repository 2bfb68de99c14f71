//! Choosing what to send from the `Accept` header.

use bytes::Bytes;
use http::Request;
use shakedown_objects::builtin::Type;
use shakedown_objects::route::Verb;
use shakedown_objects::{Value, json, object, protobuf, yaml};

use super::header;
use crate::error::{ApiError, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Json,
    Yaml,
    Protobuf,
}

impl Encoding {
    pub fn offered(with_protobuf: bool) -> &'static [Encoding] {
        &[Encoding::Json, Encoding::Yaml, Encoding::Protobuf][..2 + usize::from(with_protobuf)]
    }

    pub fn names(encodings: &[Encoding]) -> String {
        encodings.iter().map(|encoding| encoding.name()).collect::<Vec<_>>().join(", ")
    }

    pub fn name(self) -> &'static str {
        match self {
            Encoding::Json => "application/json",
            Encoding::Yaml => "application/yaml",
            Encoding::Protobuf => "application/vnd.kubernetes.protobuf",
        }
    }

    /// Encodes an object that names its own type. One that has no protobuf form is sent as JSON.
    pub fn encode(self, object: &Value) -> (Encoding, Vec<u8>) {
        if self == Encoding::Yaml {
            return (self, yaml::to_string(object).into_bytes());
        }
        if self == Encoding::Protobuf
            && let Some(go_type) = Type::of(object.api_version(), object.kind())
        {
            return (self, protobuf::encode(go_type, object));
        }
        let mut bytes = json::to_bytes(object);
        bytes.push(b'\n');
        (Encoding::Json, bytes)
    }
}

/// What is shown of the objects. The views name the `meta.k8s.io` version that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Whole,
    Table(&'static str),
    Metadata(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Media {
    pub encoding: Encoding,
    pub view: View,
}

impl Media {
    pub const JSON: Media = Media { encoding: Encoding::Json, view: View::Whole };

    /// The first acceptable type, in order of preference, that can be served.
    pub fn negotiate(request: &Request<Bytes>, with_protobuf: bool, verb: Verb) -> Result<Media> {
        let accept = header(request, "accept");
        if accept.is_empty() {
            return Ok(Media::JSON);
        }
        let clauses = Clause::ranked(accept);
        clauses.iter().find_map(|clause| clause.media(with_protobuf, verb)).ok_or_else(|| {
            let offered = Encoding::offered(with_protobuf);
            let names = Encoding::names(offered);
            // The real router turns away types that it has never heard of, in words of its own.
            if with_protobuf
                && !clauses.iter().any(|clause| offered.iter().any(|known| clause.covers(*known)))
            {
                let message = format!("406: Not Acceptable\n\nAvailable representations: {names}");
                return ApiError::new(406, "NotAcceptable", message).with_details(object! {});
            }
            ApiError::new(
                406,
                "NotAcceptable",
                format_args!("only the following media types are accepted: {names}"),
            )
        })
    }

    /// The version of aggregated discovery that the request prefers to the plain kind, if it does.
    pub fn aggregated_discovery(request: &Request<Bytes>) -> Option<Encoding> {
        Clause::ranked(header(request, "accept")).iter().find_map(|clause| {
            let encoding = *Encoding::offered(true).iter().find(|encoding| clause.covers(**encoding))?;
            match (clause.parameter("as"), clause.parameter("g"), clause.parameter("v")) {
                ("APIGroupDiscoveryList", "apidiscovery.k8s.io", "v2") => Some(Some(encoding)),
                ("", "", "") => Some(None),
                _ => None,
            }
        })?
    }
}

/// One entry of an `Accept` header.
struct Clause<'a> {
    range: &'a str,
    parameters: &'a str,
}

impl<'a> Clause<'a> {
    fn ranked(accept: &'a str) -> Vec<Self> {
        let mut clauses: Vec<_> = accept
            .split(',')
            .map(|clause| clause.split_once(';').unwrap_or((clause, "")))
            .map(|(range, parameters)| Clause { range: range.trim(), parameters })
            .collect();
        let quality = |clause: &Clause| clause.parameter("q").parse().unwrap_or(1.0f32);
        let wildcards = |clause: &Clause| clause.range.matches('*').count();
        clauses.sort_by(|left, right| {
            quality(right).total_cmp(&quality(left)).then(wildcards(left).cmp(&wildcards(right)))
        });
        clauses
    }

    fn parameter(&self, name: &str) -> &'a str {
        let mut pairs = self.parameters.split(';').filter_map(|pair| pair.split_once('='));
        pairs.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim())
    }

    fn covers(&self, encoding: Encoding) -> bool {
        matches!(self.range, "*" | "*/*" | "application/*") || self.range == encoding.name()
    }

    fn media(&self, with_protobuf: bool, verb: Verb) -> Option<Media> {
        let version = match (self.parameter("g"), self.parameter("v")) {
            ("meta.k8s.io", "v1") => Some("meta.k8s.io/v1"),
            ("meta.k8s.io", "v1beta1") => Some("meta.k8s.io/v1beta1"),
            _ => None,
        };
        let (view, with_protobuf) = match self.parameter("as") {
            "" => (View::Whole, with_protobuf),
            "Table" => (View::Table(version?), false),
            "PartialObjectMetadata" | "PartialObjectMetadataList" => (View::Metadata(version?), true),
            _ => return None,
        };
        let streams = |encoding: Encoding| verb != Verb::Watch || encoding != Encoding::Yaml;
        let offered = Encoding::offered(with_protobuf).iter().copied();
        let encoding = offered.into_iter().find(|encoding| self.covers(*encoding) && streams(*encoding))?;
        Some(Media { encoding, view })
    }
}
