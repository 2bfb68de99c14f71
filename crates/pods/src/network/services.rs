//! Leads TCP connections to a Service's address on to its ready endpoints, to each in turn.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;

use shakedown_apiserver::ApiServer;
use shakedown_process::isolation::Network;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::endpoints;
use super::switch::{connect, listen};

type Targets = Vec<SocketAddr>;

/// Nothing listens for a port that has no ready endpoint, so a connection there is refused.
pub(crate) async fn serve_services(server: ApiServer, switch: Network, mut changes: watch::Receiver<()>) {
    let (mut served, mut tasks) = (HashMap::<SocketAddr, watch::Sender<Targets>>::new(), JoinSet::new());
    loop {
        let wanted = wanted(&server);
        served.retain(|address, _| wanted.contains_key(address));
        for (address, targets) in wanted {
            match served.get(&address) {
                Some(known) => drop(known.send_replace(targets)),
                None => {
                    let Ok(listener) = listen(&switch, address) else { continue };
                    let (sender, receiver) = watch::channel(targets);
                    served.insert(address, sender);
                    tasks.spawn(forward(listener, switch.clone(), receiver));
                }
            }
        }
        // A port that comes back can be listened on only once its last listener has seen that it is not wanted.
        tokio::task::yield_now().await;
        if changes.changed().await.is_err() {
            return;
        }
    }
}

fn wanted(server: &ApiServer) -> HashMap<SocketAddr, Targets> {
    let mut wanted = HashMap::new();
    for service in server.objects("services", "") {
        let Some(address) = endpoints::cluster_address(&service) else { continue };
        let ready = endpoints::ready(server, &service);
        for port in service.at("spec.ports").items().iter().filter(|port| port["protocol"] == "TCP") {
            let reachable = ready.iter().filter(|endpoint| !endpoint.address.is_loopback());
            let targets =
                Vec::from_iter(reachable.filter_map(|it| Some((it.address, it.port_for(port)?).into())));
            wanted.extend(
                (!targets.is_empty()).then_some(((address, port["port"].int() as u16).into(), targets)),
            );
        }
    }
    wanted
}

/// Connections outlive their Service, as they do with kube-proxy.
async fn forward(listener: TcpListener, switch: Network, mut targets: watch::Receiver<Targets>) {
    let (mut connections, mut turn) = (JoinSet::<io::Result<_>>::new(), 0);
    loop {
        let mut caller = tokio::select! {
            biased;
            changed = targets.changed() => if changed.is_ok() { continue } else { break },
            Some(_) = connections.join_next() => continue,
            Ok((caller, _)) = listener.accept() => caller,
        };
        let all = targets.borrow().clone();
        let callee = connect(&switch, all[turn % all.len()]);
        turn += 1;
        connections.spawn(async move {
            let mut callee = callee.await.inspect_err(|_| _ = caller.set_zero_linger())?;
            tokio::io::copy_bidirectional(&mut caller, &mut callee).await
        });
    }
    drop(listener);
    connections.join_all().await;
}
