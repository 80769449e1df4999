use typecast_documents::read;

use crate::error;

#[test]
fn a_page_is_read_as_people_see_it() {
    let cases = [
        ("<style>p{}</style><script>a()</script><!-- b --><p>One&nbsp;&amp; two", "One\u{a0}& two"),
        (r"<p>ann_lee pays $5 * 2 in C:\_x [sic]", r"ann_lee pays $5 * 2 in C:\_x [sic]"),
        (r"<p><code>a\*b</code><pre><code>c\_d</code></pre>", "`a\\*b`\n\n```\nc\\_d\n```"),
        (
            "<table><tr><td>Tea<td><td>3<tr><td colspan=2><p>Sum<p>due<td>3</table>",
            "| Tea | | 3 |\n| Sum due | | 3 |",
        ),
        ("<table><tr><th>A<tr><td>1<td>2<tfoot><tr><td>3<td>4</table>", "A\n| 1 | 2 |\n| 3 | 4 |"),
        ("<table><tr><td>Hi<td><table><tr><td>Tea<td>3</table></table>", "Hi\n\n| Tea | 3 |"),
        (
            "<a href=/jobs>Jobs</a> <a href=https://example.com/a>Apply</a>",
            "Jobs [Apply](https://example.com/a)",
        ),
        (
            "<p>See <a href=https://example.com>this</a> or<a href=/b> that </a>now",
            "See [this](https://example.com) or that now",
        ),
        ("<img src='data:image/png;base64,AAAA' alt=Acme><img src=dot.gif>", "[image: Acme]"),
    ];
    for (html, text) in cases {
        assert_eq!(read(html.as_bytes(), "a.html").unwrap().text, text);
    }
}

#[test]
fn a_page_may_be_in_any_encoding() {
    let utf_16: Vec<_> = "\u{feff}<p>Да".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], _); 4] = [
        (b"<meta charset='windows-1251'><p>\xC4\xE0", "Да"),
        ("<meta charset=windows-1251><p>Да".as_bytes(), "Да"),
        (&utf_16, "Да"),
        (b"<p>Caf\xE9", "Café"),
    ];
    for (html, text) in cases {
        assert_eq!(read(html, "a.html").unwrap().text, text);
    }
}

#[test]
fn depth_is_limited() {
    assert_eq!(read(("<div>".repeat(500) + "Deep").as_bytes(), "a.html").unwrap().text, "Deep");
    for tags in ["<div>", "<table><td>", "<b>", "<ul><li>"] {
        let message = error(tags.repeat(100_000), "a.html");
        assert_eq!(message, "a.html is past the limit of 512 levels of HTML elements");
    }
}
