//! What a user waits for: the generator, a rebuild after an edit, and a first build.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use bench_workloads::schemas;

use crate::project::{Project, repository};
use crate::report::Reading;
use crate::row::{MECS, Role};

pub const SCHEMA_EDIT: &str = "schema edit";
pub const SYSTEM_EDIT: &str = "system edit";
pub const BEVY: &str = "bevy_ecs";

const REPEATS: usize = 5;

/// Times the generator from inside the build script of a default `cargo build`.
pub fn generator(components: usize, systems: usize) -> Result<Vec<Reading>> {
    let project = Project::from_template("generator", &build_dependency()?)?;
    let mut samples = Vec::new();
    for repeat in 0..REPEATS {
        // Each run gets another schema, so it has output to write.
        let schema = format!(
            "[schema]\nname = \"wide\"\ntick_rate = {}\n\n[component.Position]\nfields = {{ value = \"Vec3\" }}\n\n{}{}",
            60 + repeat,
            schemas::watchers(systems),
            schemas::unused_components(components - systems - 1),
        );
        project.write("schema/wide.toml", schema)?;
        let run = project.cargo(&["run"])?;
        samples.push(
            run.stdout
                .trim()
                .parse()
                .context("the build script reported no time")?,
        );
    }
    Ok(vec![Reading::sampled(MECS, Role::Mecs, samples)])
}

/// Times `cargo run` on a copy of Skirmish, after an edit of its schema and after one of a system.
pub fn edit_loop() -> Result<Vec<Reading>> {
    let project = Project::copy_of(repository())?;
    let run = || {
        project.cargo(&[
            "run",
            "-p",
            "game-example",
            "--",
            "simulate",
            "--seed",
            "1",
            "--ticks",
            "1",
        ])
    };
    let (schema_path, schema, _) = find_in(&project, "schema", |text| text.find("[component."))?;
    let (system_path, system, body_start) =
        find_in(&project, "game-example/src", start_of_system_body)?;
    run()?;
    let binary = project.path(format!(
        "target/debug/game-example{}",
        std::env::consts::EXE_SUFFIX
    ));
    let rebuild = |path: &PathBuf, text: String| {
        let built_at = || -> Result<SystemTime> { Ok(fs::metadata(&binary)?.modified()?) };
        let before = built_at()?;
        project.write(path, text)?;
        let seconds = run()?.seconds;
        ensure!(
            built_at()? > before,
            "an edit of {} rebuilt nothing",
            path.display()
        );
        Ok(seconds)
    };
    let (mut schema_edits, mut system_edits, mut saves) = (Vec::new(), Vec::new(), Vec::new());
    for repeat in 0..REPEATS {
        let component = format!("[component.Edit{repeat}]\nfields = {{ value = \"f32\" }}");
        schema_edits.push(rebuild(&schema_path, format!("{schema}\n{component}\n"))?);
        let (head, body) = system.split_at(body_start);
        let edited = format!("{head}\n    std::hint::black_box({repeat});{body}");
        system_edits.push(rebuild(&system_path, edited.clone())?);
        saves.push(rebuild(&system_path, edited)?);
    }
    Ok(vec![
        Reading::sampled(SCHEMA_EDIT, Role::Mecs, schema_edits),
        Reading::sampled(SYSTEM_EDIT, Role::Mecs, system_edits),
        Reading::sampled("saved unchanged", Role::Limit, saves),
    ])
}

/// Times the first `cargo build` of the same small game in MECS and in bevy_ecs.
///
/// Both have their default features, and their sources are downloaded beforehand.
pub fn clean_build() -> Result<Vec<Reading>> {
    let build = |template, dependencies: &str| -> Result<_> {
        let project = Project::from_template(template, &format!("[dependencies]\n{dependencies}"))?;
        project.cargo(&["fetch"])?;
        Ok((
            project.cargo(&["build"])?.seconds,
            project.cargo(&["run"])?.stdout,
        ))
    };
    let runtime = path_dependency("mecs-runtime", "mecs-runtime")?;
    let (mecs, mecs_result) = build("mecs", &format!("{runtime}\n{}", build_dependency()?))?;
    let (bevy, bevy_result) = build("bevy", "bevy_ecs = \"0.20\"\n")?;
    ensure!(
        mecs_result == bevy_result,
        "MECS printed {mecs_result:?}, and bevy_ecs {bevy_result:?}"
    );
    Ok(vec![
        Reading::single(MECS, Role::Mecs, mecs),
        Reading::single(BEVY, Role::Peer, bevy),
    ])
}

fn build_dependency() -> Result<String> {
    Ok(format!(
        "[build-dependencies]\n{}",
        path_dependency("mecs-build", "build-support")?
    ))
}

fn path_dependency(package: &str, folder: &str) -> Result<String> {
    // A JSON string is also a TOML one.
    Ok(format!(
        "{package} = {{ path = {} }}\n",
        serde_json::to_string(&repository().join(folder))?
    ))
}

/// The path and text of the first file under `folder` in which `find` finds a place, and the place.
fn find_in(
    project: &Project,
    folder: &str,
    find: fn(&str) -> Option<usize>,
) -> Result<(PathBuf, String, usize)> {
    for entry in walkdir::WalkDir::new(project.path(folder)).sort_by_file_name() {
        let path = entry?.into_path();
        if path
            .extension()
            .is_some_and(|extension| extension == "rs" || extension == "toml")
        {
            let text = fs::read_to_string(&path)?;
            if let Some(place) = find(&text) {
                return Ok((path, text, place));
            }
        }
    }
    anyhow::bail!("found nothing to edit in {folder}")
}

fn start_of_system_body(source: &str) -> Option<usize> {
    const SIGNATURE_END: &str = "Context) {";
    source
        .find(SIGNATURE_END)
        .map(|start| start + SIGNATURE_END.len())
}
