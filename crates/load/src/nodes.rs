//! The nodes that the test makes and removes.

use std::io;

use http::{Method, StatusCode};
use shakedown_objects::{Value, object};

use crate::session::{Session, Shared};

pub(crate) const PATH: &str = "/api/v1/nodes";

pub(crate) fn name(number: usize) -> String {
    format!("node-{number}")
}

pub(crate) fn path(number: usize) -> String {
    format!("{PATH}/{}", name(number))
}

/// Whether a node has one of the first `count` names.
pub(crate) fn is_among(node: &Value, count: usize) -> bool {
    let number = node.name().strip_prefix("node-").and_then(|digits| digits.parse().ok());
    number.is_some_and(|number| number < count && name(number) == node.name())
}

/// People's machines do have such names.
pub(crate) async fn check_that_the_names_are_free(shared: &Shared) -> io::Result<()> {
    let listed = shared.link.get(PATH).await?;
    let Some(node) = listed["items"].items().iter().find(|node| is_among(node, shared.options.nodes()))
    else {
        return Ok(());
    };
    Err(io::Error::other(format!(
        "the test needs the name of the Node {}, which it did not make; use a cluster without nodes, such as that of \
         `shakedown serve --bare`",
        node.name()
    )))
}

/// `made` counts those that may exist, so that they can be removed whenever this is dropped.
pub(crate) async fn make(shared: &Shared, made: &mut usize) -> io::Result<()> {
    let mut session = Session::new(shared);
    for number in 0..shared.options.nodes() {
        *made += 1;
        let metadata = object! { "name" => name(number) };
        let node = object! { "apiVersion" => "v1", "kind" => "Node", "metadata" => metadata };
        let answer = session.send(Method::POST, PATH, Some(&node)).await;
        // Someone else may have taken the name since it was checked.
        *made -= usize::from(answer.as_ref().is_ok_and(|answer| answer.code.is_client_error()));
        let created = answer.and_then(|answer| answer.accepted());
        created.map_err(|cause| io::Error::other(format!("cannot create {}: {cause}", name(number))))?;
    }
    Ok(())
}

pub(crate) async fn remove(shared: &Shared, made: usize) -> io::Result<()> {
    let mut session = Session::new(shared);
    for number in 0..made {
        let removed = session.send(Method::DELETE, &path(number), None).await.and_then(|answer| {
            if answer.code == StatusCode::NOT_FOUND { Ok(()) } else { answer.accepted().map(drop) }
        });
        let left = |cause| format!("{} to {} are left in the cluster: {cause}", name(number), name(made - 1));
        removed.map_err(|cause| io::Error::other(left(cause)))?;
    }
    Ok(())
}
