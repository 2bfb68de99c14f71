//! Choosing what to send from the `Accept` header.

use bytes::Bytes;
use http::Request;
use shakedown_objects::builtin::Type;
use shakedown_objects::route::Verb;
use shakedown_objects::{Value, json, object, protobuf, yaml};

use super::header;
use crate::error::{ApiError, Result};

const STREAMS: [&str; 2] =
    ["application/json;stream=watch", "application/vnd.kubernetes.protobuf;stream=watch"];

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
    MetadataList(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Media {
    pub encoding: Encoding,
    pub view: View,
}

impl Media {
    /// The first acceptable type, in order of preference, that a resource can be served in.
    pub fn negotiate(request: &Request<Bytes>, is_builtin: bool, verb: Verb) -> Result<Media> {
        let all = Encoding::offered(true);
        if is_builtin {
            let streams = STREAMS.into_iter().filter(|_| matches!(verb, Verb::List | Verb::Watch));
            Media::check_known(
                request,
                &all.iter().map(|encoding| encoding.name()).chain(streams).collect::<Vec<_>>(),
            )?;
        }
        let clauses = Clause::ranked(request);
        match clauses.iter().find_map(|clause| clause.media(is_builtin)) {
            Some(media) if verb == Verb::Watch && media.encoding == Encoding::Yaml => {
                Err(not_acceptable(&STREAMS.join(", ")))
            }
            Some(media) => Ok(media),
            None => {
                let lacks_only_protobuf = clauses.iter().any(|clause| clause.media(true).is_some());
                Err(not_acceptable(&Encoding::names(Encoding::offered(!lacks_only_protobuf))))
            }
        }
    }

    /// For an answer that has no views, such as a `Status` or discovery.
    pub fn plain(request: &Request<Bytes>) -> Result<Encoding> {
        let clauses = Clause::ranked(request);
        let whole =
            clauses.iter().filter_map(|clause| clause.media(true)).find(|media| media.view == View::Whole);
        whole
            .map(|media| media.encoding)
            .ok_or_else(|| not_acceptable(&Encoding::names(Encoding::offered(true))))
    }

    /// The real server's router turns away types that it has never heard of, in words of its own.
    pub fn check_known(request: &Request<Bytes>, known: &[&str]) -> Result<()> {
        if Clause::ranked(request).iter().any(|clause| clause.range == "*/*" || known.contains(&clause.range))
        {
            return Ok(());
        }
        let message = format!("406: Not Acceptable\n\nAvailable representations: {}", known.join(", "));
        Err(ApiError::new(406, "NotAcceptable", message).with_details(object! {}))
    }

    /// The version of aggregated discovery that the request prefers to the plain kind, if it does.
    pub fn aggregated_discovery(request: &Request<Bytes>) -> Option<Encoding> {
        Clause::ranked(request).iter().find_map(|clause| {
            let encoding = *Encoding::offered(true).iter().find(|encoding| clause.covers(**encoding))?;
            match (clause.parameter("as"), clause.parameter("g"), clause.parameter("v")) {
                ("APIGroupDiscoveryList", "apidiscovery.k8s.io", "v2") => Some(Some(encoding)),
                ("", "", "") => Some(None),
                _ => None,
            }
        })?
    }
}

fn not_acceptable(offered: &str) -> ApiError {
    ApiError::new(
        406,
        "NotAcceptable",
        format_args!("only the following media types are accepted: {offered}"),
    )
}

/// One entry of an `Accept` header.
struct Clause<'a> {
    range: &'a str,
    parameters: &'a str,
}

impl<'a> Clause<'a> {
    fn ranked(request: &'a Request<Bytes>) -> Vec<Self> {
        let accept = Some(header(request, "accept")).filter(|accept| !accept.is_empty()).unwrap_or("*/*");
        let mut clauses: Vec<_> = accept
            .split(',')
            .map(|clause| clause.split_once(';').unwrap_or((clause, "")))
            .map(|(range, parameters)| Clause { range: range.trim(), parameters })
            .collect();
        let quality = |clause: &Clause| match clause.parameter("q") {
            "" => 1.0,
            given => given.parse().unwrap_or(0.0f32),
        };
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

    fn media(&self, with_protobuf: bool) -> Option<Media> {
        if !matches!(self.parameter("stream"), "" | "watch") || !matches!(self.parameter("sv"), "" | "v1") {
            return None;
        }
        let group_and_version = (self.parameter("g"), self.parameter("v"));
        let version = match group_and_version {
            ("meta.k8s.io", "v1") => Some("meta.k8s.io/v1"),
            ("meta.k8s.io", "v1beta1") => Some("meta.k8s.io/v1beta1"),
            _ => None,
        };
        let (view, with_protobuf) = match self.parameter("as") {
            "" if group_and_version == ("", "") => (View::Whole, with_protobuf),
            "Table" => (View::Table(version?), false),
            "PartialObjectMetadata" => (View::Metadata(version?), true),
            "PartialObjectMetadataList" => (View::MetadataList(version?), true),
            _ => return None,
        };
        let encoding = *Encoding::offered(with_protobuf).iter().find(|encoding| self.covers(**encoding))?;
        Some(Media { encoding, view })
    }
}
