//! The command as users meet it. This program is also the controller under test: see `planted`.

mod abuse;
mod aggregation;
mod bad_days;
mod bugs;
mod ci;
mod clocks;
mod closed;
mod data;
mod envtest;
mod exec;
mod false_alarms;
mod files;
mod hunting;
mod hunts;
mod init;
mod kubeconfigs;
mod lifecycle;
mod limits;
mod load;
mod mistakes;
mod networks;
mod operators;
mod packs;
mod planted;
mod pods;
mod production;
mod reports;
mod server;
mod shards;
mod signals;
mod sources;
mod spec_changes;
mod stress;
mod support;
mod terminal;
mod verdicts;
mod versions;

use libtest_mimic::{Arguments, Trial};

fn main() {
    if let Ok(name) = std::env::var(planted::VARIABLE) {
        planted::run(&name);
    }
    let tests = [
        abuse::ALL,
        aggregation::ALL,
        bad_days::ALL,
        ci::ALL,
        clocks::ALL,
        closed::ALL,
        data::ALL,
        envtest::ALL,
        exec::ALL,
        false_alarms::ALL,
        files::ALL,
        hunts::ALL,
        init::ALL,
        init::proofs::ALL,
        kubeconfigs::ALL,
        lifecycle::ALL,
        limits::ALL,
        load::ALL,
        mistakes::ALL,
        networks::ALL,
        operators::ALL,
        packs::ALL,
        pods::ALL,
        production::ALL,
        reports::ALL,
        shards::ALL,
        sources::ALL,
        spec_changes::ALL,
        stress::ALL,
        terminal::ALL,
        verdicts::ALL,
        versions::ALL,
    ]
    .concat();
    let trials = tests.into_iter().map(|(name, test)| trial(name, test));
    let trials = trials.chain(planted::bugs::ALL.iter().map(|bug| trial(bug.name, || bugs::check(bug))));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}
