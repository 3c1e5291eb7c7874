//! Replays traces that were recorded from Entitas, and reports where this library differs.

use ecs_codegen_tests::replay::{Problem, replay};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "usage: replay FILE...

Replays each trace on a fresh context, up to its first difference.
Exits with 0 if all match, 1 if one differs, and 2 if one cannot be read or is malformed.";

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    // The exit code stays right even if nobody reads the output.
    let say = |text: String| _ = writeln!(std::io::stdout(), "{text}");
    if paths.is_empty() {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    }
    if matches!(&paths[..], [only] if only.as_os_str() == "--help" || only.as_os_str() == "-h") {
        say(USAGE.into());
        return ExitCode::SUCCESS;
    }
    let (mut matching, mut code) = (0, 0);
    for path in &paths {
        match std::fs::read_to_string(path).map(|trace| replay(&trace)) {
            Ok(Ok(_)) => matching += 1,
            Ok(Err(failure)) => {
                say(format!("{}:{failure}", path.display()));
                code =
                    code.max(if matches!(failure.problem, Problem::Malformed(_)) { 2 } else { 1 });
            }
            Err(error) => {
                say(format!("{}: cannot read it: {error}", path.display()));
                code = 2;
            }
        }
    }
    say(format!("{matching} of {} traces match", paths.len()));
    ExitCode::from(code)
}
