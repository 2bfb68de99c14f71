//! `GET` of one object.

use std::sync::Arc;

use super::{Call, selection};
use crate::conversion;
use crate::error::{ApiError, Result};
use crate::http::Response;
use crate::store::Stored;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let stored = read(call).await?;
    Ok(call.renderer()?.stored(200, &stored))
}

/// A `resourceVersion` is a lower bound, which the present always meets once the store has reached it.
pub(super) async fn read(call: &Call<'_>) -> Result<Arc<Stored>> {
    if call.query.flag("export") == Some(true) {
        return Err(ApiError::bad_request(
            "the export parameter, deprecated since v1.14, is no longer supported",
        ));
    }
    selection::reach(call, selection::requested_version(call)?.unwrap_or(0)).await?;
    let mut stored = call.stored()?;
    conversion::make_readable(call.caller(), call.resource, std::slice::from_mut(&mut stored)).await?;
    Ok(stored)
}
