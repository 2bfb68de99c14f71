//! Lists, whole or page by page.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use shakedown_objects::{Str, Value, json, object};

use super::Call;
use super::selection::{self, Selection};
use crate::error::{ApiError, Result};
use crate::http::Response;
use crate::store::Stored;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let page = Page::read(call).await?;
    Ok(call.renderer()?.list(page.metadata, &page.items))
}

pub(super) struct Page {
    pub metadata: Value,
    pub items: Vec<Arc<Stored>>,
}

impl Page {
    pub async fn read(call: &Call<'_>) -> Result<Page> {
        let selection = Selection::read(call)?;
        let version = selection::requested_version(call)?;
        let bookmark = Continuation::read(call.query.text("continue"))?;
        // "Any version" is served from the real server's cache, which sends everything at once.
        let pages = call.query.text("resourceVersion") != "0" || bookmark.is_some();
        let limit =
            call.query.integer("limit")?.filter(|limit| *limit > 0 && pages).map(|limit| limit as usize);

        let exact = match (&bookmark, call.query.text("resourceVersionMatch")) {
            (Some(_), _) if version.is_some() => {
                return Err(ApiError::bad_request(
                    "specifying resource version is not allowed when using continue",
                ));
            }
            (Some(bookmark), _) => Some(bookmark.revision),
            (None, "Exact") => version,
            (None, "") => version.filter(|_| limit.is_some()),
            (None, _) => None,
        };
        selection::reach(call, exact.or(version).unwrap_or(0)).await?;
        let snapshot = call.server.store.snapshot(&call.resource.collection, &selection.prefix, exact);
        let snapshot = snapshot.map_err(|_| expired(bookmark.is_some()))?;

        let start = bookmark
            .map_or(0, |bookmark| snapshot.objects.partition_point(|stored| stored.key <= bookmark.last));
        let mut rest = snapshot.objects[start..].iter();
        let selected = rest.by_ref().filter(|stored| selection.matches(stored));
        let items: Vec<_> = selected.take(limit.unwrap_or(usize::MAX)).cloned().collect();

        let mut metadata = object! { "resourceVersion" => snapshot.revision.to_string() };
        if let Some(last) = items.last().filter(|_| rest.len() > 0) {
            metadata.set(
                "continue",
                Continuation { revision: snapshot.revision, last: last.key.clone() }.token(),
            );
            metadata.set("remainingItemCount", (!selection.is_filtered()).then_some(rest.len()));
        } else if call.resource.custom_kind().is_some() {
            metadata.set("continue", "");
        }
        Ok(Page { metadata, items })
    }
}

fn expired(continuing: bool) -> ApiError {
    ApiError::expired(if continuing {
        "The provided continue parameter is too old to display a consistent list result. You can start a new list without the continue parameter."
    } else {
        "The resourceVersion for the provided list is too old."
    })
}

/// Where the next page starts, and in which revision of the list.
struct Continuation {
    revision: u64,
    last: Str,
}

impl Continuation {
    fn token(&self) -> String {
        let token = object! { "v" => "meta.k8s.io/v1", "rv" => self.revision as i64, "start" => format!("{}\0", self.last) };
        BASE64_URL_SAFE_NO_PAD.encode(json::to_bytes(&token))
    }

    fn read(token: &str) -> Result<Option<Self>> {
        let decode = || {
            let token = json::parse(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
            let revision = token["rv"].as_int()?.try_into().ok()?;
            Some(Continuation { revision, last: token["start"].as_str()?.strip_suffix('\0')?.into() })
        };
        let malformed = || ApiError::bad_request("invalid continue token: continue key is not valid");
        (!token.is_empty()).then(|| decode().ok_or_else(malformed)).transpose()
    }
}
