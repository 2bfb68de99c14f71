//! One test for each parity case: a fresh embedded cluster must answer word for word as the real server did.

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};
use shakedown_cluster::Cluster;
use shakedown_objects::Value;
use shakedown_parity::{Case, Client, Suite};

fn main() -> Result<()> {
    let mut trials = Vec::new();
    for file in Suite::files()? {
        let suite = Suite::load(&file)?;
        let topic = file.file_stem().unwrap_or_default().display();
        for (recorded, case) in suite.recorded()?.into_iter().zip(suite.cases) {
            let name = format!("{topic}: {}", case.name);
            trials.push(Trial::test(name, move || {
                Ok(check(&case, &recorded).map_err(|error| format!("{error:#}"))?)
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(case: &Case, recorded: &[Value]) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let cluster = runtime.block_on(Cluster::start())?;
    case.check(&mut Client::new(&cluster.actor("admin").kubeconfig())?, recorded)
}
