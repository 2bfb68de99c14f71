//! The columns that `kubectl get` prints.

use std::borrow::Cow;

use shakedown_objects::Value;

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Cow<'static, str>,
    /// An OpenAPI type, or `date`.
    pub cell_type: Cow<'static, str>,
    pub format: Cow<'static, str>,
    pub description: Cow<'static, str>,
    /// Above 0, the column shows only with `-o wide`.
    pub priority: i64,
}

impl Column {
    pub const NAME: Column = Column::typed("Name", "string", "name");
    pub const AGE: Column = Column::text("Age");

    pub const fn text(name: &'static str) -> Self {
        Column::typed(name, "string", "")
    }

    pub const fn integer(name: &'static str) -> Self {
        Column::typed(name, "integer", "")
    }

    pub const fn typed(name: &'static str, cell_type: &'static str, format: &'static str) -> Self {
        Column {
            name: Cow::Borrowed(name),
            cell_type: Cow::Borrowed(cell_type),
            format: Cow::Borrowed(format),
            description: Cow::Borrowed(""),
            priority: 0,
        }
    }

    pub const fn wide(mut self) -> Self {
        self.priority = 1;
        self
    }
}

/// The cell of the `Age` column.
pub fn age(object: &Value) -> String {
    since(&object["metadata"]["creationTimestamp"])
}

/// How long ago a time was.
pub fn since(time: &Value) -> String {
    match time.text().parse() {
        Ok(time) => duration(shakedown_clock::now().duration_since(time).as_secs()),
        Err(_) => "<unknown>".to_owned(),
    }
}

/// A duration in two or three significant figures, such as `3m20s` or `5d`.
pub fn duration(seconds: i64) -> String {
    let (minutes, hours, days) = (seconds / 60, seconds / 3600, seconds / 86400);
    let pair = |whole: i64, unit: char, rest: i64, small_unit: char| match rest {
        0 => format!("{whole}{unit}"),
        _ => format!("{whole}{unit}{rest}{small_unit}"),
    };
    match seconds {
        ..-1 => "<invalid>".to_owned(),
        -1..120 => format!("{}s", seconds.max(0)),
        _ if minutes < 10 => pair(minutes, 'm', seconds % 60, 's'),
        _ if hours < 3 => format!("{minutes}m"),
        _ if hours < 8 => pair(hours, 'h', minutes % 60, 'm'),
        _ if hours < 48 => format!("{hours}h"),
        _ if days < 8 => pair(days, 'd', hours % 24, 'h'),
        _ if days < 365 * 2 => format!("{days}d"),
        _ if days < 365 * 8 => pair(days / 365, 'y', days % 365, 'd'),
        _ => format!("{}y", days / 365),
    }
}

/// The text, or `<none>` if it is empty.
pub fn or_none(text: &str) -> &str {
    if text.is_empty() { "<none>" } else { text }
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_lose_precision_as_they_grow() {
        let shown =
            [-5, 119, 200, 600, 3 * 3600 + 60, 50 * 3600, 9 * 86400, 800 * 86400].map(super::duration);
        assert_eq!(shown, ["<invalid>", "119s", "3m20s", "10m", "3h1m", "2d2h", "9d", "2y70d"]);
    }
}
