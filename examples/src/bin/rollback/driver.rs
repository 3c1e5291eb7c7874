//! All that rollback needs of the game: to save, to load and to advance when ggrs says so.

use crate::components::*;
use crate::game;
use ecs_core::prelude::*;
use ggrs::{Frame, GgrsRequest};
use std::error::Error;
use std::net::SocketAddr;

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
    frame: Frame,
    last_frame: Frame,
    rollbacks: u32,
    /// How the game stood at `last_frame`, the last time that it got there.
    ending: Option<Snapshot<GameContext>>,
}

impl Driver {
    pub fn new(seed: u64, last_frame: Frame) -> Self {
        let (mut game, mut systems) = (GameContext::new(), game::systems());
        // This makes the collectors, which must exist before the first snapshot to be part of it.
        systems.initialize(&mut game);
        game::set_up(&mut game, seed);
        Self { game, systems, frame: 0, last_frame, rollbacks: 0, ending: None }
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
                    (self.frame, self.rollbacks) = (frame, self.rollbacks + 1);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    for (player, (action, _)) in (0..).zip(inputs) {
                        let id = self.game.entity_with_player(&player).expect("players stay");
                        self.game.entity_mut(id).add_action(action);
                    }
                    self.systems.execute(&mut self.game);
                    self.systems.cleanup(&mut self.game);
                    self.frame += 1;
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
