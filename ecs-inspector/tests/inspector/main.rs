//! The inspector as a client meets it: each test runs a game and a server of its own, on loopback.

mod battle;
mod browsing;
mod control;
mod editing;
mod game;
mod guards;
mod harness;
mod recordings;
mod time_travel;
