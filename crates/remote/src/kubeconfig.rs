//! What a context of a kubeconfig says about a server and a user.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use shakedown_objects::{Value, yaml};

/// The keys that would change where requests go or who makes them, each with what to do about it.
const UNSUPPORTED: [(&str, &str); 7] = [
    ("proxy-url", "shakedown connects directly"),
    ("auth-provider", "use the provider's exec plugin"),
    ("username", "use a token, a client certificate or an exec plugin"),
    ("as", NO_IMPERSONATION),
    ("as-uid", NO_IMPERSONATION),
    ("as-groups", NO_IMPERSONATION),
    ("as-user-extra", NO_IMPERSONATION),
];
const NO_IMPERSONATION: &str = "use an administrator's own credentials";

pub struct Kubeconfig {
    pub context: String,
    pub server: Uri,
    /// The name that the server's certificate must have.
    pub(crate) server_name: String,
    pub(crate) trust: Trust,
    /// A client certificate and its key, in PEM.
    pub(crate) certificate: Option<(Vec<u8>, Vec<u8>)>,
    pub(crate) token: Option<Token>,
}

pub(crate) enum Trust {
    Authorities(Vec<u8>),
    System,
    Anyone,
}

pub(crate) enum Token {
    Given(String),
    /// `fallback` is used while the file cannot be read.
    File {
        path: PathBuf,
        fallback: Option<String>,
    },
    /// `exec` is the user's entry of that name, and `cluster` what the plugin may ask to be told.
    Plugin {
        program: PathBuf,
        exec: Value,
        cluster: Value,
    },
}

/// What a file holds, and the folder that its paths start from.
struct Source {
    contents: Value,
    folder: PathBuf,
}

impl Source {
    fn read(path: &Path) -> Result<Source, String> {
        let bytes = fs::read(path).map_err(|cause| format!("cannot be read: {cause}"))?;
        // The parser's own message may quote a credential.
        let documents =
            yaml::parse_file(bytes).map_err(|_| "this is not a kubeconfig: it is not one YAML document")?;
        let path = std::path::absolute(path).map_err(|cause| cause.to_string())?;
        let contents = documents.into_iter().next().unwrap_or_default().value;
        Ok(Source { contents, folder: path.parent().unwrap_or(&path).into() })
    }
}

impl Kubeconfig {
    /// Its current context.
    pub fn read(paths: &Path) -> Result<Self, String> {
        Kubeconfig::read_context(paths, None)
    }

    /// `paths` is one file, or a list as in `$KUBECONFIG`: missing files are skipped, and the first to say a thing wins.
    pub fn read_context(paths: &Path, context: Option<&str>) -> Result<Self, String> {
        let listed: Vec<_> = std::env::split_paths(paths).filter(|path| path.exists()).collect();
        let sources = if paths.exists() || listed.is_empty() {
            vec![Source::read(paths)?]
        } else {
            let read =
                |path: &PathBuf| Source::read(path).map_err(|cause| format!("{}: {cause}", path.display()));
            listed.iter().map(read).collect::<Result<_, _>>()?
        };
        Kubeconfig::of(&sources, context)
    }

    fn of(sources: &[Source], context: Option<&str>) -> Result<Self, String> {
        let named = |sort: &str, name: &str| {
            let found = sources.iter().find_map(|Source { contents, folder }| {
                let entry =
                    contents[format!("{sort}s").as_str()].items().iter().find(|entry| entry["name"] == name);
                Some((&entry?[sort], folder))
            });
            found.ok_or_else(|| format!("it has no {sort} named {name:?}"))
        };
        let current = sources.iter().map(|source| source.contents["current-context"].text());
        let chosen = context.into_iter().chain(current).find(|name| !name.is_empty());
        let chosen = chosen.ok_or("it has no `current-context`; name one with --context")?;
        let (context, _) = named("context", chosen)?;
        let (cluster, cluster_folder) = named("cluster", context["cluster"].text())?;
        let (user, folder) = named("user", context["user"].text())?;
        let is_used = |key: &str| !cluster[key].is_empty() || !user[key].is_empty();
        if let Some((key, advice)) = UNSUPPORTED.iter().find(|(key, _)| is_used(key)) {
            return Err(format!("`{key}` is not supported; {advice}"));
        }

        let server = cluster["server"].text().parse::<Uri>().ok();
        let server = server
            .filter(|url| url.scheme_str() == Some("https"))
            .ok_or_else(|| format!("the server must be an https:// URL, and {} is not", cluster["server"]))?;
        let given_name = cluster["tls-server-name"].as_str().filter(|name| !name.is_empty());
        let authorities = pem(cluster, "certificate-authority", cluster_folder)?;
        let mut told = shakedown_objects::object! {
            "server" => &cluster["server"],
            "tls-server-name" => given_name,
            "certificate-authority-data" => authorities.as_ref().map(|pem| BASE64_STANDARD.encode(pem)),
            "config" => plugin_config(cluster),
        };
        for key in ["insecure-skip-tls-verify", "disable-compression"] {
            told.set(key, cluster[key].is_true().then_some(true));
        }
        let trust = match (authorities, cluster["insecure-skip-tls-verify"].is_true()) {
            (Some(authorities), _) => Trust::Authorities(authorities),
            (None, false) => Trust::System,
            (None, true) => Trust::Anyone,
        };
        let certificate = match (pem(user, "client-certificate", folder)?, pem(user, "client-key", folder)?) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err("a client certificate and its key must be given together".to_owned()),
        };
        let token = token(user, told, folder);
        if certificate.is_none() && token.is_none() {
            return Err(format!("the user {} has no token, certificate or exec plugin", context["user"]));
        }
        let server_name = given_name.unwrap_or(host(&server)).to_owned();
        Ok(Kubeconfig { context: chosen.to_owned(), server, server_name, trust, certificate, token })
    }
}

/// Without the brackets of an IPv6 address.
pub fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

/// What `KEY-data` holds, or else the file that `KEY` names.
fn pem(section: &Value, key: &str, folder: &Path) -> Result<Option<Vec<u8>>, String> {
    match (section[format!("{key}-data").as_str()].text(), section[key].text()) {
        ("", "") => Ok(None),
        ("", file) => {
            fs::read(folder.join(file)).map(Some).map_err(|cause| format!("`{key}`: {file}: {cause}"))
        }
        (data, _) => BASE64_STANDARD
            .decode(data.split_whitespace().collect::<String>())
            .map(Some)
            .map_err(|_| format!("`{key}-data` is not base64")),
    }
}

fn token(user: &Value, cluster: Value, folder: &Path) -> Option<Token> {
    match (user["tokenFile"].text(), user["token"].text(), user.at("exec.command").text()) {
        ("", "", "") => None,
        ("", "", command) => {
            let program = if command.contains('/') { folder.join(command) } else { command.into() };
            Some(Token::Plugin { program, exec: user["exec"].clone(), cluster })
        }
        ("", token, _) => Some(Token::Given(token.to_owned())),
        (file, token, _) => Some(Token::File {
            path: folder.join(file),
            fallback: (!token.is_empty()).then(|| token.to_owned()),
        }),
    }
}

fn plugin_config(cluster: &Value) -> Option<&Value> {
    let mut extensions = cluster["extensions"].items().iter();
    extensions
        .find(|entry| entry["name"] == "client.authentication.k8s.io/exec")
        .map(|entry| &entry["extension"])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cluster: &str, user: &str) -> Result<Kubeconfig, String> {
        let text = format!(
            "{{current-context: b, contexts: [{{name: a}}, {{name: b, context: {{cluster: c, user: u}}}}], \
             clusters: [{{name: c, cluster: {{{cluster}}}}}], users: [{{name: u, user: {{{user}}}}}]}}"
        );
        Kubeconfig::of(&[Source { contents: yaml::parse(&text).unwrap(), folder: "/nowhere".into() }], None)
    }

    const SERVER: &str = "server: 'https://[::1]:6443/prefix'";

    #[test]
    fn paths_are_relative_to_the_file_and_a_token_file_wins() {
        let config = read(SERVER, "token: old, tokenFile: token").unwrap();
        assert!(
            matches!(config.token, Some(Token::File { path, .. }) if path == Path::new("/nowhere/token"))
        );
        assert!(matches!(config.trust, Trust::System));
        assert_eq!((&*config.context, &*config.server_name), ("b", "::1"));
        for (command, path) in [("./login", "/nowhere/login"), ("login", "login")] {
            let token = read(SERVER, &format!("exec: {{command: {command}}}")).unwrap().token;
            assert!(matches!(token, Some(Token::Plugin { program, .. }) if program == Path::new(path)));
        }
    }

    #[test]
    fn what_cannot_be_used_is_named() {
        let cases = [
            ("server: 'http://127.0.0.1:8001'", "token: t", "the server must be an https:// URL"),
            ("proxy-url: 'socks5://127.0.0.1:1'", "token: t", "`proxy-url` is not supported"),
            (SERVER, "auth-provider: {name: oidc}", "`auth-provider` is not supported"),
            (SERVER, "token: t, as: jane", "`as` is not supported"),
            (SERVER, "client-key-data: a2V5", "a client certificate and its key must be given together"),
            (SERVER, "client-certificate-data: '%'", "`client-certificate-data` is not base64"),
            (SERVER, "client-certificate: me.crt", "`client-certificate`: me.crt: No such file"),
            (SERVER, "", r#"the user "u" has no token"#),
        ];
        for (cluster, user, start) in cases {
            let cause = read(cluster, user).err().unwrap();
            assert!(cause.starts_with(start), "{cause}");
        }
    }
}
