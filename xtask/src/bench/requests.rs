//! What requests cost each server.

use std::future::pending;

use anyhow::{Context, Result, ensure};
use shakedown_load::{Options, Report};
use tokio::runtime::{Builder, Runtime};

use super::peers::{Cost, Peer};
use super::{table, work};

const LISTED: usize = 1500;
const LISTS: usize = 500;
const WRITES: usize = 6000;
const WIDGETS: usize = 500;
const APPLIES: usize = 4000;
/// It takes some forty ticks of CPU, so one round is too coarse. The median round is shown.
const ROUNDS_OF_THE_SHORT_LOAD: usize = 9;
const LOAD_ITERATIONS: usize = 20;

/// One thread, so that the load leaves the server a core.
pub fn clients() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

pub fn compare_writes_and_lists() -> Result<()> {
    let [ours, real] = Peer::on_each(|peer| clients()?.block_on(writes_and_lists(peer)))?;
    table::comparisons();
    for ((work, ours), (_, real)) in ours.into_iter().zip(real) {
        table::compare(&format!("{work}: CPU"), [ours.cpu, real.cpu], "ms", Some(10.0));
        table::compare(&format!("{work}: wall time"), [ours.wall, real.wall], "ms", None);
    }
    Ok(())
}

async fn writes_and_lists(peer: &Peer) -> Result<[(&'static str, Cost); 4]> {
    let link = &peer.link()?;
    work::define_widgets(link).await?;
    work::send(link, 0..WIDGETS, |number| work::apply_widget(number, 0)).await?;
    work::send(link, 0..LISTED, work::create_map).await?;
    let each = async |count, call: fn(usize) -> work::Call| {
        anyhow::Ok(peer.cost(work::send(link, 0..count, call)).await?.0.in_milliseconds_for_each_of(count))
    };
    Ok([
        ("List of 1,500 ConfigMaps", each(LISTS, |_| work::list_maps()).await?),
        ("Create of a ConfigMap", each(WRITES, |number| work::create_map(LISTED + number)).await?),
        ("Merge patch of one", each(WRITES, |number| work::patch_map(number, 0)).await?),
        (
            "Apply of a custom resource with CEL",
            each(APPLIES, |number| work::apply_widget(number % WIDGETS, 1 + number / WIDGETS)).await?,
        ),
    ])
}

pub fn compare_node_load() -> Result<()> {
    table::comparisons();
    let steady = |in_protobuf| {
        let mut options = Options::default();
        (options.iterations, options.in_protobuf, options.keeps_nodes) = (LOAD_ITERATIONS, in_protobuf, true);
        options
    };
    // So short a load is mostly connections and events.
    let mut brief = steady(false);
    (brief.iterations, brief.nodes_per_worker, brief.workers_list_all, brief.listers) = (3, 1, false, 0);
    let loads = [
        ("Node load in JSON", steady(false), 1),
        ("Node load in protobuf", steady(true), 1),
        ("Three check-ins", brief, ROUNDS_OF_THE_SHORT_LOAD),
    ];
    for (name, options, rounds) in loads {
        let round = |_| Peer::on_each(|peer| clients()?.block_on(node_load(peer, options.clone())));
        let mut all = (0..rounds).map(round).collect::<Result<Vec<_>>>()?;
        let ratio = |[(ours, _), (real, _)]: &[(Cost, Report); 2]| real.cpu / ours.cpu;
        all.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
        if rounds > 1 {
            let ratios = Vec::from_iter(all.iter().map(|both| table::rounded(ratio(both)))).join(", ");
            table::row(&[&format!("{name}: CPU in each round"), "", "", &ratios, ""]);
        }
        let both = all.swap_remove(rounds / 2);
        let compare = |what: &str, of: fn(&(Cost, Report)) -> f64, unit, goal| {
            table::compare(&format!("{name}: {what}"), both.each_ref().map(of), unit, goal);
        };
        compare("CPU", |(cost, _)| cost.cpu, "s", Some(10.0));
        compare("wall time", |(cost, _)| cost.wall, "s", None);
        compare("99th percentile", |(_, report)| report.all.p99_ms, "ms", Some(1.0));
        let [ours, real] =
            both.map(|(_, report)| report.watchers.iter().filter(|it| it.closed_early).count());
        let work = format!("{name}: watchers cut short");
        table::row(&[&work, &ours.to_string(), &real.to_string(), "", &table::judged("none", ours == 0)]);
    }
    Ok(())
}

/// A lost event is an error of the test.
async fn node_load(peer: &Peer, options: Options) -> Result<(Cost, Report)> {
    let run =
        async { shakedown_load::run(peer.link()?, options, pending()).await?.context("it was stopped") };
    let (cost, report) = peer.cost(run).await?;
    ensure!(report.errors.is_empty(), "the node load test failed:\n{report}");
    Ok((cost, report))
}
