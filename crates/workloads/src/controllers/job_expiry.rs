//! Deletes a Job `ttlSecondsAfterFinished` after it has finished.

use shakedown_objects::object;

use super::job::ending;
use crate::runtime::{Api, JOBS, Key, Queue, Result, Tolerate};
use crate::time::{time_left, time_of};

pub(super) async fn run(api: Api) {
    let (jobs, queue) = (api.cache(&JOBS), Queue::new());
    let pending = queue.clone();
    jobs.on_each(move |job| pending.add(Key::of(job)));
    let sync = async |key: Key| -> Result {
        let Some(job) = jobs.get(&key).filter(|job| !job.is_being_deleted()) else { return Ok(()) };
        let finished = ending(&job).and_then(|condition| time_of(&condition["lastTransitionTime"]));
        let Some((finished, seconds)) = finished.zip(job.at("spec.ttlSecondsAfterFinished").as_int()) else {
            return Ok(());
        };
        if let Some(left) = time_left(finished, seconds) {
            queue.add_after(key, left);
            return Ok(());
        }
        // The version is a precondition, since the time to live may just have been raised.
        let preconditions = object! { "uid" => job.uid(), "resourceVersion" => job.resource_version() };
        let options = object! { "propagationPolicy" => "Foreground", "preconditions" => preconditions };
        api.delete(&JOBS, &job, options).await.tolerate(&[404, 409]).map(drop)
    };
    queue.work(&api, &sync).await;
}
