//! Writes the component types that make the context wide.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// With the five in `lib.rs`, 1,000.
const RARE_TYPES: usize = 995;

fn main() {
    let mut source = String::new();
    let mut adders = String::new();
    for number in 0..RARE_TYPES {
        // Names run through the alphabet, so that those of the common types fall among them.
        let name = format!("{}{number}", char::from(b'A' + (number % 26) as u8));
        writeln!(source, "#[derive(Component)] #[context(Wide)] pub struct {name}(pub u32);")
            .unwrap();
        writeln!(adders, "|game, id| _ = game.entity_mut(id).add({name}(0)),").unwrap();
    }
    writeln!(source, "pub static ADDERS: [Adder; {RARE_TYPES}] = [{adders}];").unwrap();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("rare.rs"), source).unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
