//! A recording while it is being made.

mod limit;
mod pending;
mod snapshots;

use std::collections::VecDeque;
use std::sync::Arc;

use ecs_core::by_name::View;
use ecs_core::{AnyContextMut, AnyEntity, ComponentInfo, SystemKind, SystemTurn};
use serde::Serialize;

use self::limit::TRIALS;
use self::pending::{Pending, PendingTurn};
use self::snapshots::Snapshots;
use super::reaction::{Moment, ReactiveSystems};
use super::source::{Found, compare};
use super::{About, Author, Changes, Checkpoint, Reaction, Recording, Source, Turn};
use super::{Phase, RecordingError};
use crate::game::{self, Contexts};
use crate::id::Target;
use crate::observing::{Observer, Visit};
use crate::value::shielded;

pub(crate) const DEFAULT_MEMORY: usize = 256 << 20;

/// For this many frames after a look each is compared as it ends, so that the next look is quick.
const EAGER_FRAMES: u64 = 120;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub memory: usize,
    pub follows: Option<AnyEntity>,
    pub takes_snapshots: bool,
}

pub(crate) struct Session {
    settings: Settings,
    /// The turns that have been compared, and those that come after them.
    recording: Recording,
    pending: Pending,
    /// Before this frame, no turn stays pending.
    eager_until: u64,
    /// How many more trials may fail before frames are dropped; see `limit.rs`.
    trials: u8,
    /// Empty once it has stopped.
    sources: Vec<Source>,
    /// Why it stopped by itself.
    problem: Option<String>,
    ordinal: u32,
    reactive: ReactiveSystems,
    snapshots: Snapshots,
    turn_bytes: usize,
    /// How many recorded values the game had after the last turn that was compared, and their bytes.
    values: usize,
    value_bytes: usize,
    /// How many it had when the last frame ended, if it is all recorded.
    present_values: usize,
}

/// What the page is told of a recording.
#[derive(Serialize)]
pub(crate) struct Summary {
    active: bool,
    first: u64,
    last: u64,
    bytes: usize,
    memory: usize,
    follows: Option<Target>,
    unrecorded: Vec<String>,
    problem: Option<String>,
    /// The frames that the game can go back to, and why it may have none.
    restorable: Vec<u64>,
    unrestorable: Option<String>,
}

impl Summary {
    pub(crate) fn of(recording: &Recording) -> Self {
        Self {
            active: false,
            first: recording.first_frame,
            last: recording.last_frame,
            bytes: 0,
            memory: 0,
            follows: recording.about.follows,
            unrecorded: recording.unrecorded(),
            problem: None,
            restorable: Vec::new(),
            unrestorable: None,
        }
    }
}

fn is_journaled(info: &ComponentInfo) -> bool {
    !info.is_transient() && info.can_serialize() && info.can_deserialize()
}

fn is_compared(info: &ComponentInfo) -> bool {
    !info.is_transient() && (info.can_serialize() || info.is_debug())
}

/// New sources, and the whole state, which is what they find first.
fn open(
    contexts: &mut dyn Contexts,
    follows: Option<AnyEntity>,
) -> Result<(Vec<Source>, Vec<Changes>), String> {
    let (mut sources, mut place) = (Vec::new(), 0);
    contexts.visit(&mut |mut context| {
        match follows {
            None => sources.push(Source::of_context(place, &mut context, is_journaled)),
            Some(entity) if entity.context() == context.as_readonly().name() => {
                sources.push(Source::of_entity(place, entity, is_compared));
            }
            Some(_) => {}
        }
        place += 1;
    });
    if sources.is_empty() {
        return Err("there is no such context to record".to_owned());
    }
    let (found, _) = capture(&mut sources, &mut |visit| contexts.visit(visit))?;
    let state = compare(&sources, found);
    Ok((sources, state))
}

/// What has been written in these contexts, and how many sources they have.
fn capture(sources: &mut [Source], contexts: Visit<'_>) -> Result<(Vec<Found>, usize), String> {
    let (mut found, mut count, mut failure) = (Vec::new(), 0, None);
    let mut visit = |mut context: AnyContextMut<'_>| {
        let Some(source) = sources.iter_mut().find(|it| it.is_of(context.as_readonly())) else {
            return;
        };
        count += 1;
        match source.capture(&mut context) {
            Ok(written) if written.is_empty() => {}
            Ok(written) => found.push(written),
            Err(error) => failure = Some(error.to_string()),
        }
    };
    shielded(|| contexts(&mut visit))
        .map_err(|text| format!("the game's code panicked: {text}"))?;
    failure.map_or(Ok((found, count)), Err)
}

impl Session {
    /// Begins at the end of `frame`.
    pub(crate) fn start(
        settings: Settings,
        frame: u64,
        contexts: &mut dyn Contexts,
    ) -> Result<Self, RecordingError> {
        let cannot = |cause: String| RecordingError::new(format_args!("cannot record: {cause}"));
        let (sources, state) = open(contexts, settings.follows).map_err(cannot)?;
        let views = contexts.views();
        let names = Vec::from_iter(views.iter().map(|view| view.name().to_owned()));
        let follows = settings.follows.and_then(|entity| Target::of(entity, &names));
        let is_recorded = if follows.is_some() { is_compared } else { is_journaled };
        let mut unrecorded = Vec::new();
        for (place, view) in views.iter().enumerate() {
            let left_out = view.component_types().filter(|it| !is_recorded(it.info()));
            unrecorded.extend(left_out.map(|it| (place, it.info().name().to_owned())));
        }
        unrecorded.retain(|&(place, _)| follows.is_none_or(|it| it.context == place));
        let state = Arc::new(state);
        let recording = Recording {
            about: Arc::new(About { program: game::name(), contexts: names, follows, unrecorded }),
            first_frame: frame,
            last_frame: frame,
            first_position: 0,
            turns: VecDeque::new(),
            checkpoint: Some(Checkpoint { position: 0, state: Arc::clone(&state) }),
        };
        let mut session = Self {
            settings,
            recording,
            pending: Pending::default(),
            eager_until: 0,
            trials: TRIALS,
            sources,
            problem: None,
            ordinal: 0,
            reactive: ReactiveSystems::default(),
            snapshots: Snapshots::default(),
            turn_bytes: 0,
            values: 0,
            value_bytes: 0,
            present_values: 0,
        };
        session.count(&state);
        if session.bytes() > settings.memory {
            return Err(cannot(session.too_large("the present state alone")));
        }
        Ok(session)
    }

    fn is_active(&self) -> bool {
        !self.sources.is_empty()
    }

    fn fail(&mut self, cause: &str) {
        let frame = self.recording.last_frame;
        self.problem = Some(format!("recording stopped in frame {frame}: {cause}"));
        self.end();
    }

    fn end(&mut self) {
        self.compare_until(u64::MAX);
        self.sources.clear();
        self.snapshots = Snapshots::default();
    }

    fn now(&self) -> Moment {
        Moment { frame: self.recording.last_frame, ordinal: self.ordinal }
    }

    /// Moves the pending turns up to the end of `frame` into the recording.
    fn compare_until(&mut self, frame: u64) {
        while let Some(turn) = self.pending.pop_until(frame) {
            let PendingTurn { moment: Moment { frame, ordinal }, author, reaction, found } = turn;
            let changes = compare(&self.sources, found);
            if changes.is_empty() {
                continue;
            }
            self.count(&changes);
            let reaction = reaction.map(|Reaction { trigger, window, batch }| {
                let [start, end] =
                    [window.start, window.end].map(|it| self.recording.position_of(it));
                Reaction { trigger, window: start..end, batch }
            });
            let turn = Turn { frame, ordinal, author, reaction, changes };
            self.turn_bytes += turn.bytes();
            self.recording.turns.push_back(Arc::new(turn));
        }
    }

    /// Leaves no turn pending, for somebody who looks at the recording.
    fn compare_all(&mut self) {
        self.eager_until = self.recording.last_frame + EAGER_FRAMES;
        self.compare_until(u64::MAX);
        self.make_room();
    }

    /// What has been written in any context, unless it has stopped or now fails.
    fn capture_all(&mut self, contexts: &mut dyn Contexts) -> Vec<Found> {
        match capture(&mut self.sources, &mut |visit| contexts.visit(visit)) {
            Ok((found, count)) if count == self.sources.len() => return found,
            Ok(_) => self.fail("a context has been replaced by another"),
            Err(cause) => self.fail(&cause),
        }
        Vec::new()
    }

    /// Records what has changed since the last turn, between two frames.
    pub(crate) fn catch_up(&mut self, author: Author, contexts: &mut dyn Contexts) {
        let found = self.capture_all(contexts);
        if !found.is_empty() {
            self.pending.push(PendingTurn { moment: self.now(), author, reaction: None, found });
        }
        if self.records_all() {
            let types = contexts.views().into_iter().flat_map(View::component_types);
            let recorded = types.filter(|it| is_journaled(it.info()));
            self.present_values = recorded.map(|it| it.holder_count()).sum();
        }
        if self.recording.last_frame < self.eager_until {
            self.compare_until(u64::MAX);
        }
        self.make_room();
    }

    /// Comes right after [`catch_up`](Self::catch_up). After a pause a snapshot is always taken.
    pub(crate) fn begin_frame(&mut self, contexts: &dyn Contexts, was_paused: bool) {
        let (frame, Settings { memory, .. }) = (self.recording.last_frame, self.settings);
        if self.takes_snapshots() && (was_paused || self.snapshots.is_due(self.recording.frames()))
        {
            // Pending turns leave the size of a snapshot in doubt.
            if self.pending.heap_bytes > self.value_bytes / 4 || self.snapshots.problem.is_some() {
                self.compare_until(frame);
            }
            let heap = self.value_bytes + self.pending.heap_bytes;
            self.snapshots.take(frame, contexts, heap, memory / 4);
            self.make_room();
        }
        if self.is_active() {
            self.recording.last_frame += 1;
            self.ordinal = 0;
        }
    }

    fn takes_snapshots(&self) -> bool {
        self.settings.takes_snapshots && self.records_all()
    }

    fn records_all(&self) -> bool {
        self.settings.follows.is_none() && self.is_active()
    }

    /// Makes sure of a checkpoint. All changes must have been recorded.
    pub(crate) fn keep_state(&mut self, contexts: &mut dyn Contexts) {
        self.compare_all();
        if self.recording.checkpoint.is_some() || !self.is_active() {
            return;
        }
        let position = self.recording.positions().end;
        match open(contexts, self.settings.follows) {
            Ok((_, state)) => {
                self.recording.checkpoint = Some(Checkpoint { position, state: state.into() });
            }
            Err(cause) => self.fail(&cause),
        }
    }

    pub(crate) fn recording(&mut self) -> &Recording {
        self.compare_all();
        &self.recording
    }

    /// The recording with its checkpoint, unless it stopped by itself.
    pub(crate) fn whole(
        &mut self,
        contexts: &mut dyn Contexts,
    ) -> Result<Recording, RecordingError> {
        self.catch_up(Author::OUTSIDE, contexts);
        self.keep_state(contexts);
        match &self.problem {
            Some(problem) => Err(RecordingError::new(problem)),
            None => Ok(self.recording.clone()),
        }
    }

    pub(crate) fn stop(&mut self, contexts: &mut dyn Contexts) {
        self.keep_state(contexts);
        self.end();
    }

    /// Restores the game to the end of `frame`, and forgets what came after.
    pub(crate) fn go_back(
        &mut self,
        frame: u64,
        contexts: &mut dyn Contexts,
    ) -> Result<(), String> {
        let snapshot = self.snapshots.get(frame).ok_or_else(|| {
            format!("the game cannot go back to frame {frame}, which has no snapshot")
        })?;
        contexts.restore(snapshot);
        self.snapshots.drop_after(frame);
        self.compare_until(u64::MAX);
        let undone = self.capture_all(contexts);
        self.count(&compare(&self.sources, undone));
        let recording = &mut self.recording;
        let end = recording.end_of(frame);
        let later = recording.turns.drain((end - recording.first_position) as usize..);
        self.turn_bytes -= later.map(|turn| turn.bytes()).sum::<usize>();
        recording.last_frame = frame;
        recording.checkpoint.take_if(|checkpoint| checkpoint.position > end);
        self.reactive.go_back(frame);
        (self.eager_until, self.present_values) = (frame + EAGER_FRAMES, self.values);
        Ok(())
    }

    pub(crate) fn summary(&self) -> Summary {
        let unrestorable = match self.settings.follows {
            Some(_) => Some("following one entity takes no snapshots".to_owned()),
            None if !self.is_active() => Some("recording has stopped".to_owned()),
            None => self.snapshots.problem.clone(),
        };
        Summary {
            active: self.is_active(),
            bytes: self.bytes(),
            memory: self.settings.memory,
            problem: self.problem.clone(),
            restorable: self.snapshots.frames(),
            unrestorable,
            ..Summary::of(&self.recording)
        }
    }
}

impl Observer for Session {
    fn after_turn(&mut self, turn: &mut SystemTurn<'_>) -> bool {
        self.ordinal = self.ordinal.saturating_add(1);
        let reactive = turn.system().filter(|system| system.kind() == SystemKind::Reactive);
        if let Some(system) = reactive {
            self.reactive.attend(system, turn, self.now(), &self.recording.about.contexts);
            if turn.phase() == "execute" && turn.batch().next().is_none() {
                return self.is_active();
            }
        }
        match capture(&mut self.sources, &mut |visit| turn.for_each_context_mut(visit)) {
            Ok((found, _)) if found.is_empty() => {}
            Ok((found, _)) => {
                let author = Author::new(turn.system(), turn.phase());
                let has_batch = matches!(author.phase, Phase::Execute | Phase::Commands);
                let (follows, contexts) = (self.settings.follows, &self.recording.about.contexts);
                let system = reactive.filter(|_| has_batch);
                let reaction =
                    system.and_then(|it| self.reactive.reaction(it, turn, follows, contexts));
                self.pending.push(PendingTurn { moment: self.now(), author, reaction, found });
            }
            Err(cause) => self.fail(&cause),
        }
        self.is_active()
    }
}
