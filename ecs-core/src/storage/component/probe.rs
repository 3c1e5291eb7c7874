//! Finds out which traits a concrete type has, so that users need no attribute to say so.
//!
//! `Probe::<T>::NAME` is the inherent constant where `T` meets its bound, and else the one of
//! [`Fallback`].
#![allow(missing_docs, missing_debug_implementations)]

use super::Table;
use crate::storage::{Cloner, Column, ValueRef};
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

pub struct Probe<T>(PhantomData<T>);

/// A component's `Debug`.
#[derive(Clone, Copy)]
pub struct Printer(pub(crate) fn(ValueRef<'_>) -> &dyn fmt::Debug);

pub type KeyPrinter<K> = Option<fn(&K, &mut fmt::Formatter<'_>) -> fmt::Result>;
pub type KeyParser<K> = Option<fn(&str) -> Option<K>>;

pub trait Fallback<T> {
    const CLONER: Cloner<T> = Cloner::NONE;
    const PRINTER: Option<Printer> = None;
    const SAVER: Option<Table> = None;
    const LOADER: Option<Table> = None;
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

/// Takes a flag's one value from generated code, so that a flag can be added without serde.
#[allow(missing_debug_implementations)]
pub struct Sink<'a>(
    #[cfg_attr(not(feature = "serde"), allow(dead_code))] pub(crate) &'a mut Column,
);

impl Sink<'_> {
    /// # Panics
    /// If `flag` is of another type than was asked for.
    pub fn put<T: 'static>(self, flag: T) {
        #[cfg(feature = "serde")]
        self.0.push(flag);
        #[cfg(not(feature = "serde"))]
        drop(flag);
    }
}
