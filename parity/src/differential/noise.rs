//! What no two answers share, beyond what every case masks.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::Value;

use crate::mask::pattern;

/// A patch whose result cannot be decoded is refused with all that result, its `resourceVersion` included.
static QUOTED_OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"Invalid value: "\{.*\}": "#));

pub(super) fn removed(mut answer: Value) -> Value {
    // Conflicts with several managers come in the order of a Go map.
    if answer["code"].int() == 409 {
        answer.each_mut("body.details.causes").sort_by_key(|cause| cause["message"].to_string());
    }
    if answer.at("body.details.causes")[0]["field"] == "patch" {
        let unquote = |holder: &mut Value| {
            holder.set("message", QUOTED_OBJECT.replace(holder["message"].text(), "").into_owned())
        };
        unquote(&mut answer["body"]);
        answer.each_mut("body.details.causes").iter_mut().for_each(unquote);
    }
    answer
}
