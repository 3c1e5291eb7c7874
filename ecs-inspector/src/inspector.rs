//! The game's side: what happens in the one call that it makes each frame.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use ecs_core::ContextSet;
use serde::Serialize;
use tokio::sync::oneshot;

use crate::answers::{self, Entry, Scan};
use crate::budget::Budget;
use crate::game::{self, Game, RootFeature};
use crate::history::History;
use crate::id::{self, Target};
use crate::profile::{self, Profile, Times};
use crate::request::{self, Answer, Job, Refusal, Reply, Request};
use crate::server::Server;
use crate::slow::SlowValues;
use crate::time_travel::{self, TimeTravel};
use crate::value::shielded;
use crate::{Error, Options, Recording, RecordingError};

/// How long a call takes while the game is paused: no loop spins, and a window stays smooth.
const PAUSED_CALL: Duration = Duration::from_millis(8);

/// Serves the page, and answers it from the game's thread. Dropping it closes the port.
///
/// Call [`frame`](Self::frame) once a frame. The [crate's page](crate) has a whole program.
pub struct Inspector {
    server: Server,
    program: String,
    options: Options,
    run: Run,
    /// When the frame that is under way began; `None` if the last call allowed none.
    began: Option<Instant>,
    frames: u64,
    frame_times: Times,
    /// The sum of the frames' times, which stands still in a pause.
    clock: Duration,
    budget: Budget,
    history: History,
    profile: Profile,
    slow: SlowValues,
    time_travel: TimeTravel,
    /// Entity lists that take more than one frame to make.
    scans: VecDeque<(Scan, oneshot::Sender<Answer>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    Freely,
    /// Paused from the start, until a page has come.
    AwaitingPage,
    /// For as long as a page is open.
    Paused,
    /// One frame, and then paused.
    Step,
}

#[derive(Serialize)]
pub(crate) struct Status {
    pub program: String,
    pub frame: u64,
    pub frame_times: Times,
    pub paused: bool,
    pub read_only: bool,
    /// Whether there is only a recording, and no game.
    pub is_file: bool,
    pub contexts: Vec<ContextStatus>,
    #[serde(flatten)]
    pub time_travel: time_travel::Status,
}

#[derive(Clone, Serialize)]
pub(crate) struct ContextStatus {
    pub name: String,
    pub entities: usize,
}

impl Inspector {
    /// Listens on a free port of loopback, and prints the address to standard error.
    ///
    /// # Errors
    ///
    /// If the operating system refuses a socket or a thread.
    pub fn start() -> Result<Self, Error> {
        Self::options().start()
    }

    /// The way to start one with another address, read-only, and so on.
    pub fn options() -> Options {
        Options::default()
    }

    pub(crate) fn start_with(options: Options) -> Result<Self, Error> {
        let server = Server::start(&options)?;
        if !options.quiet {
            // A game whose standard error is closed can still be inspected.
            _ = writeln!(io::stderr(), "Inspector: {}", server.url);
        }
        Ok(Self {
            server,
            program: game::name(),
            run: if options.paused && !options.read_only { Run::AwaitingPage } else { Run::Freely },
            options,
            began: None,
            frames: 0,
            frame_times: Times::default(),
            clock: Duration::ZERO,
            budget: Budget::default(),
            history: History::default(),
            profile: Profile::default(),
            scans: VecDeque::new(),
            slow: SlowValues::default(),
            time_travel: TimeTravel::default(),
        })
    }

    /// The address of the page. It holds the token, so whoever has it can use the inspector.
    #[must_use]
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Answers the page and carries out its edits, then says whether the systems should run in
    /// this frame. Call it once a frame, before they do.
    ///
    /// While the game runs, it never waits, and answering gets at most 1.5% of the game's time:
    /// what does not fit is left for a later frame. While the page has paused the game, it waits
    /// for requests for 8 milliseconds and returns `false`, so go on drawing and calling it.
    ///
    /// It keeps the feature's [statistics](ecs_core::Feature::set_statistics) on while a page is
    /// open. A panic in code that it calls, such as a `Debug`, is caught and shown on the page.
    #[must_use = "run the systems only if this is true, or the page cannot pause the game"]
    pub fn frame<W: ContextSet>(
        &mut self,
        contexts: &mut W,
        systems: &mut impl RootFeature<W>,
    ) -> bool {
        self.take_turn(&mut Game { contexts, systems })
    }

    /// All that is recorded by now, for a program that saves it by itself, as after a desync.
    ///
    /// # Errors
    ///
    /// If nothing is recorded, or recording has failed.
    pub fn recording(
        &mut self,
        contexts: &mut impl ContextSet,
    ) -> Result<Recording, RecordingError> {
        self.time_travel.whole(contexts)
    }

    fn take_turn(&mut self, game: &mut Game<'_>) -> bool {
        let now = Instant::now();
        let watched = self.server.is_watched(now);
        let frame = self.began.map(|began| now.saturating_duration_since(began));
        if let Some(time) = frame {
            self.frames += 1;
            self.clock += time;
            self.frame_times.push(time);
            if watched {
                self.profile.record(game.systems.tree(), self.frames);
            }
        }
        self.history.record(self.clock, game.contexts);
        self.profile.attend(game.systems, watched);
        self.run = match (self.run, watched) {
            (Run::AwaitingPage, true) => Run::Paused,
            (Run::Paused, false) => Run::Freely,
            (run, _) => run,
        };

        if std::mem::take(&mut self.options.record) {
            // The status says why, if it cannot start.
            _ = self.time_travel.record(game, self.frames, self.options.recording_memory, None);
        }
        if self.time_travel.catch_up(game.contexts, watched) {
            self.run = Run::Paused;
        }
        let was_paused = self.is_paused();

        let allowance = self.budget.allowance(frame.unwrap_or_default());
        let mut end = now;
        if self.is_paused() {
            end = self.serve(game, now, now + PAUSED_CALL);
        } else if watched || !self.scans.is_empty() {
            let spent = self.serve(game, now, now + allowance) - now;
            self.budget.spend(spent);
        }

        let runs = !self.is_paused();
        self.began = runs.then_some(end);
        if runs {
            self.time_travel.begin_frame(game, was_paused);
        }
        if self.run == Run::Step {
            self.run = Run::Paused;
        }
        runs
    }

    fn is_paused(&self) -> bool {
        matches!(self.run, Run::AwaitingPage | Run::Paused)
    }

    /// Works until the deadline, until the game is paused or let go, or, unless it is paused,
    /// until nothing is left to do. Returns the time at which the last piece of work ended.
    fn serve(&mut self, game: &mut Game<'_>, mut now: Instant, deadline: Instant) -> Instant {
        let before = (self.is_paused(), self.run == Run::Step);
        while now < deadline && (self.is_paused(), self.run == Run::Step) == before {
            let job = if self.is_paused() && self.scans.is_empty() {
                self.server.jobs.recv_timeout(deadline - now).ok()
            } else {
                self.server.jobs.try_recv().ok()
            };
            match job {
                Some(job) => self.begin(game, job, now),
                None if self.scans.is_empty() => break,
                None => self.continue_scan(game, now),
            }
            now = Instant::now();
        }
        now
    }

    fn begin(&mut self, game: &mut Game<'_>, Job { request, answer }: Job, now: Instant) {
        // Its client has gone, or has been told that the game did not answer.
        if answer.is_closed() {
            return;
        }
        // This may be the first word from a page, and a step.
        self.profile.attend(game.systems, true);
        let is_read = request.is_read();
        let outcome = caught(|| self.answer(game, request, now));
        if !is_read {
            self.time_travel.after_edit(game.contexts);
        }
        match outcome {
            Ok(Outcome::Reply(reply)) => _ = answer.send(Ok(reply)),
            Ok(Outcome::Scan(scan)) => self.scans.push_back((scan, answer)),
            Err(refusal) => _ = answer.send(Err(refusal)),
        }
    }

    fn continue_scan(&mut self, game: &Game<'_>, now: Instant) {
        let Some((mut scan, answer)) = self.scans.pop_front() else { return };
        if answer.is_closed() {
            return;
        }
        let timeout = (!self.is_paused()).then_some(self.options.timeout);
        match caught(|| scan.advance(game, &mut self.slow, now, timeout)).transpose() {
            Some(outcome) => _ = answer.send(outcome),
            None => self.scans.push_back((scan, answer)),
        }
    }

    fn answer(
        &mut self,
        game: &mut Game<'_>,
        request: Request,
        now: Instant,
    ) -> Result<Outcome, Refusal> {
        if matches!(request, Request::Add { .. } | Request::Set { .. } | Request::SetField { .. }) {
            self.slow.clear();
        }
        Ok(Outcome::Reply(match request {
            Request::Entities(listing) => return Scan::new(game, &listing, now).map(Outcome::Scan),
            Request::Status => self.status(game),
            Request::History { range } => {
                self.history.graphs(range, self.clock, &game.contexts.views())
            }
            Request::Systems => self.profile.systems(game),
            Request::Context { context } => answers::context(game.view(context)?),
            Request::Entity { context, id } => answers::entity(game, &mut self.slow, context, &id)?,
            Request::Example { context, component } => {
                answers::example(game.view(context)?, &component)?
            }
            Request::Create { context } => answers::create(game.editor(context)?),
            Request::Destroy { context, id } => answers::destroy(game.editor(context)?, &id)?,
            Request::Add { context, id, component, json } => {
                answers::add(game, context, &id, &component, &json)?
            }
            Request::Set { context, id, component, path, json } => {
                answers::set(game, context, &id, &component, &path, Entry::Json(&json))?
            }
            Request::SetField { context, id, component, path, text } => {
                answers::set(game, context, &id, &component, &path, Entry::Text(&text))?
            }
            Request::Remove { context, id, component } => {
                answers::remove(game, context, &id, &component)?
            }
            Request::Switch { system, enabled } => profile::switch(game.systems, &system, enabled)?,
            Request::ResetStatistics => {
                self.profile.reset(game.systems);
                Reply::done()
            }
            Request::Pause => self.set_run(Run::Paused),
            Request::Step => self.set_run(Run::Step),
            Request::Resume => self.set_run(Run::Freely),
            Request::Record { follow } => self.record(game, follow)?,
            Request::StopRecording => {
                self.time_travel.stop(game.contexts);
                Reply::done()
            }
            Request::DiscardRecording => {
                self.time_travel.discard();
                Reply::done()
            }
            Request::Past { question } => {
                let recording = self.time_travel.share(game.contexts, question.needs_state())?;
                question.answer(recording)
            }
            Request::Export => request::export(self.time_travel.share(game.contexts, true)?),
            Request::GoBack { frame } => {
                self.time_travel.go_back(game.contexts, frame)?;
                self.frames = frame;
                self.slow.clear();
                self.set_run(Run::Paused)
            }
            Request::SetBreakpoint { breakpoint, enabled } => {
                self.time_travel.set_breakpoint(game, breakpoint, enabled)?;
                Reply::done()
            }
        }))
    }

    fn record(&mut self, game: &mut Game<'_>, follow: Option<Target>) -> Answer {
        let entity = |it: Target| id::entity(game.view(it.context)?, &it.id.to_string());
        let follows = follow.map(entity).transpose()?;
        self.time_travel.record(game, self.frames, self.options.recording_memory, follows)?;
        Ok(Reply::done())
    }

    fn set_run(&mut self, run: Run) -> Reply {
        self.run = run;
        Reply::done()
    }

    fn status(&self, game: &Game<'_>) -> Reply {
        let contexts = game.contexts.views().into_iter();
        Reply::new(Status {
            program: self.program.clone(),
            frame: self.frames,
            frame_times: self.frame_times.clone(),
            paused: self.is_paused(),
            read_only: self.options.read_only,
            is_file: false,
            time_travel: self.time_travel.status(),
            contexts: contexts
                .map(|view| ContextStatus {
                    name: view.name().into(),
                    entities: view.entity_count(),
                })
                .collect(),
        })
    }
}

/// What comes of a request at once.
enum Outcome {
    Reply(Reply),
    Scan(Scan),
}

/// A context stays usable after a panic in a callback, a `Drop` or a `Hash`, so the game goes on.
fn caught<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    shielded(work).map_err(|message| format!("the game's code panicked: {message}"))?
}

/// It leaves out the address, which holds the token.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Inspector");
        out.field("frames", &self.frames).field("paused", &self.is_paused()).finish_non_exhaustive()
    }
}
