//! `POST` and `PUT`.

use shakedown_objects::{Problems, wire};

use super::Call;
use crate::error::{ApiError, Result};
use crate::http::Response;

pub(super) async fn create(call: &Call<'_>) -> Result<Response> {
    let operation = call.operation(call.write_options("CreateOptions", Problems::default())?);
    let object = call.body(&call.resource.codec())?;
    call.reply(&operation.create(object).await?)
}

pub(super) async fn update(call: &Call<'_>) -> Result<Response> {
    let operation = call.operation(call.write_options("UpdateOptions", Problems::default())?);
    let object = call.body(&call.resource.codec())?;
    let may_create = call.resource.strategy().traits().created_by_update;
    let replace = |old: Option<&_>| {
        if old.is_none() && !may_create {
            return Err(ApiError::not_found(call.subject()));
        }
        operation.check_uid(object.uid(), old)?;
        let mut object = object.clone();
        operation.keep_empty_contents(&mut object, old, || wire::body(call.request.body()));
        Ok(object)
    };
    call.reply(&operation.update(replace).await?)
}
