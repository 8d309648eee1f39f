//! The page's files, as they are in `page/`. Nothing is built from them.

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "icon.svg",
    "style.css",
    "ask.js",
    "cells.js",
    "changes.js",
    "clients.js",
    "dom.js",
    "entities.js",
    "format.js",
    "keys.js",
    "main.js",
    "map.js",
    "messages.js",
    "plots.js",
    "search.js",
    "selection.js",
    "state.js",
    "systems.js",
    "timeline.js",
];

/// A file's media type and text.
pub(crate) fn file(name: &str) -> Option<(&'static str, &'static str)> {
    let name = if name.is_empty() { "index.html" } else { name };
    let (_, text) = FILES.iter().find(|it| it.0 == name)?;
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((kind, text))
}
