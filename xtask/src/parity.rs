//! Holds the parity cases' recorded answers to the real server.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use shakedown_parity::{Client, Setting, Suite};

use crate::real_server::RealServer;
use crate::upstream;

/// Cases spend their time waiting for the server.
const PARALLEL_CASES: usize = 6;
/// The real server's caches and controllers race with a case now and then. A wrong recording fails every time.
const ATTEMPTS: usize = 3;

/// With no files, takes all of the project's.
pub fn run(files: Vec<PathBuf>, record: bool) -> Result<()> {
    let files = if files.is_empty() { Suite::files()? } else { files };
    let suites =
        files.iter().map(|file| Suite::load(file, upstream::version())).collect::<Result<Vec<_>>>()?;
    rayon::ThreadPoolBuilder::new().num_threads(PARALLEL_CASES).build_global()?;
    let mut failed = 0;
    for setting in Setting::ALL {
        let fitting = files.iter().zip(&suites).filter(|(_, suite)| suite.setting == setting);
        failed += play(&Vec::from_iter(fitting), setting, record)?;
    }
    ensure!(failed == 0, "{failed} cases were not answered as expected");
    Ok(())
}

/// Returns how many cases failed.
fn play(suites: &[(&PathBuf, &Suite)], setting: Setting, record: bool) -> Result<usize> {
    if suites.is_empty() {
        return Ok(0);
    }
    let server = RealServer::start_as(setting)?;
    let kubeconfig = fs::read_to_string(server.kubeconfig())?;

    let mut failed = 0;
    for (file, suite) in suites {
        let cases = suite.cases.par_iter().with_max_len(1);
        if record {
            let answers = cases.zip(suite.inherited()?).map(|(case, inherited)| {
                let play = || case.play(&mut Client::new(&kubeconfig)?).context(case.name.clone());
                // A race of the real server is no difference from the version before.
                (1..ATTEMPTS).fold(play(), |answers, _| match answers {
                    Ok(answers) if inherited.is_empty() || answers == inherited => Ok(answers),
                    _ => play(),
                })
            });
            match answers.collect::<Result<Vec<_>>>() {
                Ok(answers) => suite.record(&answers)?,
                Err(failure) => {
                    println!("{}: {failure:#}", file.display());
                    failed += 1;
                    continue;
                }
            }
            println!("{}: {} cases recorded", file.display(), suite.cases.len());
        } else {
            let outcomes = cases.zip(suite.recorded()?).map(|(case, recorded)| {
                let check =
                    || case.check(&mut Client::new(&kubeconfig)?, &recorded).context(case.name.clone());
                (1..ATTEMPTS).fold(check(), |outcome, _| {
                    outcome.or_else(|error| {
                        println!("trying again: {error:#}");
                        check()
                    })
                })
            });
            let failures: Vec<_> = outcomes.filter_map(Result::err).collect();
            failures.iter().for_each(|failure| println!("{failure:#}"));
            let total = suite.cases.len();
            println!("{}: {} of {total} cases as recorded", file.display(), total - failures.len());
            failed += failures.len();
        }
    }
    Ok(failed)
}
