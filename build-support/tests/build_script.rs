//! Runs this test binary again as a build script, since `compile` prints, exits and keeps state.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use tempfile::TempDir;

#[test]
#[ignore = "the other tests run this as their build script"]
fn build_script() {
    let folders = std::env::var("SCHEMA_FOLDERS").expect("only the other tests can run this");
    for folder in folders.split(',') {
        if let Ok(file) = std::env::var("CSHARP") {
            let builder = mecs_build::Builder::new(folder).csharp(file);
            builder.csharp_namespace("Studio.Arena").compile();
            continue;
        }
        if let Ok(file) = std::env::var("TYPESCRIPT") {
            mecs_build::Builder::new(folder).typescript(file).compile();
            continue;
        }
        match std::env::var("SYSTEMS") {
            Ok(path) => mecs_build::Builder::new(folder).systems(&path).compile(),
            Err(_) => mecs_build::compile(folder),
        }
    }
}

struct Package(TempDir);

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Package {
    fn write(&self, folder: &str, name: &str, declarations: &str) {
        let folder = self.0.path().join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(
            folder.join("a.toml"),
            format!("schema.name = '{name}'\n{declarations}"),
        )
        .unwrap();
    }

    fn build(&self, folders: &str) -> Run {
        self.build_with(folders, &[])
    }

    fn build_with(&self, folders: &str, variables: &[(&str, &str)]) -> Run {
        let output = Command::new(std::env::current_exe().unwrap())
            .args([
                "build_script",
                "--exact",
                "--ignored",
                "--nocapture",
                "--quiet",
            ])
            .current_dir(&self.0)
            .env("OUT_DIR", self.0.path().join("out"))
            .env("SCHEMA_FOLDERS", folders)
            .env_remove("CARGO_TERM_COLOR")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let printed = text(output.stdout);
        let is_harness = |line: &str| {
            line.trim().len() < 2 || line.starts_with("running") || line.starts_with("test ")
        };
        let stdout = printed
            .split_inclusive('\n')
            .filter(|line| !is_harness(line))
            .collect();
        Run {
            status: output.status.code(),
            stdout,
            stderr: text(output.stderr),
        }
    }

    fn output(&self, file: &str) -> PathBuf {
        self.0.path().join("out/mecs").join(file)
    }

    fn outputs(&self) -> Vec<String> {
        let entries = self.output("").read_dir().unwrap();
        let mut names: Vec<_> = entries
            .map(|e| e.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn output_is_named_after_the_schema_and_the_folder_is_watched() {
    let package = Package(TempDir::new().unwrap());
    package.write("my schéma", "arena", "[component.Dead]");
    let run = package.build("my schéma");
    assert_eq!(
        (run.status, &*run.stdout),
        (Some(0), "cargo::rerun-if-changed=my schéma\n")
    );
    assert!(
        fs::read_to_string(package.output("arena.rs"))
            .unwrap()
            .contains("pub struct Dead;")
    );
}

#[test]
fn output_is_written_only_when_it_changes() {
    let package = Package(TempDir::new().unwrap());
    package.write("a", "one", "");
    package.write("b", "two", "");
    package.build("a,b");
    let open = |file| {
        fs::File::options()
            .write(true)
            .open(package.output(file))
            .unwrap()
    };
    let is_untouched =
        |file| open(file).metadata().unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH;
    let files = ["one.rs", "one.included.rs", "two.rs", "two.included.rs"];
    for file in files {
        open(file).set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    package.write("a", "one", "[component.Added]");
    package.write("b", "two", "# only a comment");
    package.build("a,b");
    assert_eq!(files.map(is_untouched), [false, false, true, true]);
}

#[test]
fn an_error_is_printed_without_a_panic_and_leaves_no_output() {
    let package = Package(TempDir::new().unwrap());
    package.write("schema", "arena", "");
    package.build("schema");
    package.write("schema", "arena", "system.Move.each = 'Nope'");
    let run = package.build("schema");
    assert_eq!(run.status, Some(1));
    assert!(
        run.stderr.starts_with("error: `Nope` is not declared"),
        "{}",
        run.stderr
    );
    assert!(run.stderr.contains("a.toml:2:20") && !run.stderr.contains("panicked"));
    assert!(package.outputs().is_empty());
}

#[test]
fn a_renamed_or_removed_schema_leaves_no_output() {
    let package = Package(TempDir::new().unwrap());
    package.write("a", "one", "");
    package.write("b", "two", "");
    package.build("a,b");
    package.write("a", "uno", "");
    package.build("a,b");
    assert_eq!(
        package.outputs(),
        ["two.included.rs", "two.rs", "uno.included.rs", "uno.rs"]
    );
    package.build("a");
    assert_eq!(package.outputs(), ["uno.included.rs", "uno.rs"]);
}

#[test]
fn two_schemas_cannot_share_a_name() {
    let package = Package(TempDir::new().unwrap());
    package.write("a", "arena", "");
    package.write("b", "Arena", "");
    let run = package.build("a,b");
    assert_eq!(run.status, Some(1));
    assert!(
        run.stderr
            .starts_with("error: the schemas in `a` and `b` are both named `Arena`")
    );
}

#[test]
fn warnings_become_cargo_warnings() {
    let package = Package(TempDir::new().unwrap());
    package.write("schema", "arena", "[query.Idle]");
    let run = package.build("schema");
    assert_eq!(run.status, Some(0));
    assert!(
        run.stdout
            .contains("\ncargo::warning=no system or index uses the query `Idle`\n")
    );
    assert!(
        run.stdout
            .lines()
            .skip(1)
            .all(|line| line.starts_with("cargo::warning="))
    );
}

#[test]
fn a_bad_module_path_is_an_error() {
    let package = Package(TempDir::new().unwrap());
    package.write("schema", "arena", "");
    for path in ["crate::game::rules", "super::rules", "::rules::r#type"] {
        assert_eq!(
            package.build_with("schema", &[("SYSTEMS", path)]).status,
            Some(0),
            "{path}"
        );
    }
    for path in ["src/systems.rs", "crate::", "crate::type", "a::<b>"] {
        let stderr = package.build_with("schema", &[("SYSTEMS", path)]).stderr;
        assert!(
            stderr.starts_with(&format!("error: `{path}` is not the path of a module")),
            "{path}"
        );
    }
}

#[test]
fn a_folder_name_cannot_give_cargo_orders() {
    let package = Package(TempDir::new().unwrap());
    let run = package.build("schema\ncargo::rustc-cfg=oops");
    assert_eq!((run.status, &*run.stdout), (Some(1), ""));
}

#[test]
fn csharp_is_written_only_when_it_changes_and_never_over_other_work() {
    let package = Package(TempDir::new().unwrap());
    let file = package.0.path().join("Assets/Arena.g.cs");
    let build = || package.build_with("a", &[("CSHARP", "Assets/Arena.g.cs")]);
    let text = || fs::read_to_string(&file).unwrap();
    package.write("a", "arena", "[component.Dead]");
    let watched = build().stdout;
    assert!(watched.ends_with("cargo::rerun-if-changed=Assets/Arena.g.cs\n"));
    assert!(text().contains("namespace Studio.Arena\n") && text().contains("struct Dead "));

    let as_windows_saves_it = format!("\u{feff}{}", text().replace('\n', "\r\n"));
    fs::write(&file, &as_windows_saves_it).unwrap();
    assert_eq!((build().status, text()), (Some(0), as_windows_saves_it));
    package.write("a", "arena", "[component.Alive]");
    build();
    assert!(text().contains("struct Alive "));

    fs::write(&file, "class Mine {}").unwrap();
    let run = build();
    assert_eq!((run.status, &*text()), (Some(1), "class Mine {}"));
    assert!(run.stderr.contains("MECS did not write"), "{}", run.stderr);
}

#[test]
fn typescript_follows_the_schema_and_never_replaces_other_work() {
    let package = Package(TempDir::new().unwrap());
    let file = package.0.path().join("web/arena.g.ts");
    let build = || package.build_with("a", &[("TYPESCRIPT", "web/arena.g.ts")]);
    for name in ["Dead", "Alive"] {
        package.write("a", "arena", &format!("[component.{name}]"));
        build();
        let text = fs::read_to_string(&file).unwrap();
        assert!(text.contains(&format!("export const {name}:")), "{text}");
    }
    fs::write(&file, "let mine;").unwrap();
    assert!(build().stderr.contains("give `typescript` another path"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "let mine;");
}

#[test]
fn two_schemas_cannot_share_a_csharp_file() {
    let package = Package(TempDir::new().unwrap());
    package.write("a", "one", "");
    package.write("b", "two", "");
    let run = package.build_with("a,b", &[("CSHARP", "Game.g.cs")]);
    assert_eq!(run.status, Some(1));
    assert!(
        run.stderr.contains("`a` and `b` both write `Game.g.cs`"),
        "{}",
        run.stderr
    );
}
