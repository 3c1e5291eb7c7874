//! What the player sees, which lags behind the board while it animates.
//!
//! The rules know nothing of this file: a journal says what has changed, whether by a move, an undo
//! or a load. Nor does it draw, so it runs under test too.

use crate::components::*;
use ecs_core::delta::Journal;
use std::collections::BTreeMap;

/// In cells per second squared.
const GRAVITY: f32 = 42.0;
const GROW_SECONDS: f32 = 0.2;
const BURST_SECONDS: f32 = 0.45;
const PULSE_SECONDS: f32 = 0.35;

/// The picture of one piece. Its coordinates are in cells.
#[derive(Clone, Debug)]
pub struct Sprite {
    /// `None` for a blocker.
    pub gem: Option<Gem>,
    pub x: f32,
    pub y: f32,
    /// From 0 to 1.
    pub size: f32,
    goal: f32,
    speed: f32,
}

impl Sprite {
    fn new(gem: Option<Gem>, x: f32, goal: f32) -> Self {
        let y = if gem.is_some() { goal + 0.6 } else { goal };
        Self { gem, x, y, size: 0.0, goal, speed: 0.0 }
    }

    fn animate(&mut self, seconds: f32) {
        self.size = (self.size + seconds / GROW_SECONDS).min(1.0);
        self.speed += GRAVITY * seconds;
        let (gap, step) = (self.goal - self.y, self.speed * seconds);
        if gap.abs() <= step {
            (self.y, self.speed) = (self.goal, 0.0);
        } else {
            self.y += step.copysign(gap);
        }
    }
}

/// The sprite of a piece that is gone, while it fades.
#[derive(Debug)]
pub struct Burst {
    pub sprite: Sprite,
    /// From 0 to 1.
    pub progress: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ScoreLabel {
    pub score: u32,
    /// 1 when the score has just changed, and falling to 0.
    pub pulse: f32,
}

pub struct Stage {
    pub sprites: BTreeMap<GameEntity, Sprite>,
    pub bursts: Vec<Burst>,
    pub label: ScoreLabel,
    pieces: Journal<Game>,
}

impl Stage {
    pub fn new(game: &mut GameContext) -> Self {
        let pieces = game.create_journal().follow::<Position>().follow::<Gem>();
        Self { sprites: BTreeMap::new(), bursts: Vec::new(), label: ScoreLabel::default(), pieces }
    }

    /// Gives the views their new goals.
    pub fn follow(&mut self, contexts: &mut Contexts) {
        let delta = self.pieces.drain(&mut contexts.game).expect("both components have serde");
        for id in delta.changes().map(|change| change.entity()) {
            let piece = contexts.game.try_entity(id);
            let Some((piece, cell)) = piece.and_then(|it| Some((it, it.try_position()?))) else {
                let gone = self.sprites.remove(&id);
                self.bursts.extend(gone.map(|sprite| Burst { sprite, progress: 0.0 }));
                continue;
            };
            let (gem, x, goal) = (piece.try_gem().copied(), cell.x as f32, cell.y as f32);
            let sprite = self.sprites.entry(id).or_insert_with(|| Sprite::new(gem, x, goal));
            // After a load, the same id may stand for another piece.
            (sprite.gem, sprite.x, sprite.goal) = (gem, x, goal);
        }
        let score = contexts.state.score().0;
        if score != self.label.score {
            self.label = ScoreLabel { score, pulse: 1.0 };
        }
    }

    pub fn animate(&mut self, seconds: f32) {
        self.bursts.retain_mut(|burst| {
            burst.progress += seconds / BURST_SECONDS;
            burst.progress < 1.0
        });
        self.sprites.values_mut().for_each(|sprite| sprite.animate(seconds));
        self.label.pulse = (self.label.pulse - seconds / PULSE_SECONDS).max(0.0);
    }
}
