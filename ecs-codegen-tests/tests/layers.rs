//! Each layer of ecs-core imports only those below it, and only the top one knows the extensions.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// `Context` names the typed handles of a context, and that is public API.
const EXCEPTION: (&str, [&str; 3]) = ("base/marker.rs", ["EntityMut", "EntityRef", "Store"]);

/// Names that belong to an extension.
const EXTENSIONS: [&str; 5] = ["hierarchy", "childof", "child_of", "messages", "inbox"];

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../ecs-core/src").join(path)
}

/// The tokens of a file in a row, with each brace as a token of its own. Comments and the contents
/// of strings never equal a name.
fn tokens_of(file: &str) -> Vec<String> {
    fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
        for tree in stream {
            let TokenTree::Group(group) = tree else {
                tokens.push(tree.to_string());
                continue;
            };
            let is_brace = group.delimiter() == Delimiter::Brace;
            tokens.push(if is_brace { "{" } else { "(" }.into());
            flatten(group.stream(), tokens);
            tokens.push(if is_brace { "}" } else { ")" }.into());
        }
    }
    let mut tokens = Vec::new();
    flatten(fs::read_to_string(source(file)).unwrap().parse().unwrap(), &mut tokens);
    tokens
}

fn files_in(folder: &str) -> Vec<String> {
    let names = fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    let paths = names.map(|name| format!("{folder}/{}", name.display()));
    paths
        .flat_map(|path| if source(&path).is_dir() { files_in(&path) } else { vec![path] })
        .collect()
}

/// The first segment of the path that `tokens` start with, or of each path in their braces.
fn first_segments(tokens: &[String]) -> Vec<&str> {
    if tokens[0] != "{" {
        return vec![&tokens[0]];
    }
    let (mut depth, mut segments) = (0, Vec::new());
    for pair in tokens.windows(2) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        match (depth, &*pair[0]) {
            (0, _) => break,
            (1, "{" | ",") if pair[1] != "}" => segments.push(&*pair[1]),
            _ => {}
        }
    }
    segments
}

/// The layers as `lib.rs` declares them, and the layer of each name that it exports.
fn layers() -> (Vec<String>, BTreeMap<String, usize>) {
    let tokens = tokens_of("lib.rs");
    let modules = tokens.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1].clone());
    let layers: Vec<_> = modules.filter(|name| source(name).is_dir()).collect();
    let mut ranks: BTreeMap<_, _> = layers.iter().cloned().zip(0..).collect();
    for statement in tokens.split(|token| token == ";") {
        let Some(start) = statement.iter().position(|token| token == "use") else { continue };
        let Some(rank) = layers.iter().position(|layer| *layer == statement[start + 1]) else {
            continue;
        };
        for name in statement[start + 2..].iter().filter(|name| !layers.contains(name)) {
            ranks.insert(name.clone(), rank);
        }
    }
    (layers, ranks)
}

#[test]
fn no_import_runs_upward() {
    let (layers, ranks) = layers();
    assert_eq!((layers[0].as_str(), layers[layers.len() - 1].as_str()), ("base", "ext"));
    let mut upward = Vec::new();
    for (rank, layer) in layers.iter().enumerate() {
        for file in files_in(layer) {
            let tokens = tokens_of(&file);
            let depth = file.matches('/').count() - usize::from(file.ends_with("/mod.rs"));
            let to_the_root = ["super", ":", ":"].repeat(depth + 1);
            for start in 0..tokens.len() {
                let mut prefixes = [&["crate", ":", ":"][..], &to_the_root].into_iter();
                let is_here =
                    |prefix: &&[&str]| tokens[start..].iter().take(prefix.len()).eq(*prefix);
                let Some(prefix) = prefixes.find(is_here) else { continue };
                for name in first_segments(&tokens[start + prefix.len()..]) {
                    let is_excepted = file == EXCEPTION.0 && EXCEPTION.1.contains(&name);
                    if ranks.get(name).is_none_or(|&other| other > rank) && !is_excepted {
                        upward.push(format!("{file} imports {name}"));
                    }
                }
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn only_the_top_layer_names_an_extension() {
    let layers = layers().0;
    for file in layers.iter().filter(|&layer| layer != "ext").flat_map(|layer| files_in(layer)) {
        let names = tokens_of(&file).into_iter().filter(|token| !token.starts_with('"'));
        for name in names.map(|name| name.to_lowercase()) {
            assert!(!EXTENSIONS.iter().any(|part| name.contains(part)), "{file} names `{name}`");
        }
    }
}
