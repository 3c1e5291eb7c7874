//! A recording while it is being made, within its limit on memory.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use ecs_core::by_name::View;
use ecs_core::delta::ChangeKind;
use ecs_core::{
    AnyContextMut, AnyEntity, ComponentInfo, SystemHandle, SystemInfo, SystemKind, SystemTurn,
};
use serde::Serialize;

use super::snapshots::Snapshots;
use super::{About, Author, Changes, Checkpoint, Reaction, Recording, Source, Trigger, Turn};
use super::{Phase, RecordingError};
use crate::game::{self, Contexts};
use crate::id::Target;
use crate::observing::{Observer, Visit};
use crate::value::shielded;

pub(crate) const DEFAULT_MEMORY: usize = 256 << 20;

/// What each value of the game takes in a journal and in the checkpoint, apart from its bytes.
const BYTES_PER_VALUE: usize = 72;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub memory: usize,
    pub follows: Option<AnyEntity>,
    pub takes_snapshots: bool,
}

pub(crate) struct Session {
    settings: Settings,
    recording: Recording,
    /// Empty once it has stopped.
    sources: Vec<Source>,
    /// Why it stopped by itself.
    problem: Option<String>,
    ordinal: u32,
    reactive: HashMap<SystemHandle, Reactive>,
    snapshots: Snapshots,
    turn_bytes: usize,
    /// How many recorded values the game has now, and their bytes.
    values: usize,
    value_bytes: usize,
}

struct Reactive {
    trigger: Arc<Trigger>,
    /// That of its latest batch. The next begins where this ends.
    window: Range<u64>,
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

/// New sources, and the whole state as their first drain has it.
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
    let (state, _) = drain(&mut sources, &mut |visit| contexts.visit(visit))?;
    Ok((sources, state))
}

/// What has changed in these contexts, and how many sources they have.
fn drain(sources: &mut [Source], contexts: Visit<'_>) -> Result<(Vec<Changes>, usize), String> {
    let (mut found, mut count, mut failure) = (Vec::new(), 0, None);
    let mut visit = |mut context: AnyContextMut<'_>| {
        let Some(source) = sources.iter_mut().find(|it| it.is_of(context.as_readonly())) else {
            return;
        };
        count += 1;
        match source.drain(&mut context) {
            Ok(changes) if changes.is_empty() => {}
            Ok(changes) => found.push(changes),
            Err(error) => failure = Some(error.to_string()),
        }
    };
    shielded(|| contexts(&mut visit))
        .map_err(|text| format!("the game's code panicked: {text}"))?;
    found.sort_unstable_by_key(|changes| changes.context);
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
            sources,
            problem: None,
            ordinal: 0,
            reactive: HashMap::new(),
            snapshots: Snapshots::default(),
            turn_bytes: 0,
            values: 0,
            value_bytes: 0,
        };
        session.count(&state);
        if session.bytes() > settings.memory {
            return Err(cannot(session.too_large("the present state alone")));
        }
        Ok(session)
    }

    fn too_large(&self, what: &str) -> String {
        let [needed, limit] = [self.bytes(), self.settings.memory].map(|it| it.div_ceil(1024));
        format!(
            "{what} takes {needed} KiB, and the limit is {limit} KiB; \
             raise the limit, or follow one entity"
        )
    }

    fn count(&mut self, changes: &[Changes]) {
        for (values, bytes) in changes.iter().map(Changes::growth) {
            self.values = self.values.saturating_add_signed(values);
            self.value_bytes = self.value_bytes.saturating_add_signed(bytes);
        }
    }

    fn bytes(&self) -> usize {
        let state = self.values * BYTES_PER_VALUE + 2 * self.value_bytes;
        state + self.turn_bytes + self.snapshots.bytes()
    }

    fn is_active(&self) -> bool {
        !self.sources.is_empty()
    }

    fn fail(&mut self, cause: &str) {
        let frame = self.recording.last_frame;
        self.problem = Some(format!("recording stopped in frame {frame}: {cause}"));
        self.sources.clear();
        self.snapshots = Snapshots::default();
    }

    fn push(&mut self, author: Author, reaction: Option<Reaction>, mut changes: Vec<Changes>) {
        self.count(&changes);
        changes.shrink_to_fit();
        let (frame, ordinal) = (self.recording.last_frame, self.ordinal);
        let turn = Turn { frame, ordinal, author, reaction, changes };
        self.turn_bytes += turn.bytes();
        self.recording.turns.push_back(Arc::new(turn));
    }

    /// What has changed in any context, unless it has stopped or now fails.
    fn drain_all(&mut self, contexts: &mut dyn Contexts) -> Vec<Changes> {
        match drain(&mut self.sources, &mut |visit| contexts.visit(visit)) {
            Ok((changes, count)) if count == self.sources.len() => return changes,
            Ok(_) => self.fail("a context has been replaced by another"),
            Err(cause) => self.fail(&cause),
        }
        Vec::new()
    }

    /// Records what has changed since the last turn, between two frames.
    pub(crate) fn catch_up(&mut self, author: Author, contexts: &mut dyn Contexts) {
        let changes = self.drain_all(contexts);
        if !changes.is_empty() {
            self.push(author, None, changes);
        }
        self.drop_oldest_frames();
    }

    fn drop_oldest_frames(&mut self) {
        let mut excess = self.bytes().saturating_sub(self.settings.memory);
        while excess > 0 && self.is_active() {
            let recording = &mut self.recording;
            let oldest = recording.turns.front().map(|turn| turn.frame);
            let Some(oldest) = oldest.filter(|&oldest| oldest < recording.last_frame) else {
                let cause = self.too_large("one frame");
                return self.fail(&cause);
            };
            while let Some(turn) = recording.turns.front().filter(|turn| turn.frame == oldest) {
                self.turn_bytes -= turn.bytes();
                recording.turns.pop_front();
                recording.first_position += 1;
            }
            recording.first_frame = oldest;
            recording.checkpoint.take_if(|it| it.position < recording.first_position);
            self.snapshots.drop_before(oldest);
            excess = self.bytes().saturating_sub(self.settings.memory);
        }
    }

    /// Comes right after [`catch_up`](Self::catch_up). After a pause a snapshot is always taken.
    pub(crate) fn begin_frame(&mut self, contexts: &dyn Contexts, was_paused: bool) {
        let (frame, Settings { memory, .. }) = (self.recording.last_frame, self.settings);
        if self.takes_snapshots() && (was_paused || self.snapshots.is_due(self.recording.frames()))
        {
            self.snapshots.take(frame, contexts, self.value_bytes, memory / 4);
            self.drop_oldest_frames();
        }
        if self.is_active() {
            self.recording.last_frame += 1;
            self.ordinal = 0;
        }
    }

    fn takes_snapshots(&self) -> bool {
        self.settings.takes_snapshots && self.settings.follows.is_none() && self.is_active()
    }

    /// Makes sure of a checkpoint. All changes must have been recorded.
    pub(crate) fn keep_state(&mut self, contexts: &mut dyn Contexts) {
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

    pub(crate) fn recording(&self) -> &Recording {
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
        self.sources.clear();
        self.snapshots = Snapshots::default();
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
        let undone = self.drain_all(contexts);
        self.count(&undone);
        let recording = &mut self.recording;
        let Range { start, end } = recording.positions_in(frame);
        let later = recording.turns.drain((end - recording.first_position) as usize..);
        self.turn_bytes -= later.map(|turn| turn.bytes()).sum::<usize>();
        recording.last_frame = frame;
        recording.checkpoint.take_if(|checkpoint| checkpoint.position > end);
        // The batches that wait again were collected after each system's turn in that frame.
        self.reactive.values_mut().for_each(|it| it.window.end = it.window.end.min(start));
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

    /// Moves a reactive system's window on, if it has just been handed a batch.
    fn attend(&mut self, system: &SystemInfo, turn: &mut SystemTurn<'_>) {
        let now = self.recording.positions().end;
        let reactive = self.reactive.entry(system.handle()).or_insert_with(|| {
            let trigger = trigger_of(system, turn, &self.recording.about.contexts);
            Reactive { trigger: trigger.into(), window: 0..0 }
        });
        if turn.phase() == "execute" {
            reactive.window = reactive.window.end..now;
        }
    }

    fn reaction(&self, system: &SystemInfo, turn: &SystemTurn<'_>) -> Option<Reaction> {
        let Reactive { trigger, window } = self.reactive.get(&system.handle())?;
        let recorded = turn.batch().filter(|&it| self.settings.follows.is_none_or(|one| one == it));
        let most = if self.settings.follows.is_some() { 1 } else { turn.batch().count() };
        let (mut batch, mut last) = (Vec::with_capacity(most), ("", None));
        recorded.for_each(|entity| {
            // The entities come context by context, so a name is seldom searched for.
            if !std::ptr::eq(entity.context(), last.0) {
                last = (entity.context(), Target::of(entity, &self.recording.about.contexts));
            }
            batch.extend(last.1.map(|it| Target { id: entity.into(), ..it }));
        });
        batch.shrink_to_fit();
        Some(Reaction { trigger: Arc::clone(trigger), window: window.clone(), batch })
    }
}

fn trigger_of(system: &SystemInfo, turn: &mut SystemTurn<'_>, contexts: &[String]) -> Trigger {
    let mut causes = Vec::new();
    turn.for_each_context_mut(&mut |context| {
        let view = View::from(context.as_readonly());
        let Some(place) = contexts.iter().position(|name| name == view.name()) else { return };
        for info in view.component_types().map(|component| component.info()) {
            for kind in [ChangeKind::Added, ChangeKind::Changed, ChangeKind::Removed] {
                if system.reacts_to(info, kind != ChangeKind::Added, kind != ChangeKind::Removed) {
                    causes.push((place, info.name().to_owned(), kind));
                }
            }
        }
    });
    Trigger { text: system.trigger().unwrap_or_default().to_owned(), causes }
}

impl Observer for Session {
    fn after_turn(&mut self, turn: &mut SystemTurn<'_>) -> bool {
        self.ordinal = self.ordinal.saturating_add(1);
        let reactive = turn.system().filter(|system| system.kind() == SystemKind::Reactive);
        if let Some(system) = reactive {
            self.attend(system, turn);
            if turn.phase() == "execute" && turn.batch().next().is_none() {
                return self.is_active();
            }
        }
        match drain(&mut self.sources, &mut |visit| turn.for_each_context_mut(visit)) {
            Ok((changes, _)) if changes.is_empty() => {}
            Ok((changes, _)) => {
                let author = Author::new(turn.system(), turn.phase());
                let has_batch = matches!(author.phase, Phase::Execute | Phase::Commands);
                let reaction =
                    reactive.filter(|_| has_batch).and_then(|it| self.reaction(it, turn));
                self.push(author, reaction, changes);
            }
            Err(cause) => self.fail(&cause),
        }
        self.is_active()
    }
}
