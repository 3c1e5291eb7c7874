//! Two contexts: the animals, and the contests that they may enter.

use ecs_core::prelude::*;

context!(pub Animal);
context!(pub Contest);

#[derive(Contexts, Default)]
pub struct Contexts {
    pub animals: AnimalContext,
    pub contests: ContestContext,
}

#[derive(Component, Debug)]
#[context(Animal, Contest)]
pub struct Name(#[primary_index] pub String);

// An ability is a flag, so there is no class for "swims and flies but cannot climb".

#[derive(Component, Debug)]
#[context(Animal)]
#[component(flag_prefix = "can")]
pub struct Run;

#[derive(Component, Debug)]
#[context(Animal)]
#[component(flag_prefix = "can")]
pub struct Swim;

#[derive(Component, Debug)]
#[context(Animal)]
#[component(flag_prefix = "can")]
pub struct Fly;

#[derive(Component, Debug)]
#[context(Animal)]
#[component(flag_prefix = "can")]
pub struct Climb;

/// An animal that has won nothing does not have this component.
#[derive(Component, Debug)]
#[context(Animal)]
pub struct Medals(pub u32);

/// Who may enter. A matcher is a value like any other, so a component can hold one.
#[derive(Component, Debug)]
#[context(Contest)]
pub struct Rule(pub Matcher<Animal>);

/// The day on which the contest is held.
#[derive(Component, Debug)]
#[context(Contest)]
pub struct Day(#[index] pub u32);

#[derive(Component, Debug)]
#[context(Contest)]
#[component(unique)]
pub struct Today(pub u32);

/// Those who met the rule on the day.
#[derive(Component, Debug)]
#[context(Contest)]
pub struct Entrants(pub Vec<AnimalEntity>);

#[derive(Component, Debug)]
#[context(Contest)]
pub struct Winner(pub AnimalEntity);
