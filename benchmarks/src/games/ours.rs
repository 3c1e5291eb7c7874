//! ecs-core with no set-up. Its loops are `for_each`, or `for` if `FOR` is set.

use super::aged::{STATUS_DAMAGE, Status, World};
use super::components::*;
use super::rules;
use ecs_core::prelude::*;

#[derive(Default)]
pub struct Ours<const FOR: bool = false>(pub AgedContext);

/// The variant's kind of loop over `$query`.
macro_rules! each {
    ($query:expr, |$item:pat_param| $body:expr) => {
        if FOR {
            for $item in $query {
                $body
            }
        } else {
            $query.for_each(|$item| $body)
        }
    };
}

/// A tuple of components, which a new entity is given one by one.
trait AddEach {
    fn add_each(self, entity: &mut AgedEntityMut);
}

macro_rules! add_each {
    ($($part:ident $position:tt)*) => {
        impl<$($part: Component<Aged>),*> AddEach for ($($part,)*) {
            #[inline]
            fn add_each(self, entity: &mut AgedEntityMut) {
                $(entity.add(self.$position);)*
            }
        }
    };
}
add_each!(A 0 B 1 C 2 D 3 E 4);
add_each!(A 0 B 1 C 2 D 3 E 4 F 5);
add_each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
add_each!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);

impl<const FOR: bool> World for Ours<FOR> {
    type Id = AgedEntity;

    fn spawn(&mut self, blueprint: Blueprint) -> AgedEntity {
        let mut entity = self.0.create_entity();
        with_bundle!(blueprint, bundle => bundle.add_each(&mut entity));
        for_each_option!(blueprint, component => entity.add(component));
        entity.id()
    }

    fn destroy(&mut self, id: AgedEntity) {
        self.0.destroy(id);
    }

    fn add(&mut self, id: AgedEntity, status: Status) {
        let mut entity = self.0.entity_mut(id);
        match status {
            Status::Burning => entity.replace(Burning(STATUS_DAMAGE)),
            Status::Stunned => entity.replace(Stunned),
            Status::Hit => entity.replace(Hit(STATUS_DAMAGE)),
        };
    }

    fn remove(&mut self, id: AgedEntity, status: Status) {
        let mut entity = self.0.entity_mut(id);
        match status {
            Status::Burning => _ = entity.take::<Burning>(),
            Status::Stunned => _ = entity.take::<Stunned>(),
            Status::Hit => _ = entity.take::<Hit>(),
        }
    }

    fn accelerate(&mut self) {
        let query = self.0.query_mut::<(&mut Velocity, &Acceleration)>().without::<Stunned>();
        each!(query, |(v, a)| rules::accelerate(v, a));
    }

    fn advance(&mut self) {
        each!(self.0.query_mut::<(&mut Position, &Velocity)>(), |(p, v)| rules::advance(p, v));
    }

    fn spin(&mut self) {
        each!(self.0.query_mut::<(&mut Rotation, &Spin)>(), |(r, s)| rules::spin(r, s));
    }

    fn transform(&mut self) {
        let query = self.0.query_mut::<(&mut Transform, &Position, &Rotation)>();
        each!(query, |(t, p, r)| rules::transform(t, p, r));
    }

    fn regenerate(&mut self) {
        each!(self.0.query_mut::<(&mut Health, &Regeneration)>(), |(h, r)| rules::regenerate(h, r));
    }

    fn regenerate_unhit(&mut self) {
        let query = self.0.query_mut::<(&mut Health, &Regeneration)>().without::<Hit>();
        each!(query, |(h, r)| rules::regenerate(h, r));
    }

    fn burn(&mut self) {
        each!(self.0.query_mut::<(&mut Health, &Burning)>(), |(h, b)| rules::burn(h, b));
    }

    fn wound(&mut self) {
        each!(self.0.query_mut::<(&mut Health, &Hit)>(), |(h, hit)| rules::wound(h, hit));
    }

    fn think(&mut self) {
        let query = self.0.query_mut::<(&mut Brain, &Position, &Team, &Health)>();
        each!(query.without::<Stunned>(), |(b, p, t, h)| rules::think(b, p, t, h));
    }

    fn collide(&mut self) -> u32 {
        let mut sum = 0;
        each!(self.0.query::<(&Position, &Collider)>(), |(p, c)| rules::collide(&mut sum, p, c));
        sum
    }

    fn aim(&mut self) -> u32 {
        let mut sum = 0;
        let query = self.0.query::<(&Position, &Damage, &Team)>();
        each!(query, |(p, d, t)| rules::aim(&mut sum, p, d, t));
        sum
    }

    fn draw(&mut self) -> u32 {
        let mut sum = 0;
        each!(self.0.query::<(&Position, &Sprite)>(), |(p, s)| rules::draw(&mut sum, p, s));
        sum
    }

    fn expire(&mut self, expired: &mut Vec<AgedEntity>) {
        each!(self.0.query_mut::<(AgedEntity, &mut Life)>(), |(id, life)| {
            if rules::expire(life) {
                expired.push(id);
            }
        });
    }

    fn digest(&mut self, digest: &mut WorldDigest) {
        self.0.query::<Inspected>().for_each(|entity| digest.add(entity));
    }
}
