//! Compiles and runs the Rust in the README and the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        mod $name {}
    )*};
}

pages! {
    readme: "../README.md",
    batches: "../docs/batches.md",
    ci: "../docs/ci.md",
    command_line: "../docs/command-line.md",
    confidence: "../docs/confidence.md",
    eval: "../docs/eval.md",
    evidence: "../docs/evidence.md",
    examples: "../docs/examples.md",
    long_documents: "../docs/long-documents.md",
    lowering: "../docs/lowering.md",
    production: "../docs/production.md",
    providers: "../docs/providers.md",
    recovery: "../docs/recovery.md",
    retries: "../docs/retries.md",
    server: "../docs/server.md",
    streaming: "../docs/streaming.md",
    types: "../docs/types.md",
}

#[cfg(feature = "documents")]
pages! {
    documents: "../docs/documents.md",
}

#[cfg(feature = "embedded")]
pages! {
    embedded: "../docs/embedded.md",
}

#[cfg(all(feature = "documents", feature = "embedded"))]
pages! {
    tutorial: "../docs/tutorial.md",
}
