//! The inspector's recording and breakpoints. While it has neither, it does nothing.

use ecs_core::AnyEntity;
use serde::Serialize;

use crate::breakpoints::{Breakpoint, Breakpoints, Hit};
use crate::game::{Contexts, Game};
use crate::observing::Observing;
use crate::recording::{Author, Recording, RecordingError, Session, Settings, Summary};
use crate::request::Refusal;

#[derive(Default)]
pub(crate) struct TimeTravel {
    session: Option<Observing<Session>>,
    /// Why the recording that the options asked for could not start.
    refusal: Option<RecordingError>,
    breakpoints: Option<Observing<Breakpoints>>,
    /// Why the game is paused.
    hit: Option<Hit>,
}

/// Its part of the status.
#[derive(Default, Serialize)]
pub(crate) struct Status {
    pub recording: Option<Summary>,
    pub refusal: Option<String>,
    pub breakpoints: Vec<Breakpoint>,
    pub hit: Option<Hit>,
}

impl TimeTravel {
    /// Begins a new recording at the end of `frame`. If that fails, the old one stays.
    pub(crate) fn record(
        &mut self,
        game: &mut Game<'_>,
        frame: u64,
        memory: usize,
        follows: Option<AnyEntity>,
    ) -> Result<(), RecordingError> {
        let settings = Settings { memory, follows, takes_snapshots: true };
        let started = Session::start(settings, frame, game.contexts);
        self.refusal = started.as_ref().err().cloned();
        self.session = Some(Observing::new(started?));
        Ok(())
    }

    pub(crate) fn stop(&mut self, contexts: &mut dyn Contexts) {
        self.session.iter().for_each(|session| session.lock().stop(contexts));
    }

    pub(crate) fn discard(&mut self) {
        (self.session, self.refusal) = (None, None);
    }

    /// Takes account of all that the game has done, and says whether it has met a breakpoint.
    pub(crate) fn catch_up(&mut self, contexts: &mut dyn Contexts, is_watched: bool) -> bool {
        if let Some(session) = &self.session {
            session.lock().catch_up(Author::OUTSIDE, contexts);
        }
        if !is_watched {
            self.breakpoints = None;
        }
        let Some(hit) = self.breakpoints.as_ref().and_then(|it| it.lock().take_hit(contexts))
        else {
            return false;
        };
        self.hit = Some(hit);
        true
    }

    /// Records what the page has changed, which meets no breakpoint.
    pub(crate) fn after_edit(&mut self, contexts: &mut dyn Contexts) {
        self.session.iter().for_each(|it| it.lock().catch_up(Author::INSPECTOR, contexts));
        self.breakpoints.iter().for_each(|it| drop(it.lock().take_hit(contexts)));
    }

    pub(crate) fn begin_frame(&mut self, game: &mut Game<'_>, was_paused: bool) {
        self.hit = None;
        if let Some(session) = &mut self.session {
            session.attach(game.systems);
            session.lock().begin_frame(game.contexts, was_paused);
        }
        self.breakpoints.iter_mut().for_each(|breakpoints| breakpoints.attach(game.systems));
    }

    pub(crate) fn go_back(
        &mut self,
        contexts: &mut dyn Contexts,
        frame: u64,
    ) -> Result<(), Refusal> {
        self.session()?.lock().go_back(frame, contexts)?;
        self.hit = None;
        Ok(())
    }

    pub(crate) fn set_breakpoint(
        &mut self,
        game: &mut Game<'_>,
        breakpoint: Breakpoint,
        enabled: bool,
    ) -> Result<(), Refusal> {
        let all = self.breakpoints.get_or_insert_with(|| Observing::new(Breakpoints::default()));
        all.lock().remove(&breakpoint);
        let outcome = if enabled { all.lock().add(breakpoint, game) } else { Ok(()) };
        self.breakpoints.take_if(|all| all.lock().list().is_empty());
        outcome
    }

    fn session(&self) -> Result<&Observing<Session>, RecordingError> {
        let none = || self.refusal.clone().unwrap_or(RecordingError::new("nothing is recorded"));
        self.session.as_ref().ok_or_else(none)
    }

    /// The recording as it stands, even if it has failed.
    pub(crate) fn share(
        &self,
        contexts: &mut dyn Contexts,
        needs_state: bool,
    ) -> Result<Recording, RecordingError> {
        let mut session = self.session()?.lock();
        if needs_state {
            session.keep_state(contexts);
        }
        Ok(session.recording().clone())
    }

    pub(crate) fn whole(&self, contexts: &mut dyn Contexts) -> Result<Recording, RecordingError> {
        self.session()?.lock().whole(contexts)
    }

    pub(crate) fn status(&self) -> Status {
        Status {
            recording: self.session.as_ref().map(|session| session.lock().summary()),
            refusal: self.refusal.as_ref().map(RecordingError::to_string),
            breakpoints: self.breakpoints.as_ref().map(|it| it.lock().list()).unwrap_or_default(),
            hit: self.hit.clone(),
        }
    }
}
