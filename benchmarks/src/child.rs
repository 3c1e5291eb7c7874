//! Contenders in another process, which share the rounds and the checksum test.
//!
//! The child reads lines of `CONTENDER ROW SCALE` and answers each with `VALUE CHECKSUM` or
//! `skip`. It exits when its input closes.

use crate::row::{Row, Sample};
use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::rc::Rc;

type Launch = dyn Fn() -> Result<Command, String>;

/// A program that is started when its first sample is wanted.
pub struct Child {
    launch: Box<Launch>,
    process: RefCell<Option<process::Child>>,
}

impl Child {
    pub fn new(launch: impl Fn() -> Result<Command, String> + 'static) -> Rc<Self> {
        Rc::new(Self { launch: Box::new(launch), process: RefCell::new(None) })
    }

    pub fn sampler(
        self: &Rc<Self>,
        contender: &'static str,
        row: &'static str,
    ) -> impl Fn(u32) -> Result<Option<Sample>, String> + use<> {
        let child = Rc::clone(self);
        move |scale| child.ask(&format!("{contender} {row} {scale}"))
    }

    fn ask(&self, question: &str) -> Result<Option<Sample>, String> {
        let mut process = self.process.borrow_mut();
        let process = match &mut *process {
            Some(process) => process,
            vacant => {
                let mut command = (self.launch)()?;
                let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
                vacant.insert(process.map_err(|error| format!("cannot run {command:?}: {error}"))?)
            }
        };
        let mut reply = String::new();
        writeln!(process.stdin.as_mut().expect("piped"), "{question}")
            .and_then(|()| {
                BufReader::new(process.stdout.as_mut().expect("piped")).read_line(&mut reply)
            })
            .map_err(|error| format!("its program stopped: {error}"))?;
        if reply.trim() == "skip" {
            return Ok(None);
        }
        let parse = || {
            let (value, checksum) = reply.trim().split_once(' ')?;
            let checksum = u64::from_str_radix(checksum, 16).ok()?;
            Some(Sample { value: value.parse().ok()?, checksum })
        };
        parse().map(Some).ok_or_else(|| format!("its program answered {reply:?}"))
    }
}

/// Is the child: answers from `rows` until the input closes.
pub fn serve(rows: &[Row]) -> Result<(), String> {
    for question in io::stdin().lines() {
        let question = question.map_err(|error| error.to_string())?;
        let find = || {
            let mut words = question.split(' ');
            let (contender, row, scale) = (words.next()?, words.next()?, words.next()?);
            let row = rows.iter().find(|listed| listed.name == row)?;
            let contender = row.contenders.iter().find(|listed| listed.name == contender)?;
            Some((contender, scale.parse().ok()?))
        };
        let (contender, scale) = find().ok_or_else(|| format!("cannot answer {question:?}"))?;
        match (contender.start)(scale).sample()? {
            Some(Sample { value, checksum }) => println!("{value} {checksum:x}"),
            None => println!("skip"),
        }
    }
    Ok(())
}

/// A folder for a row's own builds, in the target directory that this program is in.
pub fn scratch_folder(name: &str) -> Result<PathBuf, String> {
    let program = std::env::current_exe().map_err(|error| error.to_string())?;
    Ok(program.with_file_name("scratch").join(name))
}

/// Runs cargo to its end, and shows what it printed only if it fails.
pub fn cargo(configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<(), String> {
    let mut command = Command::new(env!("CARGO"));
    // Else rustup would obey a toolchain file that a dependency has left in its package.
    command.envs(option_env!("RUSTUP_TOOLCHAIN").map(|name| ("RUSTUP_TOOLCHAIN", name)));
    let output = configure(&mut command).env_remove("RUSTC_WRAPPER").output();
    let output = output.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)))
    }
}
