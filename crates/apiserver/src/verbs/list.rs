//! Lists, whole or page by page.

use std::sync::Arc;

use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use base64::{DecodeError, Engine};
use shakedown_objects::{Str, Value, json, object};

use super::Call;
use super::selection::{self, Selection};
use crate::conversion;
use crate::error::{ApiError, Result};
use crate::http::Response;
use crate::http::body::Parsed;
use crate::store::{self, Stored};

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
        let pages = call.query.text("resourceVersion") != "0";
        let limit =
            call.query.integer("limit")?.filter(|limit| *limit > 0 && pages).map(|limit| limit as usize);

        let exact = match (&bookmark, call.query.text("resourceVersionMatch")) {
            (Some(_), _) if version.is_some() => {
                return Err(ApiError::bad_request(
                    "specifying resource version is not allowed when using continue",
                ));
            }
            (Some(bookmark), _) => bookmark.revision,
            (None, "Exact") => version,
            (None, "") => version.filter(|_| limit.is_some()),
            (None, _) => None,
        };
        selection::reach(call, exact.or(version).unwrap_or(0)).await?;
        let snapshot = call.server.store.snapshot(&call.resource.collection, &selection.keys, exact);
        let mut snapshot = snapshot.map_err(|_| expired(bookmark.as_ref()))?;

        let namespace = store::key(&call.route.namespace, "");
        let place = |stored: &'_ Stored| Str::from(&stored.key[namespace.len()..]);
        let start = bookmark
            .map_or(0, |bookmark| snapshot.objects.partition_point(|stored| place(stored) < bookmark.start));
        let reach = limit.filter(|_| !selection.is_filtered()).unwrap_or(usize::MAX);
        let end = snapshot.objects.len().min(start.saturating_add(reach));
        conversion::make_readable(call.caller(), call.resource, &mut snapshot.objects[start..end]).await?;
        let mut rest = snapshot.objects.drain(start..);
        let selected = rest.by_ref().filter(|stored| !selection.is_filtered() || selection.matches(stored));
        let items: Vec<_> = selected.take(limit.unwrap_or(usize::MAX)).collect();

        let mut metadata = object! { "resourceVersion" => snapshot.revision.to_string() };
        if let Some(last) = items.last().filter(|_| rest.len() > 0) {
            let next = Continuation {
                revision: Some(snapshot.revision),
                start: format!("{}\0", place(last)).into(),
            };
            metadata.set("continue", next.token());
            metadata.set("remainingItemCount", (!selection.is_filtered()).then_some(rest.len()));
        }
        Ok(Page { metadata, items })
    }
}

fn expired(continuing: Option<&Continuation>) -> ApiError {
    let Some(Continuation { start, .. }) = continuing else {
        return ApiError::expired("The resourceVersion for the provided list is too old.");
    };
    let error = ApiError::expired(
        "The provided continue parameter is too old to display a consistent list result. You can start a new \
         list without the continue parameter, or use the continue token in this response to retrieve the \
         remainder of the results. Continuing with the provided token results in an inconsistent list - \
         objects that were created, modified, or deleted between the time the first chunk was returned and \
         now may show up in the list.",
    );
    ApiError { continue_token: Some(Continuation { revision: None, start: start.clone() }.token()), ..error }
}

/// Where the next page starts, and in which revision of the list.
struct Continuation {
    /// `None` for the present.
    revision: Option<u64>,
    /// A key, without the namespace that is being listed.
    start: Str,
}

impl Continuation {
    const VERSION: &str = "meta.k8s.io/v1";

    fn token(&self) -> String {
        let revision = self.revision.map_or(-1, |revision| revision as i64);
        let token = object! { "v" => Self::VERSION, "rv" => revision, "start" => &self.start };
        BASE64_URL_SAFE_NO_PAD.encode(json::to_bytes(&token))
    }

    fn read(token: &str) -> Result<Option<Self>> {
        let malformed = |cause| {
            ApiError::bad_request(format_args!("invalid continue token: continue key is not valid: {cause}"))
        };
        (!token.is_empty()).then(|| Self::decode(token).map_err(malformed)).transpose()
    }

    fn decode(token: &str) -> Result<Self, String> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).map_err(|error| {
            let offset =
                if let DecodeError::InvalidByte(offset, _) = error { offset } else { token.len() - 1 };
            format!("illegal base64 data at input byte {offset}")
        })?;
        let token = Parsed::json(&bytes)?.value;
        let (version, revision, start) = (token["v"].text(), token["rv"].int(), token["start"].text());
        match () {
            () if version != Self::VERSION => {
                Err(format!("server does not recognize this encoded version {version}"))
            }
            () if revision == 0 => {
                Err(format!("incorrect encoded start resourceVersion (version {version})"))
            }
            () if start.is_empty() => Err(format!("encoded start key empty (version {version})")),
            () if start.split('/').any(|part| matches!(part, "." | "..")) => Err(start.to_owned()),
            () => Ok(Continuation { revision: revision.try_into().ok(), start: start.into() }),
        }
    }
}
