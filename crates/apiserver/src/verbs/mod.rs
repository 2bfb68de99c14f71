//! One file for each thing that can be asked of a resource.

mod binding;
mod containers;
mod delete;
mod eviction;
mod get;
mod instruction;
mod list;
mod options;
mod patch;
mod review;
mod scale;
mod selection;
mod token;
mod watch;
mod write;

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use shakedown_objects::route::{Inspection, RequestId, Route, Verb};
use shakedown_objects::{Handover, Value, quoted};

use crate::auth::reviews;
use crate::conversion;
use crate::error::{ApiError, Result, Subject};
use crate::host::Cause;
use crate::http::render::{Renderer, RowObject};
use crate::http::{Encoding, Media, Query, Response, View, Warnings};
use crate::operation::{Operation, WriteOptions};
use crate::resource::Resource;
use crate::server::Server;
use crate::store::Stored;
use crate::user::User;
use crate::webhooks::Caller;
use crate::writes::Written;

/// A request that has been authenticated and routed.
pub(crate) struct Call<'a> {
    pub server: &'a Arc<Server>,
    pub request: &'a Request<Bytes>,
    pub route: &'a Route,
    pub query: Query<'a>,
    pub resource: &'a Arc<Resource>,
    pub user: &'a User,
    pub media: Media,
    pub warnings: &'a Warnings,
}

pub(crate) async fn answer(call: &Call<'_>) -> Result<Response> {
    let Route { verb, resource, subresource, .. } = call.route;
    let whole_object = matches!(
        subresource.as_str(),
        "" | "status" | "finalize" | "approval" | "resize" | "ephemeralcontainers"
    );
    match (verb, subresource.as_str()) {
        (_, "scale") => scale::answer(call).await,
        (_, "eviction") => eviction::answer(call).await,
        _ if subresource == "binding" || call.resource.collection == "bindings" => {
            binding::answer(call).await
        }
        (_, "log") => containers::logs(call),
        (_, "exec") => containers::exec(call),
        (_, "portforward") => containers::port_forward(call),
        _ if call.route.is_proxied() && resource != "nodes" => containers::proxy(call).await,
        (_, "token") => token::answer(call).await,
        _ if reviews::is_review(&call.route.group) => review::answer(call).await,
        _ if !whole_object => {
            if !subresource.is_empty() {
                call.stored()?;
            }
            Err(ApiError::not_implemented(format!("{resource}/{subresource}").trim_end_matches('/')))
        }
        (Verb::Get, _) => get::answer(call).await,
        (Verb::List, _) => list::answer(call).await,
        (Verb::Watch, _) => watch::answer(call).await,
        (Verb::Create, _) => write::create(call).await,
        (Verb::Update, _) => write::update(call).await,
        (Verb::Patch, _) => patch::answer(call).await,
        (Verb::Delete, _) => delete::one(call).await,
        (Verb::DeleteCollection, _) => delete::collection(call).await,
    }
}

impl Call<'_> {
    pub fn subject(&self) -> Subject<'_> {
        Subject::resource(&self.resource.facts, &self.route.name)
    }

    /// The object that the path names.
    pub fn stored(&self) -> Result<Arc<Stored>> {
        let found = self.server.store.get(&self.resource.collection, &self.route.namespace, &self.route.name);
        found.ok_or_else(|| ApiError::not_found(self.subject()))
    }

    pub fn caller(&self) -> Caller<'_> {
        let marks = self.request.extensions();
        let (request, is_inspection) =
            (marks.get::<RequestId>().copied(), marks.get::<Inspection>().is_some());
        Caller { server: self.server, cause: Cause { request, is_inspection } }
    }

    pub fn operation(&self, options: WriteOptions) -> Operation<'_> {
        let Cause { request: origin, is_inspection } = self.caller().cause;
        Operation {
            server: self.server,
            resource: self.resource,
            namespace: &self.route.namespace,
            name: &self.route.name,
            subresource: &self.route.subresource,
            user: self.user,
            options,
            warnings: Some(self.warnings),
            origin,
            is_inspection,
            conversions: Arc::default(),
        }
    }

    pub fn renderer(&self) -> Result<Renderer> {
        self.check_view()?;
        let rows_hold = match (self.media.view, self.query.text("includeObject")) {
            (View::Whole | View::Metadata(_) | View::MetadataList(_), _) | (_, "" | "Metadata") => {
                RowObject::Metadata
            }
            (_, "None") => RowObject::Nothing,
            (_, "Object") => RowObject::Whole,
            (_, other) => {
                return Err(ApiError::bad_request(format_args!(
                    "Unable to convert to Table as requested: includeObject: Invalid value: {}: must be 'Metadata', 'Object', 'None', or empty",
                    quoted(other)
                )));
            }
        };
        let is_plain = self.media.view == View::Whole && self.media.encoding == Encoding::Json;
        let handover = self.request.extensions().get::<Handover>().filter(|_| is_plain).cloned();
        Ok(Renderer { resource: self.resource.clone(), media: self.media, rows_hold, handover })
    }

    fn check_view(&self) -> Result<()> {
        let (asked, found, suffix) = match (self.media.view, self.route.verb) {
            (View::Metadata(_), Verb::List | Verb::DeleteCollection) => ("", "a list", "List"),
            (View::MetadataList(_), verb) if !matches!(verb, Verb::List | Verb::DeleteCollection) => {
                ("List", "not a list", "")
            }
            _ => return Ok(()),
        };
        let go_name = self.resource.codec().internal_name();
        let message = format!(
            "you requested PartialObjectMetadata{asked}, but the requested object is {found} (*{go_name}{suffix})"
        );
        Err(ApiError::new(406, "NotAcceptable", message))
    }

    pub fn reply(&self, written: &Written) -> Result<Response> {
        let code = if written.created { 201 } else { 200 };
        Ok(match &written.stored {
            Some(stored) if !conversion::needs_webhook(self.resource) => {
                self.renderer()?.stored(code, stored)
            }
            _ => self.renderer()?.object(code, &written.object),
        })
    }

    /// Gives a body the path's namespace, and checks that it is the object that the path names.
    pub fn check_identity(&self, object: &mut Value) -> Result<()> {
        let Route { namespace, name, .. } = self.route;
        if !namespace.is_empty() && !object.namespace().is_empty() && object.namespace() != namespace {
            return Err(ApiError::foreign_namespace());
        }
        if object.namespace() != namespace {
            object["metadata"].set("namespace", (!namespace.is_empty()).then_some(namespace));
        }
        match object.name() {
            given if name.is_empty() || given == name => Ok(()),
            "" => Err(ApiError::bad_request(format_args!(
                "the name of the object ({name} based on URL) was undeterminable: name must be provided"
            ))),
            given => Err(ApiError::bad_request(format_args!(
                "the name of the object ({given}) does not match the name on the URL ({name})"
            ))),
        }
    }
}
