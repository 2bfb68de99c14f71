//! A `POST` whose body is not stored, but tells the server to do something to a pod.

use shakedown_objects::{Problems, Value, object};

use super::Call;
use crate::admission;
use crate::error::{ApiError, Result};
use crate::http::{Response, body, reply};
use crate::operation::Action;
use crate::operation::Operation;
use crate::resource::Codec;

impl Call<'_> {
    /// The body once it is admitted, and the write that it calls for.
    pub(super) async fn instruction(&self, codec: &Codec<'_>) -> Result<(Value, Operation<'_>)> {
        let operation = self.operation(self.write_options("CreateOptions", Problems::default())?);
        let (mut instruction, complaints) = body::read(self.request, codec)?;
        self.validate_fields(complaints, |cause| body::unfit(codec, cause))?;
        if !operation.name.is_empty() && instruction.name() != operation.name {
            let kind = instruction.kind();
            return Err(ApiError::bad_request(format_args!(
                "name in URL does not match name in {kind} object"
            )));
        }
        self.check_identity(&mut instruction)?;
        admission::mutate(&operation, Action::Create, &mut instruction, None).await?;
        admission::validate(&operation, Action::Create, Some(&instruction), None).await?;
        Ok((instruction, operation))
    }

    pub(super) fn carried_out(&self) -> Response {
        let status = object! {
            "apiVersion" => "v1", "kind" => "Status", "metadata" => object! {}, "status" => "Success", "code" => 201,
        };
        reply::object(201, self.media.encoding, &status)
    }
}
