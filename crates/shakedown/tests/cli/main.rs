//! The command as users meet it. This program is also the controller under test: see `planted`.

mod envtest;
mod hunts;
mod lifecycle;
mod mistakes;
mod planted;
mod stress;
mod support;

use libtest_mimic::{Arguments, Trial};

fn main() {
    if let Ok(name) = std::env::var(planted::VARIABLE) {
        planted::run(&name);
    }
    let tests = [envtest::ALL, hunts::ALL, lifecycle::ALL, mistakes::ALL, stress::ALL].concat();
    let trials = tests.into_iter().map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
