//! Recording without a server or a browser.

use std::fmt;

use ecs_core::{AnyEntity, ContextSet};

use super::{Author, DEFAULT_MEMORY, Recording, RecordingError, Session, Settings};
use crate::RootFeature;
use crate::observing::Observing;

/// Makes a [`Recording`] with no server, for tests and for finding a desync. It ends when it is
/// dropped.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// use ecs_inspector::Recorder;
/// # context!(Game);
/// #[derive(Component, Debug, Serialize, Deserialize)]
/// #[context(Game)]
/// struct Health(i32);
///
/// let record = |damage: i32| {
///     let mut game = GameContext::new();
///     game.create_entity().add_health(9);
///     let mut systems = Feature::new("game").add_named("hurt", move |game: &mut GameContext| {
///         game.query_mut::<&mut Health>().for_each(|health| health.0 -= damage);
///     });
///     let mut recorder = Recorder::new();
///     recorder.frame(&mut game, &mut systems);
///     systems.execute(&mut game);
///     recorder.recording(&mut game)
/// };
/// let difference = record(1)?.diff(&record(2)?)?.unwrap();
/// assert_eq!(difference.system.as_deref(), Some("game/hurt"));
/// # Ok::<(), ecs_inspector::RecordingError>(())
/// ```
#[must_use = "it records only while it is kept, and `frame` is called"]
pub struct Recorder {
    settings: Settings,
    /// `None` until the first frame.
    session: Option<Result<Observing<Session>, RecordingError>>,
}

impl Recorder {
    /// One that records every entity, in up to 256 MiB. It starts at the first [`frame`](Self::frame).
    pub fn new() -> Self {
        let settings = Settings { memory: DEFAULT_MEMORY, follows: None, takes_snapshots: false };
        Self { settings, session: None }
    }

    /// Sets the limit on memory, beyond which the oldest frames are dropped. Call it before the
    /// first frame.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.settings.memory = bytes;
        self
    }

    /// Records only this entity, which costs far less. Call it before the first frame.
    pub fn follow(mut self, entity: impl Into<AnyEntity>) -> Self {
        self.settings.follows = Some(entity.into());
        self
    }

    /// Begins a frame. Call it once a frame before the systems run, with the outermost feature.
    ///
    /// It never fails. If recording does, that stops, and [`recording`](Self::recording) says why.
    pub fn frame<W: ContextSet>(&mut self, contexts: &mut W, systems: &mut impl RootFeature<W>) {
        let start = || Session::start(self.settings, 0, contexts).map(Observing::new);
        if let Ok(observing) = self.session.get_or_insert_with(start) {
            observing.attach(systems);
            let mut session = observing.lock();
            session.catch_up(Author::OUTSIDE, contexts);
            session.begin_frame(contexts, false);
        }
    }

    /// All that is recorded by now. Recording goes on.
    ///
    /// # Errors
    ///
    /// If no frame has begun, a component's serde code has failed, a context has been replaced by
    /// another, or one frame did not fit the limit on memory.
    pub fn recording(
        &mut self,
        contexts: &mut impl ContextSet,
    ) -> Result<Recording, RecordingError> {
        match &self.session {
            Some(Ok(observing)) => observing.lock().whole(contexts),
            Some(Err(error)) => Err(error.clone()),
            None => Err(RecordingError::new("nothing is recorded; call `frame` before each frame")),
        }
    }
}

impl Default for Recorder {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Recorder");
        out.field("memory", &self.settings.memory).field("follows", &self.settings.follows);
        out.finish_non_exhaustive()
    }
}
