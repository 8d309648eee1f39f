//! Which names a schema may use, and how Rust spells them.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use crate::limits;
use crate::model::{Name, Primitive};
use crate::report::Draft;
use crate::source::Text;

impl Name {
    pub(crate) fn new(text: &str) -> Self {
        // `Added<Burning>` is the struct `Added_Burning`. What else the engine derives has a prefix
        // that no schema may use.
        let prefix = match text.split_once('<') {
            None | Some(("Added" | "Removed", _)) => "",
            Some(_) => "__",
        };
        let spell = |name: &str| escape(&format!("{prefix}{name}"));
        Self {
            text: text.to_owned(),
            rust: spell(&text.trim_end_matches('>').replace('<', "_")),
            snake: spell(&text.to_snake_case()),
        }
    }

    pub(crate) fn of_flag(text: &str) -> Self {
        Self {
            rust: text.to_shouty_snake_case(),
            ..Self::new(text)
        }
    }

    pub(crate) fn of_schedule(text: &str) -> Self {
        Self {
            rust: escape(&text.to_upper_camel_case()),
            ..Self::new(text)
        }
    }
}

fn escape(name: &str) -> String {
    if is_path_keyword(name) {
        format!("{name}_")
    } else if KEYWORDS.binary_search(&name).is_ok() {
        format!("r#{name}")
    } else {
        name.to_owned()
    }
}

/// The keywords of every edition that have a raw form; sorted.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

fn is_path_keyword(name: &str) -> bool {
    matches!(name, "self" | "Self" | "crate" | "super")
}

/// Checks a name that is only emitted in another case, or not at all.
pub(crate) fn check_identifier(name: &Text) -> Result<(), Draft> {
    let text = name.text.as_str();
    let invalid =
        |why: &str| Draft::error(format!("{name} is not a valid name")).at(name.span, why);
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        Err(invalid("").help("use only ASCII letters, digits and `_`"))
    } else if !text
        .trim_start_matches('_')
        .starts_with(|c: char| c.is_ascii_alphabetic())
    {
        Err(invalid("").help("start it with a letter"))
    } else if text.len() > limits::NAME_LENGTH {
        let length = format!("{} characters", text.len());
        Err(invalid(&length).help(format!("use at most {}", limits::NAME_LENGTH)))
    } else if text.starts_with("__") {
        Err(reserved(
            name,
            "names that start with `__` belong to generated code",
        ))
    } else {
        Ok(())
    }
}

/// Checks a name that is emitted as written.
pub(crate) fn check_verbatim(name: &Text) -> Result<(), Draft> {
    check_identifier(name)?;
    if is_path_keyword(&name.text) {
        return Err(reserved(
            name,
            "Rust has no way to use this keyword as a name",
        ));
    }
    Ok(())
}

/// Checks the name of a declaration.
pub(crate) fn check_global(name: &Text) -> Result<(), Draft> {
    check_verbatim(name)?;
    why_reserved(&name.text).map_or(Ok(()), |why| Err(reserved(name, why)))
}

/// Any other word makes a new schedule, which would hide a slip in a built-in one.
pub(crate) fn check_schedule(name: &Text) -> Result<(), Draft> {
    check_identifier(name)?;
    let folded = name.text.to_ascii_lowercase().replace('_', "");
    let meant = match folded.as_str() {
        "tick" => "tick",
        other if strsim::osa_distance(other, "startup") <= 1 => "startup",
        _ => return Ok(()),
    };
    if name.text == meant {
        return Ok(());
    }
    Err(Draft::error(format!(
        "the schedule {name} is too much like the built-in `{meant}`"
    ))
    .at(name.span, "")
    .help(format!("write `{meant}`, or pick another name")))
}

/// The path of a resource's type, as generated code writes it from anywhere.
pub(crate) fn type_path(path: &Text) -> Result<String, Draft> {
    let text = path.text.trim_start_matches("::");
    let is_name = |step: &str| {
        step.chars()
            .all(|it| it.is_alphanumeric() || "_#".contains(it))
            && syn::parse_str::<syn::Ident>(step).is_ok()
    };
    match text.split_once("::") {
        Some(("crate", rest)) if rest.split("::").all(is_name) => Ok(text.to_owned()),
        Some(_) if text.split("::").all(is_name) => Ok(format!("::{text}")),
        _ => Err(Draft::error(format!("{path} is not the full path of a Rust type"))
            .at(path.span, "")
            .help("start it with `crate::` or a crate's name, as in `crate::physics::Physics`; for a generic type, name an alias")),
    }
}

fn reserved(name: &Text, why: &str) -> Draft {
    Draft::error(format!("{name} is a reserved name"))
        .at(name.span, why)
        .help("pick another name")
}

fn why_reserved(name: &str) -> Option<&'static str> {
    Some(match name {
        _ if Primitive::named(name).is_some_and(Primitive::is_reserved) => {
            "this is a built-in field type"
        }
        "Asset" | "Prefab" | "Opt" | "List" | "Str" => "this is a built-in field type",
        "char" | "str" | "usize" | "isize" | "u128" | "i128" | "f16" | "f128" => {
            "this is one of Rust's primitive types"
        }
        "World" | "Schema" | "Schedule" | "Content" => "generated code defines this type",
        "PlayerJoined" | "PlayerLeft" => "this is a built-in message",
        "Option" | "Some" | "None" | "Result" | "Ok" | "Err" | "Default" | "Vec" | "String"
        | "std" | "core" | "mecs_runtime" => "`use schema::*` would hide Rust's own",
        _ => return None,
    })
}
