//! The stand-in for kube-apiserver: a cluster behind the address and the certificates that the flags name.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail};
use shakedown_cluster::{Certificates, Cluster, Options, controller_names};

use super::{Flags, effects, listen, warn};
use crate::cluster::{inherit_delays, server_config};

/// Names the built-in controllers that run. Suites write status by hand, so by default none does.
const CONTROLLERS: &str = "SHAKEDOWN_CONTROLLERS";

pub(super) async fn serve(flags: &Flags) -> Result<()> {
    // A health check that is refused costs 100 ms, and one that waits here costs nothing.
    let host = flags.get("bind-address").unwrap_or("localhost");
    let listener = listen(host, flags.get("secure-port").unwrap_or("6443")).await?;
    effects::warnings(flags).iter().for_each(|warning| warn(warning));
    let certificates = certificates(flags)?;

    let cluster = Cluster::start_with(options(flags)?).await.context("cannot start the cluster")?;
    inherit_delays(&cluster)?;

    let address = listener.local_addr()?;
    let serving = cluster.gateway().serve_also(listener, &certificates)?;
    anstream::eprintln!("serving on https://{address}");
    serving.await;
    Ok(())
}

fn options(flags: &Flags) -> Result<Options> {
    let mut server = server_config();
    if let Some(range) = flags.get("service-cluster-ip-range") {
        server.service_cidr =
            range.parse().map_err(|cause| anyhow!("--service-cluster-ip-range: {cause}"))?;
    }
    for (gate, is_on) in flags.items("feature-gates").filter_map(effects::known_gate) {
        server.features.switch(gate, is_on);
    }
    let without = controllers_left_out(&env::var(CONTROLLERS).unwrap_or_default())?;
    Ok(Options { server, without, ..Options::default() })
}

fn controllers_left_out(wanted: &str) -> Result<Vec<String>> {
    let wanted: Vec<_> = wanted.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let known: Vec<_> = controller_names().chain(["all"]).collect();
    if let Some(unknown) = wanted.iter().find(|name| !known.contains(name)) {
        bail!("{CONTROLLERS}: there is no built-in controller `{unknown}`; there are {}", known.join(", "));
    }
    let is_off = |name: &&str| !wanted.contains(name) && !wanted.contains(&"all");
    Ok(controller_names().filter(is_off).map(String::from).collect())
}

fn certificates(flags: &Flags) -> Result<Certificates> {
    let read = |path: &Path| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    let serving = |flag: &str, file: &str| {
        let in_folder = flags.get("cert-dir").map(|folder| Path::new(folder).join(file));
        let path = flags.get(flag).map(PathBuf::from).or(in_folder);
        read(&path.with_context(|| format!("--cert-dir or --{flag} must be given"))?)
    };
    Ok(Certificates {
        certificate: serving("tls-cert-file", "apiserver.crt")?,
        key: serving("tls-private-key-file", "apiserver.key")?,
        client_authorities: flags.get("client-ca-file").map(|path| read(path.as_ref())).transpose()?,
    })
}
