//! Reading the object that a request carries.

use std::collections::HashSet;
use std::fmt::Display;

use bytes::Bytes;
use http::Request;
use shakedown_objects::builtin::Type;
use shakedown_objects::{Value, json, protobuf, quoted, split_api_version, yaml};

use super::{Encoding, content_type};
use crate::error::{ApiError, Result};
use crate::resource::Codec;

/// The real server's limit.
const MAX_BODY_BYTES: usize = 3 << 20;

/// A body that has been parsed, and not yet checked against any type.
pub(crate) struct Parsed<'a> {
    pub value: Value,
    /// The text, if it was JSON, from which the order of the fields can be learned.
    json: Option<&'a [u8]>,
    repeats_a_key: bool,
    yaml_repeats: Vec<(String, usize)>,
}

pub(crate) fn bounded(request: &Request<Bytes>) -> Result<&[u8]> {
    if request.body().len() > MAX_BODY_BYTES {
        let message = format!("Request entity too large: limit is {MAX_BODY_BYTES}");
        return Err(ApiError::new(413, "RequestEntityTooLarge", message));
    }
    Ok(request.body())
}

impl<'a> Parsed<'a> {
    pub fn json(bytes: &'a [u8]) -> Result<Self, String> {
        let mut repeats_a_key = false;
        let value =
            json::parse_observed(bytes, |_, repeated| repeats_a_key |= repeated).map_err(|error| {
                if error.is_eof() { "unexpected end of JSON input".to_owned() } else { error.to_string() }
            })?;
        Ok(Parsed { value, json: Some(bytes), repeats_a_key, yaml_repeats: Vec::new() })
    }

    pub fn yaml(bytes: &[u8]) -> Result<Self, String> {
        // Clients mostly send JSON under YAML's name, and that reads faster.
        if let Ok(Parsed { value, repeats_a_key: false, .. }) = Parsed::json(bytes) {
            return Ok(Parsed::plain(value));
        }
        let text = str::from_utf8(bytes).map_err(|_| "yaml: invalid leading UTF-8 octet")?;
        let documents = yaml::parse_all(text).map_err(|error| format!("yaml: {error}"))?;
        let document = documents.into_iter().next().unwrap_or_default();
        Ok(Parsed { yaml_repeats: document.duplicates, ..Parsed::plain(document.value) })
    }

    fn plain(value: Value) -> Self {
        Parsed { value, json: None, repeats_a_key: false, yaml_repeats: Vec::new() }
    }

    /// What field validation says of the repeated keys, and then of `unknown` ones that a later step found.
    pub fn complaints_then_unknown(&self, unknown: &[String]) -> Vec<String> {
        let of_object = unknown.iter().map(|path| format!("unknown field {}", quoted(path)));
        self.complaints(&[]).into_iter().chain(of_object).collect()
    }

    /// What field validation says of the repeated keys and of `unknown` ones, in the order they were written.
    pub fn complaints(&self, unknown: &[String]) -> Vec<String> {
        let mut complaints = Vec::new();
        if !self.yaml_repeats.is_empty() {
            let repeats = self.yaml_repeats.iter();
            let lines =
                repeats.map(|(key, line)| format!("\n  line {line}: key {} already set in map", quoted(key)));
            complaints.push(format!("yaml: unmarshal errors:{}", lines.collect::<String>()));
        }
        let mut unplaced: HashSet<&str> = unknown.iter().map(String::as_str).collect();
        if let Some(json) = self.json.filter(|_| self.repeats_a_key || unknown.len() > 1) {
            let _parsed_before = json::parse_observed(json, |path, repeated| {
                let path = path.to_string();
                if unplaced.remove(path.as_str()) {
                    complaints.push(format!("unknown field {}", quoted(&path)));
                } else if repeated && !unknown.contains(&path) {
                    complaints.push(format!("duplicate field {}", quoted(&path)));
                }
            });
        }
        let rest = unknown.iter().filter(|path| unplaced.contains(path.as_str()));
        complaints.extend(rest.map(|path| format!("unknown field {}", quoted(path))));
        complaints
    }
}

/// Parses the body by its content type.
pub(crate) fn parse<'a>(request: &'a Request<Bytes>, codec: &Codec) -> Result<Parsed<'a>> {
    let offered = Encoding::offered(codec.go_type.is_some());
    let named = content_type(request);
    let encoding = offered
        .iter()
        .find(|encoding| named.is_empty() || encoding.name() == named)
        .ok_or_else(|| unsupported_media_type(&Encoding::names(offered)))?;
    let bytes = bounded(request)?;
    let parsed = match encoding {
        Encoding::Json => Parsed::json(bytes)
            .map_err(|cause| format!("couldn't get version/kind; json parse error: {cause}")),
        Encoding::Yaml => Parsed::yaml(bytes),
        Encoding::Protobuf => protobuf::decode(bytes).map(Parsed::plain).map_err(|error| error.to_string()),
    };
    let parsed = parsed.map_err(|cause| unrecognized(codec, &cause, bytes))?;
    match parsed.value {
        Value::Map(_) | Value::Null => Ok(parsed),
        ref other => {
            Err(unrecognized(codec, &format!("expected an object, got {}", other.type_name()), bytes))
        }
    }
}

/// The body as the codec's type with its defaults, and what field validation says of it.
pub(crate) fn read(request: &Request<Bytes>, codec: &Codec) -> Result<(Value, Vec<String>)> {
    let mut parsed = parse(request, codec)?;
    let mut value = std::mem::take(&mut parsed.value);
    check_type(&mut value, codec, request.body())?;
    if let Some((go_type, text)) = codec.go_type.zip(parsed.json) {
        go_type.refuse_whole_floats(text).map_err(|error| unfit(codec, error))?;
    }
    let decoded = codec.decode(value).map_err(|error| unfit(codec, error))?;
    let complaints = match codec.go_type {
        Some(_) => parsed.complaints(&decoded.unknown),
        None => parsed.complaints_then_unknown(&decoded.unknown),
    };
    Ok((decoded.value, complaints))
}

/// A built-in object may leave out its type. A custom one that names a wrong kind fails validation later.
fn check_type(value: &mut Value, codec: &Codec, body: &[u8]) -> Result<()> {
    if codec.go_type.is_some() {
        for (field, expected) in [("apiVersion", codec.api_version), ("kind", codec.kind)] {
            if value[field].is_empty() {
                value.set(field, expected);
            }
        }
    }
    let (api_version, kind) = (value.api_version(), value.kind());
    if kind.is_empty() {
        let cause = format!("Object 'Kind' is missing in '{}'", String::from_utf8_lossy(body));
        return Err(unrecognized(codec, &cause, body));
    }
    let version = split_api_version(api_version).1;
    if kind != codec.kind && codec.go_type.is_some() {
        let package = codec
            .api_version
            .split_once('/')
            .map_or("core", |(group, _)| group.split('.').next().unwrap_or(group));
        let cause = match Type::of(api_version, kind) {
            Some(_) => {
                format!("converting ({version}.{kind}) to ({package}.{}): unknown conversion", codec.kind)
            }
            None => format!(
                "no kind {} is registered for version {} in scheme \"pkg/api/legacyscheme/scheme.go:30\"",
                quoted(kind),
                quoted(api_version)
            ),
        };
        return Err(mismatch(kind, version, codec, cause));
    }
    if api_version != codec.api_version {
        return Err(ApiError::bad_request(format_args!(
            "the API version in the data ({api_version}) does not match the expected API version ({})",
            codec.api_version
        )));
    }
    Ok(())
}

pub(crate) fn unsupported_media_type(accepted: &str) -> ApiError {
    let message = format!(
        "the body of the request was in an unknown format - accepted media types include: {accepted}"
    );
    ApiError::new(415, "UnsupportedMediaType", message)
}

/// The body is of the right type, and cannot be taken as it is.
pub(crate) fn unfit(codec: &Codec, cause: impl Display) -> ApiError {
    mismatch(codec.kind, split_api_version(codec.api_version).1, codec, cause)
}

fn mismatch(kind: &str, version: &str, codec: &Codec, cause: impl Display) -> ApiError {
    let (version, expected) = (quoted(version), codec.kind);
    ApiError::bad_request(format_args!(
        "{kind} in version {version} cannot be handled as a {expected}: {cause}"
    ))
}

fn unrecognized(codec: &Codec, cause: &str, body: &[u8]) -> ApiError {
    const SHOWN_BYTES: usize = 30;
    let shown = &body[..body.len().min(SHOWN_BYTES)];
    let mut summary = match shown {
        [] => "<empty>".to_owned(),
        [b'{', ..] => String::from_utf8_lossy(shown).into_owned(),
        _ => shown.iter().map(|byte| format!("{byte:02x}")).collect(),
    };
    summary.push_str(if body.len() > SHOWN_BYTES { " ..." } else { "" });
    let kind = codec.kind;
    ApiError::bad_request(format_args!(
        "the object provided is unrecognized (must be of type {kind}): {cause} ({summary})"
    ))
}
