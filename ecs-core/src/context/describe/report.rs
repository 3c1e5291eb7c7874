//! How a description prints.

use super::ContextDescription;
use crate::IndexKind;
use std::fmt;

/// A name, a number of entities and, unless it has no memory of its own, a number of bytes.
type Line = (String, usize, Option<usize>);

impl fmt::Display for ContextDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let components = (self.components.iter())
            .map(|each| (format!("component {}", each.info), each.entities, Some(each.bytes)));
        let groups = (self.groups.iter())
            .map(|each| (format!("group {}", each.matcher), each.entities, Some(each.bytes)));
        let collectors = self.collectors.iter().map(|each| {
            let state = if each.active { "" } else { " (inactive)" };
            (format!("collector {}{state}", each.trigger), each.entities, Some(each.bytes))
        });
        let indices = self.indices.iter().map(|each| {
            let name = format!("{} index {} (keys: {})", each.kind, each.name, each.keys);
            (name, each.entities, Some(each.bytes))
        });
        let packs = (self.packs.iter())
            .map(|each| (format!("pack {}", each.components), each.entities, None));
        let mut lines: Vec<Line> = vec![("ids".into(), self.entities, Some(self.entity_bytes))];
        lines.extend(components.chain(groups).chain(collectors).chain(indices).chain(packs));
        lines.push(("total".into(), self.entities, Some(self.bytes())));

        let names = lines.iter().map(|line| line.0.as_str()).chain([self.name]);
        let width = names.map(|name| name.chars().count()).max().unwrap_or(0);
        writeln!(f, "{:width$} {:>10} {:>12}", self.name, "entities", "bytes")?;
        lines.iter().try_for_each(|(name, entities, bytes)| {
            write!(f, "{name:width$} {entities:10}")?;
            bytes.iter().try_for_each(|bytes| write!(f, " {bytes:12}"))?;
            writeln!(f)
        })
    }
}

/// Prints the variant's name in lower case.
impl fmt::Display for IndexKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Primary => "primary",
            Self::Plain => "plain",
            Self::Ordered => "ordered",
            Self::Computed => "computed",
        })
    }
}
