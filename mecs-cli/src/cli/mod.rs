//! The command line.

mod arguments;
mod output;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::answer::{Failure, Generated, Result};
use crate::check::Checked;
use crate::edit::{Action, Change, Edit, Setting};
use crate::json_schema::json_schema;
use crate::language::Kind;
use crate::project::{Folders, Project};
use crate::show::Show;
use crate::text::shown;
use crate::visibility::Visibility;
use arguments::{Arguments, Command, Folder, Target};
use output::Output;

pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let output = Output(arguments.global.format);
    dispatch(arguments, output).unwrap_or_else(|failure| output.failure(&failure))
}

fn dispatch(arguments: Arguments, output: Output) -> Result<ExitCode> {
    let folder = |dir: Option<PathBuf>| match (dir, &arguments.global.schema) {
        (Some(_), Some(_)) => Err(Failure::misuse(
            "the folder is named twice; leave out `--schema`",
        )),
        (dir, schema) => Ok(dir.or(schema.clone())),
    };
    let content = arguments.global.content.as_deref();
    let find = |dir| Folders::find(folder(dir)?.as_deref(), content);
    let open = |dir| Project::open(&find(dir)?);
    let edit = |Target {
                    kind,
                    name,
                    dry_run,
                },
                action| {
        let plan = Edit { kind, name, action }.plan(&open(None)?)?;
        output.answer(&plan.finish(dry_run)?)
    };
    match arguments.command {
        Command::New(new) => output.answer(&new.run()?),
        Command::Check {
            folder,
            deny_warnings,
        } => {
            let project = open(folder.dir)?;
            if let Some(content) = content.filter(|_| project.files.lack_content()) {
                let content = shown(content);
                return Err(Failure::misuse(format!(
                    "`{content}` holds no `.toml` file"
                )));
            }
            output.diagnostics(&Checked::of(&project, deny_warnings))
        }
        Command::List(list) => output.answer(&list.run(&open(None)?)?),
        Command::Show { words } => output.answer(&show(words)?.run(&open(None)?)?),
        Command::Why(why) => output.answer(&why.run(&open(None)?)?),
        Command::Visibility(folder) => output.answer(&Visibility::of(&open(folder.dir)?)?),
        Command::Add {
            target,
            settings,
            file,
            append_to,
        } => edit(
            target,
            Action::Add {
                settings,
                file,
                append_to,
            },
        ),
        Command::Set {
            kind,
            name,
            dry_run,
            mut settings,
            unset,
        } => {
            let mut name = name.unwrap_or_default();
            // `set schema` takes no name, so its first setting was parsed as one.
            if kind == Kind::Schema
                && let Ok(first) = name.parse()
            {
                settings.insert(0, first);
                name.clear();
            }
            let target = Target {
                kind,
                name,
                dry_run,
            };
            settings.extend(unset.iter().map(|key| Setting::new(key, Change::Unset)));
            edit(target, Action::Set(settings))
        }
        Command::Remove {
            target,
            references,
            allow_loss,
        } => edit(
            target,
            Action::Remove {
                with_references: references,
                allow_loss,
            },
        ),
        Command::Rename { target, new_name } => edit(target, Action::Rename(new_name)),
        Command::Graph { folder, graph } => output.answer(&graph.run(&open(folder.dir)?)?),
        Command::Generate { folder, generate } => {
            let code = generate.run(&open(folder.dir)?)?;
            output.notes(&code.notes);
            output.answer(&code)
        }
        Command::Diff(diff) => output.answer(&diff.run(find(None).as_ref().map_err(Clone::clone))?),
        Command::Inspect(inspect) if inspect.web => {
            let served = inspect.serve()?;
            output.answer(&served).inspect(|_| served.page.wait())
        }
        Command::Inspect(inspect) => output.answer(&inspect.run()?),
        Command::JsonSchema => {
            let text = format!("{:#}\n", json_schema());
            Output(arguments::Format::Text).answer(&Generated { text })
        }
        Command::Edit(folder) => crate::editor::run(open(folder.dir)?).map(|()| ExitCode::SUCCESS),
        Command::Mcp(Folder { dir }) => {
            let folders = Folders::enter(folder(dir)?.as_deref(), content)?;
            crate::mcp::serve(folders).map(|()| ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mecs", &mut script);
            let text = String::from_utf8_lossy(&script).into_owned();
            output.answer(&Generated { text })
        }
    }
}

fn show(mut words: Vec<String>) -> Result<Show> {
    let name = words.pop().unwrap_or_default();
    let kind = words.pop().map(|word| {
        let kinds: Vec<_> = Kind::all().map(Kind::word).collect();
        let unknown = format!("`{word}` is not a kind; those are {}", kinds.join(", "));
        Kind::named(&word).ok_or_else(|| Failure::misuse(unknown))
    });
    Ok(Show {
        kind: kind.transpose()?,
        name,
    })
}
