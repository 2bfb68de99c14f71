//! What the user has to add before a baseline can be healthy.

use shakedown_hunt::Rehearsed;
use shakedown_objects::Value;

use super::health::Health;
use crate::story::{Story, name_of};

const GO_ON: &str = "Then run `shakedown init --force`, which keeps those lines.";

pub(super) fn of(
    story: &Story,
    run: &Rehearsed,
    Health { troubles, needs_a_program, .. }: Health,
) -> Vec<String> {
    if troubles.is_empty() {
        let target = story.target();
        return vec![format!(
            "The operator does nothing with {target}. Pass one that it acts on with --sample."
        )];
    }
    if !needs_a_program {
        let unserved = run.unserved.iter().map(|request| {
            format!("The operator asks for a kind that the cluster lacks: {request}. Add its CRD and that object to `setup`.")
        });
        return unserved.chain(troubles).collect();
    }
    let ailment = run.ailments.first().map(|line| format!("In a pod, {line}."));
    let dialled = run.unanswered.iter().map(|line| {
        let program = image_behind(line, run).filter(|_| line.contains("pods: [")).map(|image| {
            format!(" PROGRAM stands in for the image {image}. With `containerArgs: true` it gets the container's arguments. If it speaks HTTP, `http` answers may do.")
        });
        format!("The {line}.{} {GO_ON}", run.hidden(&program.unwrap_or_default()))
    });
    let read = run.rests.iter().flat_map(|rest| &rest.logs_read).take(1).map(|pod| {
        format!(
            "The operator reads the logs of Pod/{pod}, which has none; add `pods: [{{logs: TEXT}}]`. {GO_ON}"
        )
    });
    dialled.chain(read).chain(ailment).chain(troubles.into_iter().take(1)).collect()
}

/// That of the container which has the port that a line names, or else of the first in its pod.
fn image_behind<'a>(line: &str, run: &'a Rehearsed) -> Option<&'a str> {
    let pods = run.rests.last()?.objects.iter().filter(|it| it.kind() == "Pod");
    let containers = pods.flat_map(|pod| pod.at("spec.containers").items().iter().map(move |it| (pod, it)));
    let has_the_port = |container: &Value| {
        container["ports"].items().iter().any(|port| line.contains(&format!(":{},", port["containerPort"])))
    };
    let likeliest = containers.min_by_key(|(pod, it)| (!has_the_port(it), !line.contains(&name_of(pod))));
    likeliest.map(|(_, container)| container["image"].text())
}
