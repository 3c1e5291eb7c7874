//! Runs the code on each page of the manual as a doctest.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    tutorial "docs/tutorial.md"
    hierarchy "docs/hierarchy.md"
    messages "docs/messages.md"
    resources "docs/resources.md"
}
