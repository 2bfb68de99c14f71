//! Work that needs controllers and nodes. The pods do what `xtask/clients/pods.yaml` says.

use anyhow::{Result, ensure};

use super::{Shell, helm, input};
use crate::tools;

pub fn start_pod(shell: &Shell, name: &str) -> Result<()> {
    shell.run(&format!("kubectl run {name} --image=app"))?;
    shell.run(&format!("kubectl wait pod/{name} --for=condition=Ready"))?.has("condition met").map(drop)
}

fn roll_out(shell: &Shell) -> Result<()> {
    shell.run("kubectl rollout status deployment/web --timeout=60s")?.has("successfully rolled out").map(drop)
}

pub fn rollout(shell: &Shell) -> Result<()> {
    shell.run("kubectl create deployment web --image=web:1 --replicas=3")?;
    roll_out(shell)?;
    shell.run("kubectl set image deployment/web web=web:2")?;
    roll_out(shell)?;

    let bad = r#"{"spec":{"template":{"metadata":{"labels":{"app.kubernetes.io/version":"bad"}}}}}"#;
    shell.run(&format!("kubectl patch deployment web -p {bad}"))?;
    shell.fail("kubectl rollout status deployment/web --timeout=2s")?.has("1 out of 3 new replicas")?;
    shell.run("kubectl rollout undo deployment/web --to-revision=1")?;
    roll_out(shell)?;
    shell.run("kubectl get deployment web -o wide")?.has("web 3/3 3 3")?.has("web:1")?;
    Ok(())
}

pub fn wait(shell: &Shell) -> Result<()> {
    shell.run("kubectl create job task --image=task")?;
    shell.run("kubectl wait job/task --for=condition=Complete")?.is("job.batch/task condition met")?;
    shell.run("kubectl get pods")?.has("0/1 Completed 0")?;
    shell.run("kubectl delete job task --cascade=foreground --timeout=60s")?;
    shell.run("kubectl get pods -o name")?.is("")?;
    Ok(())
}

pub fn drain(shell: &Shell) -> Result<()> {
    shell.run("kubectl create deployment web --image=web:1 --replicas=2")?;
    shell.run("kubectl create poddisruptionbudget web --selector=app=web --min-available=2")?;
    roll_out(shell)?;
    let nodes = || shell.run("kubectl get pods --sort-by=.spec.nodeName -o jsonpath={..nodeName}");
    nodes()?.is("node-1 node-2")?;
    shell.fail("kubectl drain node-1 --timeout=2s")?.has("would violate the pod's disruption budget")?;

    shell.run(r#"kubectl patch pdb web -p {"spec":{"minAvailable":0}}"#)?;
    shell.run("kubectl wait pdb/web --for=jsonpath={.status.disruptionsAllowed}=2")?;
    shell.run("kubectl drain node-1 --timeout=60s")?.has("node/node-1 drained")?;
    roll_out(shell)?;
    nodes()?.is("node-2 node-3")?;
    shell.run("kubectl get nodes")?.has("node-1 Ready,SchedulingDisabled")?;
    Ok(())
}

pub fn logs(shell: &Shell) -> Result<()> {
    start_pod(shell, "shell")?;
    shell.run("kubectl logs shell")?.is("first second")?;
    shell.run("kubectl logs -l run=shell --tail=1 --prefix")?.is("[pod/shell/shell] second")?;
    shell.fail("kubectl logs shell --previous")?.has("previous terminated container")?;
    Ok(())
}

pub fn exec(shell: &Shell, websockets: bool) -> Result<()> {
    ["shell", "broken", "unscripted"].iter().try_for_each(|name| start_pod(shell, name))?;
    let exec = format!("KUBECTL_REMOTE_COMMAND_WEBSOCKETS={websockets} kubectl exec");
    shell.run(&format!("{exec} shell -- ls"))?.is("hello")?;
    shell.run(&format!("{exec} shell --stdin -- cat"))?.is("hello")?;
    shell.fail(&format!("{exec} broken -- ls"))?.is("out err command terminated with exit code 1")?;
    shell.fail(&format!("{exec} unscripted -- ls -l"))?.has(r#"to answer "ls -l", add a `pods` rule"#)?;

    // kubectl falls back silently from a WebSocket to SPDY, which is the one that starts with a POST.
    let requests = shell.fail(&format!("{exec} broken -v=6 -- ls"))?.text;
    ensure!(requests.contains("POST") != websockets, "kubectl used the other protocol:\n{requests}");
    Ok(())
}

pub fn python_exec(shell: &Shell) -> Result<()> {
    start_pod(shell, "broken")?;
    tools::run(shell.command(&tools::python("python")?).arg(input("python_exec.py")).arg(&shell.namespace))
}

pub fn helm_wait(shell: &Shell) -> Result<()> {
    helm::copy_chart(shell)?;
    for (verb, image) in [("install", "shop:1"), ("upgrade", "shop:2")] {
        shell.run(&format!("helm {verb} shop ./chart --set image={image} --wait --timeout=60s"))?;
        shell.run("kubectl get deployment shop -o wide")?.has("shop 1/1 1 1")?.has(image)?;
    }
    shell.run("helm uninstall shop --wait --cascade=foreground --timeout=60s")?;
    shell.run("kubectl get all -o name")?.is("")?;
    Ok(())
}
