//! Refusals, as the `Status` objects that the real server sends.

use std::fmt::Display;

use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::qualified;
use shakedown_objects::{Problems, Str, Value, list, object, quoted};

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct ApiError {
    pub code: u16,
    pub reason: Str,
    pub message: String,
    pub details: Value,
    /// With which a list that has expired can go on, no longer consistent.
    pub continue_token: Option<String>,
    /// A webhook chose the code and the reason, so they say nothing about the store.
    pub is_relayed: bool,
}

/// What an error is about: a resource's plural or a kind, and one name.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub group: &'a str,
    pub noun: &'a str,
    pub name: &'a str,
}

impl<'a> Subject<'a> {
    pub fn resource(facts: &'a ResourceFacts, name: &'a str) -> Self {
        Subject { group: &facts.group, noun: &facts.plural, name }
    }

    pub fn kind(facts: &'a ResourceFacts, name: &'a str) -> Self {
        // Events of either group are validated as core ones.
        let group = if facts.group == "events.k8s.io" { "" } else { &facts.group };
        Subject { group, noun: &facts.kind, name }
    }

    /// The options of a request, such as `ListOptions`.
    pub fn options(kind: &'a str) -> Self {
        Subject { group: "meta.k8s.io", noun: kind, name: "" }
    }

    pub fn details(self) -> Value {
        let given = |text: &'a str| (!text.is_empty()).then_some(text);
        object! { "group" => given(self.group), "kind" => given(self.noun), "name" => given(self.name) }
    }

    pub fn error(self, code: u16, reason: &'static str, message: String) -> ApiError {
        ApiError::new(code, reason, message).with_details(self.details())
    }
}

impl Display for Subject<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", qualified(self.noun, self.group), quoted(self.name))
    }
}

impl ApiError {
    pub fn new(code: u16, reason: &'static str, message: impl Display) -> Self {
        let (reason, message) = (Str::new_static(reason), message.to_string());
        ApiError { code, reason, message, details: Value::Null, continue_token: None, is_relayed: false }
    }

    pub fn with_details(self, details: Value) -> Self {
        ApiError { details, ..self }
    }

    pub fn bad_request(message: impl Display) -> Self {
        ApiError::new(400, "BadRequest", message)
    }

    pub fn foreign_namespace() -> Self {
        ApiError::bad_request(
            "the namespace of the provided object does not match the namespace sent on the request",
        )
    }

    pub fn unauthorized() -> Self {
        ApiError::new(401, "Unauthorized", "Unauthorized")
    }

    pub fn forbidden(subject: Subject, cause: impl Display) -> Self {
        let message = match (subject.noun, subject.name) {
            ("", _) => format!("forbidden: {cause}"),
            (_, "") => format!("{} is forbidden: {cause}", qualified(subject.noun, subject.group)),
            _ => format!("{subject} is forbidden: {cause}"),
        };
        subject.error(403, "Forbidden", message)
    }

    pub fn not_found(subject: Subject) -> Self {
        subject.error(404, "NotFound", format!("{subject} not found"))
    }

    pub fn no_such_path() -> Self {
        ApiError::new(404, "NotFound", "the server could not find the requested resource")
            .with_details(object! {})
    }

    pub fn method_not_allowed() -> Self {
        let message = "the server does not allow this method on the requested resource";
        ApiError::new(405, "MethodNotAllowed", message).with_details(object! {})
    }

    pub fn already_exists(subject: Subject) -> Self {
        subject.error(409, "AlreadyExists", format!("{subject} already exists"))
    }

    pub fn is_name_taken(&self) -> bool {
        self.reason == "AlreadyExists" && !self.is_relayed
    }

    pub fn conflict(subject: Subject, cause: impl Display) -> Self {
        subject.error(409, "Conflict", format!("Operation cannot be fulfilled on {subject}: {cause}"))
    }

    pub fn modified(subject: Subject) -> Self {
        let cause =
            "the object has been modified; please apply your changes to the latest version and try again";
        ApiError::conflict(subject, cause)
    }

    pub fn expired(message: impl Display) -> Self {
        ApiError::new(410, "Expired", message)
    }

    pub fn invalid(subject: Subject, problems: &Problems) -> Self {
        let mut error = subject.error(422, "Invalid", format!("{subject} is invalid: {problems}"));
        let causes = problems.0.iter().map(|problem| {
            object! {
                "reason" => problem.reason.name_and_words().0,
                "message" => problem.message(),
                "field" => &problem.field,
            }
        });
        error.details["causes"] = causes.collect();
        error
    }

    /// Refuses unless there are no problems.
    pub fn unless_valid(subject: Subject, problems: &Problems) -> Result<()> {
        if problems.is_empty() { Ok(()) } else { Err(ApiError::invalid(subject, problems)) }
    }

    pub fn internal(cause: impl Display) -> Self {
        ApiError::new(500, "InternalError", format_args!("Internal error occurred: {cause}"))
            .with_details(object! { "causes" => list![object! { "message" => cause.to_string() }] })
    }

    /// A failure that the real server does not classify.
    pub fn unexplained(message: impl Display) -> Self {
        ApiError::new(500, "", message)
    }

    /// Something that the real server does, and this one does not.
    pub fn not_implemented(what: impl Display) -> Self {
        ApiError::new(501, "NotImplemented", format_args!("shakedown does not implement {what}"))
    }

    pub fn version_too_large(asked: u64, current: u64) -> Self {
        let cause =
            object! { "reason" => "ResourceVersionTooLarge", "message" => "Too large resource version" };
        ApiError::new(
            504,
            "Timeout",
            format_args!("Timeout: Too large resource version: {asked}, current: {current}"),
        )
        .with_details(object! { "causes" => list![cause], "retryAfterSeconds" => 1 })
    }

    pub fn status(&self) -> Value {
        object! {
            "kind" => "Status",
            "apiVersion" => "v1",
            "metadata" => object! { "continue" => self.continue_token.as_ref() },
            "status" => "Failure",
            "message" => &self.message,
            "reason" => (!self.reason.is_empty()).then_some(&self.reason),
            "details" => &self.details,
            "code" => self.code,
        }
    }
}
