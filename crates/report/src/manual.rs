//! The manual, for users who have only the program.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub struct Page {
    /// As `shakedown explain` takes it.
    pub name: &'static str,
    markdown: &'static str,
}

macro_rules! pages {
    ($folder:literal: $($name:literal)*) => {
        &[$(Page { name: $name, markdown: include_str!(concat!("../manual/", $folder, $name, ".md")) }),*]
    };
}

const RACES: &[Page] = pages!("races/":
    "broken-watch" "check-then-act" "deletion" "dropped-retry" "foreign-metadata" "interrupted-steps"
    "lost-update" "missed-event" "outage" "restart" "sick-pod" "spec-change" "stale-cache"
    "two-leaders" "unfenced-resource" "webhook"
);

const ON_HUNTING: &[Page] =
    pages!("": "tutorial" "concepts" "init" "hunting" "faults" "checks" "scenarios" "pods");
const OTHERS: &[Page] = pages!("": "ci" "real-cluster" "testing" "cluster" "differences" "results");

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[([^\[\]]+)\]\(([^)#\s]*)[^)\s]*\)"));
/// Images, and the comments that say how an example is tested.
static UNPRINTABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(<!-- .* -->|!\[.*\))\n"));

impl Page {
    /// Takes its name, or its path as a finding or a link gives it.
    pub fn named(name: &str) -> Option<&'static Page> {
        let name = name.rsplit('/').next()?.trim_end_matches(".md");
        RACES.iter().chain(ON_HUNTING).chain(OTHERS).find(|page| page.name == name)
    }

    pub fn title(&self) -> &'static str {
        self.markdown.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// Of a race: why it happens, in one paragraph.
    pub fn cause(&self) -> String {
        self.paragraph_after(self.title())
    }

    /// Of a race: what to do about it, in one paragraph.
    pub fn cure(&self) -> String {
        self.paragraph_after("## The cure")
    }

    fn paragraph_after(&self, heading: &str) -> String {
        let mut paragraphs = self.markdown.split("\n\n").skip_while(|it| !it.ends_with(heading));
        LINK.replace_all(paragraphs.nth(1).unwrap_or_default(), "$1").replace('\n', " ")
    }

    pub fn text(&self) -> String {
        self.printable(self.markdown)
    }

    /// A link to another page becomes the command that prints it.
    fn printable(&self, markdown: &str) -> String {
        let spelled = |link: &Captures| match Page::named(&link[2]) {
            Some(page) if page.name != self.name => format!("{} (shakedown explain {})", &link[1], page.name),
            _ if link[2].contains("://") => format!("{} ({})", &link[1], &link[2]),
            _ => link[1].to_owned(),
        };
        LINK.replace_all(&UNPRINTABLE.replace_all(markdown, ""), spelled).into_owned()
    }

    /// Its sections with that heading, and the rows of its tables that are about that term.
    fn entries(&self, term: &str) -> Vec<String> {
        let is_the_term = |text: &str| {
            let bare = text.trim_matches([' ', '`', '*']).replace('-', " ");
            bare.eq_ignore_ascii_case(&term.replace('-', " "))
        };
        let cells = |row: &'static str| row.trim_matches(['|', ' ']).split(" | ");
        let mut entries = Vec::new();
        for table in self.markdown.split("\n\n").filter(|paragraph| paragraph.starts_with('|')) {
            let mut rows = table.lines();
            let headings = rows.next().unwrap_or_default();
            for row in rows.filter(|row| cells(row).take(1).flat_map(|it| it.split(", ")).any(is_the_term)) {
                let lines =
                    cells(headings).zip(cells(row)).map(|(heading, cell)| format!("{heading}: {cell}\n"));
                entries.push(lines.collect());
            }
        }
        let sections = self.markdown.split("\n## ").filter(|it| it.lines().next().is_some_and(is_the_term));
        entries.extend(sections.map(|section| format!("## {section}")));
        entries
    }
}

/// What the manual says of a fault, a check, a key, or a word of a hunt's summary. `None` if it does not list that.
pub fn look_up(term: &str) -> Option<String> {
    let entries_of = |page: &Page| {
        let told =
            |entry: String| format!("{}(from shakedown explain {})\n", page.printable(&entry), page.name);
        Vec::from_iter(page.entries(term).into_iter().map(told))
    };
    // The library has a `hold` and a `lag` too, and few users mean those.
    let texts =
        [ON_HUNTING, OTHERS].map(|pages| Vec::from_iter(pages.iter().flat_map(entries_of)).join("\n"));
    texts.into_iter().find(|text| !text.is_empty())
}

pub fn contents() -> String {
    let [hunting, others, races] = [ON_HUNTING, OTHERS, RACES]
        .map(|pages| String::from_iter(pages.iter().map(|it| format!("  {:19}{}\n", it.name, it.title()))));
    format!("The manual:\n{hunting}{others}\nKinds of bug, each with its cure in Go and Rust:\n{races}")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn every_page_of_the_manual_is_there() {
        for (folder, pages) in [("manual", vec![ON_HUNTING, OTHERS]), ("manual/races", vec![RACES])] {
            let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
            let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
            let on_disk = BTreeSet::from_iter(names.filter(|name| name.ends_with(".md")));
            assert_eq!(
                on_disk,
                pages.into_iter().flatten().map(|page| format!("{}.md", page.name)).collect()
            );
        }
    }

    #[test]
    fn each_race_has_a_cause_and_a_cure_that_fit_into_a_finding() {
        for page in RACES {
            for text in [page.cause(), page.cure()] {
                assert!((40..260).contains(&text.len()) && text.ends_with('.'), "{}: {text}", page.name);
                assert!(text.starts_with(char::is_uppercase), "{}: {text}", page.name);
            }
        }
    }

    #[test]
    fn links_become_commands_and_terms_are_found_in_tables() {
        let markdown = "# A\n\n<!-- run in . -->\nSee [this](#b), [that](../checks.md#c) and `a[0](x y)`.\n\n\
            | Key | Means |\n| --- | --- |\n| `one`, `early-step` | Soon |\n| `two` | No early step |\n";
        let page = Page { name: "a", markdown };
        assert!(
            page.text().starts_with("# A\n\nSee this, that (shakedown explain checks) and `a[0](x y)`.\n")
        );
        assert_eq!(page.entries("Early step"), ["Key: `one`, `early-step`\nMeans: Soon\n"]);
    }
}
