//! The requests that are not sent to a real cluster. Each ends its run with the reason, since a controller's
//! trouble with a refusal of ours is no finding.

use bytes::Bytes;
use http::Request;
use http::header::UPGRADE;
use shakedown_objects::route::Route;

pub(super) fn of_the_wire(
    request: &Request<Bytes>,
    route: Option<&Route>,
    is_impersonated: bool,
    simulates_nodes: bool,
) -> Option<String> {
    let part =
        route.filter(|route| route.group.is_empty()).and_then(|route| route.subresource.split('/').next());
    let reason = match part {
        Some("log" | "exec" | "attach" | "portforward" | "proxy") if simulates_nodes => {
            "a real server cannot reach a simulated node"
        }
        _ if request.headers().contains_key(UPGRADE) => "connections that switch protocols are not passed on",
        // It would be done with the rights of the kubeconfig's user.
        _ if is_impersonated
            && request.headers().keys().any(|name| name.as_str().starts_with("impersonate-")) =>
        {
            "a controller with a `serviceAccount` cannot impersonate"
        }
        _ if !request.method().is_safe() && !is_plain(route, request.uri().path()) => {
            "it is not clear which object this would change"
        }
        _ => return None,
    };
    Some(format!("{} {} was refused: {reason}", request.method(), request.uri().path()))
}

/// Whether every server and proxy on the way takes the path for the same route.
fn is_plain(route: Option<&Route>, path: &str) -> bool {
    route.is_some_and(|Route { group, version, namespace, resource, name, subresource, .. }| {
        let parts = [group, version, namespace, resource, name, subresource];
        let mut segments = parts.into_iter().flat_map(|part| part.split('/'));
        !path.to_lowercase().replace("%2f", "/").contains("//") && segments.all(|it| it != "." && it != "..")
    })
}
