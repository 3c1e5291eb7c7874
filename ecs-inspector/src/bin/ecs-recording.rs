//! Shows and compares the inspector's recordings, without their game. `--help` says how.

fn main() -> std::process::ExitCode {
    ecs_inspector::__viewer_main()
}
