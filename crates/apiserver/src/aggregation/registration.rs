//! An APIService that names a Service, and the way to its server.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::stream::BoxStream;
use http::{Request, Response};
use shakedown_objects::Value;
use shakedown_objects::route::RequestId;

use crate::host::{Forward, ServicePort};
use crate::server::Server;
use crate::user::User;

pub(crate) const COLLECTION: &str = "apiservices.apiregistration.k8s.io";

pub(crate) struct Registration(pub Value);

impl Registration {
    fn of(object: Value) -> Option<Self> {
        object.at("spec.service").is_set().then_some(Registration(object))
    }

    pub fn all(server: &Server) -> Vec<Self> {
        server.objects(COLLECTION, "").into_iter().filter_map(Registration::of).collect()
    }

    /// The one that takes a path such as `/apis/GROUP/VERSION/...`.
    pub fn for_path(server: &Server, path: &str) -> Option<Self> {
        let mut segments = path.strip_prefix("/apis/")?.split('/');
        let (group, version) = (segments.next()?, segments.next()?);
        Registration::of(server.object(COLLECTION, "", &format!("{version}.{group}"))?)
    }

    pub fn group(&self) -> &str {
        self.0.at("spec.group").text()
    }

    pub fn version(&self) -> &str {
        self.0.at("spec.version").text()
    }

    pub(super) fn service(&self) -> ServicePort {
        let service = self.0.at("spec.service");
        let [namespace, name] = ["namespace", "name"].map(|key| service[key].text().to_owned());
        ServicePort { namespace, name, port: service["port"].int() as u16 }
    }

    pub(super) fn url(&self, path_and_query: &str) -> String {
        let ServicePort { namespace, name, port } = self.service();
        format!("https://{name}.{namespace}.svc:{port}{path_and_query}")
    }

    /// Vouches for the user in the headers that a front proxy sets, and for nobody that the client has named.
    pub(super) async fn send(
        &self,
        server: &Server,
        user: &User,
        request: &Request<Bytes>,
    ) -> Result<Response<BoxStream<'static, Bytes>>, String> {
        let url = self.url(request.uri().path_and_query().map_or("/", |it| it.as_str()));
        let mut sent =
            Request::builder().method(request.method()).uri(url).header("x-remote-user", &user.name);
        sent = user.groups.iter().fold(sent, |sent, group| sent.header("x-remote-group", group));
        for (key, values) in &user.extra {
            let name = format!(
                "x-remote-extra-{}",
                String::from_iter(form_urlencoded::byte_serialize(key.as_bytes()))
            );
            sent = values.iter().fold(sent, |sent, value| sent.header(&name, value));
        }
        let passed = request.headers().iter().filter(|(name, _)| is_passed_on(name.as_str()));
        sent = passed.fold(sent, |sent, (name, value)| sent.header(name, value));

        let (service, spec) = (self.service(), &self.0["spec"]);
        let named = server.object("services", &service.namespace, &service.name).unwrap_or_default();
        let authorities = || BASE64_STANDARD.decode(spec["caBundle"].text()).unwrap_or_default();
        let forward = Forward {
            cause: request.extensions().get::<RequestId>().copied(),
            service,
            external_name: named.at("spec.externalName").as_str().map(str::to_owned),
            authorities: (!spec["insecureSkipTLSVerify"].is_true()).then(authorities),
            request: sent.body(request.body().clone()).map_err(|cause| cause.to_string())?,
        };
        server.config.extensions.as_ref().ok_or("this server has no way to reach others")?.send(forward).await
    }
}

/// Credentials stay here, as does all that is about the connection.
fn is_passed_on(header: &str) -> bool {
    const KEPT_BACK: [&str; 9] = [
        "accept-encoding",
        "authorization",
        "connection",
        "content-length",
        "host",
        "impersonate-",
        "transfer-encoding",
        "upgrade",
        "x-remote-",
    ];
    !KEPT_BACK.iter().any(|start| header.starts_with(start))
}
