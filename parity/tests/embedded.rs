//! One test for each parity case and version: a fresh embedded cluster must answer word for word as the real server did.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use shakedown_cluster::{Cluster, Kubernetes, Options};
use shakedown_gateway::Traffic;
use shakedown_parity::{Client, Request, Setting, Suite, fresh_namespace};

const PATIENCE: Duration = Duration::from_secs(30);

fn main() -> Result<()> {
    let mut trials = vec![trial(
        "watch: A bare watch stays open until its client hangs up".into(),
        Options::bare(),
        bare_watch,
    )];
    let files = Suite::files()?;
    for (file, &version) in files.iter().flat_map(|file| Kubernetes::ALL.iter().map(move |it| (file, it))) {
        let suite = Suite::load(file, version)?;
        let topic = file.file_stem().unwrap_or_default().display();
        for (recorded, case) in suite.recorded()?.into_iter().zip(suite.cases) {
            let name = format!("{version} {topic}: {}", case.name);
            let options =
                if suite.setting == Setting::WithControllers { Options::default() } else { Options::bare() };
            let mut options = Options { kubernetes: Some(version), ..options };
            options.server.service_cidr =
                suite.setting.service_ranges().parse().map_err(anyhow::Error::msg)?;
            trials.push(trial(name, options, move |cluster| case.check(&mut client(cluster)?, &recorded)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn trial(
    name: String,
    options: Options,
    test: impl FnOnce(&Cluster) -> Result<()> + Send + 'static,
) -> Trial {
    Trial::test(name, || {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let cluster = runtime.block_on(Cluster::start_with(options))?;
        Ok(test(&cluster).map_err(|error| format!("{error:#}"))?)
    })
}

fn client(cluster: &Cluster) -> Result<Client> {
    Client::new(&cluster.actor("admin").kubeconfig())
}

/// A case cannot say this, since it sends one request at a time and cannot see inside the server.
fn bare_watch(cluster: &Cluster) -> Result<()> {
    let existing = ["default", "kube-node-lease", "kube-public", "kube-system"];
    let (sender, delivered) = mpsc::channel();
    cluster.gateway().trace(move |traffic| {
        if let Traffic::Event { .. } = traffic {
            let _ = sender.send(());
        }
    });
    let mut watcher = client(cluster)?;
    let watch =
        Request { events: Some(existing.len() + 1), ..Request::new("GET", "/api/v1/namespaces?watch=1") };
    let watching = std::thread::spawn(move || watcher.send(&watch));
    for _ in existing {
        delivered.recv_timeout(PATIENCE)?;
    }

    // From here on, only the open watch holds the first tracer, and with it the channel.
    cluster.gateway().trace(drop);
    let created = fresh_namespace(&mut client(cluster)?)?;
    delivered.recv_timeout(PATIENCE)?;
    let events = watching.join().expect("the client does not panic")?.body;
    assert!(events.items().iter().all(|event| event["type"] == "ADDED"), "{events}");
    let names: Vec<&str> = events.items().iter().map(|event| event["object"].name()).collect();
    assert_eq!(names, [&existing[..], &[&created]].concat());
    assert_eq!(delivered.recv_timeout(PATIENCE), Err(RecvTimeoutError::Disconnected));
    Ok(())
}
