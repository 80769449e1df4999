//! Mistakes that fail to compile.

#[test]
#[ignore = "builds a crate of its own, and the messages depend on the compiler's version"]
fn each_mistake_is_shown_on_its_own_span() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}
