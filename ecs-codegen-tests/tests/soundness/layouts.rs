//! Values of awkward sizes and alignments, through every operation that moves them.

use crate::*;
use ecs_core::Editable;
use std::fmt::Debug;

context!(pub Shapes);

#[derive(Component, Clone)]
#[context(Shapes)]
pub struct Number(u8);

/// Moves `T`s about in every way. `make` gives the value for a number.
fn exercise<T: Component<Shapes> + Editable + PartialEq + Debug>(make: fn(u8) -> T) {
    let check = |shapes: &ShapesContext, count: usize| {
        let mut seen = 0;
        shapes.query::<(&T, &Number)>().for_each_chunk(|(values, numbers)| {
            assert!(values.as_ptr().is_aligned());
            assert!(values.iter().zip(numbers).all(|(value, number)| *value == make(number.0)));
            seen += values.len();
        });
        assert_eq!(seen, count);
    };
    let mut shapes = ShapesContext::new();
    let ids = shapes.create_batch((0..200).map(|n| (Number(n),)));
    for n in (0..200).map(|n| n * 7 % 200) {
        shapes.entity_mut(ids[n]).add(make(0)).replace(make(n as u8));
    }
    (0..3).for_each(|_| shapes.query_mut::<(&mut T, &Number)>().for_each(|_| {}));
    check(&shapes, 200);

    let snapshot = shapes.snapshot().unwrap();
    assert_eq!(shapes.entity_mut(ids[0]).take::<T>(), Some(make(0)));
    shapes.destroy(ids[1]);
    shapes.clone_entity(ids[2]);
    shapes.sort_like::<T, Number>();
    check(&shapes, 199);

    let removed = shapes.collect_removed::<T>();
    shapes.pack::<(T, Number)>();
    let mut commands = Commands::new();
    commands.replace(ids[3], make(3)).remove::<T>(ids[4]).destroy(ids[5]);
    shapes.apply(&mut commands);
    assert_eq!(removed.drain(&mut shapes), [3, 4, 5].map(|n| (ids[n], make(n as u8))));
    check(&shapes, 197);

    shapes.destroy_all();
    shapes.shrink_to_fit();
    check(&shapes, 0);
    shapes.restore(&snapshot);
    check(&shapes, 200);
}

macro_rules! layouts {
    ($($test:ident: $(#[$repr:meta])* $name:ident($field:ty) = $make:expr;)*) => {$(
        #[test]
        fn $test() {
            #[derive(Component, Clone, Debug, PartialEq)]
            #[context(Shapes)]
            $(#[$repr])*
            struct $name($field);

            exercise(|n| $name($make(n)));
        }
    )*};
}

fn bytes<const N: usize>(n: u8) -> [u8; N] {
    std::array::from_fn(|at| n.wrapping_add(at as u8))
}

layouts! {
    no_size_and_a_large_alignment: #[repr(align(4096))] Nothing(()) = |_| ();
    one_byte_and_a_large_alignment: #[repr(align(512))] Page(u8) = |n| n;
    padding_and_a_pointer: Padded((u8, Box<u8>, u16)) = |n| (n, Box::new(n), 9);
    an_unaligned_pointer: #[repr(C, packed)] Packed((u8, &'static str)) = |n| (n, "text");
    five_bytes: Five([u8; 5]) = bytes;
    nine_bytes: Nine([u8; 9]) = bytes;
    thirty_one_bytes: ThirtyOne([u8; 31]) = bytes;
    thirty_three_bytes: ThirtyThree([u8; 33]) = bytes;
}

#[test]
fn a_component_with_no_values_can_be_queried() {
    #[derive(Component, Clone)]
    #[context(Shapes)]
    enum Never {}

    let mut shapes = ShapesContext::new();
    shapes.create_entity().add_number(1);
    shapes.reserve::<Never>(100);
    assert_eq!(shapes.query_mut::<&mut Never>().iter().count(), 0);
    assert!(shapes.query::<Option<&Never>>().iter().all(|never| never.is_none()));
}

#[test]
fn a_reservation_that_overflows_leaves_the_pool_usable() {
    #[derive(Component)]
    #[context(Shapes)]
    struct Flag;

    let mut shapes = ShapesContext::new();
    shapes.create_batch((0..10).map(|n| (Number(n), Flag)));
    for additional in [usize::MAX, usize::MAX / 2 + 1] {
        assert_panics("", || shapes.reserve::<Flag>(additional));
        assert_panics("", || shapes.reserve::<Number>(additional));
        assert_panics("", || shapes.reserve_entities(additional));
    }
    (0..200).for_each(|n| _ = shapes.create_entity().add_number(n).set_flag(true));
    assert_eq!(shapes.query::<(&Number, &Flag)>().iter().count(), 210);
}
