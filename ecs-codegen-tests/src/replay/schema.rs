//! The components of the traces, and the generated call behind each of their words.

use ecs_core::Error;
use ecs_core::prelude::*;
use std::fmt;

context!(pub Game);

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Velocity {
    pub x: i32,
    pub y: i32,
}

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(event(self), event(any, removed))]
pub struct Health(pub i32);

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Name(#[primary_index] pub String);

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Team(#[index] pub i32);

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(event(self, added, removed))]
pub struct Movable;

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Frozen;

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(unique)]
pub struct Score(pub i32);

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(unique)]
pub struct Paused;

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(cleanup = remove)]
pub struct Hit;

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Doomed;

macro_rules! schema {
    ($($component:ident $matcher:ident $has:ident,)*) => {
        /// A component's type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($component,)* }

        /// A value of any component.
        #[derive(Clone, Debug)]
        pub enum Value { $($component($component),)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$component,)*];

            pub fn named(name: &str) -> Option<Self> {
                match name { $(stringify!($component) => Some(Self::$component),)* _ => None }
            }

            pub fn matcher(self) -> Matcher<Game> {
                match self { $(Self::$component => GameMatcher::$matcher(),)* }
            }

            pub fn is_on(self, entity: GameEntityRef<'_>) -> bool {
                match self { $(Self::$component => entity.$has(),)* }
            }

            pub fn get(self, entity: GameEntityRef<'_>) -> Option<Value> {
                match self { $(Self::$component => entity.get().cloned().map(Value::$component),)* }
            }

            pub fn remove(self, entity: &mut GameEntityMut<'_>) -> Result<(), Error> {
                match self { $(Self::$component => entity.try_remove::<$component>().map(drop),)* }
            }

            /// The old and the new value of an event.
            pub fn values(self, event: &GroupEvent<'_, Game>) -> [Option<Value>; 2] {
                match self {
                    $(Self::$component => {
                        [event.old(), event.new()].map(|value| value.cloned().map(Value::$component))
                    })*
                }
            }
        }

        impl Value {
            pub fn kind(&self) -> Kind {
                match self { $(Self::$component(_) => Kind::$component,)* }
            }

            pub fn add(self, entity: &mut GameEntityMut<'_>) -> Result<(), Error> {
                match self { $(Self::$component(value) => entity.try_add(value).map(drop),)* }
            }

            fn try_replace(self, entity: &mut GameEntityMut<'_>) -> Result<(), Error> {
                match self { $(Self::$component(value) => entity.try_replace(value).map(drop),)* }
            }
        }
    };
}

schema! {
    Position position has_position,
    Velocity velocity has_velocity,
    Health health has_health,
    Name name has_name,
    Team team has_team,
    Movable movable is_movable,
    Frozen frozen is_frozen,
    Score score has_score,
    Paused paused is_paused,
    Hit hit is_hit,
    Doomed doomed is_doomed,
}

/// A flag's generated setter.
pub type Setter = fn(&mut GameEntityMut<'_>, bool);

impl Kind {
    /// `None` unless it is a flag.
    pub fn setter(self) -> Option<Setter> {
        Some(match self {
            Self::Movable => |entity, on| _ = entity.set_movable(on),
            Self::Frozen => |entity, on| _ = entity.set_frozen(on),
            Self::Paused => |entity, on| _ = entity.set_paused(on),
            Self::Hit => |entity, on| _ = entity.set_hit(on),
            Self::Doomed => |entity, on| _ = entity.set_doomed(on),
            _ => return None,
        })
    }

    /// The value that `text`, which follows the `=`, stands for.
    pub fn parse(self, text: Option<&str>) -> Option<Value> {
        let pair = |text: &str| {
            let (x, y) = text.split_once(',')?;
            x.parse().ok().zip(y.parse().ok())
        };
        Some(match (self, text) {
            (Self::Position, Some(text)) => {
                pair(text).map(|(x, y)| Value::Position(Position { x, y }))?
            }
            (Self::Velocity, Some(text)) => {
                pair(text).map(|(x, y)| Value::Velocity(Velocity { x, y }))?
            }
            (Self::Health, Some(text)) => Value::Health(Health(text.parse().ok()?)),
            (Self::Name, Some(text)) if !text.is_empty() => Value::Name(Name(text.to_owned())),
            (Self::Team, Some(text)) => Value::Team(Team(text.parse().ok()?)),
            (Self::Score, Some(text)) => Value::Score(Score(text.parse().ok()?)),
            (Self::Movable, None) => Value::Movable(Movable),
            (Self::Frozen, None) => Value::Frozen(Frozen),
            (Self::Paused, None) => Value::Paused(Paused),
            (Self::Hit, None) => Value::Hit(Hit),
            (Self::Doomed, None) => Value::Doomed(Doomed),
            _ => return None,
        })
    }

    /// What follows its name in a value.
    pub fn shape(self) -> &'static str {
        match self {
            Self::Position | Self::Velocity => "=X,Y",
            Self::Health | Self::Team | Self::Score => "=N",
            Self::Name => "=WORD",
            _ => "",
        }
    }
}

impl Value {
    /// Goes through the `try_` twin where the write can be refused, or has no generated method.
    pub fn replace(self, entity: &mut GameEntityMut<'_>) -> Result<(), Error> {
        match self {
            Self::Position(Position { x, y }) => entity.replace_position(x, y),
            Self::Velocity(Velocity { x, y }) => entity.replace_velocity(x, y),
            Self::Health(Health(health)) => entity.replace_health(health),
            Self::Team(Team(team)) => entity.replace_team(team),
            other => return other.try_replace(entity),
        };
        Ok(())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.kind())?;
        match self {
            Self::Position(Position { x, y }) | Self::Velocity(Velocity { x, y }) => {
                write!(f, "={x},{y}")
            }
            Self::Health(Health(n)) | Self::Team(Team(n)) | Self::Score(Score(n)) => {
                write!(f, "={n}")
            }
            Self::Name(Name(name)) => write!(f, "={name}"),
            _ => Ok(()),
        }
    }
}
