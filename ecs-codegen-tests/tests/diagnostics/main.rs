//! What the compiler says about each mistake. `TRYBUILD=overwrite` records the output anew.

#[test]
fn each_mistake_gets_its_message() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/diagnostics/cases/*.rs");
    // The compiler lists the forms that a system can take, and this feature adds one.
    if cfg!(feature = "parallel") {
        cases.compile_fail("tests/diagnostics/systems/*.rs");
    }
}
