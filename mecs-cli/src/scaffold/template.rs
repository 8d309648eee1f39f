//! The templates. Each starts from the files in `template/`, and adds or replaces some.

use std::collections::BTreeMap;

use clap::ValueEnum;

use super::origin::{Origin, local_package};
use crate::answer::Result;

/// The files at these paths in a folder of this crate, each with its text.
macro_rules! files {
    ($folder:literal: $($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../", $folder, "/", $path)))),*]
    };
}

pub const SCHEMA: &str = "schema/game.toml";
/// Stands for the crate's name in the files of a template.
const PLACEHOLDER: &str = "my_game";

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Template {
    /// A server and two clients that print what they see
    #[default]
    Console,
    /// A page with a canvas, and its server
    Web,
    /// A window in Bevy
    Bevy,
    /// A Unity project, and the library that it loads
    Unity,
}

/// A project that is not yet written.
pub struct Draft<'a> {
    crate_name: &'a str,
    origin: &'a Origin,
    pub files: BTreeMap<&'static str, String>,
    /// What the manifest says of each dependency.
    dependencies: BTreeMap<&'static str, String>,
    /// More tables for the manifest, each followed by an empty line.
    tables: String,
    /// What to run first, and what that does.
    pub commands: Vec<(&'static str, &'static str)>,
}

impl Template {
    pub fn draft<'a>(self, crate_name: &'a str, origin: &'a Origin) -> Result<Draft<'a>> {
        let draft = Draft::new(crate_name, origin);
        Ok(match self {
            Self::Console => draft,
            Self::Web => draft.web(),
            Self::Bevy => draft.bevy(),
            Self::Unity => draft.unity()?,
        })
    }
}

impl<'a> Draft<'a> {
    fn new(crate_name: &'a str, origin: &'a Origin) -> Self {
        let mut draft = Self {
            crate_name,
            origin,
            files: BTreeMap::from([(".gitignore", "/target\n*.snap.new\n".to_owned())]),
            dependencies: BTreeMap::from([
                ("getrandom", "\"0.4\"".to_owned()),
                (
                    "mecs-inspector",
                    origin.dependency_with("mecs-inspector", "optional = true"),
                ),
                ("mecs-net", origin.dependency("mecs-net")),
                ("mecs-runtime", origin.dependency("mecs-runtime")),
            ]),
            tables: String::new(),
            commands: vec![("cargo run", "plays a match with two clients")],
        };
        draft.add(files!("template":
            "schema/game.toml",
            "content/rules.toml",
            "build.rs",
            "examples/inspect.rs",
            "src/lib.rs",
            "src/main.rs",
            "src/systems.rs",
            "tests/snapshot.rs",
            "README.md",
        ));
        draft
    }

    fn bevy(mut self) -> Self {
        // These need no system library to build, and far fewer crates than the default.
        let bevy = r#"{ version = "0.19", default-features = false, features = ["std", "multi_threaded", "bevy_log", "bevy_winit", "x11", "keyboard", "bevy_sprite_render"] }"#;
        self.dependencies.extend([
            ("bevy", bevy.to_owned()),
            ("mecs-bevy", self.origin.dependency("mecs-bevy")),
        ]);
        self.add(files!("template-bevy": "src/main.rs", "README.md"));
        self.commands = vec![(
            "cargo run",
            "opens a window; W, A, S and D move your square",
        )];
        self
    }

    fn unity(mut self) -> Result<Self> {
        self.add(files!("template-unity":
            "build.rs",
            "src/lib.rs",
            "src/main.rs",
            "unity/Assets/GameView.cs",
            "unity/ProjectSettings/ProjectVersion.txt",
            "README.md",
        ));
        let example = self.files.entry("examples/inspect.rs").or_default();
        *example = example.replace(&format!("<{}::", self.crate_name), "<mecs_game::");
        // Unity's primitives come with a collider.
        let packages = serde_json::json!({ "dependencies": {
            "com.unity.modules.physics": "1.0.0",
            "rs.mecs.client": self.origin.unity_package()?,
        } });
        (self.files).insert("unity/Packages/manifest.json", format!("{packages:#}\n"));
        *self.files.entry(".gitignore").or_default() += "/unity/Assets/Plugins/*mecs_game.*\n\
            /unity/Library\n/unity/Logs\n/unity/obj\n/unity/Temp\n/unity/UserSettings\n\
            /unity/*.csproj\n/unity/*.sln\n";
        self.tables += "[lib]\n# The name that the C# package loads.\nname = \"mecs_game\"\n\
            crate-type = [\"cdylib\", \"rlib\"]\n\n";
        self.commands = vec![(
            "cargo run",
            "builds the game into `unity`; open that in Unity, and press Play",
        )];
        Ok(self)
    }

    /// A file replaces the one that has its path.
    fn add(&mut self, files: impl IntoIterator<Item = (&'static str, &'static str)>) {
        for (path, text) in files {
            let text = text.replace(PLACEHOLDER, self.crate_name);
            self.files.insert(path, text);
        }
    }

    fn web(mut self) -> Self {
        self.add(files!("template-web":
            "build.rs",
            "src/lib.rs",
            "src/main.rs",
            "web/index.html",
            "web/src/main.ts",
            "web/tsconfig.json",
            "web/vite.config.js",
            "README.md",
        ));
        let mut install = "npm install --no-audit --no-fund".to_owned();
        let source = match self.origin {
            Origin::Checkout(path) => local_package(&path.join("web")),
            Origin::Git { .. } => {
                self.add(files!("template-web": "web/copy-package.js"));
                install.insert_str(0, "node copy-package.js && ");
                "file:../target/mecs-web".into()
            }
            Origin::Registry => env!("CARGO_PKG_VERSION").into(),
        };
        let package = serde_json::json!({
            "name": self.crate_name,
            "private": true,
            "type": "module",
            "scripts": {
                "start": format!("{install} && vite"),
                "build": format!("{install} && vite build && tsc"),
            },
            "dependencies": { "mecs-web": source },
            "devDependencies": { "typescript": "^7.1", "vite": "^8.4" },
        });
        (self.files).insert("web/package.json", format!("{package:#}\n"));
        *self.files.entry(".gitignore").or_default() += "/web/dist\n/web/node_modules\n*.g.ts\n";
        let random = self.dependencies.remove("getrandom").unwrap_or_default();
        let net = (self.origin).dependency_with("mecs-net", "features = [\"websocket\"]");
        self.dependencies.insert("mecs-net", net);
        self.tables += &format!(
            "[target.'cfg(not(target_family = \"wasm\"))'.dependencies]\ngetrandom = {random}\n\n\
             # The wasm that a page downloads.\n[profile.web]\ninherits = \"release\"\n\
             codegen-units = 1\nlto = true\nopt-level = \"s\"\nstrip = true\n\
             package.mecs-net.opt-level = 2   # most of a frame is spent there\n\n"
        );
        self.commands = vec![(
            "npm start --prefix web",
            "runs the server and the page, and prints its address",
        )];
        self
    }

    pub fn manifest(&self, package: &str) -> String {
        let dependencies: String = (self.dependencies.iter())
            .map(|(name, value)| format!("{name} = {value}\n"))
            .collect();
        let (tables, build) = (&self.tables, self.origin.dependency("build-support"));
        format!(
            "[package]\nname = \"{package}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
             [features]\ninspect = [\"dep:mecs-inspector\"]\n\n\
             [[example]]\nname = \"inspect\"\nrequired-features = [\"inspect\"]\n\n\
             [dependencies]\n{dependencies}\n\
             [build-dependencies]\nmecs-build = {build}\n\n\
             [dev-dependencies]\ninsta = \"1\"\n\n\
             {tables}\
             # To join a workspace in a folder above, delete this and move the profile there.\n\
             [workspace]\n\n\
             # Quick rebuilds. For variables in a debugger, set `debug = true`.\n\
             [profile.dev]\ndebug = \"line-tables-only\"\n\n\
             [profile.dev.package]\n\"*\".debug = false\n"
        )
    }
}
