//! Compares our decoders and encoders of the built-in kinds with Go's.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::builtin::{Type, resources};
use shakedown_objects::{Path, Value, json, protobuf};

use crate::{tools, upstream};

/// Fails unless every generated object is refused, stored and encoded exactly as in Go.
pub fn check(seed: u64, objects: u32) -> Result<()> {
    let mut generator = Command::new(upstream::generator("samples")?);
    generator.args([format!("-seed={seed}"), format!("-objects={objects}")]);
    let served: BTreeSet<_> = resources().iter().map(|facts| facts.api_version().to_string()).collect();
    let samples = tools::output(generator.args(served))?;
    let (mut kinds, mut total, mut refused, mut different) = (BTreeSet::new(), 0, 0, 0);
    for line in samples.split_inclusive(|byte| *byte == b'\n') {
        let sample = json::parse(line)?;
        let kind = format!("{} {}", sample.api_version(), sample.kind());
        if let Err(difference) = compare(&sample) {
            println!("{kind}, sample {total}: {difference:#}");
            different += 1;
        }
        kinds.insert(kind);
        total += 1;
        refused += usize::from(sample["error"].is_set());
    }
    ensure!(total > 0, "there are no samples");
    ensure!(different == 0, "{different} of {total} samples differ from Go");
    println!("{total} samples of {} kinds agree with Go; both refuse {refused} of them", kinds.len());
    Ok(())
}

fn compare(sample: &Value) -> Result<()> {
    let kind = Type::of(sample.api_version(), sample.kind()).context("the kind is not in the table")?;
    let decoded = match (kind.decode(sample["input"].clone()), sample["error"].as_str()) {
        (Ok(decoded), None) => decoded,
        (Err(ours), Some(theirs)) if ours.to_string() == theirs => return Ok(()),
        (ours, theirs) => {
            bail!("we refuse it with {:?}, and Go with {theirs:?}", ours.err().map(|it| it.to_string()))
        }
    };
    let unknown = &sample["unknown"];
    ensure!(unknown.texts().eq(&decoded.unknown), "we do not know {:?}, and Go {unknown}", decoded.unknown);
    same(&decoded.value, &sample["stored"], &Path::ROOT).context("from JSON")?;

    let bytes = BASE64_STANDARD.decode(sample["protobuf"].text())?;
    same(&protobuf::decode(&bytes)?, &sample["stored"], &Path::ROOT).context("from protobuf")?;
    ensure!(protobuf::encode(kind, &decoded.value) == bytes, "we encode it to other bytes");
    Ok(())
}

/// Names the first place where two values differ.
fn same(ours: &Value, theirs: &Value, path: &Path) -> Result<()> {
    if ours == theirs {
        return Ok(());
    }
    for (key, _) in ours.entries().chain(theirs.entries()) {
        let path = path.child(key);
        match (ours.get(key), theirs.get(key)) {
            (Some(ours), Some(theirs)) => same(ours, theirs, &path)?,
            (ours, theirs) => bail!("at {path} we have {ours:?}, and Go has {theirs:?}"),
        }
    }
    for (position, (ours, theirs)) in ours.items().iter().zip(theirs.items()).enumerate() {
        same(ours, theirs, &path.index(position))?;
    }
    bail!("at {path} we have {ours}, and Go has {theirs}")
}
