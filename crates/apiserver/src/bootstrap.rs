//! What a new cluster holds.

use shakedown_objects::object;

use crate::registry;
use crate::server::Server;
use crate::writes::Operation;

pub(crate) async fn populate(server: &Server) {
    let namespaces = registry::builtin("", "v1", "namespaces");
    for name in ["kube-system", "kube-public", "kube-node-lease", "default"] {
        let namespace =
            object! { "apiVersion" => "v1", "kind" => "Namespace", "metadata" => object! { "name" => name } };
        let namespace =
            namespaces.codec().decode(namespace).expect("a namespace with only a name decodes").value;
        let created = Operation::internal(server, namespaces, "", "").create(namespace).await;
        created.expect("the first namespaces are valid");
    }
}
