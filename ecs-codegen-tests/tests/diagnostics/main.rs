//! What the compiler says about each mistake. `TRYBUILD=overwrite` records the output anew.

#[rustversion::attr(not(stable(1.95)), ignore = "the cases record the wording of Rust 1.95")]
#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/diagnostics/cases/*.rs");
}
