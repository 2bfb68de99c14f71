//! kopf projects.

use super::{Program, ranked, words};
use crate::tree::{Tree, file_name, folder_of, is_aside, is_shipped};

const ENVIRONMENTS: [&str; 2] = [".venv", "venv"];

pub(super) fn find(tree: &Tree) -> Vec<Program> {
    let sources =
        tree.with_endings(&[".py"]).filter(|path| !is_aside(path) && !file_name(path).starts_with("test_"));
    let sources: Vec<(&str, String)> = sources.map(|path| (path, tree.text(path))).collect();
    let has_handlers = |source: &str| source.lines().any(|line| line.trim_start().starts_with("@kopf."));
    let handlers: Vec<&str> =
        sources.iter().filter(|(_, text)| has_handlers(text)).map(|(path, _)| *path).collect();
    let dockerfiles = tree.dockerfiles();
    let started =
        dockerfiles.lines().filter(|line| line.starts_with("CMD") || line.starts_with("ENTRYPOINT"));
    let started: Vec<&str> = started.flat_map(|line| line.split([' ', '"', '\'', ',', '/'])).collect();

    // The entry is a file that has handlers or imports some, and that no other such file imports.
    let leads_to_handlers = |path: &str, source: &str| {
        handlers.contains(&path) || handlers.iter().any(|handler| imports(source, handler))
    };
    let entries: Vec<_> = sources.iter().filter(|(path, source)| leads_to_handlers(path, source)).collect();
    let candidates = entries.iter().map(|(path, source)| {
        let is_started = started.contains(&file_name(path)) || started.contains(&&*module(tree, path).1);
        let is_imported = entries.iter().any(|(other, source)| other != path && imports(source, path));
        ((!is_started, !is_shipped(path), is_imported, !source.contains("kopf")), (*path, source))
    });
    // A file in a package may still import its neighbours as a script does.
    let ways = ranked(candidates.collect())
        .into_iter()
        .flat_map(|(path, source)| [true, false].map(|it| starting(tree, path, source, it)));
    let mut programs = Vec::from_iter(ways);
    programs.dedup_by(|next, kept| next.command == kept.command);
    programs
}

fn starting(tree: &Tree, path: &str, source: &str, may_be_a_module: bool) -> Program {
    let tool = |name: &str| {
        let mut local = ENVIRONMENTS.iter().map(|folder| format!("{folder}/bin/{name}"));
        local.find(|path| tree.has(path)).unwrap_or_else(|| name.to_owned())
    };
    let mut command = match source.contains("kopf.run(") || source.contains("kopf.operator(") {
        true => vec![tool("python3")],
        false => words([&tool("kopf"), "run", "--standalone", "--all-namespaces"]),
    };
    let (root, name) = module(tree, path);
    let is_in_package = may_be_a_module && root != folder_of(path);
    command.extend(if is_in_package { words(["-m", &name]) } else { words([path]) });
    Program {
        origin: format!("kopf, the handlers of {path}"),
        command,
        env: Vec::from_iter(is_in_package.then(|| ("PYTHONPATH".to_owned(), root.to_owned()))),
        is_complete: true,
        is_slow: true,
        ..Program::default()
    }
}

/// The folder from which a file is imported, and its dotted name there.
fn module<'a>(tree: &Tree, path: &'a str) -> (&'a str, String) {
    let mut root = folder_of(path);
    // A namespace package has no such file, and shows only in the imports.
    let (source, mut inner) = (tree.text(path), "");
    while root != "."
        && (tree.has(&format!("{root}/__init__.py"))
            || source.contains(&format!("from {}.{inner}", file_name(root))))
    {
        inner = file_name(root);
        root = folder_of(root);
    }
    let below = path.strip_prefix(&format!("{root}/")).unwrap_or(path);
    (root, below.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', "."))
}

fn imports(source: &str, path: &str) -> bool {
    let name = file_name(path.trim_end_matches(".py").trim_end_matches("/__init__"));
    let statements = source.lines().filter(|line| line.starts_with("import ") || line.starts_with("from "));
    statements.flat_map(|line| line.split([' ', '.', ','])).any(|word| word == name)
}
