use lopdf::{EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary};
use typecast_documents::read;

use crate::build::{SCAN, pdf, pdf_objects, save, words};
use crate::{error, pages};

const PROSE: &str =
    "The tenant pays the rent on the first day of each month without any deduction.";

#[test]
fn each_page_has_its_text_or_is_a_gap() {
    let hidden = words(PROSE).replace("BT", "BT 3 Tr");
    let document = read(
        &pdf(&[
            words(PROSE),
            String::new(),
            words(" ") + "1 g 0 0 612 792 re f",
            SCAN.to_owned(),
            SCAN.to_owned() + &words("Received"),
            SCAN.to_owned() + &hidden,
            "100 100 m 200 300 l 300 100 l S".to_owned(),
            words("8").replace("72 700", "300 30"),
        ]),
        "",
    )
    .unwrap();
    let texts = [PROSE, "", "", "", "Received", PROSE, "", "8"];
    assert_eq!(pages(&document), Vec::from_iter((1..).zip(texts)));
    let gaps = Vec::from_iter(document.gaps.iter().filter_map(|gap| gap.page));
    assert_eq!(gaps, [4, 5, 7]);
}

/// Rows as long as these, with no rules between them, look like the lines of a paragraph.
fn table_rows() -> Vec<String> {
    let row =
        |n| format!("03/{n}/2031 05/{n}/2031 Harbour Freight and Storage Company Leeds {n} layoff");
    (10..22).map(row).collect()
}

#[test]
fn each_row_of_figures_keeps_its_own_line() {
    let rows = table_rows();
    let document = read(&pdf(&[words(&rows.join("\n"))]), "").unwrap();
    assert_eq!(Vec::from_iter(pages(&document)[0].1.lines()), rows);
}

/// `text` with its first line at a point of the page.
fn words_at(x: usize, y: usize, text: &str) -> String {
    words(text).replace("72 700", &format!("{x} {y}"))
}

#[test]
fn a_paragraph_that_starts_with_a_page_number_is_kept() {
    let body = words_at(72, 600, &[PROSE; 4].join("\n"));
    let foot = "Page 1 of 2\nPay to the Harbour Bank, account 1234567";
    let head = "Page 2 continues the terms of Ann Lee";
    let contents = [(50, foot), (750, head), (50, "Page 3 of 3")];
    let document =
        read(&pdf(&contents.map(|(y, text)| body.clone() + &words_at(72, y, text))), "").unwrap();
    let pages = pages(&document);
    assert!(pages[0].1.ends_with(foot) && pages[1].1.starts_with(head), "{pages:?}");
    assert_eq!(document.text.matches("Page").count(), 3, "{pages:?}");
    assert_eq!(document.text.matches("The tenant").count(), 12);
}

#[test]
fn a_table_keeps_its_empty_cells_beside_rows_that_were_run_together() {
    let figures = table_rows()[..4].join("\n");
    let mut page = words(&figures);
    let table = [
        ["Date", "Details", "Paid out", "Paid in"],
        ["01/03/2031", "Rent for the\nmonth of March", "15.00", ""],
        ["02/03/2031", "Wages", "", "27.00"],
        ["03/03/2031", "Coal", "35.00", ""],
    ];
    for (row, cells) in table.iter().enumerate() {
        for (column, cell) in cells.iter().enumerate() {
            page += &words_at(76 + 110 * column, 486 - 36 * row, cell);
        }
    }
    for rule in 0..5 {
        let (x, y) = (72 + 110 * rule, 500 - 36 * rule);
        page += &format!("72 {y} m 512 {y} l S {x} 500 m {x} 356 l S\n");
    }
    let text = read(&pdf(&[page]), "").unwrap().text;
    assert!(text.starts_with(&figures) && text.contains("|Wages||27.00|"), "{text}");
    assert_eq!(text.matches("March").count(), 1, "{text}");
}

#[test]
fn a_scanned_page_is_drawn() {
    let document = read(&pdf(&[SCAN, "100 100 m 101 101 l S"]), "").unwrap();
    let image = |index: usize| document.gaps[index].picture.as_ref().unwrap().to_image().unwrap();
    let (scan, nearly_blank) = (image(0), image(1));
    let size = imagesize::blob_size(&scan).unwrap();
    assert_eq!((size.width, size.height), (1211, 1568));
    assert!(scan.len() > nearly_blank.len() + 5000, "the scan's stripes are missing");
}

#[test]
fn the_value_of_a_form_field_is_read() {
    let mut file = pdf_objects(&[words(&table_rows().join("\n"))]);
    let page = file.page_iter().next().unwrap();
    let field = file.add_object(dictionary! {
        "Subtype" => "Widget", "FT" => "Tx", "P" => page,
        "T" => Object::string_literal("Tenant"), "V" => Object::string_literal("Ann Lee"),
        "Rect" => [72, 600, 300, 620].map(Object::from).to_vec(),
    });
    file.get_dictionary_mut(page).unwrap().set("Annots", vec![field.into()]);
    file.catalog_mut().unwrap().set("AcroForm", dictionary! { "Fields" => vec![field.into()] });
    assert!(read(&save(file), "").unwrap().text.contains("Ann Lee"));
}

fn encrypted(user_password: &str) -> Vec<u8> {
    let mut file = pdf_objects(&[words(PROSE)]);
    let version = EncryptionVersion::V2 {
        document: &file,
        owner_password: "owner",
        user_password,
        key_length: 128,
        permissions: Permissions::PRINTABLE,
    };
    file.encrypt(&EncryptionState::try_from(version).unwrap()).unwrap();
    save(file)
}

#[test]
fn only_a_password_to_open_it_is_an_error() {
    assert_eq!(read(&encrypted(""), "").unwrap().text, PROSE);
    assert_eq!(
        error(encrypted("secret"), "a.pdf"),
        "a.pdf is encrypted; save a copy without the password"
    );
}

#[test]
fn a_damaged_page_is_not_taken_for_a_blank_one() {
    let garbage = Stream::new(dictionary! { "Filter" => "FlateDecode" }, vec![0xFF; 99]);
    for damage in [None, Some(garbage)] {
        let mut file = pdf_objects(&[words(PROSE), words(PROSE)]);
        let content = file.get_page_contents(file.get_pages()[&2])[0];
        match damage {
            Some(garbage) => file.objects.insert(content, garbage.into()),
            None => file.objects.remove(&content),
        };
        assert_eq!(error(save(file), "a.pdf"), "a.pdf is broken: a page is missing or damaged");
    }
    let whole = pdf(&[words(PROSE), words(PROSE)]);
    assert!(error(&whole[..whole.len() / 2], "a.pdf").starts_with("a.pdf is broken"));
}

#[test]
fn a_file_past_a_limit_is_refused() {
    assert_eq!(error(pdf(&[""; 2001]), "a.pdf"), "a.pdf is past the limit of 2,000 PDF pages");

    let mut file = pdf_objects(&[" ".repeat(1 << 20)]);
    let page = file.get_pages()[&1];
    let content = Object::from(file.get_page_contents(page)[0]);
    file.get_dictionary_mut(page).unwrap().set("Contents", vec![content; 300]);
    assert_eq!(error(save(file), "a.pdf"), "a.pdf is past the limit of 256 MiB when unpacked");

    let mut file = pdf_objects(&[SCAN]);
    for stream in file.objects.values_mut().flat_map(Object::as_stream_mut) {
        stream.dict.set("Width", 1_000_000);
    }
    assert_eq!(error(save(file), "a.pdf"), "a.pdf is past the limit of 150 megapixels an image");
}
