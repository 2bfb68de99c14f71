use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use shakedown_objects::{object, yaml};

use super::*;
use crate::model::text::shortened;

fn parse(text: &str) -> Value {
    yaml::parse(text).unwrap()
}

fn knowing(secret: &str) -> Secrets {
    let mut learned = Learned::default();
    learned.note(
        &parse("{kind: ClusterRole, metadata: {name: cluster-admin}, status: {phase: x}}"),
        &Source::Given,
    );
    let metadata = object! { "name" => "login", "namespace" => "default" };
    let data = object! { "password" => BASE64_STANDARD.encode(secret) };
    learned.note(&object! { "kind" => "Secret", "metadata" => metadata, "data" => data }, &Source::Given);
    learned.beside(None)
}

/// With `#` for each thing that is hidden.
fn shown(secrets: &Secrets, text: &str) -> String {
    Regex::new("<secret [0-9a-f]{8}>").unwrap().replace_all(&secrets.hidden(text), "#").into_owned()
}

fn each_special(text: &str, escape: impl Fn(char) -> String) -> String {
    text.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_string() } else { escape(it) }).collect()
}

fn each_byte(character: char, escape: impl Fn(u8) -> String) -> String {
    character.to_string().bytes().map(escape).collect()
}

const SPELLINGS: [fn(&str) -> String; 10] = [
    |text| {
        each_special(text, |it| {
            it.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        })
    },
    |text| each_special(text, |it| it.escape_default().to_string()),
    |text| each_special(text, |it| format!("&#{};", it as u32)),
    |text| each_special(text, |it| each_byte(it, |byte| format!("%{byte:02X}"))),
    |text| each_special(text, |it| each_byte(it, |byte| format!("\\x{byte:02x}"))),
    |text| each_special(text, |it| each_byte(it, |byte| format!("\\{byte:03o}"))),
    |text| BASE64_STANDARD.encode(format!("bob:{text}")),
    |text| BASE64_URL_SAFE_NO_PAD.encode(text),
    |text| text.bytes().map(|byte| format!("{byte:02x}")).collect(),
    |text| Vec::from_iter(text.bytes().map(|byte| byte.to_string())).join(" "),
];

#[test]
fn a_secret_is_hidden_under_any_one_or_two_spellings() {
    for secret in ["hunter2!x", "k7Q2z", "p@ss/w0rd&<>", "пароль🔑", "&<>\"'", "correct horse battery staple"]
    {
        let secrets = knowing(secret);
        let once = SPELLINGS.map(|spell| spell(secret));
        let twice = once.iter().flat_map(|text| SPELLINGS.map(|spell| spell(text)));
        for spelled in once.iter().cloned().chain(twice).chain([secret.to_owned()]) {
            let text = shown(&secrets, &format!("it is ({spelled}), then"));
            assert_eq!(text, "it is (#), then", "{secret} as {spelled}");
        }
    }
}

#[test]
fn the_values_in_a_file_are_hidden_and_its_wording_stays() {
    let auth = BASE64_STANDARD.encode("bob:InAuth9913");
    for (file, value) in [
        (r#"{"password": "InJson4410"}"#, "InJson4410"),
        ("[default]\n# the password of this user\nsecret_key = letmein\n", "letmein"),
        ("# old_key = letmein\n", "letmein"),
        ("postgres://user:p%40ss0rd@db:5432/app", "p@ss0rd"),
        ("machine example login user password s3cr3t", "s3cr3t"),
        (&format!(r#"{{"auths": {{"host": {{"auth": "{auth}"}}}}}}"#), "InAuth9913"),
    ] {
        let text = shown(&knowing(file), &format!("this user has {value} as the default password"));
        assert_eq!(text, "this user has # as the default password", "{file}");
    }
}

#[test]
fn a_part_of_a_secret_is_hidden() {
    let long = "correct-horse-battery-staple-and-then-some";
    let secrets = knowing(long);
    assert_eq!(shown(&secrets, &shortened(&format!("db://{long}"))), "db://#…");
    assert_eq!(
        shown(&secrets, "it starts with corre… and ends with and-then-some"),
        "it starts with #… and ends with #"
    );
}

#[test]
fn a_common_word_is_hidden_only_as_a_value() {
    let prose = "ClusterRole/cluster-admin: the admin, an administrator, sets status.phase to 42 in step 42";
    for secret in ["admin", "phase", "42", "secret", "true", "2027-01-01T00:00:00Z"] {
        let text = format!("{prose} at 2027-01-01T00:00:00Z, ready=true, {}", fingerprint(b"other"));
        assert_eq!(knowing(secret).hidden(&text), text);
    }
    let values = r#"sets it to "admin", password=admin at db://bob:admin@host, in base64 YWRtaW4="#;
    assert_eq!(
        shown(&knowing("admin"), values),
        r##"sets it to "#", password=# at db://bob:#@host, in base64 #"##
    );
}

#[test]
fn a_name_that_a_controller_made_gives_no_password_away() {
    let mut learned = Learned::default();
    learned.add("hunter2x99", &Source::Given);
    learned.add("broker-headless", &Source::Made);
    for name in ["db-hunter2x99", "broker-headless"] {
        learned.note(&parse(&format!("{{kind: Service, metadata: {{name: {name}}}}}")), &Source::Made);
    }
    assert_eq!(shown(&learned.beside(None), "db-hunter2x99 and broker-headless"), "db-# and broker-headless");
}

#[test]
fn contents_are_learned_from_lists_and_patches() {
    for contents in [
        "{items: [{data: {a: aHVudGVyMiE=}}]}",
        "{rows: [{object: {data: {a: aHVudGVyMiE=}}}]}",
        "[{op: add, path: /data/a, value: aHVudGVyMiE=}]",
        "[{op: add, path: /stringData, value: {a: hunter2!}}]",
        r#"metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"a": "hunter2!"}}'}}"#,
    ] {
        let mut learned = Learned::default();
        learned.note_contents(&parse(contents), &Source::Given);
        assert_eq!(shown(&learned.beside(None), "it is hunter2!"), "it is #", "{contents}");
    }
}

#[test]
fn a_variable_is_shown_by_its_name_and_earlier_secrets_stay_hidden() {
    let mut learned = Learned::default();
    learned.add("EnvToken6634", &Source::Variable("API_TOKEN".into()));
    let secrets = learned.beside(Some(&knowing("hunter2!")));
    assert_eq!(shown(&secrets, "EnvToken6634 and hunter2!"), "<secret $API_TOKEN> and #");
}

#[test]
fn a_made_file_does_not_hide_its_booleans_or_the_address_of_a_service() {
    let mut learned = Learned::default();
    learned.note(&parse("{kind: Service, metadata: {name: db, namespace: default}}"), &Source::Made);
    learned.add("tls: true\nhost: db.default.svc.cluster.local\npassword: s3cr3t-w0rd\n", &Source::Made);
    let text = "sets ready to true at db.default.svc.cluster.local with s3cr3t-w0rd";
    assert_eq!(shown(&learned.beside(None), text), text.replace("s3cr3t-w0rd", "#"));
}
