//! The functions of semantic versions.

use super::{Table, content};
use crate::cost::Cost;
use crate::scalars::semver::{Version, normalized, parse};
use crate::value::{Library, Val};

pub(super) fn declare(table: &mut Table) {
    table.add("isSemver", "(string) -> bool; (string, bool) -> bool", Cost::Parse(1), |arguments| {
        Ok(read(arguments).is_ok().into())
    });
    table.add("semver", "(string) -> Semver; (string, bool) -> Semver", Cost::Parse(1), |arguments| {
        Ok(Library::Semver(read(arguments)?).into())
    });
    let part = "Semver.() -> int";
    table.add("major", part, Cost::Unit, |version| {
        Ok(Val::Int(content!(Semver, version[0]).numbers[0] as i64))
    });
    table.add("minor", part, Cost::Unit, |version| {
        Ok(Val::Int(content!(Semver, version[0]).numbers[1] as i64))
    });
    table.add("patch", part, Cost::Unit, |version| {
        Ok(Val::Int(content!(Semver, version[0]).numbers[2] as i64))
    });
    super::declare_order!(table, "Semver", |pair| content!(Semver, pair[0]).cmp(content!(Semver, pair[1])));
}

fn read(arguments: &[Val]) -> Result<Version, String> {
    match arguments {
        [text, Val::Bool(true)] => parse(&normalized(text.text())?),
        _ => parse(arguments[0].text()),
    }
}
