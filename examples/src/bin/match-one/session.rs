//! One sitting at the game: the contexts, the systems, and what the player can ask of them.

use crate::components::*;
use crate::rules;
use crate::views::Stage;
use ecs_core::prelude::*;
use std::error::Error;
use std::path::Path;

pub struct Session {
    pub contexts: Contexts,
    pub stage: Stage,
    systems: Feature<Contexts>,
    /// The state before each move, oldest first.
    history: Vec<Snapshot<Contexts>>,
}

impl Session {
    pub fn new(seed: u64) -> Self {
        let mut contexts = Contexts::new();
        let stage = Stage::new(&mut contexts.game);
        let mut systems = Feature::new("match-one").add(rules::feature());
        contexts.state.set_dice(seed);
        contexts.input.set_restarting(true);
        systems.initialize(&mut contexts);
        let mut session = Self { contexts, stage, systems, history: Vec::new() };
        session.update(0.0);
        session
    }

    /// Runs one frame.
    pub fn update(&mut self, seconds: f32) {
        self.systems.execute(&mut self.contexts);
        self.systems.cleanup(&mut self.contexts);
        self.stage.follow(&mut self.contexts);
        self.stage.animate(seconds);
    }

    pub fn click(&mut self, cell: Position) {
        // A click that removes nothing is not a move, and leaves nothing to undo.
        if self.contexts.piece_at(cell).is_some_and(|piece| piece.has_gem()) {
            self.remember();
        }
        self.contexts.input.create_entity().add_click(cell);
        self.update(0.0);
    }

    pub fn restart(&mut self) {
        self.remember();
        self.contexts.input.set_restarting(true);
        self.update(0.0);
    }

    pub fn can_undo(&self) -> bool {
        !self.history.is_empty()
    }

    pub fn undo(&mut self) {
        let Some(snapshot) = self.history.pop() else { return };
        self.contexts.restore(&snapshot);
        self.update(0.0);
    }

    pub fn save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        Ok(self.contexts.save().to_file(path)?)
    }

    /// A load can be undone, and one that fails changes nothing.
    pub fn load(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        // The library checks the format. Whether it is a game of ours is for us to check.
        let (save, mut trial) = (std::fs::read(path)?, Contexts::new());
        trial.load(&save)?;
        rules::check(&trial)?;

        self.remember();
        self.contexts.load(&save)?;
        self.update(0.0);
        Ok(())
    }

    fn remember(&mut self) {
        self.history.push(self.contexts.snapshot().expect("each component is `Clone`"));
    }
}
