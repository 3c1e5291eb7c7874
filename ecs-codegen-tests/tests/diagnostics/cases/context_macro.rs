use ecs_core::prelude::*;

context!();
context!(pub Game local);
context!(Ui, shared, local, local);

fn main() {}
