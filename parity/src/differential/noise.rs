//! What is left out of the comparison, beyond what every case masks.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::Value;

use crate::mask::pattern;

/// Two values that a message can quote and ours does not match: a whole patch or its result, as Go holds
/// them by then, and an empty map or list, which Go tells from a missing one.
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"Invalid value: ("\{.*\}"|"map\[.*\]"|\{\}|\[\]|null): |":(\{\}|\[\]|null)"#));

pub(super) fn removed(mut answer: Value) -> Value {
    if answer.at("body.details.causes").is_empty() {
        return answer;
    }
    // Conflicts with several managers come in the order of a Go map.
    if answer["code"].int() == 409 {
        answer.each_mut("body.details.causes").sort_by_key(|cause| cause["message"].to_string());
    }
    let unquote = |holder: &mut Value| {
        holder.set("message", QUOTED.replace_all(holder["message"].text(), "").into_owned())
    };
    unquote(&mut answer["body"]);
    answer.each_mut("body.details.causes").iter_mut().for_each(unquote);
    answer
}
