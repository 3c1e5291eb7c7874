//! What the compiler says about each mistake. `TRYBUILD=overwrite` records the output anew.

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/diagnostics/cases/*.rs");
}
