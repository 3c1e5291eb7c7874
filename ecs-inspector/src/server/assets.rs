//! The page's files, built into the crate.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "api.js",
    "base.css",
    "breakpoints.js",
    "changes.js",
    "charts.js",
    "dom.js",
    "format.js",
    "icon.svg",
    "index.html",
    "keyboard.js",
    "layout.css",
    "main.js",
    "repeats.js",
    "state.js",
    "timeline.css",
    "timeline.js",
    "undo.js",
    "views.css",
    "views/contexts.js",
    "views/entities.js",
    "views/entity.js",
    "views/groups.js",
    "views/history.js",
    "views/memory.js",
    "views/systems.js",
    "views/timeline.js",
    "widgets.js",
];

/// The media type and the text of the file at `path`.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let wanted = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let &(name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let media_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
