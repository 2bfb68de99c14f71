//! Java projects, built with Maven or Gradle.

use super::{Program, is_named_like_an_operator, words};
use crate::tree::Tree;

const CLIENTS: [&str; 4] = ["javaoperatorsdk", "operator-sdk", "io.fabric8", "io.kubernetes"];
const GRADLE_FILES: [&str; 2] = ["build.gradle", "build.gradle.kts"];
/// A JVM starts in every run, and these halve what that costs.
const JAVA: [&str; 3] = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
/// Has Gradle do what Maven's `dependency:copy-dependencies` does, with no change to the project.
const COPY_DEPENDENCIES: &str = "allprojects { afterEvaluate { p -> if (p.plugins.hasPlugin(\"java\")) \
    p.tasks.register(\"copyDependencies\", Sync) { from p.configurations.runtimeClasspath; \
    into p.layout.buildDirectory.dir(\"dependency\") } } }";

pub(super) fn find(tree: &Tree) -> Vec<Program> {
    let mut files = Vec::from_iter(tree.named(&["pom.xml", GRADLE_FILES[0], GRADLE_FILES[1]]));
    files.retain(|_| tree.has("pom.xml") || GRADLE_FILES.iter().any(|name| tree.has(name)));
    let texts = files.iter().copied().chain(tree.named(&["libs.versions.toml"])).map(|path| tree.text(path));
    if !texts.into_iter().any(|text| CLIENTS.iter().any(|client| text.contains(client))) {
        return Vec::new();
    }
    let is_maven = tree.has("pom.xml");
    let modules = files
        .iter()
        .map(|path| path.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/")));
    let mut programs = Vec::new();
    for (module, file) in modules.zip(&files) {
        let is_quarkus = tree.text(file).contains("quarkus-maven-plugin")
            || !is_maven && tree.text(file).contains("io.quarkus");
        let output = format!("{module}{}", if is_maven { "target" } else { "build" });
        let classes = match is_maven {
            true => format!("{output}/classes"),
            false => ["classes/java/main", "classes/kotlin/main", "resources/main"]
                .map(|it| format!("{output}/{it}"))
                .join(":"),
        };
        let starts = match is_quarkus {
            true => vec![(true, words(["-jar", &format!("{output}/quarkus-app/quarkus-run.jar")]))],
            false => main_classes(tree, &module)
                .map(|(is_one, name)| {
                    (is_one, words(["-cp", &format!("{classes}:{output}/dependency/*"), &name]))
                })
                .collect(),
        };
        for (is_an_operator, start) in starts {
            let generated = classes.split(':').map(|folder| format!("{folder}/META-INF/fabric8"));
            let program = Program {
                origin: format!("Java, {}", start[start.len() - 1]),
                build: if is_maven {
                    maven(tree, &module, is_quarkus)
                } else {
                    gradle(tree, &module, is_quarkus)
                },
                command: [words(JAVA), start].concat(),
                is_slow: true,
                generated: generated.chain([format!("{output}/kubernetes")]).collect(),
                ..Program::default()
            };
            let is_named_so = is_named_like_an_operator(&program.origin.to_lowercase());
            let may_be_a_tool = !is_an_operator && !is_named_so;
            programs.push(((!is_an_operator, !is_named_so), Program { may_be_a_tool, ..program }));
        }
    }
    super::ranked(programs)
}

/// Each with whether it makes an operator.
fn main_classes(tree: &Tree, module: &str) -> impl Iterator<Item = (bool, String)> {
    tree.with_endings(&[".java", ".kt"]).filter_map(move |path| {
        let (language, file) = path.strip_prefix(module)?.strip_prefix("src/main/")?.split_once('/')?;
        let (source, name) = (tree.text(path), file.rsplit_once('.')?.0.replace('/', "."));
        let name = if language == "kotlin" { format!("{name}Kt") } else { name };
        (source.contains("static void main(") || source.contains("fun main("))
            .then(|| (source.contains("Operator("), name))
    })
}

fn maven(tree: &Tree, module: &str, is_quarkus: bool) -> Vec<String> {
    let mut command = words(["mvn", "--quiet", "--batch-mode", "-DskipTests"]);
    // A module needs its siblings, which only a build from the top makes.
    let (mut top, mut own) = (String::new(), module.trim_end_matches('/').to_owned());
    let folder = tree.folder.canonicalize().unwrap_or_default();
    for name in folder.ancestors().filter_map(|it| it.file_name()?.to_str()) {
        if !tree.text(&format!("{top}../pom.xml")).contains(&format!("<module>{name}</module>")) {
            break;
        }
        (top, own) = (format!("{top}../"), format!("{name}/{own}").trim_end_matches('/').to_owned());
    }
    if !own.is_empty() {
        command.extend(words(["--projects", &own, "--also-make"]));
    }
    command.push(if is_quarkus || !own.is_empty() { "package" } else { "process-classes" }.to_owned());
    command.extend(
        words(["dependency:copy-dependencies", "-DincludeScope=runtime"]).into_iter().filter(|_| !is_quarkus),
    );
    let from_the_top =
        words(["sh", "-c", r#"cd "$0" && exec "$@""#, &top]).into_iter().filter(|_| !top.is_empty());
    from_the_top.chain(command).collect()
}

fn gradle(tree: &Tree, module: &str, is_quarkus: bool) -> Vec<String> {
    let tool = if tree.has("gradlew") { "./gradlew" } else { "gradle" };
    let task = |name: &str| format!(":{}{name}", module.replace('/', ":"));
    if is_quarkus {
        return words([tool, "--quiet", &task("quarkusBuild")]);
    }
    let script = r#"mkdir -p build && echo "$0" > build/shakedown.gradle && exec "$@""#;
    let tasks = [task("classes"), task("copyDependencies")];
    words([
        "sh",
        "-c",
        script,
        COPY_DEPENDENCIES,
        tool,
        "--quiet",
        "--init-script",
        "build/shakedown.gradle",
        &tasks[0],
        &tasks[1],
    ])
}
