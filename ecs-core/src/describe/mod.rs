//! A read-only description of a context, for tools.
