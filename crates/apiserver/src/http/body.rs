//! Reading the object that a request carries.

use std::collections::HashSet;
use std::fmt::Display;

use bytes::Bytes;
use http::Request;
use shakedown_objects::builtin::Type;
use shakedown_objects::patch::cannot_unmarshal;
use shakedown_objects::{Sent, Value, json, list, protobuf, quoted, reworded, split_api_version, yaml};

use super::{Encoding, content_type};
use crate::error::{ApiError, Result};
use crate::resource::Codec;

/// The real server's limit.
const MAX_BODY_BYTES: usize = 3 << 20;
pub(crate) const UNTYPED: &str = "couldn't get version/kind; json parse error";
/// What Go first reads any body into.
pub(crate) const TYPE_ONLY: &str = r#"value of type struct { APIVersion string "json:\"apiVersion,omitempty\""; Kind string "json:\"kind,omitempty\"" }"#;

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
        let value = json::parse_observed(bytes, |_, repeated| repeats_a_key |= repeated)
            .map_err(|error| json::fault(bytes, &error))?;
        Ok(Parsed { value, json: Some(bytes), repeats_a_key, yaml_repeats: Vec::new() })
    }

    pub fn yaml(bytes: &[u8]) -> Result<Self, String> {
        // Clients mostly send JSON under YAML's name, and that reads faster.
        if let Ok(Parsed { value, repeats_a_key: false, .. }) = Parsed::json(bytes) {
            return Ok(Parsed::plain(value));
        }
        let text = str::from_utf8(bytes).map_err(|_| "yaml: invalid leading UTF-8 octet")?;
        let document = yaml::parse_first(text).map_err(|error| format!("yaml: {error}"))?;
        Ok(Parsed { yaml_repeats: document.duplicates, ..Parsed::plain(document.value) })
    }

    /// What a client in this process sent, which needs no parsing and stays shared with what it was made from.
    pub fn handed(request: &Request<Bytes>) -> Option<Self> {
        request
            .extensions()
            .get::<Sent>()
            .filter(|sent| sent.0.is_set())
            .map(|sent| Parsed::plain(sent.0.clone()))
    }

    fn plain(value: Value) -> Self {
        Parsed { value, json: None, repeats_a_key: false, yaml_repeats: Vec::new() }
    }

    /// What field validation says of the repeated keys, and then of `unknown` ones that a later step found.
    pub fn complaints_then_unknown(&self, unknown: &[String]) -> Vec<String> {
        let of_object = unknown.iter().map(|path| unknown_field(path));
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
                    complaints.push(unknown_field(&path));
                } else if repeated && !unknown.contains(&path) {
                    complaints.push(format!("duplicate field {}", quoted(&path)));
                }
            });
        }
        let rest = unknown.iter().filter(|path| unplaced.contains(path.as_str()));
        complaints.extend(rest.map(|path| unknown_field(path)));
        complaints
    }
}

pub(crate) fn unknown_field(path: &str) -> String {
    format!("unknown field {}", quoted(path))
}

/// Parses the body by its content type. `refuse` words the cause if it is not an object.
pub(crate) fn parse<'a>(
    request: &'a Request<Bytes>,
    codec: &Codec,
    refuse: impl FnOnce(String) -> ApiError,
) -> Result<Parsed<'a>> {
    let named = content_type(request);
    let encoding = Encoding::offered(codec.go_type.is_some())
        .iter()
        .find(|encoding| named.is_empty() || encoding.name().eq_ignore_ascii_case(named))
        .ok_or_else(|| unsupported_media_type(&Encoding::names(Encoding::offered(true))))?;
    let bytes = bounded(request)?;
    let parsed = match encoding {
        Encoding::Json if let Some(parsed) = Parsed::handed(request) => Ok(parsed),
        Encoding::Json => Parsed::json(bytes).map_err(|cause| format!("{UNTYPED}: {cause}")),
        Encoding::Yaml => Parsed::yaml(bytes),
        Encoding::Protobuf if bytes.is_empty() => Err("empty data".to_owned()),
        Encoding::Protobuf => protobuf::decode(bytes).map(Parsed::plain).map_err(|error| error.to_string()),
    };
    parsed.and_then(|parsed| check_shape(&parsed.value).map(|()| parsed)).map_err(refuse)
}

/// The real server first reads a body for nothing but its version and kind.
fn check_shape(value: &Value) -> Result<(), String> {
    let misfit = |found: &Value, place: &str| Err(format!("{UNTYPED}: {}", cannot_unmarshal(found, place)));
    if !matches!(value, Value::Map(_) | Value::Null) {
        return misfit(value, TYPE_ONLY);
    }
    for field in ["apiVersion", "kind"] {
        if !matches!(value[field], Value::String(_) | Value::Null) {
            return misfit(&value[field], &format!("struct field .{field} of type string"));
        }
    }
    match value.api_version() {
        malformed if malformed.matches('/').count() > 1 => {
            Err(format!("unexpected GroupVersion string: {malformed}"))
        }
        _ => Ok(()),
    }
}

/// The body as the codec's type with its defaults, and what field validation says of it.
pub(crate) fn read(request: &Request<Bytes>, codec: &Codec) -> Result<(Value, Vec<String>)> {
    let mut parsed = parse(request, codec, |cause| unrecognized(codec, &cause, request.body()))?;
    let mut value = std::mem::take(&mut parsed.value);
    check_type(&mut value, codec, request.body())?;
    if let Some((go_type, text)) = codec.go_type.zip(parsed.json) {
        go_type.refuse_whole_floats(text).map_err(|error| unfit(codec, error))?;
    }
    let is_empty_list = |list: &Value| codec.go_type.is_some() && list.as_list().is_some_and(<[_]>::is_empty);
    let emptied =
        Vec::from_iter(value.entries().filter(|(_, list)| is_empty_list(list)).map(|(key, _)| key.clone()));
    let mut decoded = codec.decode(value).map_err(|error| unfit(codec, error))?;
    // Until the object is stored, Go tells an empty list from a null one, and so the writer comes to own it.
    for key in emptied {
        decoded.value.get_mut(&key).into_iter().for_each(|list| *list = list![]);
    }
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
    if let Some(cause) = foreign_type(value, codec) {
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

/// Why an object cannot be read as the codec's built-in kind, if it names another.
pub(crate) fn foreign_type(object: &Value, codec: &Codec) -> Option<String> {
    codec.go_type?;
    let named = |field: &str, expected| {
        Some(object[field].text()).filter(|text| !text.is_empty()).unwrap_or(expected).to_owned()
    };
    let (api_version, kind) = (named("apiVersion", codec.api_version), named("kind", codec.kind));
    if codec.is_custom_scale {
        return (api_version != codec.api_version || kind != codec.kind)
            .then(|| unregistered(&api_version, &kind, "k8s.io/client-go/scale/util.go:146"));
    }
    match Type::of(&api_version, &kind) {
        Some(_) if kind == codec.kind => None,
        Some(_) => {
            let version = split_api_version(&api_version).1;
            Some(format!("converting ({version}.{kind}) to ({}): unknown conversion", codec.internal_name()))
        }
        // The real server still knows the versions that it no longer serves.
        None if kind == codec.kind
            && ["v1alpha", "v1beta", "v2beta"].iter().any(|old| api_version.contains(old)) =>
        {
            None
        }
        None => Some(unregistered(&api_version, &kind, "pkg/api/legacyscheme/scheme.go:30")),
    }
}

pub(crate) fn unregistered(api_version: &str, kind: &str, scheme: &str) -> String {
    format!(
        "no kind {} is registered for version {} in scheme {}",
        quoted(kind),
        quoted(api_version),
        named(scheme)
    )
}

/// A scheme goes by the line of Go that made it. Newer versions give all of them the same line.
fn named(scheme: &str) -> String {
    quoted(reworded(35, "pkg/runtime/scheme.go:111", scheme))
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
    undecodable(codec, format_args!("{kind} in version {version} cannot be handled as a {expected}: {cause}"))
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
    undecodable(
        codec,
        format_args!("the object provided is unrecognized (must be of type {kind}): {cause} ({summary})"),
    )
}

/// The real server fails to name the type of a custom object's scale, and reports that in place of the fault.
fn undecodable(codec: &Codec, fault: impl Display) -> ApiError {
    if codec.is_custom_scale {
        let scheme = named("pkg/apiserver/customresource_handler.go:730");
        return ApiError::bad_request(format_args!(
            "no kind is registered for the type v1.Scale in scheme {scheme}"
        ));
    }
    ApiError::bad_request(fault)
}
