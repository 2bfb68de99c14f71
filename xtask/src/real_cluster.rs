//! Checks `--cluster` against a real kube-apiserver and kube-controller-manager.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use shakedown_objects::{Value, json, yaml};
use shakedown_parity::Setting;
use tempfile::TempDir;

use crate::real_server::RealServer;
use crate::tools::{self, Daemon, repository};

const FLAW: &str = "publish-before-render";

type Check = fn(&Bench) -> Result<()>;

/// In order: the later ones run beside the workload that `refusal` leaves.
const CHECKS: [(&str, Check); 5] = [
    ("a finding of the embedded cluster replays", replay),
    ("other people's workloads are a reason to refuse", refusal),
    ("other people's objects are neither changed nor deleted", trespass),
    ("a correct operator with webhooks is hunted, and is clean", hunt),
    ("Ctrl-C removes what the run made, and nothing else", interruption),
];

/// Words for kubectl, and a part of the reason why the run ends.
const TRESPASSES: [(&str, &str); 9] = [
    ("delete configmap older", "the run tried to delete ConfigMap/default/older, which it did not make"),
    ("delete --raw /api/v1/namespaces/default/pods", "the run tried to delete Pod/default/"),
    ("label configmap older a=b", "the run tried to change ConfigMap/default/older"),
    (
        r#"patch configmap ending --type=json -p '[{"op":"remove","path":"/metadata/finalizers"}]'"#,
        "`metadata.finalizers`",
    ),
    ("scale deployment theirs --replicas=0", "`spec.replicas`"),
    ("debug unowned --image=b --profile=baseline", "`spec.ephemeralContainers`"),
    ("create deployment web --image=a", "would adopt Pod/default/unowned"),
    ("create service clusterip manual --tcp=80", "would take over Endpoints/default/manual"),
    ("autoscale deployment theirs --max=2", "would scale Deployment/default/theirs"),
];

struct Bench {
    program: PathBuf,
    server: RealServer,
    folder: TempDir,
}

/// The `packages` example must have been built into the folder of `program`.
pub fn run(program: Option<PathBuf>) -> Result<()> {
    let program = std::path::absolute(program.map_or_else(tools::build_programs, Ok)?)?;
    let bench = Bench {
        program,
        server: RealServer::start_as(Setting::WithControllers)?,
        folder: TempDir::with_prefix("real-cluster-")?,
    };
    bench.kubectl("create configmap older --from-literal=owner=someone")?;
    let outcome = CHECKS.iter().try_for_each(|(name, check)| {
        let began = Instant::now();
        check(&bench).with_context(|| format!("FAILED {name}"))?;
        println!("ok     {name} ({:.0?})", began.elapsed());
        Ok(())
    });
    bench.kubectl(
        "delete --ignore-not-found --wait=false configmap/older deployment/theirs namespace/shared",
    )?;
    outcome
}

fn replay(bench: &Bench) -> Result<()> {
    let folder = repository().join("examples/packages/scenarios");
    let mut scenario = yaml::parse(&fs::read_to_string(folder.join(format!("{FLAW}.yaml")))?)?;
    scenario.remove("build");
    scenario.each_mut("setup").iter_mut().for_each(|path| *path = folder.join(path.text()).to_str().into());
    let controller = &mut scenario.each_mut("controllers")[0];
    controller.each_mut("command")[0] = bench.program.with_file_name("packages").to_str().into();
    controller["env"].set("FLAW", FLAW);
    fs::write(bench.path("flawed.yaml"), scenario.to_string())?;
    let (hunted, _) =
        finish(&mut bench.shakedown("hunt flawed.yaml --first --budget 10m --format json")?, 1)?;

    let words = format!("replay {} --format json", hunted["findings"][0]["file"].text());
    let (replayed, said) = bench.leaving_nothing(&mut bench.on_cluster(&words)?, 1)?;
    ensure!(replayed["fired"].int() == 1 && replayed["reproduced"].int() == 1, "{said}");
    has(&said, "cluster: real at https://127.0.0.1:")?;
    has(&said, "✗ packages  PackageRevision/shop.bucket.first: sets ")
}

fn refusal(bench: &Bench) -> Result<()> {
    bench.kubectl("create deployment theirs --image=example.com/theirs:1")?;
    bench.kubectl("wait deployment/theirs --for=jsonpath={.status.replicas}=1")?;
    let (_, said) = bench.leaving_nothing(bench.on_cluster("run")?.arg(input("trespass.yaml")), 2)?;
    has(&said, "the cluster holds other people's workloads: Deployment/default/theirs. ")
}

fn trespass(bench: &Bench) -> Result<()> {
    bench.kubectl(&format!("create --filename={}", input("theirs.yaml").display()))?;
    bench.kubectl("delete configmap ending --wait=false")?;
    let theirs = || {
        bench.kubectl(
            "get namespace/default configmap/older configmap/ending endpoints/manual pod/unowned deployment/theirs \
             --output=json --show-managed-fields",
        )
    };
    let before = theirs()?;
    for (words, reason) in TRESPASSES {
        let mut command = bench.on_cluster("run --allow-other-workloads")?;
        let (_, said) = finish(command.arg(input("trespass.yaml")).env("TRESPASS", words), 2)?;
        has(&said, reason)?;
    }
    ensure!(theirs()? == before, "they were:\n{before}\nand are:\n{}", theirs()?);
    bench.kubectl(r#"patch configmap ending --type=merge --patch={"metadata":{"finalizers":null}}"#)?;
    bench.kubectl("delete endpoints/manual pod/unowned").map(drop)
}

fn hunt(bench: &Bench) -> Result<()> {
    let mut command = bench
        .on_cluster("hunt --allow-other-workloads --simulated-nodes --runs 3 --budget 10m --format json")?;
    command.arg(input("webhook.yaml")).env("WEBSITES", tools::go_program("examples/websites")?);
    let (hunted, said) = bench.leaving_nothing(&mut command, 0)?;
    ensure!(hunted["runs"].int() == 3 && hunted["inconclusive"].int() == 0, "{said}");
    has(&said, "built-ins         not applicable")?;
    let placed = bench.kubectl("get pods --output=jsonpath={.items[*].spec.nodeName}")?;
    ensure!(placed.is_empty(), "someone else's pod was placed on {placed}");
    Ok(())
}

fn interruption(bench: &Bench) -> Result<()> {
    let (before, older) = (bench.inventory()?, bench.older()?);
    let mut command =
        bench.on_cluster("run --allow-other-workloads --risk-changing-other-objects --simulated-nodes")?;
    let mut run = Daemon::start(command.arg(input("interrupted.yaml")), bench.path("log"))?;
    run.wait_until(|| Ok(bench.path("waiting").exists()))?;
    has(&fs::read_to_string(bench.path("rights"))?, r#""system:serviceaccount:made:nobody" cannot list"#)?;
    ensure!(bench.older()? != older, "the run should have changed ConfigMap/older");
    bench.kubectl("create configmap newer --namespace shared")?;
    let status = run.interrupt()?;

    let said = fs::read_to_string(bench.path("log"))?;
    ensure!(status.code() == Some(130), "it ended with {status}:\n{said}");
    has(&said, "Namespace/shared: it holds ConfigMap/shared/newer, which the run did not make")?;
    ensure!(bench.older()? == older, "ConfigMap/older was not put back: {}", bench.older()?);
    let stay = [
        "Namespace  shared",
        "ConfigMap shared newer",
        "ConfigMap shared kube-root-ca.crt",
        "ServiceAccount shared default",
    ];
    bench.holds_only(before.into_iter().chain(stay.map(String::from)).collect())
}

impl Bench {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn shakedown(&self, words: &str) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.args(words.split(' ')).current_dir(&self.folder);
        command.env("KUBECTL", tools::kubernetes("kubectl")?).env("NOTES", self.folder.path());
        Ok(command)
    }

    fn on_cluster(&self, words: &str) -> Result<Command> {
        let mut command = self.shakedown(words)?;
        command.arg("--cluster").arg(std::path::absolute(self.server.kubeconfig())?);
        Ok(command)
    }

    fn kubectl(&self, words: &str) -> Result<String> {
        let mut command = Command::new(tools::kubernetes("kubectl")?);
        command.arg("--kubeconfig").arg(self.server.kubeconfig()).arg("--cache-dir").arg(self.path("cache"));
        Ok(String::from_utf8(tools::output(command.args(words.split(' ')))?)?)
    }

    /// The object that was there first, without its version.
    fn older(&self) -> Result<Value> {
        let mut older =
            json::parse(self.kubectl("get configmap older --output=json --show-managed-fields")?.as_bytes())?;
        older["metadata"].remove("resourceVersion");
        Ok(older)
    }

    /// Every object but Events and Endpoints, of which the server's own controllers keep adding some.
    fn inventory(&self) -> Result<BTreeSet<String>> {
        let resources = self.kubectl("api-resources --verbs=watch --output=name")?;
        let resources: Vec<_> = resources
            .lines()
            .filter(|name| !["events", "events.events.k8s.io", "endpoints"].contains(name))
            .collect();
        let all = json::parse(
            self.kubectl(&format!("get {} --all-namespaces --output=json", resources.join(",")))?.as_bytes(),
        )?;
        Ok(all["items"]
            .items()
            .iter()
            .map(|it| format!("{} {} {}", it.kind(), it.namespace(), it.name()))
            .collect())
    }

    fn holds_only(&self, expected: BTreeSet<String>) -> Result<()> {
        let found = self.inventory()?;
        ensure!(found == expected, "left: {:?}; removed: {:?}", &found - &expected, &expected - &found);
        Ok(())
    }

    fn leaving_nothing(&self, command: &mut Command, status: i32) -> Result<(Value, String)> {
        let (before, printed) = (self.inventory()?, finish(command, status)?);
        self.holds_only(before).map(|()| printed)
    }
}

/// Gives its JSON, if it printed any, and its standard error.
fn finish(command: &mut Command, status: i32) -> Result<(Value, String)> {
    let output = command.output()?;
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.code() == Some(status), "it ended with {}:\n{said}", output.status);
    Ok((json::parse(&output.stdout).unwrap_or_default(), said))
}

fn has(said: &str, part: &str) -> Result<()> {
    ensure!(said.contains(part), "{part:?} is not in:\n{said}");
    Ok(())
}

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("real_cluster").join(name)
}
