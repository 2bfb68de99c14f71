//! Notes whom the programs of a run connect to, and what they look for in vain.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use shakedown_cluster::{ApiServer, PodRules};
use shakedown_gateway::Credential;
use shakedown_objects::Value;
use shakedown_pods::{Notice, Overseer, Pods, is_in_the_cluster};
use shakedown_process::Process;
use shakedown_system::tracer::{self, Doorman, Tracing};

use super::cluster::Cluster;
use super::director::Director;
use super::journal::Journal;
use super::peers::{self, Peer};
use super::timekeeper::Timekeeper;
use crate::history::Entry;
use crate::model::world::label_of;
use crate::scenario::Scenario;

pub(super) struct Witness {
    this: Weak<Witness>,
    pub timekeeper: Timekeeper,
    /// `None` for a real cluster.
    cluster: Option<(ApiServer, PodRules)>,
    is_isolated: bool,
    /// Who is taken to have looked up a name, if no pod has.
    usual_asker: String,
    pods: OnceLock<Weak<Pods>>,
    /// Once the history has begun.
    recorders: OnceLock<(Arc<Journal>, Arc<Director>)>,
    /// Others than controllers have only their first connection to each peer in the history.
    known: Mutex<HashSet<(String, String)>>,
    /// Who has first missed what, by the lines that the scenario lacks.
    lacks: Mutex<BTreeMap<String, String>>,
}

impl Witness {
    pub fn new(scenario: &Scenario, cluster: &Cluster) -> Arc<Witness> {
        let is_alone = scenario.controllers.len() == 1 && scenario.helpers.is_empty();
        Arc::new_cyclic(|this| Witness {
            this: this.clone(),
            timekeeper: Timekeeper::new(cluster.clock(), scenario.times.is_virtual),
            cluster: cluster.embedded().map(|it| (it.server().clone(), it.pods().clone())),
            is_isolated: scenario.is_isolated(),
            usual_asker: if is_alone { &scenario.controllers[0].name } else { "a program" }.to_owned(),
            pods: OnceLock::new(),
            recorders: OnceLock::new(),
            known: Mutex::default(),
            lacks: Mutex::default(),
        })
    }

    /// Plugs the run into the pods' network when a program first connects there. On the real clock nobody sees that.
    pub fn tend(&self, pods: &Arc<Pods>) -> io::Result<()> {
        self.pods.get_or_init(|| Arc::downgrade(pods));
        if self.timekeeper.is_virtual { Ok(()) } else { pods.plug_in() }
    }

    pub fn report_to(&self, journal: Arc<Journal>, director: Arc<Director>) {
        self.recorders.get_or_init(|| (journal, director));
    }

    /// For a program that starts now. Only a controller has a credential here.
    pub fn tracing_of(&self, actor: &str, process: Option<Credential>) -> Option<Tracing> {
        let (this, actor) = (self.this.clone(), actor.to_owned());
        let doorman: Doorman =
            Arc::new(move |peer| this.upgrade().is_none_or(|it| it.admits(&actor, process, peer)));
        self.timekeeper.shift().map(|shift| Tracing { shift, doorman: Some(doorman) })
    }

    /// Each in a sentence.
    pub fn lacks(&self) -> Vec<String> {
        let network = if self.is_isolated { "" } else { "`network: private` and " };
        self.lacks.lock().iter().map(|(lines, deed)| format!("{deed}; add {network}`{lines}`")).collect()
    }

    fn note_a_lack(&self, deed: String, lines: String) {
        self.lacks.lock().entry(lines).or_insert(deed);
    }

    fn admits(&self, actor: &str, process: Option<Credential>, peer: &tracer::Peer) -> bool {
        let (tracer::Peer::Tcp(address) | tracer::Peer::Udp(address)) = *peer else { return true };
        if address.ip().is_loopback() || address.ip().is_unspecified() {
            return true;
        }
        // If that fails, so does the connection, and as promptly as where nothing answers.
        let _ = self.pods.get().and_then(Weak::upgrade).map(|pods| pods.plug_in());
        matches!(peer, tracer::Peer::Udp(_)) || self.admits_by_tcp(actor, process, address)
    }

    fn admits_by_tcp(&self, actor: &str, process: Option<Credential>, address: SocketAddr) -> bool {
        let Some((server, rules)) = &self.cluster else { return true };
        let outsider = || {
            let lack = Some(("which is outside the run", peers::helper_for(None)));
            (self.is_isolated && !is_in_the_cluster(address.ip()))
                .then(|| Peer { label: address.to_string(), lack })
        };
        let Some(Peer { label, lack }) = Peer::at(address, server, rules).or_else(outsider) else {
            return true;
        };
        lack.into_iter()
            .for_each(|(why, lines)| self.note_a_lack(format!("{actor} dials {label}, {why}"), lines));
        let Some((journal, director)) = self.recorders.get() else { return true };
        if process.is_some() && !director.admits_a_connection(actor, process, &label) {
            return false;
        }
        if process.is_some() || self.known.lock().insert((actor.to_owned(), label.clone())) {
            journal.write(Entry::Connection { actor: actor.into(), peer: label });
        }
        true
    }
}

impl Overseer for Witness {
    fn tracing(&self, pod: &Value) -> Option<Tracing> {
        self.tracing_of(&label_of(pod), None)
    }

    fn follow(&self, process: &Process) {
        self.timekeeper.follow(process, None);
    }

    fn note(&self, notice: Notice) {
        match notice {
            Notice::UnknownName { pod, name } => {
                let asker = pod.as_ref().map_or(self.usual_asker.clone(), label_of);
                self.note_a_lack(
                    format!("{asker} looks up {name}, which is outside the run"),
                    peers::helper_for(Some(&name)),
                );
            }
            Notice::UnknownRequest { pod, port, method, path } => {
                let (peer, lines) = peers::rule_for_a_request(&pod, port, &path);
                self.note_a_lack(format!("{peer} has no answer to {method} {path}"), lines);
            }
        }
    }
}
