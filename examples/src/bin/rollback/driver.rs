//! All that rollback needs of the game: to save, to load and to advance when ggrs says so.

use crate::components::*;
use crate::game;
use ecs_core::prelude::*;
use ggrs::{Frame, GgrsRequest};
use std::error::Error;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub struct Config;

impl ggrs::Config for Config {
    type Input = Action;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot<GameContext>;
    type Address = SocketAddr;
}

pub struct Driver {
    game: GameContext,
    systems: Feature<GameContext>,
    /// The frame that ggrs calls 0. It is a later one for a player who joins late.
    first_frame: Frame,
    frame: Frame,
    last_frame: Frame,
    rollbacks: u32,
    /// How the game stood at `last_frame`, the last time that it got there.
    ending: Option<Snapshot<GameContext>>,
    /// When and where to save the game for a player who joins late.
    pub save: Option<(Frame, PathBuf)>,
}

impl Driver {
    pub fn new(seed: u64, last_frame: Frame) -> Self {
        let (mut game, mut systems) = (GameContext::new(), game::systems());
        // This makes the collectors, which must exist before the first snapshot to be part of it.
        systems.initialize(&mut game);
        game::set_up(&mut game, seed);
        let (ending, save) = (None, None);
        Self { game, systems, first_frame: 0, frame: 0, last_frame, rollbacks: 0, ending, save }
    }

    /// An exact save holds the orders and what waits in collectors, so the saver just plays on.
    /// The frame's number is not in the context, and goes beside it.
    fn write_save(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let save = self.game.save().exact().to_postcard()?;
        Ok(fs::write(path, postcard::to_stdvec(&(self.frame, save))?)?)
    }

    /// Takes over the game of `write_save`. The systems must have been initialized.
    pub fn join(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        let (frame, save): (Frame, Vec<u8>) = postcard::from_bytes(&fs::read(path)?)
            .map_err(|_| "it is not a file that --save has written")?;
        if !(0..self.last_frame).contains(&frame) {
            return Err(format!("it is from frame {frame}, and --frames must be higher").into());
        }
        if let Some(reason) = self.game.load(save)?.why_not_exact() {
            return Err(reason.into());
        }
        (self.first_frame, self.frame) = (frame, frame);
        Ok(())
    }

    pub fn frame(&self) -> Frame {
        self.frame
    }

    pub fn obey(&mut self, requests: Vec<GgrsRequest<Config>>) -> Result<(), Box<dyn Error>> {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.game.checksum()?;
                    cell.save(frame, Some(self.game.snapshot()?), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.game.restore(&cell.data().expect("ggrs loads only what it has saved"));
                    (self.frame, self.rollbacks) = (self.first_frame + frame, self.rollbacks + 1);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    for (player, (action, _)) in (0..).zip(inputs) {
                        let id = self.game.entity_with_player(&player).expect("players stay");
                        self.game.entity_mut(id).add_action(action);
                    }
                    self.systems.execute(&mut self.game);
                    self.systems.cleanup(&mut self.game);
                    self.frame += 1;
                    if let Some((_, path)) = self.save.as_ref().filter(|at| at.0 == self.frame) {
                        self.write_save(path)
                            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
                    }
                    if self.frame == self.last_frame {
                        self.ending = Some(self.game.snapshot()?);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.frame >= self.last_frame
    }

    pub fn print_ending(&mut self) -> Result<(), Box<dyn Error>> {
        self.game.restore(self.ending.as_ref().expect("the game has ended"));
        println!("frames: {}, rollbacks: {}", self.last_frame, self.rollbacks);
        for (player, points) in self.game.query::<(&Player, &Points)>() {
            println!("player {}: {} points", player.0, points.0);
        }
        println!("checksum: {:016x}", self.game.checksum()?);
        Ok(())
    }
}
