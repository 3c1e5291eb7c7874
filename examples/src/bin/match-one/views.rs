//! What the player sees, which lags behind the board while it animates.
//!
//! The rules know nothing of this file: listeners tell each view what has changed. Nor does it
//! draw, so it runs under test too.

use crate::components::*;
use ecs_core::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

/// In cells per second squared.
const GRAVITY: f32 = 42.0;
const GROW_SECONDS: f32 = 0.2;
const BURST_SECONDS: f32 = 0.45;
const PULSE_SECONDS: f32 = 0.35;

/// Ties a piece to its sprite. `transient` keeps it out of snapshots and saves.
#[derive(Component, Debug)]
#[context(Game)]
#[component(transient)]
pub struct View(Rc<RefCell<Sprite>>);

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

pub fn feature() -> Feature<Contexts> {
    Feature::new("views")
        .add(attach_views)
        .add(GameContext::event_systems())
        .add(StateContext::event_systems())
}

/// A query and not a reactive system, because a piece that comes back by undo fires nothing.
fn attach_views(game: &mut GameContext) {
    for id in game.entities(GameMatcher::position() & !GameMatcher::view()) {
        let mut piece = game.entity_mut(id);
        let (gem, Position { x, y }) = (piece.try_gem().copied(), *piece.position());
        let (x, goal) = (x as f32, y as f32);
        let y = if gem.is_some() { goal + 0.6 } else { goal };
        let sprite = Rc::new(RefCell::new(Sprite { gem, x, y, size: 0.0, goal, speed: 0.0 }));
        piece.add_view(Rc::clone(&sprite)).add_position_listener(move |piece, position| {
            let mut sprite = sprite.borrow_mut();
            sprite.goal = position.y as f32;
            // When a load is undone, the same id may stand for another piece.
            (sprite.gem, sprite.x) = (piece.try_gem().copied(), position.x as f32);
        });
    }
}

/// Counts everything that a view shows as changed, since a restore fires nothing.
pub fn refresh(contexts: &mut Contexts) {
    contexts.game.query_mut::<&mut Position>().for_each(|_| {});
    contexts.state.update_score(|_| {});
}

/// The views that belong to no piece.
pub struct Stage {
    pub bursts: Vec<Burst>,
    label: Rc<RefCell<ScoreLabel>>,
    orphans: RemovedCollector<Game, View>,
}

impl Stage {
    pub fn new(contexts: &mut Contexts) -> Self {
        let label = Rc::new(RefCell::new(ScoreLabel::default()));
        let shown = Rc::clone(&label);
        contexts.state.add_any_score_listener(move |_, score| {
            shown.replace(ScoreLabel { score: score.0, pulse: 1.0 });
        });
        Self { bursts: Vec::new(), label, orphans: contexts.game.collect_removed() }
    }

    pub fn animate(&mut self, game: &mut GameContext, seconds: f32) {
        for (_, View(sprite)) in self.orphans.drain(game) {
            self.bursts.push(Burst { sprite: sprite.borrow().clone(), progress: 0.0 });
        }
        self.bursts.retain_mut(|burst| {
            burst.progress += seconds / BURST_SECONDS;
            burst.progress < 1.0
        });
        for View(sprite) in game.query::<&View>() {
            sprite.borrow_mut().animate(seconds);
        }
        let mut label = self.label.borrow_mut();
        label.pulse = (label.pulse - seconds / PULSE_SECONDS).max(0.0);
    }

    pub fn label(&self) -> ScoreLabel {
        *self.label.borrow()
    }
}

pub fn sprites(game: &GameContext) -> impl Iterator<Item = Sprite> {
    game.query::<&View>().iter().map(|view| view.0.borrow().clone())
}
