//! The macros of `ecs-core`. Depend on that crate, which re-exports them.
//!
//! Each macro parses, checks, and then emits thin calls into `ecs-core`. It reports every mistake
//! that it finds, and still emits what it can, so that one mistake gives one error.

mod bundle;
mod component;
mod context;
mod contexts;
#[cfg(test)]
mod expansions;
mod function;
mod inherited;
mod input;
mod options;
mod reactive;

use proc_macro::TokenStream;

/// Declares a context: `context!(pub Game);`.
///
/// | It declares | Which is |
/// |---|---|
/// | `Game` | The marker that components name. Generated methods are documented on it |
/// | `GameContext` | The owner of the entities. It dereferences to `Store` |
/// | `GameEntity` | An entity's id |
/// | `GameEntityRef`, `GameEntityMut` | One entity, to read or to change |
/// | `GameMatcher` | Where matchers come from |
///
/// A context is `Send + Sync`, so its components must be. `context!(pub Ui, local)` lifts that,
/// for `Rc` and engine handles. `crate = path` names a renamed or re-exported `ecs-core`.
///
/// ```
/// use ecs_core::prelude::*;
///
/// context!(
///     /// What the players see.
///     pub Ui, local
/// );
///
/// #[derive(Component)]
/// #[context(Ui)]
/// struct Label(std::rc::Rc<str>);
///
/// let mut ui = UiContext::new();
/// let title: UiEntity = ui.create_entity().add_label("Arena".into()).id();
/// assert_eq!(ui.entities(UiMatcher::label()), [title]);
/// ```
#[proc_macro]
pub fn context(input: TokenStream) -> TokenStream {
    context::expand(input.into()).into()
}

/// Lets systems run over a struct of contexts, or over any one of its fields.
///
/// Mark the fields that are not contexts with `#[contexts(skip)]`, or with `#[contexts(data)]` if
/// systems are to borrow them by type, through `DataRef` and `DataMut`. On the struct,
/// `#[contexts(crate = path)]` names a renamed or re-exported `ecs-core`.
///
/// ```
/// use ecs_core::prelude::*;
///
/// context!(Game);
/// context!(Input);
///
/// #[derive(Contexts, Default)]
/// struct Contexts {
///     game: GameContext,
///     input: InputContext,
///     #[contexts(skip)]
///     frame: u64,
/// }
///
/// let mut systems = Feature::new("game")
///     .add(|contexts: &mut Contexts| contexts.frame += 1)
///     .add(|input: &mut InputContext| input.destroy_all());
/// let mut contexts = Contexts::default();
/// systems.execute(&mut contexts);
/// assert_eq!(contexts.frame, 1);
/// ```
#[proc_macro_derive(Contexts, attributes(contexts))]
pub fn derive_contexts(input: TokenStream) -> TokenStream {
    input::derive(input.into(), contexts::expand).into()
}

/// Makes a struct of components and bundles a bundle of the contexts in `#[context(..)]`. It goes
/// wherever a tuple of components does.
///
/// `#[bundle(crate = path)]` names a renamed or re-exported `ecs-core`.
///
/// ```
/// use ecs_core::{Bundle, prelude::*};
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// # #[derive(Component)] #[context(Game)] struct Speed(f32);
/// # #[derive(Component)] #[context(Game)] struct Enemy;
///
/// #[derive(Bundle)]
/// #[context(Game)]
/// struct Creature { health: Health, speed: Speed }
///
/// let mut game = GameContext::new();
/// let orc = game.create_with((Creature { health: Health(30), speed: Speed(1.5) }, Enemy));
/// assert_eq!(orc.health().0, 30);
/// ```
#[proc_macro_derive(Bundle, attributes(context, bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    input::derive(input.into(), bundle::expand).into()
}

/// Makes a struct or an enum a component of the contexts in `#[context(..)]`, and generates its
/// methods.
///
/// ```
/// use ecs_core::prelude::*;
///
/// context!(Game);
///
/// #[derive(Component)]
/// #[context(Game)]
/// struct Position { x: f32, y: f32 }
///
/// #[derive(Component)]
/// #[context(Game)]
/// struct Team(#[index] u8);
///
/// #[derive(Component)]
/// #[context(Game)]
/// #[component(unique)]
/// struct Leader;
///
/// let mut game = GameContext::new();
/// let orc = game.create_entity().add_position(3.0, 7.0).add_team(1).set_leader(true).id();
/// assert_eq!(game.entity(orc).position().x, 3.0);
/// assert_eq!(game.entities_with_team(&1), [orc]);
/// assert_eq!(game.leader_entity(), Some(orc));
/// ```
///
/// | Declaration | Generated |
/// |---|---|
/// | `struct Position { x, y }`, or a tuple struct | `add_position(x, y)`, `replace_position(x, y)`, `update_position(closure)`, `remove_position()`, `has_position()`, `position()`, `try_position()`, `GameMatcher::position()` |
/// | An enum | The same, taking the whole value |
/// | `struct Frozen;` | `is_frozen()`, `set_frozen(bool)`, `GameMatcher::frozen()` |
/// | `#[primary_index]` on a field | `entity_with_name(&key)`, and no `update_name` |
/// | `#[index]` on a field | `entities_with_team(&key)`; `#[index(ordered)]` adds `entities_with_team_in(range)`. With several indexed fields, the field joins the name |
/// | `#[relation]` on an id, or an `Option` or a `Vec` of ids | As `#[index]`, and no `update_target`. It never leads to a dead entity. Options: `on_destroy = remove`, `on_destroy = destroy`, `acyclic` |
/// | `#[context(extern Game)]` | The same methods, through traits, for a context in another crate |
///
/// | In `#[component(..)]` | Effect |
/// |---|---|
/// | `unique` | At most one entity has it. The context gets `set_score`, `replace_score`, `update_score`, `remove_score`, `has_score`, `score`, `try_score` and `score_entity` |
/// | `name = "hp"` | Names its methods, and names it in saves |
/// | `former_name = "life"` | Loads it from saves that used this name. Repeatable |
/// | `flag_prefix = "can"` | `can_jump()` and `set_can_jump(bool)` |
/// | `whole` | `add` and `replace` take the value, not its fields |
/// | `no_accessors` | No methods on entities, matchers or uniques |
/// | `index`, `index(ordered)`, `primary_index` | The whole value is a key |
/// | `index(a, b)`, `primary_index(a, b)` | Those fields are a key, looked up as a tuple. With `symmetric`, `(a, b)` and `(b, a)` are one key |
/// | `variants` | On an enum: `is_brain_flee()`, `GameMatcher::brain_flee()` and `Brain::Flee` in `#[reactive(..)]`, and no `update_brain` |
/// | `requires(Position, Velocity)` | Adding it adds those that are missing, from `Default`, and they cannot be removed before it |
/// | `cleanup = remove`, `cleanup = destroy` | What `GameContext::cleanup_systems()` does to its holders |
/// | `event(self)`, `event(any, removed, priority = 1)` | `add_position_listener`, `add_any_position_removed_listener` and so on. Repeatable; `event(self, added, removed)` declares both |
/// | `aliases(Origin, Target)` | Declares these wrappers, which are the components in its place |
/// | `instances(Cooldown<Fire> = "fire_cooldown")` | On a generic type: each listed instance is a component of that name. Repeatable. `= ("fire_cooldown", former_name = "burn")` gives one a former name |
/// | `transient` | Left out of snapshots and saves |
/// | `replicated` | A server of `ecs-replication` sends it to its clients. Unless it is a flag, it needs `Serialize` and `Deserialize` |
/// | `allocator = ARENA` | Its values live in memory from that `static`, which implements `GlobalAlloc` |
/// | `crate = path` | Names a renamed or re-exported `ecs-core` |
#[proc_macro_derive(Component, attributes(context, component, index, primary_index, relation))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    input::derive(input.into(), |input| component::expand(&input)).into()
}

/// Turns a function into a reactive system. It takes `(&mut W, &[GameEntity])`, or else
/// `&[GameEntity]` and then up to eleven parameters such as `QueryView`. Add it to a feature by its
/// name. To call it by hand, write `death().execute(&mut game, &[orc])`.
///
/// | Option | Meaning |
/// |---|---|
/// | `added(A, B)`, `entered(..)`, `changed(..)`, `removed(..)` | A trigger over the matcher "all of these". Each may be repeated, and any one fires |
/// | `with(D)`, `without(E)` | The gate of every trigger |
/// | `crate = path` | Names a renamed or re-exported `ecs-core` |
///
/// ```
/// use ecs_core::prelude::*;
///
/// context!(Game);
///
/// #[derive(Component)]
/// #[context(Game)]
/// struct Health(i32);
///
/// #[derive(Component)]
/// #[context(Game)]
/// struct Immortal;
///
/// #[reactive(added(Health), without(Immortal))]
/// fn death(game: &mut GameContext, entities: &[GameEntity]) {
///     for &id in entities {
///         if game.entity(id).health().0 <= 0 {
///             game.destroy(id);
///         }
///     }
/// }
///
/// let mut game = GameContext::new();
/// game.create_entity().add_health(0);
/// game.create_entity().add_health(0).set_immortal(true);
/// Feature::new("combat").add(death).execute(&mut game);
/// assert_eq!(game.len(), 1);
/// ```
#[proc_macro_attribute]
pub fn reactive(options: TokenStream, item: TokenStream) -> TokenStream {
    reactive::expand(options.into(), item.into()).into()
}
