//! Finds out which traits a concrete type has, so that users need no attribute to say so.
//!
//! `Probe::<T>::NAME` is the inherent constant where `T` meets its bound, and else the one of
//! [`Fallback`].
#![allow(missing_docs, missing_debug_implementations)]

use crate::storage::{Cloner, ValueRef};
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

pub struct Probe<T>(PhantomData<T>);

/// A component's `Debug`.
#[derive(Clone, Copy)]
pub struct Printer(pub(crate) fn(ValueRef<'_>) -> &dyn fmt::Debug);

/// A component's `Serialize`.
#[derive(Clone, Copy)]
pub struct Saver(
    #[cfg(feature = "serde")] pub(crate) fn(ValueRef<'_>) -> &dyn erased_serde::Serialize,
    #[cfg(feature = "serde")] pub(crate) crate::save::Writers,
);

/// A component's `Deserialize`, which appends to a column of its type.
#[derive(Clone, Copy)]
pub struct Loader(
    #[cfg(feature = "serde")] pub(crate) LoadFn,
    #[cfg(feature = "serde")] pub(crate) crate::save::Readers,
);

#[cfg(feature = "serde")]
type LoadFn = fn(
    &mut dyn erased_serde::Deserializer<'_>,
    &mut crate::storage::Column,
) -> Result<(), erased_serde::Error>;

pub type KeyPrinter<K> = Option<fn(&K, &mut fmt::Formatter<'_>) -> fmt::Result>;
pub type KeyParser<K> = Option<fn(&str) -> Option<K>>;

pub trait Fallback<T> {
    const CLONER: Cloner<T> = Cloner::NONE;
    const PRINTER: Option<Printer> = None;
    const SAVER: Option<Saver> = None;
    const LOADER: Option<Loader> = None;
    const KEY_PRINTER: KeyPrinter<T> = None;
    const KEY_PARSER: KeyParser<T> = None;
    const KEY_LOADER: KeyParser<T> = None;
}

impl<T> Fallback<T> for Probe<T> {}

impl<T: Clone> Probe<T> {
    pub const CLONER: Cloner<T> = Cloner::CLONE;
}

impl<T: fmt::Debug + 'static> Probe<T> {
    pub const PRINTER: Option<Printer> = Some(Printer(|value| value.expect::<T>()));
    pub const KEY_PRINTER: KeyPrinter<T> = Some(T::fmt);
}

impl<T: FromStr> Probe<T> {
    pub const KEY_PARSER: KeyParser<T> = Some(|text| text.parse().ok());
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize + 'static> Probe<T> {
    pub const SAVER: Option<Saver> =
        Some(Saver(|value| value.expect::<T>(), crate::save::Writers::of::<T>()));
}

#[cfg(feature = "serde")]
impl<T: serde::de::DeserializeOwned + 'static> Probe<T> {
    pub const KEY_LOADER: KeyParser<T> = Some(super::key_text::parse_key);
    pub const LOADER: Option<Loader> = Some(Loader(
        |from, column| {
            column.push(erased_serde::deserialize::<T>(from)?);
            Ok(())
        },
        crate::save::Readers::of::<T>(),
    ));
}
