//! `pods/proxy` and `services/proxy`. The name in the path is `[scheme:]name[:port]`.

use http::header::{AUTHORIZATION, CONNECTION, TRANSFER_ENCODING};
use http_body_util::{BodyExt, Full};
use shakedown_objects::{Value, is_worded_as, quoted};

use super::target::node_of;
use crate::error::{ApiError, Result, Subject};
use crate::http::Response;
use crate::verbs::Call;

fn unavailable(message: String) -> ApiError {
    ApiError::new(503, "ServiceUnavailable", message)
}

pub(crate) async fn answer(call: &Call<'_>) -> Result<Response> {
    let (route, is_of_a_pod) = (call.route, call.route.resource == "pods");
    let noun = if is_of_a_pod { "pod" } else { "service" };
    let invalid = || ApiError::bad_request(format_args!("invalid {noun} request {}", quoted(&route.name)));
    let (scheme, name, port) = match Vec::from_iter(route.name.split(':'))[..] {
        [name] => ("http", name, ""),
        [name, port] | ["", name, port] => ("http", name, port),
        [scheme @ ("http" | "https"), name, port] => (scheme, name, port),
        _ => return Err(invalid()),
    };
    let named = call.server.object(&route.resource, &route.namespace, name);
    // Newer versions need a Service only to look up the number of a port.
    let named =
        named.or((!is_of_a_pod && port.parse::<i64>().is_err() && is_worded_as(37)).then_some(Value::Null));
    let named = named.ok_or_else(|| ApiError::not_found(Subject { name, ..call.subject() }))?;
    let (pod, port) = match is_of_a_pod {
        true if port.is_empty() => (named.clone(), first_port(&named)),
        true => (named, port.parse().map_err(|_| invalid())?),
        false => endpoint(&named, port, call)?,
    };
    let address =
        pod.at("status.podIP").as_str().ok_or_else(|| ApiError::bad_request("address not allowed"))?;

    let (mut request, uri) = (call.request.clone(), call.request.uri());
    // What follows /api/v1/namespaces/NAMESPACE/RESOURCE/NAME/proxy/
    let path = uri.path().splitn(9, '/').nth(8).unwrap_or("");
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    *request.uri_mut() =
        format!("{scheme}://{address}:{port}/{path}{query}").parse().map_err(|_| invalid())?;
    request.headers_mut().remove(AUTHORIZATION);
    let answer = node_of(&pod, call)?.forward(&pod, port, request).await;
    let mut answer =
        answer.map_err(|cause| unavailable(format!("error trying to reach service: {cause}")))?;
    [CONNECTION, TRANSFER_ENCODING].iter().for_each(|name| _ = answer.headers_mut().remove(name));
    Ok(answer.map(|body| Full::new(body).boxed_unsync()))
}

fn first_port(pod: &Value) -> u16 {
    let mut ports = pod.at("spec.containers").items().iter().flat_map(|it| it["ports"].items());
    ports.next().map_or(80, |port| port["containerPort"].int() as u16)
}

/// A ready pod of a Service, and its port for one of the Service's, which goes by its number or its name.
fn endpoint(service: &Value, port: &str, call: &Call) -> Result<(Value, u16)> {
    let port_name = match port.parse::<i64>() {
        Ok(number) => {
            let found = service.at("spec.ports").items().iter().find(|it| it["port"].int() == number);
            let missing = || format!("no service port {number} found for service {}", quoted(service.name()));
            found.ok_or_else(|| unavailable(missing()))?["name"].text()
        }
        Err(_) => port,
    };
    let (namespace, server) = (service.namespace(), call.server);
    let endpoints = server.object("endpoints", namespace, service.name()).unwrap_or_default();
    let found = endpoints["subsets"].items().iter().find_map(|subset| {
        let port = subset["ports"].items().iter().find(|it| it["name"].text() == port_name)?;
        let mut names = subset["addresses"].items().iter().map(|address| address.at("targetRef.name").text());
        Some((names.find_map(|name| server.object("pods", namespace, name))?, port["port"].int() as u16))
    });
    found.ok_or_else(|| {
        unavailable(format!("no endpoints available for service {}", quoted(&call.route.name)))
    })
}
