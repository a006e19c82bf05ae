//! Snapshots that hold a source beside its messages.

use tenet_lang::{Diagnostic, Sources};

pub fn rendered(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| diagnostic.render(sources, false) + "\n").collect()
}

pub fn beside(source: &str, messages: &str) -> String {
    format!("----- source\n{source}\n----- messages\n{messages}\n")
}

/// Compares with the snapshot that is named after the test.
macro_rules! snapshot {
    ($value:expr) => {
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!($value) })
    };
}
pub(crate) use snapshot;
