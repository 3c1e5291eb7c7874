//! Runs the code on each page of the manual as a doctest.

macro_rules! pages {
    ($($(#[$when:meta])? $name:ident $path:literal)*) => {$(
        $(#[$when])?
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    tutorial "docs/tutorial.md"
    components "docs/components.md"
    queries "docs/queries.md"
    #[cfg(feature = "parallel")]
    space "docs/space.md"
    reactive "docs/reactive.md"
    #[cfg(feature = "serde")]
    snapshots "docs/snapshots.md"
    #[cfg(feature = "serde")]
    saves "docs/saves.md"
    #[cfg(feature = "serde")]
    by_name "docs/by-name.md"
    #[cfg(feature = "serde")]
    deltas "docs/deltas.md"
    #[cfg(feature = "parallel")]
    scheduling "docs/scheduling.md"
    testing "docs/testing.md"
    coming_from "docs/coming-from-entt-and-bevy.md"
    hierarchy "docs/hierarchy.md"
    relations "docs/relations.md"
    composing "docs/composing.md"
    #[cfg(feature = "serde")]
    prefabs "docs/prefabs.md"
    messages "docs/messages.md"
    resources "docs/resources.md"
}
