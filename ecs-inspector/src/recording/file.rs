//! A recording as a file. `docs/time-travel.md` has the layout, which is released and never changes.
//!
//! A file has the state before its first turn, and then only new values. Reading it works out the
//! old ones, and refuses whatever does not follow from what came before.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use ecs_core::delta::ChangeKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::changes::{self, Column, Form};
use super::state::State;
use super::{About, Author, Changes, Checkpoint, Part, Phase, Reaction, Recording, RecordingError};
use super::{Trigger, Turn, Value};
use crate::id::{Id, Target};

const MAGIC: &[u8; 8] = b"ECSREC\r\n";
const FORMAT: u32 = 1;
/// The magic, the format, and the length and the hash of the rest.
const HEAD_BYTES: usize = 28;
const MAX_BYTES: usize = 1 << 30;
const MAX_CONTEXTS: usize = 1024;
/// The page counts in floats, which are exact up to here.
const MAX_FRAME: u64 = 1 << 53;

/// An index and a generation.
type FileId = (u32, u32);
/// A hash and a text.
type FileValue = ([u8; 8], String);

#[derive(Serialize, Deserialize)]
struct Header {
    program: String,
    contexts: Vec<String>,
    follows: Option<(usize, FileId)>,
    unrecorded: Vec<(usize, String)>,
    first_frame: u64,
    last_frame: u64,
    state: Vec<FileChanges>,
    turns: u64,
}

#[derive(Serialize, Deserialize)]
struct FileTurn {
    frame: u64,
    ordinal: u32,
    system: Option<String>,
    phase: Phase,
    reaction: Option<FileReaction>,
    changes: Vec<FileChanges>,
}

#[derive(Serialize, Deserialize)]
struct FileReaction {
    trigger: String,
    causes: Vec<(usize, String, ChangeKind)>,
    window: (u64, u64),
    batch: Vec<(usize, FileId)>,
}

#[derive(Serialize, Deserialize)]
struct FileChanges {
    context: usize,
    created: Vec<FileId>,
    destroyed: Vec<FileId>,
    columns: Vec<FileColumn>,
}

/// A component's name, and each entity's new value or its removal.
type FileColumn = (String, Vec<(FileId, Option<FileValue>)>);

fn row(id: Id, value: Option<Value<'_>>) -> (FileId, Option<FileValue>) {
    (id.parts(), value.map(|value| (value.hash(), value.text())))
}

fn parts<'a>(ids: impl IntoIterator<Item = &'a Id>) -> Vec<FileId> {
    ids.into_iter().map(|id| id.parts()).collect()
}

impl FileChanges {
    fn of(changes: &Changes) -> Self {
        let column = |column: &Column| {
            (column.form.name().to_owned(), column.iter().map(|it| row(it.id, it.new)).collect())
        };
        let (created, destroyed) = (parts(&changes.created), parts(&changes.destroyed));
        let columns = changes.columns().iter().map(column).collect();
        Self { context: changes.context, created, destroyed, columns }
    }

    /// `None` if nothing lives.
    fn of_state(context: usize, state: &State<'_>) -> Option<Self> {
        let held = state.values.iter().filter(|(_, values)| !values.is_empty());
        let columns = held.map(|(&name, values)| {
            (name.to_owned(), values.iter().map(|(&id, &value)| row(id, Some(value))).collect())
        });
        let (created, columns) = (parts(&state.living), columns.collect());
        (!created.is_empty()).then_some(Self { context, created, destroyed: Vec::new(), columns })
    }
}

impl FileTurn {
    /// Positions in a file count from `first_position`.
    fn of(turn: &Turn, first_position: u64) -> Self {
        let reaction = turn.reaction.as_ref().map(|Reaction { trigger, window, batch }| {
            let [start, end] =
                [window.start, window.end].map(|it| it.saturating_sub(first_position));
            FileReaction {
                trigger: trigger.text.clone(),
                causes: trigger.causes.clone(),
                window: (start, end),
                batch: batch.iter().map(|it| (it.context, it.id.parts())).collect(),
            }
        });
        let Author { system, phase } = turn.author.clone();
        let changes = turn.changes.iter().map(FileChanges::of).collect();
        Self { frame: turn.frame, ordinal: turn.ordinal, system, phase, reaction, changes }
    }
}

fn too_large() -> RecordingError {
    RecordingError::new("a recording's file may have at most 1 GiB")
}

fn damaged(cause: impl Display) -> RecordingError {
    RecordingError::new(format_args!("the recording is damaged: {cause}"))
}

fn require(holds: bool, otherwise: &str) -> Result<(), RecordingError> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

fn append(bytes: Vec<u8>, part: &impl Serialize) -> Result<Vec<u8>, RecordingError> {
    let bytes = postcard::to_extend(part, bytes).map_err(RecordingError::new)?;
    if bytes.len() > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

impl Recording {
    /// The bytes of its file. They hold each value as text, so no game is needed to read them.
    ///
    /// # Errors
    ///
    /// If they would be more than 1 GiB.
    pub fn to_bytes(&self) -> Result<Vec<u8>, RecordingError> {
        let (About { program, contexts, follows, unrecorded }, start) =
            ((*self.about).clone(), self.first_position);
        let mut state = Vec::new();
        for context in 0..contexts.len() {
            state.extend(FileChanges::of_state(context, &self.state(context, start, Part::Whole)?));
        }
        let header = Header {
            program,
            contexts,
            follows: follows.map(|it| (it.context, it.id.parts())),
            unrecorded,
            first_frame: self.first_frame,
            last_frame: self.last_frame,
            state,
            turns: self.turns.len() as u64,
        };
        let mut bytes = append(vec![0; HEAD_BYTES], &header)?;
        for turn in &self.turns {
            bytes = append(bytes, &FileTurn::of(turn, start))?;
        }
        let (head, body) = bytes.split_at_mut(HEAD_BYTES);
        let [length, hash] = [body.len() as u64, xxh3_64(body)].map(u64::to_le_bytes);
        head.copy_from_slice(&[&MAGIC[..], &FORMAT.to_le_bytes(), &length, &hash].concat());
        Ok(bytes)
    }

    /// Writes its file. One that is there already is replaced only once the new one is complete.
    ///
    /// # Errors
    ///
    /// If it cannot be written, or would be more than 1 GiB.
    pub fn to_file(&self, path: impl AsRef<Path>) -> Result<(), RecordingError> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        let write = || {
            let folder = path.parent().unwrap_or(path);
            // Unlike an ordinary temporary file, this one has the permissions of any new file.
            let mut file = tempfile::Builder::new().make_in(folder, |it| File::create_new(it))?;
            file.write_all(&bytes)?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        write().map_err(|cause| RecordingError::new(format!("cannot write {path:?}: {cause}")))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If the bytes are not a recording, are damaged, or are from a later format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, RecordingError> {
        let (length, hash) = read_head(bytes)?;
        let body = &bytes[HEAD_BYTES..];
        require(body.len() >= length, "it has been cut short")?;
        require(body.len() == length, "there are bytes after its end")?;
        require(xxh3_64(body) == hash, "its checksum does not match")?;
        Reader { rest: body, contexts: Vec::new() }.recording()
    }

    /// Like [`from_bytes`](Self::from_bytes).
    ///
    /// # Errors
    ///
    /// As there, or if the file cannot be read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, RecordingError> {
        let path = path.as_ref();
        let read = || -> Result<Self, Box<dyn std::error::Error>> {
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            (&file).take(HEAD_BYTES as u64).read_to_end(&mut bytes)?;
            let (length, _) = read_head(&bytes)?;
            file.take(length as u64 + 1).read_to_end(&mut bytes)?;
            Ok(Self::from_bytes(&bytes)?)
        };
        read().map_err(|cause| RecordingError::new(format!("cannot read {path:?}: {cause}")))
    }
}

/// The length and the hash of what follows the head.
fn read_head(bytes: &[u8]) -> Result<(usize, u64), RecordingError> {
    if !bytes.starts_with(&MAGIC[..6]) {
        return Err(RecordingError::new("that is not a recording of the inspector"));
    }
    require(bytes.len() >= HEAD_BYTES, "it has been cut short")?;
    require(bytes.starts_with(MAGIC), "its line endings have been converted; copy it as binary")?;
    let number = |at: usize, len: usize| {
        bytes[at..at + len].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    match (number(8, 4), number(12, 8)) {
        (format, _) if format != u64::from(FORMAT) => Err(RecordingError::new(format!(
            "the recording has format {format}, and this release reads only format {FORMAT}"
        ))),
        (_, length) if length > (MAX_BYTES - HEAD_BYTES) as u64 => Err(too_large()),
        (_, length) => Ok((length as usize, number(20, 8))),
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    contexts: Vec<Held>,
}

/// A context after all that has been read.
#[derive(Default)]
struct Held {
    living: HashSet<Id>,
    values: HashMap<String, HashMap<Id, Vec<u8>>>,
}

fn read_id((index, generation): FileId) -> Result<Id, RecordingError> {
    Id::new(index, generation).ok_or_else(|| damaged("an id has the generation 0"))
}

fn is_ascending<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    items.is_sorted_by(|a, b| a < b)
}

impl Reader<'_> {
    fn next<T: DeserializeOwned>(&mut self) -> Result<T, RecordingError> {
        let (part, rest) = postcard::take_from_bytes(self.rest).map_err(damaged)?;
        self.rest = rest;
        Ok(part)
    }

    fn context(&self, place: usize) -> Result<usize, RecordingError> {
        require(place < self.contexts.len(), "it names a context that it lacks").map(|()| place)
    }

    fn target(&self, (context, id): (usize, FileId)) -> Result<Target, RecordingError> {
        Ok(Target { context: self.context(context)?, id: read_id(id)? })
    }

    fn recording(mut self) -> Result<Recording, RecordingError> {
        let header: Header = self.next()?;
        let Header { program, contexts, unrecorded, first_frame, last_frame, .. } = header;
        require((1..=MAX_CONTEXTS).contains(&contexts.len()), "it needs 1 to 1,024 contexts")?;
        require(
            first_frame <= last_frame && last_frame < MAX_FRAME,
            "its frames are out of range",
        )?;
        self.contexts.resize_with(contexts.len(), Held::default);
        unrecorded.iter().try_for_each(|(place, _)| self.context(*place).map(drop))?;
        let follows = header.follows.map(|it| self.target(it)).transpose()?;
        let state = Arc::new(self.all_changes(header.state)?);
        let (mut turns, mut frame) = (VecDeque::new(), first_frame);
        for position in 0..header.turns {
            let turn = self.turn(position)?;
            require((frame..=last_frame).contains(&turn.frame), "its frames are out of order")?;
            frame = turn.frame;
            turns.push_back(Arc::new(turn));
        }
        require(self.rest.is_empty(), "there are bytes after its last turn")?;
        Ok(Recording {
            about: Arc::new(About { program, contexts, follows, unrecorded }),
            first_frame,
            last_frame,
            first_position: 0,
            turns,
            checkpoint: Some(Checkpoint { position: 0, state }),
        })
    }

    fn turn(&mut self, position: u64) -> Result<Turn, RecordingError> {
        let FileTurn { frame, ordinal, system, phase, reaction, changes } = self.next()?;
        let reaction = reaction.map(|FileReaction { trigger, causes, window, batch }| {
            require(window.0 <= window.1 && window.1 <= position, "a cause follows its effect")?;
            Ok(Reaction {
                trigger: Arc::new(Trigger { text: trigger, causes }),
                window: window.0..window.1,
                batch: batch.into_iter().map(|it| self.target(it)).collect::<Result<_, _>>()?,
            })
        });
        let reaction = reaction.transpose()?;
        let changes = self.all_changes(changes)?;
        require(!changes.is_empty(), "a turn changes nothing")?;
        Ok(Turn { frame, ordinal, author: Author { system, phase }, reaction, changes })
    }

    fn all_changes(&mut self, all: Vec<FileChanges>) -> Result<Vec<Changes>, RecordingError> {
        require(is_ascending(all.iter().map(|it| it.context)), "its contexts are out of order")?;
        all.into_iter().map(|changes| self.changes(changes)).collect()
    }

    fn changes(&mut self, from: FileChanges) -> Result<Changes, RecordingError> {
        let (context, mut columns) = (self.context(from.context)?, Vec::new());
        let Held { living, values } = &mut self.contexts[context];
        let read_ids = |ids: Vec<FileId>| {
            require(is_ascending(ids.iter()), "its ids are out of order")?;
            ids.into_iter().map(read_id).collect::<Result<Vec<_>, _>>()
        };
        let (created, destroyed) = (read_ids(from.created)?, read_ids(from.destroyed)?);
        require(created.iter().all(|id| !living.contains(id)), "it creates a living entity")?;
        require(destroyed.iter().all(|id| living.remove(id)), "it destroys a dead entity")?;
        living.extend(&created);
        let names = from.columns.iter().map(|(name, _)| name);
        require(is_ascending(names), "its components are out of order")?;
        for (name, rows) in from.columns {
            require(is_ascending(rows.iter().map(|row| row.0)), "its ids are out of order")?;
            require(!rows.is_empty(), "a component has no changes")?;
            let held = values.entry(name.clone()).or_default();
            let mut column = Column::new(Form::Printed(name.into()));
            for (id, value) in rows {
                let (id, new) = (read_id(id)?, value.map(|it| changes::printed(it.0, &it.1)));
                let old = held.remove(&id);
                require(old.is_some() || new.is_some(), "it removes what is not there")?;
                require(new.is_none() || living.contains(&id), "it writes to a dead entity")?;
                column.push(id, old.as_deref(), new.as_deref());
                held.extend(new.map(|new| (id, new)));
            }
            columns.push(column);
        }
        let to = Changes::new(context, [created, destroyed], columns);
        require(!to.is_empty(), "a context has no changes").map(|()| to)
    }
}
