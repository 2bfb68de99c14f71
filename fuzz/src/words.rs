//! The small languages. The first byte picks one. Those that print must print what reads back the same.

use shakedown_apiserver::ServiceRanges;
use shakedown_objects::builtin::parse_time;
use shakedown_objects::jsonpath::JsonPath;
use shakedown_objects::route::Route;
use shakedown_objects::selector::{FieldSelector, LabelSelector};
use shakedown_objects::{Quantity, list, object, parse_duration};

type Language = (&'static str, fn(&str));

/// Each with an example.
const LANGUAGES: [Language; 10] = [
    ("a.io/b in (c,d),!e,f!=g,h>1,i notin ()", labels),
    (r"a.b=c\,d,e!=f,g==", |text| _ = FieldSelector::parse(text).map(|it| it.matches(str::to_owned))),
    ("+12.50e-3Ki", quantity),
    ("-1h2.5m3µs", |text| _ = parse_duration(text)),
    ("2024-02-29T23:59:59.123+01:30", |text| _ = parse_time(text)),
    (".a[?(@.b>=1.5)]..c['d','e'][0:2:1].*", json_path),
    ("/apis/a/v1/watch/namespaces/b/c/d%2F/e?watch=1&f=%zz;g", route),
    ("::ffff:10.0.0.0/120", |text| {
        _ = text
            .parse::<ServiceRanges>()
            .map(|it| (it.all()[0].nth(it.all()[0].last_offset()), it.to_string()))
    }),
    (r"(?i)^(?P<a>[^\d[:alpha:]-]{1,3}|\pL\Q.\E)*?\x{1F}\z", |text| _ = shakedown_cel::compile_regex(text)),
    ("https://u:p@[::1%25e]:80/a%20b?c=d&c#e", |text| _ = shakedown_cel::parse_url(text)),
];

fn labels(text: &str) {
    let Ok(selector) = LabelSelector::parse(text) else { return };
    let again = LabelSelector::parse(&selector.to_string()).expect("a selector prints as one");
    for labels in [object! {}, object! { "a" => "1", "b" => "", "f" => "g" }] {
        assert_eq!(again.matches(&labels), selector.matches(&labels));
    }
}

fn quantity(text: &str) {
    let Ok(quantity) = text.parse::<Quantity>() else { return };
    let printed = quantity.to_string();
    assert_eq!(printed.parse::<Quantity>().expect("a quantity prints as one").to_string(), printed);
    let _ = (
        quantity.value(),
        quantity.milli_value(),
        quantity.as_f64(),
        (quantity + Quantity::from(1)).to_string(),
    );
}

fn json_path(text: &str) {
    let item = object! { "b" => 2.5, "c" => object! { "d" => list![list![1, "x"], true] } };
    let _ = JsonPath::parse(text).map(|path| path.find(&object! { "a" => list![&item, &item] }).is_some());
}

fn route(text: &str) {
    let (path, query) = text.split_once('?').unwrap_or((text, ""));
    let _ = Route::parse("GET", path, query);
}

pub fn run(input: &[u8]) {
    if let Some((choice, text)) = input.split_first() {
        LANGUAGES[usize::from(*choice) % LANGUAGES.len()].1(&String::from_utf8_lossy(text));
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    LANGUAGES.iter().zip(0..).map(|((example, _), choice)| [&[choice], example.as_bytes()].concat()).collect()
}
