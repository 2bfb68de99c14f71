//! What can go wrong, as data.

use std::time::Duration;

use shakedown_objects::{Str, Value};

use crate::{Refusal, Trouble};

/// Something that befalls a cluster in production. A `path` is an object's API path.
#[derive(Clone, Debug)]
pub enum Incident {
    /// Until it ends, these actors' requests within the scope are refused. They are traced and counted, and no rule
    /// sees them. Their open watches within the scope end at its start, with no event.
    Outage {
        actors: Vec<Str>,
        scope: Scope,
        refusal: Refusal,
    },
    /// Ends an actor's open watches, of one `plural.group` or of all, with an error event of that code or just so.
    /// It fails if there is none.
    BrokenWatches {
        actor: Str,
        resource: Option<Str>,
        error: Option<u16>,
    },
    Deletion {
        path: String,
        in_foreground: bool,
    },
    /// A merge patch.
    Edit {
        path: String,
        merge: Value,
    },
    /// The finalizer is added, and taken off when the incident ends. It fails if the object has it already.
    Finalizer {
        path: String,
        name: String,
    },
    /// `Unready`, `Pending` and `Unreachable` last until it ends. The others strike once, even if it ends first. It replaces any
    /// other trouble of that pod, and fails unless the pod exists and is for a simulated node.
    Pod {
        namespace: Str,
        name: String,
        trouble: Trouble,
    },
    /// Until it ends. It fails unless the node is simulated and not yet lost.
    NodeLoss {
        node: String,
    },
    /// Cordons the node and evicts its pods, but for a DaemonSet's and those that nothing would replace. What a
    /// budget refuses is tried again every 5 s. Its end takes the cordon off, unless that was there before.
    /// On a real cluster it fails unless the node is simulated.
    Drain {
        node: String,
    },
    /// Its pods go first. `order` is a seed for the order of the other resources, also in namespaces that are
    /// deleted later, and 0 is that of discovery. A real cluster picks its own.
    NamespaceDeletion {
        name: String,
        order: u64,
    },
    /// Until it ends, each call to an admission or conversion webhook first waits so long on the cluster's clock, or
    /// fails at its time-out if that is no later. With `None` its connection is refused. It fails on a real cluster.
    Webhooks {
        delay: Option<Duration>,
    },
}

/// Which requests an outage refuses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// Those to one `plural.group`, and to its subresources.
    Writes(Str),
    /// Of those, the ones that a quota counts.
    Creates(Str),
    /// Streaming lists are among them.
    Watches,
    /// All that is not for a resource, such as `/apis`, `/version` and `/openapi`.
    Discovery,
}
