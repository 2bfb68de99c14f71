//! The row that `kubectl get hpa` prints.

use shakedown_objects::{Value, list};

use super::source_key;
use crate::table;

const METRICS_SHOWN: usize = 2;

pub(super) fn cells(autoscaler: &Value) -> Value {
    let (spec, status) = (&autoscaler["spec"], &autoscaler["status"]);
    let metrics = spec["metrics"].items();
    let shown = metrics.iter().take(METRICS_SHOWN).enumerate();
    let shown: Vec<_> =
        shown.map(|(position, metric)| progress(metric, &status["currentMetrics"][position])).collect();
    let targets = match metrics.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} + {more} more...", shown.join(", ")),
    };
    list![
        autoscaler.name(),
        format!("{}/{}", spec["scaleTargetRef"].kind(), spec["scaleTargetRef"]["name"].text()),
        targets,
        spec["minReplicas"].to_string(),
        spec["maxReplicas"].int(),
        status["currentReplicas"].int(),
        table::age(autoscaler),
    ]
}

/// Such as `cpu: 12%/80%`.
fn progress(metric: &Value, measured: &Value) -> String {
    let Some(key) = source_key(metric) else { return "<unknown type>".to_owned() };
    let (target, current) = (&metric[key]["target"], &measured[key]["current"]);
    let measure = match key {
        _ if target["averageValue"].is_set() => "averageValue",
        "object" | "external" => "value",
        _ => "averageUtilization",
    };
    let [current, target] = [current, target].map(|holder| match &holder[measure] {
        Value::Null => "<unknown>".to_owned(),
        Value::Int(percent) => format!("{percent}%"),
        amount => amount.text().to_owned(),
    });
    match (key, measure) {
        ("resource" | "containerResource", _) => {
            format!("{}: {current}/{target}", metric[key]["name"].text())
        }
        ("object" | "external", "averageValue") => format!("{current}/{target} (avg)"),
        _ => format!("{current}/{target}"),
    }
}
