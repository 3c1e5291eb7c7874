//! The spans of the Cargo feature `tracing`.

use crate::*;
use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber, field::Field};

/// Writes each span's fields, and brackets for the time that it is entered.
struct Transcript(Arc<Mutex<String>>);

impl Subscriber for Transcript {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "ecs_core" && metadata.name() == "system"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut |field: &Field, value: &dyn Debug| {
            write!(self.0.lock().unwrap(), "{field}={value:?} ").unwrap();
        });
        Id::from_u64(1)
    }

    fn enter(&self, _: &Id) {
        self.0.lock().unwrap().push('[');
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().push(']');
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

#[test]
fn each_system_that_runs_has_a_span_inside_its_features() {
    let mut systems = Feature::new("g").add(Phases).add(hurt);
    systems.disable("hurt");
    let text = Arc::default();
    // With a single subscriber, `tracing` lets a test on another thread switch a span off for good.
    let _second = tracing::Dispatch::new(Transcript(Arc::default()));
    tracing::subscriber::with_default(Transcript(Arc::clone(&text)), || {
        frame(&mut systems, &mut Contexts::default());
    });
    assert_eq!(
        text.lock().unwrap().replace('"', ""),
        "name=g phase=execute [name=g/Phases phase=execute []]\
         name=g phase=cleanup [name=g/Phases phase=cleanup []]"
    );
}
