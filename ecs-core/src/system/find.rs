//! Finding a system by its name, path or handle.

use super::{SystemHandle, SystemInfo};
use crate::Error;

/// What picks out a system or a feature: a [`SystemHandle`], or a string.
///
/// The string is a name such as `"death"`, or as much of the end of a
/// [path](SystemInfo::path) as tells it from the others, such as `"combat/death"`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not pick out a system",
    note = "pass its name as a string, or its `SystemHandle`"
)]
pub trait SystemKey: Sealed {}

pub trait Sealed {
    fn route(&self, root: &SystemInfo) -> Result<Route, Error>;
}

/// The position among the children at each level.
pub type Route = Vec<usize>;

impl SystemKey for str {}
impl SystemKey for String {}
impl SystemKey for SystemHandle {}
impl<K: SystemKey + ?Sized> SystemKey for &K {}

impl Sealed for str {
    fn route(&self, root: &SystemInfo) -> Result<Route, Error> {
        root.find(self)?.ok_or_else(|| root.unknown(self, None))
    }
}

impl Sealed for String {
    fn route(&self, root: &SystemInfo) -> Result<Route, Error> {
        self.as_str().route(root)
    }
}

impl Sealed for SystemHandle {
    fn route(&self, root: &SystemInfo) -> Result<Route, Error> {
        root.routes(&|info| info.handle == *self).pop().ok_or_else(|| root.unknown(&self.0, None))
    }
}

impl<K: Sealed + ?Sized> Sealed for &K {
    fn route(&self, root: &SystemInfo) -> Result<Route, Error> {
        K::route(self, root)
    }
}

impl SystemInfo {
    pub(super) fn follow(&self, route: &[usize]) -> &Self {
        route.iter().fold(self, |info, &step| &info.children[step])
    }

    pub(super) fn follow_mut(&mut self, route: &[usize]) -> &mut Self {
        route.iter().fold(self, |info, &step| &mut info.children[step])
    }

    /// The routes to all that pass the test, itself included, depth first.
    pub(super) fn routes(&self, test: &dyn Fn(&Self) -> bool) -> Vec<Route> {
        let mut found = Vec::from_iter(test(self).then(Route::new));
        for (step, child) in self.children.iter().enumerate() {
            found.extend(child.routes(test).into_iter().map(|rest| [vec![step], rest].concat()));
        }
        found
    }

    /// The one whose path is `name`, or else the one whose path ends in it.
    pub(super) fn find(&self, name: &str) -> Result<Option<Route>, Error> {
        let mut found = self.routes(&|info| info.path() == name);
        if found.is_empty() {
            found = self
                .routes(&|info| info.path().strip_suffix(name).is_some_and(|s| s.ends_with('/')));
        }
        if found.len() > 1 {
            return Err(Error::AmbiguousSystem { name: name.into(), paths: self.paths(&found) });
        }
        Ok(found.pop())
    }

    fn paths(&self, routes: &[Route]) -> Box<[String]> {
        routes.iter().map(|route| self.follow(route).path().to_owned()).collect()
    }

    pub(super) fn unknown(&self, name: &str, wanted_by: Option<&str>) -> Error {
        let known = self.paths(&self.routes(&|_| true));
        Error::UnknownSystem { name: name.into(), wanted_by: wanted_by.map(Box::from), known }
    }
}
