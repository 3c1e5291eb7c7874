//! hecs. The plain variant uses `query_mut`. `SLICES` takes each archetype's columns as slices,
//! and flattens them in `accelerate` and `advance`.

use super::aged::{STATUS_DAMAGE, Status, World};
use super::components::*;
use super::rules;
use hecs::{Entity, EntityBuilder};
use itertools::izip;

#[derive(Default)]
pub struct Hecs<const SLICES: bool> {
    pub world: hecs::World,
    builder: EntityBuilder,
}

/// Evaluates `$body` with the named columns of each archetype that has them all and lacks
/// `$excluded`.
macro_rules! each_archetype {
    ($this:ident $(without $excluded:ty)?, |$($column:ident: $borrow:ty),*| $body:expr) => {
        for archetype in $this.world.archetypes() {
            if !archetype.is_empty()
                && archetype.satisfies::<($($borrow),*)>()
                $(&& !archetype.has::<$excluded>())?
            {
                $(
                    #[allow(unused_mut)]
                    let mut $column = archetype.get::<$borrow>().unwrap();
                )*
                $body
            }
        }
    };
}

/// Calls `$rule` for each matching entity, in the variant's way. The first form writes a
/// component, and the second returns a sum.
macro_rules! each {
    ($this:ident $(without $excluded:ty)?, $rule:path, mut $written:ty, $($item:ident: $read:ty),*) => {
        if SLICES {
            each_archetype!($this $(without $excluded)?, |written: &mut $written, $($item: &$read),*| {
                let rows = izip!(written.iter_mut(), $($item.iter()),*);
                rows.for_each(|(written, $($item),*)| $rule(written, $($item),*));
            })
        } else {
            let query = $this.world.query_mut::<(&mut $written, $(&$read),*)>();
            let rows = query$(.without::<&$excluded>())?.into_iter();
            rows.for_each(|(written, $($item),*)| $rule(written, $($item),*));
        }
    };
    ($this:ident, $rule:path, sum, $($item:ident: $read:ty),*) => {{
        let mut sum = 0;
        if SLICES {
            each_archetype!($this, |$($item: &$read),*| {
                izip!($($item.iter()),*).for_each(|($($item),*)| $rule(&mut sum, $($item),*));
            })
        } else {
            let rows = $this.world.query_mut::<($(&$read),*)>().into_iter();
            rows.for_each(|($($item),*)| $rule(&mut sum, $($item),*));
        }
        sum
    }};
}

impl<const SLICES: bool> World for Hecs<SLICES> {
    type Id = Entity;

    fn spawn(&mut self, blueprint: Blueprint) -> Entity {
        if blueprint.options == 0 {
            return with_bundle!(blueprint, bundle => self.world.spawn(bundle));
        }
        with_bundle!(blueprint, bundle => self.builder.add_bundle(bundle));
        for_each_option!(blueprint, component => self.builder.add(component));
        self.world.spawn(self.builder.build())
    }

    fn destroy(&mut self, id: Entity) {
        self.world.despawn(id).unwrap();
    }

    fn add(&mut self, id: Entity, status: Status) {
        match status {
            Status::Burning => self.world.insert_one(id, Burning(STATUS_DAMAGE)).unwrap(),
            Status::Stunned => self.world.insert_one(id, Stunned).unwrap(),
            Status::Hit => self.world.insert_one(id, Hit(STATUS_DAMAGE)).unwrap(),
        }
    }

    fn remove(&mut self, id: Entity, status: Status) {
        match status {
            Status::Burning => _ = self.world.remove_one::<Burning>(id),
            Status::Stunned => _ = self.world.remove_one::<Stunned>(id),
            Status::Hit => _ = self.world.remove_one::<Hit>(id),
        }
    }

    fn accelerate(&mut self) {
        if SLICES {
            each_archetype!(self without Stunned, |v: &mut Velocity, a: &Acceleration| {
                rules::accelerate_flat(&mut v, &a);
            });
        } else {
            each!(self without Stunned, rules::accelerate, mut Velocity, a: Acceleration);
        }
    }

    fn advance(&mut self) {
        if SLICES {
            each_archetype!(self, |p: &mut Position, v: &Velocity| rules::advance_flat(&mut p, &v));
        } else {
            each!(self, rules::advance, mut Position, v: Velocity);
        }
    }

    fn spin(&mut self) {
        each!(self, rules::spin, mut Rotation, s: Spin);
    }

    fn transform(&mut self) {
        each!(self, rules::transform, mut Transform, p: Position, r: Rotation);
    }

    fn regenerate(&mut self) {
        each!(self, rules::regenerate, mut Health, r: Regeneration);
    }

    fn regenerate_unhit(&mut self) {
        each!(self without Hit, rules::regenerate, mut Health, r: Regeneration);
    }

    fn burn(&mut self) {
        each!(self, rules::burn, mut Health, b: Burning);
    }

    fn wound(&mut self) {
        each!(self, rules::wound, mut Health, hit: Hit);
    }

    fn think(&mut self) {
        each!(self without Stunned, rules::think, mut Brain, p: Position, t: Team, h: Health);
    }

    fn collide(&mut self) -> u32 {
        each!(self, rules::collide, sum, p: Position, c: Collider)
    }

    fn aim(&mut self) -> u32 {
        each!(self, rules::aim, sum, p: Position, d: Damage, t: Team)
    }

    fn draw(&mut self) -> u32 {
        each!(self, rules::draw, sum, p: Position, s: Sprite)
    }

    /// By a query in both variants: an archetype's ids have no generations.
    fn expire(&mut self, expired: &mut Vec<Entity>) {
        self.world.query_mut::<(Entity, &mut Life)>().into_iter().for_each(|(id, life)| {
            if rules::expire(life) {
                expired.push(id);
            }
        });
    }

    fn digest(&mut self, digest: &mut WorldDigest) {
        self.world.query_mut::<Inspected>().into_iter().for_each(|entity| digest.add(entity));
    }
}
