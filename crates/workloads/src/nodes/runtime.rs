//! What a kubelet asks of whatever runs in its pods.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use shakedown_objects::Value;

/// Has the kubelet look at a pod again.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Connected,
    CutOff,
    /// Its node is lost, and its program with that.
    Lost,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProgramState {
    Running {
        is_ready: bool,
    },
    /// It is not to be started again before that time, by [`shakedown_clock::Clock::elapsed`].
    Exited {
        code: i32,
        back_off_until: Duration,
    },
}

pub trait Runtime: Send + Sync {
    /// Makes a pod's status true: a program runs for each start of its container, and is stopped when the pod is
    /// deleted. `None` if no program has been started in it.
    fn tend(&self, pod: &Value, reach: Reach, wake: Wake) -> Option<ProgramState>;

    /// Returns once the pod's program has done all that it does as it starts.
    fn until_started(&self, pod: &Value) -> BoxFuture<'static, ()>;

    /// The pod has gone.
    fn remove(&self, namespace: &str, name: &str);
}
