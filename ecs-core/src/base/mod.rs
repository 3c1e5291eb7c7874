//! What every layer uses: ids, the marker of a context, and small tools.

pub(crate) mod hint;
pub(crate) mod id;
pub(crate) mod marker;
pub(crate) mod origin;
pub(crate) mod panics;
pub(crate) mod serial_list;
pub(crate) mod type_name;

/// Calls a macro for each length of tuple, with each element's type parameter and position.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $crate::base::for_each_tuple!($each [] T0 0, T1 1, T2 2, T3 3, T4 4, T5 5, T6 6, T7 7, T8 8, T9 9, T10 10, T11 11,);
    };
    ($each:ident [$($done:ident $at:tt,)*] $next:ident $position:tt, $($rest:tt)*) => {
        $each!($($done $at,)* $next $position);
        $crate::base::for_each_tuple!($each [$($done $at,)* $next $position,] $($rest)*);
    };
    ($each:ident [$($done:tt)*]) => {};
}
pub(crate) use for_each_tuple;
