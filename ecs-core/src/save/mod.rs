//! Saving and loading through serde.
