//! bevy_ecs, on a bare `World` with cached `QueryState`s and no scheduler.

use super::aged::{STATUS_DAMAGE, Status, World};
use super::components::*;
use super::rules;
use bevy_ecs::prelude::{Component, Entity, QueryState, Without};
use itertools::izip;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    /// Table storage and `for_each`.
    Plain,
    /// Contiguous iteration that bypasses change ticks, flattened in `accelerate` and `advance`.
    Slices,
    /// `Slices`, with Hit in sparse-set storage.
    SparseHit,
    /// `Slices`, but Position, Rotation and Health are marked as changed, a column at a time.
    TrackedSlices,
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparseHit(Hit);

type Write<W, R, F = ()> = QueryState<(&'static mut W, &'static R), F>;
type Thinking = (&'static mut Brain, &'static Position, &'static Team, &'static Health);

pub struct Bevy {
    variant: Variant,
    accelerate: Write<Velocity, Acceleration, Without<Stunned>>,
    advance: Write<Position, Velocity>,
    spin: Write<Rotation, Spin>,
    transform: QueryState<(&'static mut Transform, &'static Position, &'static Rotation)>,
    regenerate: Write<Health, Regeneration>,
    regenerate_unhit: Write<Health, Regeneration, Without<Hit>>,
    regenerate_unhit_sparse: Write<Health, Regeneration, Without<SparseHit>>,
    burn: Write<Health, Burning>,
    wound: Write<Health, Hit>,
    wound_sparse: Write<Health, SparseHit>,
    think: QueryState<Thinking, Without<Stunned>>,
    collide: QueryState<(&'static Position, &'static Collider)>,
    aim: QueryState<(&'static Position, &'static Damage, &'static Team)>,
    draw: QueryState<(&'static Position, &'static Sprite)>,
    expire: QueryState<(Entity, &'static mut Life)>,
    pub world: bevy_ecs::world::World,
}

impl Bevy {
    pub fn new(variant: Variant) -> Self {
        let mut world = bevy_ecs::world::World::new();
        Self {
            variant,
            accelerate: world.query_filtered(),
            advance: world.query(),
            spin: world.query(),
            transform: world.query(),
            regenerate: world.query(),
            regenerate_unhit: world.query_filtered(),
            regenerate_unhit_sparse: world.query_filtered(),
            burn: world.query(),
            wound: world.query(),
            wound_sparse: world.query(),
            think: world.query_filtered(),
            collide: world.query(),
            aim: world.query(),
            draw: world.query(),
            expire: world.query(),
            world,
        }
    }
}

/// Calls `$rule` for each entity of `$query`, in the variant's way. The first form writes a
/// component, which a reactive system watches if `$watched`; `flat` names the rule's flattened
/// twin. The second form returns a sum.
macro_rules! each {
    ($this:ident.$query:ident, $rule:path, watched $watched:literal, $($item:ident),*) => {
        each!($this.$query, $rule, watched $watched, $($item),*; flat |written: &mut [_], $($item: &[_]),*| {
            izip!(written, $($item),*).for_each(|(written, $($item),*)| $rule(written, $($item),*));
        })
    };
    ($this:ident.$query:ident, $rule:path, watched $watched:literal, $($item:ident),*; flat $flat:expr) => {
        if $this.variant == Variant::Plain {
            let rows = $this.$query.iter_mut(&mut $this.world);
            rows.for_each(|(written, $($item),*)| $rule(written.into_inner(), $($item),*));
        } else {
            let tables = $this.$query.contiguous_iter_mut(&mut $this.world).unwrap();
            for (mut written, $($item),*) in tables {
                if $watched && $this.variant == Variant::TrackedSlices {
                    written.mark_all_as_changed();
                }
                let flat = $flat;
                flat(written.bypass_change_detection(), $($item),*);
            }
        }
    };
    ($this:ident.$query:ident, $rule:path, sum, $($item:ident),*) => {{
        let mut sum = 0;
        if $this.variant == Variant::Plain {
            $this.$query.iter(&$this.world).for_each(|($($item),*)| $rule(&mut sum, $($item),*));
        } else {
            for ($($item),*) in $this.$query.contiguous_iter(&$this.world).unwrap() {
                izip!($($item),*).for_each(|($($item),*)| $rule(&mut sum, $($item),*));
            }
        }
        sum
    }};
}

impl World for Bevy {
    type Id = Entity;

    /// The optional components go in first, so that each insertion has little to move.
    fn spawn(&mut self, blueprint: Blueprint) -> Entity {
        if blueprint.options == 0 {
            return with_bundle!(blueprint, bundle => self.world.spawn(bundle).id());
        }
        let mut entity = self.world.spawn_empty();
        for_each_option!(blueprint, component => entity.insert(component));
        with_bundle!(blueprint, bundle => entity.insert(bundle).id())
    }

    fn destroy(&mut self, id: Entity) {
        self.world.despawn(id);
    }

    fn add(&mut self, id: Entity, status: Status) {
        let mut entity = self.world.entity_mut(id);
        match (status, self.variant) {
            (Status::Burning, _) => entity.insert(Burning(STATUS_DAMAGE)),
            (Status::Stunned, _) => entity.insert(Stunned),
            (Status::Hit, Variant::SparseHit) => entity.insert(SparseHit(Hit(STATUS_DAMAGE))),
            (Status::Hit, _) => entity.insert(Hit(STATUS_DAMAGE)),
        };
    }

    fn remove(&mut self, id: Entity, status: Status) {
        let mut entity = self.world.entity_mut(id);
        match (status, self.variant) {
            (Status::Burning, _) => entity.remove::<Burning>(),
            (Status::Stunned, _) => entity.remove::<Stunned>(),
            (Status::Hit, Variant::SparseHit) => entity.remove::<SparseHit>(),
            (Status::Hit, _) => entity.remove::<Hit>(),
        };
    }

    fn accelerate(&mut self) {
        each!(self.accelerate, rules::accelerate, watched false, a; flat rules::accelerate_flat);
    }

    fn advance(&mut self) {
        each!(self.advance, rules::advance, watched true, v; flat rules::advance_flat);
    }

    fn spin(&mut self) {
        each!(self.spin, rules::spin, watched true, s);
    }

    fn transform(&mut self) {
        each!(self.transform, rules::transform, watched false, p, r);
    }

    fn regenerate(&mut self) {
        each!(self.regenerate, rules::regenerate, watched true, r);
    }

    fn regenerate_unhit(&mut self) {
        if self.variant == Variant::SparseHit {
            let rows = self.regenerate_unhit_sparse.iter_mut(&mut self.world);
            rows.for_each(|(h, r)| rules::regenerate(h.into_inner(), r));
        } else {
            each!(self.regenerate_unhit, rules::regenerate, watched true, r);
        }
    }

    fn burn(&mut self) {
        each!(self.burn, rules::burn, watched true, b);
    }

    fn wound(&mut self) {
        if self.variant == Variant::SparseHit {
            let rows = self.wound_sparse.iter_mut(&mut self.world);
            rows.for_each(|(h, hit)| rules::wound(h.into_inner(), &hit.0));
        } else {
            each!(self.wound, rules::wound, watched true, hit);
        }
    }

    fn think(&mut self) {
        each!(self.think, rules::think, watched false, p, t, h);
    }

    fn collide(&mut self) -> u32 {
        each!(self.collide, rules::collide, sum, p, c)
    }

    fn aim(&mut self) -> u32 {
        each!(self.aim, rules::aim, sum, p, d, t)
    }

    fn draw(&mut self) -> u32 {
        each!(self.draw, rules::draw, sum, p, s)
    }

    fn expire(&mut self, expired: &mut Vec<Entity>) {
        let mut visit = |id, life: &mut Life| {
            if rules::expire(life) {
                expired.push(id);
            }
        };
        if self.variant == Variant::Plain {
            self.expire
                .iter_mut(&mut self.world)
                .for_each(|(id, life)| visit(id, life.into_inner()));
        } else {
            for (ids, mut lives) in self.expire.contiguous_iter_mut(&mut self.world).unwrap() {
                izip!(ids, lives.bypass_change_detection()).for_each(|(&id, life)| visit(id, life));
            }
        }
    }

    /// As an `App` does. The lists of removed components would otherwise grow for ever.
    fn end_frame(&mut self) {
        self.world.clear_trackers();
    }

    fn digest(&mut self, digest: &mut WorldDigest) {
        self.world.query::<Inspected>().iter(&self.world).for_each(|entity| digest.add(entity));
    }
}
