//! Takes our own escaping of the source out of what the model copied from it.

use crate::prompt::{Escapes, has_escape};
use crate::tree::{Builder, Kind, Tree, Value};

/// `tree` with its strings and keys as `source` has them.
pub(super) fn unescaped(tree: Tree, source: &str) -> Tree {
    if !may_be_escaped(tree.root()) {
        return tree;
    }
    let mut out = Builder::with_capacity(tree.text.len());
    write(tree.root(), &Escapes::new(source), &mut out);
    out.finish()
}

pub(crate) fn may_be_escaped(value: Value<'_>) -> bool {
    // Most replies are ruled out here, without a look at their strings.
    let has = |part: &str| memchr::memmem::find(value.json().as_bytes(), part.as_bytes()).is_some();
    ["< ", "[ ", "\\u00"].into_iter().any(has)
        && value.descendants().filter_map(Value::as_str).any(|text| has_escape(&text))
}

fn write(value: Value<'_>, escapes: &Escapes<'_>, out: &mut Builder) {
    match value.kind() {
        Kind::String => out.string(&escapes.undo(&value.text()), value.origin()),
        Kind::List | Kind::Object => {
            out.open(value.kind(), value.origin());
            for item in value.items() {
                write(item, escapes, out);
            }
            for (key, member) in value.members() {
                out.key(&escapes.undo(&key.text()));
                write(member, escapes, out);
            }
            out.close();
        }
        _ => out.copy(value),
    }
}
