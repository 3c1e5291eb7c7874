//! A value that is kept as a tree, so that it can be made again with other ids inside.

use super::layers::{Dialect, Layers, Shared};
use crate::base::id::RawId;
use crate::save::canonical::{Rules, Target};
use crate::save::draft::Source;
use crate::save::names::{self, Binding, Scope};
use crate::save::options::Conversion;
use crate::save::value::{Data, Error, Node};
use crate::storage::{Column, ValueRef};
use crate::{ComponentInfo, SaveError};
use serde::de::Error as _;
use serde::de::value::UnitDeserializer;
use std::collections::HashSet;
use std::sync::Arc;

pub(super) type Layer = Arc<Data<'static>>;

/// How to make a value without its `Clone`, or with ids that only its `Deserialize` can reach.
pub(crate) struct Recipe {
    info: &'static ComponentInfo,
    conversion: Option<Conversion>,
    /// The value as it was written, and then those that it overrides.
    layers: Vec<Layer>,
    dialect: Dialect,
    /// What the ids in the layers stood for when they were first read, each once.
    bindings: Vec<Binding>,
}

/// A value that has been read.
pub(crate) struct Parsed {
    /// It holds the one value.
    pub value: Column,
    /// The ids of its own context that it holds, each as often as it does.
    pub ids: Vec<RawId>,
    pub recipe: Option<Recipe>,
}

impl Parsed {
    pub(super) fn new(value: Column, bindings: &[Binding], recipe: Option<Recipe>) -> Self {
        let context = (value.info().context)();
        let ids = bindings.iter().filter(|at| at.0 == context).map(|at| at.2).collect();
        Self { value, ids, recipe }
    }

    /// What serde shows of a value. It is written and read again only if it holds an id or is not
    /// `Clone`.
    pub fn of(value: Column) -> Self {
        let info = value.info();
        let node = node_of(value.get(0)).filter(|node| node.has_id() || !info.value.is_clone());
        let reread = node.filter(|_| info.loader().is_some()).and_then(|node| {
            let _scope = Scope::unmapped();
            let layers = vec![Arc::new(Data::from(&node).to_static())];
            Recipe::parse(Source::unconverted(info), layers, &Shared::default()).ok()
        });
        match reread {
            Some(reread) => Self { value, ..reread },
            None => Self { value, ids: Vec::new(), recipe: None },
        }
    }
}

/// `None` unless the value can be serialized.
pub(super) fn node_of(value: ValueRef<'_>) -> Option<Node> {
    value.info().saver()?;
    Node::of(value, Rules::new(Target::Other), true).ok()
}

impl Recipe {
    /// Reads `layers` for the first time, with the ids of the present [`Scope`].
    pub(super) fn parse(
        source: Source<'_>,
        layers: Vec<Layer>,
        shared: &Shared,
    ) -> Result<Parsed, Error> {
        let mut value = Column::new(source.info);
        let (outcome, bindings) = names::record(|| read(source, &layers, shared, &mut value));
        outcome?;
        let mut seen = HashSet::new();
        let recipe = Self {
            info: source.info,
            conversion: source.conversion.cloned(),
            layers,
            dialect: shared.dialect,
            bindings: bindings.iter().filter(|&at| seen.insert(at)).cloned().collect(),
        };
        Ok(Parsed::new(value, &bindings, Some(recipe)))
    }

    /// Appends the value to `column`. `map` replaces each id of the component's own context.
    pub fn make(&self, map: &dyn Fn(RawId) -> RawId, column: &mut Column) -> Result<(), SaveError> {
        let (own, mut bindings) = ((self.info.context)(), self.bindings.clone());
        bindings.iter_mut().filter(|at| at.0 == own).for_each(|at| at.2 = map(at.2));
        let _scope = Scope::enter(Vec::new(), bindings);
        let source = Source { info: self.info, conversion: self.conversion.as_ref() };
        let shared = Shared { dialect: self.dialect, ..Shared::default() };
        read(source, &self.layers, &shared, column).map_err(|cause| {
            SaveError::invalid(cause).in_component(self.info.name).during("spawn a prefab's")
        })
    }
}

fn read(
    source: Source<'_>,
    layers: &[Layer],
    shared: &Shared,
    column: &mut Column,
) -> Result<(), Error> {
    let read = match *layers[0] {
        Data::Bool(true) | Data::Unit if source.is_flag() => {
            source.read_value(UnitDeserializer::<Error>::new(), column)
        }
        _ => {
            let below = layers[1..].iter().map(|layer| &**layer).collect();
            source.read_value(Layers::new(&layers[0], below, shared), column)
        }
    };
    read.map_err(Error::custom)
}
