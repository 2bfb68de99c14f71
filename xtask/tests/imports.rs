//! In every crate, the files and folders that lie side by side import one way.
//!
//! A module's own file may define what its children share, and may use them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree};

type Name = Vec<String>;

/// The paths that a module's code spells out. The tests in it do not count.
#[derive(Default)]
struct Mentions {
    imported: Vec<Name>,
    inline: Vec<Name>,
}

fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<Name> {
    let with = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        UseTree::Name(name) => vec![with(&name.ident)],
        UseTree::Rename(name) => vec![with(&name.ident)],
        UseTree::Glob(_) => vec![prefix.to_vec()],
        UseTree::Group(group) => group.items.iter().flat_map(|item| flatten(item, prefix)).collect(),
    }
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.imported.extend(flatten(&item.tree, &[]));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let name = Name::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
        self.inline.extend(Some(name).filter(|name| name.len() > 1));
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

#[derive(Default)]
struct Crate(BTreeMap<Name, Mentions>);

impl Crate {
    fn read(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let is_the_folders = ["mod", "lib", "main"].contains(&stem);
            let name = if is_the_folders { module.to_vec() } else { [module, &[stem.to_owned()]].concat() };
            if path.is_dir() {
                self.read(&path, &name);
            } else if path.extension().is_some_and(|it| it == "rs") && stem != "tests" {
                self.add(name, &fs::read_to_string(&path).unwrap());
            }
        }
    }

    fn add(&mut self, module: Name, source: &str) {
        self.0.entry(module).or_default().visit_file(&syn::parse_file(source).unwrap());
    }

    /// The module that defines what a path names, through any re-exports. `None` for another crate's.
    fn home(&self, from: &[String], path: &[String]) -> Option<Name> {
        let mut module = from.to_vec();
        for (position, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if position == 0 => return None,
                _ => {
                    let export = self.0[&module].imported.iter().find(|it| it.last() == Some(segment));
                    return export.map_or(Some(module.clone()), |export| self.home(&module, export));
                }
            }
        }
        Some(module)
    }

    /// The imports between siblings that are part of a circle, or lie between two.
    fn circular_imports(&self) -> Vec<String> {
        let mut imports = BTreeSet::new();
        for (module, mentions) in &self.0 {
            for home in
                mentions.imported.iter().chain(&mentions.inline).filter_map(|it| self.home(module, it))
            {
                let fork = module.iter().zip(&home).position(|(own, other)| own != other);
                imports.extend(fork.map(|fork| (module[..=fork].join("/"), home[..=fork].join("/"))));
            }
        }
        loop {
            let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
            if imports
                .extract_if(.., |(from, to)| !imported.contains(from) || !importers.contains(to))
                .count()
                == 0
            {
                return imports.iter().map(|(from, to)| format!("{from} → {to}")).collect();
            }
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let entries = ["", "crates", "examples"].iter().flat_map(|it| fs::read_dir(repository.join(it)).unwrap());
    let packages = entries.map(|entry| entry.unwrap().path()).filter(|it| it.join("Cargo.toml").exists());
    let circles = BTreeMap::from_iter(packages.map(|package| {
        let mut sources = Crate::default();
        sources.read(&package.join("src"), &[]);
        (package, sources.circular_imports())
    }));
    assert!(circles.contains_key(&repository.join("crates/apiserver")));
    assert_eq!(Vec::from_iter(circles.iter().filter(|(_, imports)| !imports.is_empty())), []);
}

#[test]
fn a_circle_is_seen_through_folders_and_re_exports() {
    let mut sources = Crate::default();
    for (module, source) in [
        ("", "pub use a::A;"),
        ("a", "fn f() { crate::b::inner::g() }"),
        ("b", "use self::inner::g;"),
        ("b/inner", "use crate::{A, c::C};"),
        ("c", "mod tests { use crate::b; }"),
    ] {
        sources.add(module.split_terminator('/').map(String::from).collect(), source);
    }
    assert_eq!(sources.circular_imports(), ["a → b", "b → a"]);
}
