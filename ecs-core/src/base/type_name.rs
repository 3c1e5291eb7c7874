//! Names of types, for messages.

/// A type's name without its modules: `game::Spawn<game::Orc>` gives `Spawn<Orc>`.
pub(crate) fn short_name(full: &str) -> String {
    if full.ends_with("{{closure}}") {
        return "closure".to_owned();
    }
    let mut short = String::new();
    for piece in full.split_inclusive(|c| "<>()[],;& ".contains(c)) {
        let last = piece.rsplit("::").next().unwrap_or(piece);
        if piece.starts_with("::") {
            short.push_str("::");
        }
        short.push_str(last.trim_start_matches("r#"));
    }
    short
}
