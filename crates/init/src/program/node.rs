//! Node projects, as their `package.json` describes them.

use shakedown_objects::json;

use super::{Program, words};
use crate::tree::Tree;

/// By the lock file that each leaves.
const MANAGERS: [(&str, &str, &str); 3] = [
    ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "yarn install"),
    ("package-lock.json", "npm", "npm ci"),
];

pub(super) fn find(tree: &Tree) -> Vec<Program> {
    let package = json::parse(tree.text("package.json").as_bytes()).unwrap_or_default();
    if !package["dependencies"].entries().any(|(name, _)| name.contains("kubernetes") || name.contains("k8s"))
    {
        return Vec::new();
    }
    let locked = MANAGERS.into_iter().find(|(lock, ..)| tree.has(lock));
    let (_, tool, install) = locked.unwrap_or(("", "npm", "npm install --no-package-lock"));
    let mut build = format!("test -d node_modules || {install}");
    if package.at("scripts.build").is_set() {
        build = format!("({build}) && {tool} run build");
    }
    // npm itself takes longer to start than most operators.
    let start = package.at("scripts.start").text();
    let is_plain = start.starts_with("node ") && !start.contains(['&', '|', ';', '$', '"', '\'']);
    let commands = [
        is_plain.then(|| start.split_whitespace().map(str::to_owned).collect()),
        package["main"].as_str().map(|main| words(["node", main])),
        (!is_plain && !start.is_empty()).then(|| words([tool, "run", "--silent", "start"])),
        tree.has("index.js").then(|| words(["node", "index.js"])),
    ];
    let program = |command: Vec<String>| Program {
        origin: format!("Node, `{}`", command.join(" ")),
        build: words(["sh", "-c", &build]),
        command,
        ..Program::default()
    };
    commands.into_iter().flatten().map(program).collect()
}
