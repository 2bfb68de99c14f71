//! All of a scenario but its steps.

use shakedown_objects::Value;

use crate::install::Install;
use crate::manager::Manager;
use crate::program::Program;

pub(crate) struct Operator {
    pub program: Program,
    pub install: Install,
    pub manager: Manager,
    /// What it has turned out to need before it starts.
    pub needs: Vec<Value>,
    pub needs_cert_manager: bool,
    /// These two are the user's, from the scenario that is being replaced.
    pub pods: Vec<Value>,
    pub helpers: Vec<Value>,
    pub doubts: Vec<String>,
}

impl Operator {
    pub fn new(
        program: Program,
        install: Install,
        manager: Manager,
        earlier: &Value,
        doubts: Vec<String>,
    ) -> Self {
        let [pods, helpers] = ["pods", "helpers"].map(|key| earlier[key].items().to_vec());
        Operator {
            program,
            install,
            manager,
            needs: Vec::new(),
            needs_cert_manager: false,
            pods,
            helpers,
            doubts,
        }
    }

    /// Where it would run.
    pub fn namespace(&self) -> &str {
        self.manager.account.as_ref().map_or("default", |(namespace, _)| namespace)
    }
}
