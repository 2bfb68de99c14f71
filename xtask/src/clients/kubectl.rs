//! Ordinary work with kubectl.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};

use super::Shell;

const WEB: &str = include_str!("../../clients/web.yaml");
const WIDGETS: &str = include_str!("../../clients/widgets.yaml");
const GET_ENV: &str = "kubectl get deployment web -o jsonpath={..env[*].name}";

fn changed_web() -> String {
    WEB.replace("web:1", "web:2").replace("- {name: DROPPED, value: b}", "")
}

pub fn basics(shell: &Shell) -> Result<()> {
    // conda-forge's kubectl warns that it is older than the server.
    shell
        .run_with_warning("kubectl version", "exceeds the supported minor version skew")?
        .has(&format!("Server Version: v{}.", shakedown_objects::Kubernetes::NEWEST))?;
    shell.run("kubectl api-resources")?.has("deployments deploy apps/v1 true Deployment")?;
    shell
        .run("kubectl create configmap dry --dry-run=server")?
        .is("configmap/dry created (server dry run)")?;
    shell.run("kubectl create configmap paint --from-literal=colour=red")?.is("configmap/paint created")?;
    shell.fail("kubectl create configmap paint")?.has(r#"configmaps "paint" already exists"#)?;
    shell.run("kubectl create secret generic key --from-literal=word=abc")?;
    shell.run("kubectl get secret key -o jsonpath={.data.word}")?.is("YWJj")?;

    shell.run(r#"kubectl patch cm paint -p {"data":{"size":"large"}}"#)?.is("configmap/paint patched")?;
    shell.run(r#"kubectl patch cm paint --type=merge -p {"data":{"size":"large"}}"#)?.has("(no change)")?;
    shell.run(r#"kubectl patch cm paint --type=json -p [{"op":"remove","path":"/data/colour"}]"#)?;
    shell.run("kubectl label cm paint tier=web")?.is("configmap/paint labeled")?;
    shell
        .run("kubectl get cm -l tier=web --show-labels")?
        .has("NAME DATA AGE LABELS paint 1")?
        .has("tier=web")?;
    shell.run("kubectl get cm paint -o yaml")?.has("data: size: large kind: ConfigMap")?;

    shell.run("kubectl delete cm paint")?.has(r#"configmap "paint" deleted"#)?;
    shell
        .fail("kubectl get cm paint")?
        .is(r#"Error from server (NotFound): configmaps "paint" not found"#)?;
    Ok(())
}

pub fn watch(shell: &Shell) -> Result<()> {
    shell.run("kubectl create configmap first")?;
    let mut command =
        shell.parse("kubectl get cm first --watch --output-watch-events --request-timeout=60s")?;
    let mut watcher = command.stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(watcher.stdout.take().expect("it is piped")).lines();
    let mut expect = |start: &str| {
        let line = lines.next().with_context(|| format!("the watch ended before {start:?}"))??;
        ensure!(
            line.split_whitespace().take(3).eq(start.split(' ')),
            "the watch printed {line:?}, not {start:?}"
        );
        Ok(())
    };
    let mut follow = || {
        expect("EVENT NAME DATA")?;
        expect("ADDED first 0")?;
        shell.run(r#"kubectl patch cm first -p {"data":{"key":"value"}}"#)?;
        expect("MODIFIED first 1")?;
        shell.run("kubectl delete cm first")?;
        expect("DELETED first 1")
    };
    let outcome = follow();
    watcher.kill()?;
    watcher.wait()?;
    outcome
}

pub fn client_side_apply(shell: &Shell) -> Result<()> {
    shell.write("web.yaml", WEB)?;
    shell.run("kubectl apply -f web.yaml")?.is("deployment.apps/web created")?;
    shell.run("kubectl apply -f web.yaml")?.is("deployment.apps/web unchanged")?;
    shell.run("kubectl diff -f web.yaml")?.is("")?;
    shell.run("kubectl set env deployment/web OTHERS=c")?;

    shell.write("web.yaml", &changed_web())?;
    shell.fail("kubectl diff -f web.yaml")?.has("- - name: DROPPED")?.has("+ image: web:2")?;
    shell.run(GET_ENV)?.is("KEPT DROPPED OTHERS")?;
    shell.run("kubectl apply -f web.yaml")?.is("deployment.apps/web configured")?;
    shell.run(GET_ENV)?.is("KEPT OTHERS")?;

    // kubectl's own fields pass to the server-side manager without a conflict.
    shell.write("web.yaml", &changed_web().replace("web:2", "web:3"))?;
    shell.run("kubectl apply --server-side -f web.yaml")?.is("deployment.apps/web serverside-applied")?;

    shell.write("web.yaml", &WEB.replace("env:", "environment:"))?;
    shell
        .fail("kubectl create -f web.yaml")?
        .has(r#"unknown field "spec.template.spec.containers[0].environment""#)?;
    Ok(())
}

pub fn server_side_apply(shell: &Shell) -> Result<()> {
    shell.write("web.yaml", WEB)?;
    shell.run("kubectl apply --server-side -f web.yaml")?.is("deployment.apps/web serverside-applied")?;
    shell.run("kubectl diff --server-side -f web.yaml")?.is("")?;
    shell.run("kubectl set image deployment/web web=web:hotfix")?;

    shell.write("web.yaml", &changed_web())?;
    shell.fail("kubectl apply --server-side -f web.yaml")?.has(
        r#"conflict with "kubectl-set" using apps/v1: .spec.template.spec.containers[name="web"].image"#,
    )?;
    shell.run("kubectl apply --server-side --force-conflicts -f web.yaml")?;
    shell.run(GET_ENV)?.is("KEPT")?;
    shell
        .run("kubectl get deployment web -o jsonpath={.metadata.managedFields[*].manager}")?
        .is("kubectl")?;
    Ok(())
}

pub fn workload(shell: &Shell) -> Result<()> {
    shell
        .run("kubectl create deployment web --image=web:1 --port=8080")?
        .is("deployment.apps/web created")?;
    shell.run("kubectl expose deployment web --port=80")?.is("service/web exposed")?;
    shell.run("kubectl scale deployment web --replicas=3")?.is("deployment.apps/web scaled")?;
    shell.fail("kubectl scale deployment web --current-replicas=1 --replicas=2")?.has("to be 1, was 3")?;
    shell.run("kubectl scale deployment web --current-replicas=3 --replicas=2")?;
    shell.run("kubectl get all -o wide")?.has("service/web ClusterIP 10.0.0.")?.has("web web:1 app=web")?;
    shell.run("kubectl describe deployment web")?.has("Replicas: 2 desired")?.has("25% max unavailable")?;
    shell.run("kubectl describe service web")?.has("Port: <unset> 80/TCP")?;

    let wait = "kubectl wait deployment/web --for=condition=Checked";
    shell.fail(&format!("{wait} --timeout=1s"))?.has("timed out waiting for the condition")?;
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| shell.run(&format!("{wait} --timeout=60s")));
        let status = r#"{"status":{"conditions":[{"type":"Checked","status":"True"}]}}"#;
        shell.run(&format!("kubectl patch deployment web --subresource=status -p {status}"))?;
        waiter.join().expect("it does not panic")?.is("deployment.apps/web condition met").map(drop)
    })?;
    shell.run("kubectl delete deployment,service web")?.has(r#"service "web" deleted"#)?;
    Ok(())
}

pub fn explain(shell: &Shell) -> Result<()> {
    for output in ["plaintext", "plaintext-openapiv2"] {
        shell
            .run(&format!("kubectl explain deployment.spec.replicas --output={output}"))?
            .has("FIELD: replicas <integer>")?
            .has("Number of desired pods")?;
    }
    shell.run("kubectl explain pod.spec --recursive")?.has("containers <[]Container> -required-")?;
    Ok(())
}

pub fn define_widgets(shell: &Shell) -> Result<()> {
    shell.write("widgets.yaml", WIDGETS)?;
    shell.run("kubectl apply -f widgets.yaml")?;
    // Waiting for a condition fails on a CRD whose conditions are still null.
    shell.run("kubectl wait -f widgets.yaml --for=jsonpath={.status.acceptedNames.kind}=Widget")?;
    shell.run("kubectl wait -f widgets.yaml --for=condition=Established")?.has("condition met")?;
    Ok(())
}

pub fn custom_resource(shell: &Shell) -> Result<()> {
    define_widgets(shell)?;
    let widget = "{apiVersion: clients.example.com/v1, kind: Widget, metadata: {name: one}, spec: {size: 3}}";
    shell.write("widget.yaml", &format!("---\n{}", widget.replace('3', "30")))?;
    shell.fail("kubectl apply -f widget.yaml")?.has("spec.size in body should be less than or equal to 9")?;
    shell.write("widget.yaml", &format!("---\n{widget}"))?;
    shell.run("kubectl apply -f widget.yaml")?.is("widget.clients.example.com/one created")?;
    shell.run("kubectl scale widget one --replicas=5")?;
    shell.run("kubectl get wdg")?.is("NAME SIZE one 5")?;
    shell.run("kubectl describe widget one")?.has("Spec: Size: 5")?;
    shell
        .run("kubectl explain widgets.spec.size --api-version=clients.example.com/v1")?
        .has("How large the widget")?;
    shell.run("kubectl delete widgets --all")?.has(r#""one" deleted"#)?;
    Ok(())
}

pub fn auth(shell: &Shell) -> Result<()> {
    let account = format!("system:serviceaccount:{}:reader", shell.namespace);
    shell.run("kubectl auth can-i delete secrets")?.is("yes")?;
    shell.run("kubectl create serviceaccount reader")?;
    shell.run("kubectl create configmap notes")?;
    shell.fail(&format!("kubectl auth can-i get configmaps --as={account}"))?.is("no")?;

    shell.run("kubectl create role reader --verb=get,list --resource=configmaps")?;
    shell.run(&format!("kubectl create rolebinding reader --role=reader --user={account}"))?;
    shell.run(&format!("kubectl auth can-i get configmaps --as={account}"))?.is("yes")?;
    shell.run(&format!("kubectl auth can-i --list --as={account}"))?.has("configmaps [] [] [get list]")?;

    let token = shell.run("kubectl create token reader")?.text;
    shell.run(&format!("kubectl auth whoami --token={token}"))?.has(&format!("Username {account}"))?;
    shell.run(&format!("kubectl get cm notes -o name --token={token}"))?.is("configmap/notes")?;
    shell
        .fail(&format!("kubectl delete cm notes --token={token}"))?
        .has(r#"cannot delete resource "configmaps""#)?;
    Ok(())
}
