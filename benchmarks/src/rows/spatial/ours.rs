//! The points as components, under a spatial index.

use super::{Moves, Point, Scene, Setting, Space, WITHIN};
use crate::data::N;
use crate::meter::Stopwatch;
use crate::row::{Against, Role, Row, Sample};
use ecs_core::prelude::*;
use ecs_core::spatial::SpatialIndex;

context!(Field);

#[derive(Component)]
#[context(Field)]
struct Position(Point);

#[derive(Component)]
#[context(Field)]
struct Velocity(Point);

pub struct Ours {
    field: FieldContext,
    index: SpatialIndex<Field>,
    ids: Vec<FieldEntity>,
}

/// In a new context, an entity's index is its slot.
fn slot(id: FieldEntity) -> u32 {
    id.to_bits() as u32
}

impl Ours {
    fn with_cell_size(scene: &Scene, size: f32) -> Self {
        let mut field = FieldContext::new();
        let bodies = scene.points.iter().zip(&scene.velocities);
        let ids = field.create_batch(bodies.map(|(&at, &step)| (Position(at), Velocity(step))));
        let index = field.create_spatial_index(FieldMatcher::position(), size, |p: &Position| p.0);
        Self { field, index, ids }
    }
}

fn move_all(field: &mut FieldContext, moves: Moves) {
    let bodies = field.query_mut::<(&mut Position, &Velocity)>();
    bodies.for_each(|(position, velocity)| moves.advance(&mut position.0, velocity.0));
}

fn move_all_with_for(field: &mut FieldContext, moves: Moves) {
    for (position, velocity) in field.query_mut::<(&mut Position, &Velocity)>() {
        moves.advance(&mut position.0, velocity.0);
    }
}

impl Space for Ours {
    fn new(scene: &Scene, setting: Setting) -> Self {
        Self::with_cell_size(scene, setting.ask.radius())
    }

    fn step(&mut self, _: &mut Scene, moves: Moves) {
        if moves.period == 1 {
            return move_all(&mut self.field, moves);
        }
        let mut bodies = self.field.lookup_mut::<(&mut Position, &Velocity)>();
        for slot in moves.slots(self.ids.len()) {
            let (position, velocity) = bodies.get_mut(self.ids[slot]).expect("none is destroyed");
            moves.advance(&mut position.0, velocity.0);
        }
    }

    fn within(&self, centre: Point, radius: f32, visit: impl FnMut(u32)) {
        self.index.within(&self.field, centre, radius).map(slot).for_each(visit);
    }

    fn nearest(&self, centre: Point) -> f32 {
        self.index.nearest(&self.field, centre).next().expect("there are points").1
    }

    fn pairs(&self, _: &Scene, radius: f32, mut visit: impl FnMut(u32, u32)) {
        self.index.pairs(&self.field, radius).for_each(|(a, b)| visit(slot(a), slot(b)));
    }
}

/// The loop that moves everything, with an index that has just been read and with none.
pub fn loop_row() -> Row {
    const PASSES: u32 = 10;
    let sample = |run: fn(&mut FieldContext, Moves), is_indexed: bool| {
        move |scale| {
            let scene = Scene::new(N * scale, false);
            let Ours { mut field, index, ids } = Ours::with_cell_size(&scene, WITHIN);
            // Both kinds of contender sort an index between passes, so that their caches are alike.
            let mut other = Ours::with_cell_size(&scene, WITHIN);
            let (index, mut watch) = (Some(index).filter(|_| is_indexed), Stopwatch::default());
            let moves = Moves { first: 0, period: 1, sign: 1.0 };
            for _ in 0..PASSES {
                watch.time(|| run(&mut field, moves));
                match &index {
                    Some(index) => drop(index.within(&field, [0.0; 2], 1.0)),
                    None => {
                        move_all(&mut other.field, moves);
                        other.within([0.0; 2], 1.0, drop);
                    }
                }
            }
            let checksum = ids.iter().map(|&id| field.entity(id).position().0[0] as u64).sum();
            Sample { value: watch.nanos_per(N * scale * PASSES), checksum }
        }
    };
    Row::new("spatial_loop", "ns/entity")
        .contender("ours", Role::Ours, sample(move_all, true))
        .contender("ours_for", Role::Ours, sample(move_all_with_for, true))
        .contender("no_index", Role::Reference, sample(move_all, false))
        .contender("no_index_for", Role::Reference, sample(move_all_with_for, false))
        .compare("ours", Against::Contender("no_index"))
        .compare("ours_for", Against::Contender("no_index_for"))
}
