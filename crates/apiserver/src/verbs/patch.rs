//! `PATCH`.

use shakedown_objects::patch::{self, PatchError};
use shakedown_objects::{Path, Problems, Value, object};

use super::Call;
use crate::error::{ApiError, Result, Subject};
use crate::http::body::{self, Parsed};
use crate::http::{Response, content_type};
use crate::resource::Codec;
use crate::writes::WriteOptions;

#[derive(Clone, Copy, PartialEq, Eq)]
enum PatchType {
    Json,
    Merge,
    Strategic,
}

pub(super) struct Patch<'a> {
    call: &'a Call<'a>,
    patch_type: PatchType,
    body: Parsed<'a>,
    pub options: WriteOptions,
}

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let patch = Patch::read(call)?;
    let codec = call.resource.codec();
    let patched =
        |old: Option<&_>| patch.applied_to(old.ok_or_else(|| ApiError::not_found(call.subject()))?, &codec);
    call.reply(&call.operation(patch.options.clone()).update(patched).await?)
}

impl<'a> Patch<'a> {
    pub fn read(call: &'a Call<'a>) -> Result<Self> {
        let builtin = call.resource.go_type().is_some();
        let patch_type = match content_type(call.request) {
            "application/json-patch+json" => PatchType::Json,
            "application/merge-patch+json" => PatchType::Merge,
            "application/strategic-merge-patch+json" if builtin => PatchType::Strategic,
            _ if builtin => {
                let error = ApiError::new(415, "UnsupportedMediaType", "415: Unsupported Media Type");
                return Err(error.with_details(object! {}));
            }
            _ => {
                let accepted =
                    "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
                return Err(body::unsupported_media_type(accepted));
            }
        };
        let mut problems = Problems::default();
        if call.query.flag("force").is_some() {
            problems.forbidden(&Path::new("force"), "may not be specified for non-apply patch");
        }
        let options = call.write_options("PatchOptions", problems)?;
        let body = Parsed::json(body::bounded(call.request)?)
            .map_err(|cause| ApiError::bad_request(format_args!("error decoding patch: {cause}")))?;
        Ok(Patch { call, patch_type, body, options })
    }

    /// The patched object, decoded and with its defaults.
    pub fn applied_to(&self, old: &Value, codec: &Codec) -> Result<Value> {
        let patched = match self.patch_type {
            PatchType::Json => patch::json(old, &self.body.value),
            PatchType::Merge => patch::merge(old, &self.body.value),
            PatchType::Strategic => patch::strategic(old, &self.body.value, &codec.schema()),
        }?;
        let refuse = |cause: String| {
            let mut problems = Problems::default();
            problems.invalid(&Path::new("patch"), patched.to_string(), cause);
            ApiError::invalid(Subject { group: "", noun: "", name: "" }, &problems)
        };
        let mut decoded = codec.decode(patched.clone()).map_err(|error| refuse(error.to_string()))?;
        self.call.validate_fields(self.body.complaints(&decoded.unknown), refuse)?;
        self.call.check_identity(&mut decoded.value)?;
        Ok(decoded.value)
    }
}

impl From<PatchError> for ApiError {
    fn from(PatchError { code, message }: PatchError) -> Self {
        match code {
            400 => ApiError::bad_request(message),
            413 => ApiError::new(code, "RequestEntityTooLarge", message),
            422 => ApiError::new(code, "Invalid", message).with_details(object! {}),
            _ => ApiError::unexplained(message),
        }
    }
}
