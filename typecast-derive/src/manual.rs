//! Makes a documentation module of each page of typecast's manual.
//!
//! `include_str!` alone would not do: the pages link to each other by file name, as on a code
//! host, and rustdoc needs intra-doc links.

use std::io;
use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};

/// rustdoc uses these ids itself, so it adds a number to a heading that would get one.
const RESERVED_FRAGMENTS: &[&str] =
    &["#fields", "#help", "#layout", "#search", "#settings", "#variants"];

pub(crate) fn modules() -> TokenStream {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let folder = PathBuf::from(package).join("docs");
    // The folder is a symbolic link, which Git for Windows may check out as a plain file. That
    // must not break `cargo doc` for a whole project.
    if folder.is_file() {
        return TokenStream::new();
    }
    read_pages(&folder).unwrap_or_else(|error| {
        let message = format!("cannot read the manual in {}: {error}", folder.display());
        syn::Error::new(Span::call_site(), message).into_compile_error()
    })
}

fn read_pages(folder: &Path) -> io::Result<TokenStream> {
    let mut modules = TokenStream::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| module_name(name.to_str()?)) else {
            continue;
        };
        let name = format_ident!("{name}");
        let text = with_rustdoc_links(&std::fs::read_to_string(&path)?);
        let path = path.to_string_lossy();
        modules.extend(quote! {
            #[doc = #text]
            pub mod #name {
                // Tells Cargo to document the crate again when the page changes.
                const _: &str = include_str!(#path);
            }
        });
    }
    Ok(modules)
}

/// `None` for a file that is not a page.
fn module_name(file: &str) -> Option<String> {
    let stem = file.strip_suffix(".md")?;
    let is_plain = stem.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    (is_plain && !stem.is_empty()).then(|| stem.replace('-', "_"))
}

fn with_rustdoc_links(page: &str) -> String {
    let mut text = String::new();
    let mut rest = page;
    while let Some((before, after)) = rest.split_once("](")
        && let Some((target, after)) = after.split_once(')')
    {
        text += &format!("{before}]({})", rustdoc_target(target).as_deref().unwrap_or(target));
        rest = after;
    }
    text + rest
}

/// `None` for a link that leads to no page, such as a URL.
fn rustdoc_target(target: &str) -> Option<String> {
    let (file, fragment) = target.split_at(target.find('#').unwrap_or(target.len()));
    if file == "../README.md" {
        return Some("crate".into());
    }
    let suffix = if RESERVED_FRAGMENTS.contains(&fragment) { "-1" } else { "" };
    let page = if file.is_empty() {
        String::new()
    } else {
        format!("crate::manual::{}", module_name(file)?)
    };
    Some(format!("{page}{fragment}{suffix}"))
}
