//! How the operator runs in a cluster, carried over from its Deployment to a process on this machine.

mod container;

use std::collections::BTreeSet;

use shakedown_objects::Value;

use crate::install::{Install, accounts, is_workload};
use crate::kind::Kind;
use crate::program::{Program, is_named_like_an_operator};
use crate::server::Server;
use crate::tree::{Tree, is_shipped};
use container::Container;

/// controller-runtime's and kopf's examples agree on it.
const WEBHOOK_PORT: i64 = 9443;

type Name = (String, String);

#[derive(Default)]
pub(crate) struct Manager {
    /// The Deployment or the like that runs it, if there is one.
    pub workload: Option<Value>,
    /// Where that mounts a ConfigMap or a Secret of the setup.
    pub filled_paths: Vec<String>,
    /// Its Deployment, if that stays in the setup to give it those.
    pub deployment: Option<Name>,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub account: Option<Name>,
    pub ready: Option<String>,
    pub serves: Vec<(Name, i64)>,
    /// The only namespace that it has rights in.
    pub confined_to: Option<String>,
}

impl Manager {
    pub async fn find(
        tree: &Tree,
        install: &Install,
        program: &Program,
        kind: Option<&Kind>,
        server: &Server,
        doubts: &mut Vec<String>,
    ) -> Manager {
        let mut workloads: Vec<&Value> = install.objects().filter(|object| is_workload(object)).collect();
        // One that cannot be installed as it stands still tells how the operator is started.
        let loose =
            tree.manifests.iter().filter(|file| is_shipped(&file.path)).flat_map(|file| &file.objects);
        let is_whole = |it: &&Value| {
            is_workload(it) && is_named_like_an_operator(it.name()) && it.at("spec.selector").is_set()
        };
        workloads.extend(loose.filter(is_whole).take(usize::from(workloads.is_empty())));
        workloads.sort_by_key(|workload| !is_named_like_an_operator(workload.name()));
        let bound = install.objects().flat_map(|binding| {
            let namespace =
                |subject: &'_ Value| subject["namespace"].as_str().unwrap_or(binding.namespace()).to_owned();
            accounts(binding).map(move |subject| name(&namespace(subject), subject["name"].text()))
        });
        let mut manager = Manager::default();
        for account in workloads.iter().map(|workload| account_of(workload)).chain(bound) {
            let Some(kind) = kind else { break };
            let everywhere = server.may_list(&account, kind, None).await;
            if everywhere || kind.is_namespaced && server.may_list(&account, kind, Some(&account.0)).await {
                manager.confined_to = (!everywhere).then(|| account.0.clone());
                manager.account = Some(account);
                break;
            }
        }
        // Its role may be an aggregate that is yet to be filled. A run shows if it lacks a right.
        let is_bound = |(_, name): &Name| install.objects().flat_map(accounts).any(|it| it["name"] == **name);
        manager.account = manager.account.or(workloads.first().map(|it| account_of(it)).filter(is_bound));
        if manager.account.is_none() {
            doubts.push(
                "Found no ServiceAccount with its rights, so the operator runs as an administrator."
                    .to_owned(),
            );
        }
        let workload = workloads.iter().find(|workload| Some(account_of(workload)) == manager.account);
        let container = workload.or(workloads.first()).map(|workload| Container::of(workload, install));
        manager.serves = served(install, container.as_ref());
        match container {
            Some(container) => manager.take_over(&container, tree, program, doubts),
            None if program.is_complete => {}
            None => doubts.push(
                "Found no Deployment of the operator. Add any arguments and variables that it needs."
                    .to_owned(),
            ),
        }
        manager
    }

    /// False if it has been kept already, or is not of the setup.
    pub fn keep_the_deployment(&mut self, install: &mut Install) -> bool {
        let Some(workload) = &self.workload else { return false };
        let mut sources = install.sources.iter_mut().filter(|source| source.objects.contains(workload));
        let is_kept = sources.any(|source| source.skip.remove("Deployment"));
        if is_kept {
            self.deployment = Some(name(workload.namespace(), workload.name()));
        }
        is_kept
    }

    fn take_over(&mut self, container: &Container, tree: &Tree, program: &Program, doubts: &mut Vec<String>) {
        self.workload = Some(container.workload.clone());
        self.filled_paths = container.filled_paths();
        let env = container.env(doubts);
        let mut local = |word: &str| container.on_this_machine(word, tree, !self.serves.is_empty(), doubts);
        if !program.is_complete {
            self.args = container.args(&env).iter().map(|word| local(word)).collect();
            self.ready = container.ready();
        }
        self.env = env.iter().map(|(name, value)| (name.clone(), local(value))).collect();
    }
}

fn name(namespace: &str, name: &str) -> Name {
    let or_default = |text: &str| if text.is_empty() { "default" } else { text }.to_owned();
    (or_default(namespace), or_default(name))
}

fn account_of(workload: &Value) -> Name {
    let pod = workload.at("spec.template.spec");
    name(workload.namespace(), pod["serviceAccountName"].as_str().unwrap_or(pod["serviceAccount"].text()))
}

/// The Services that webhooks call, each with the port of the operator's that it leads to.
fn served(install: &Install, container: Option<&Container>) -> Vec<(Name, i64)> {
    let callers = install
        .objects()
        .flat_map(|object| object["webhooks"].items().iter().chain([object.at("spec.conversion.webhook")]));
    let calls = callers.map(|caller| caller.at("clientConfig.service")).filter(|service| service.is_set());
    let served = calls.map(|call| {
        let ports = install
            .named("Service", call["name"].text())
            .map_or(&[][..], |found| found.at("spec.ports").items());
        let port = ports.iter().find(|port| port["port"].int() == call["port"].as_int().unwrap_or(443));
        let target = port.map(|port| port.get("targetPort").unwrap_or(&port["port"]));
        let number = target.and_then(|target| target.as_int().or_else(|| container?.port(target)));
        (name(call["namespace"].text(), call["name"].text()), number.unwrap_or(WEBHOOK_PORT))
    });
    served.collect::<BTreeSet<_>>().into_iter().collect()
}
