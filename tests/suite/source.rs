//! Values that must occur in the source text.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use proptest::prelude::*;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;
use typecast::{Alignment, Cited, Extractable, Parser};

use crate::fixtures::{client, extract};
use crate::generate::config;

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Words(#[extract(verbatim)] String);

#[derive(Debug, Deserialize, Extractable)]
#[expect(dead_code)]
struct Amount(#[extract(verbatim)] f64);

#[test]
fn text_must_occur_as_whole_words() {
    let cases = [
        ("Met SARA\n  VOSS today", "Sara Voss", true),
        ("Cafe\u{301} Ofﬁce", "café office", true),
        ("STRASSE 4", "Straße 4", true),
        ("O’Neil – Ltd", "O'Neil - Ltd", true),
        ("ＡＢＣ１２", "abc12", true),
        ("我在北京工作", "北京", true),
        ("knows C++.", "C++", true),
        ("knows JavaScript", "Java", false),
        ("unpaid", "paid", false),
        ("sara@example.org", "ara@example.org", false),
        ("Sara and Voss", "Sara Voss", false),
        ("anything", " ", false),
    ];
    for (source, value, occurs) in cases {
        let reply = serde_json::to_string(value).unwrap();
        assert_eq!(
            Parser::new().with_source(source).parse::<Words>(&reply).is_ok(),
            occurs,
            "{value} in {source}"
        );
    }
}

#[test]
fn a_number_may_be_in_any_usual_spelling() {
    let cases = [
        ("due: $1,250.50.", "1250.5", true),
        ("1.250,50 €", "1250.5", true),
        ("1 250,50 kr", "1250.5", true),
        ("CHF 1'250", "1250", true),
        ("₹12,34,567", "1234567", true),
        ("3-5 years", "5", true),
        ("it was -4 degrees", "-4", true),
        ("a loss of (500)", "-500", true),
        ("$80k a year", "80000", true),
        ("twenty-five guests", "25", true),
        ("on 23.11.2023", "2023", true),
        ("only .5 left", "0.5", true),
        ("3-5 years", "-5", false),
        ("3.5 years", "5", false),
        ("1,250 guests", "250", false),
        ("130 years", "13", false),
        ("twenty-five guests", "5", false),
    ];
    for (source, value, occurs) in cases {
        assert_eq!(
            Parser::new().with_source(source).parse::<Amount>(value).is_ok(),
            occurs,
            "{value} in {source}"
        );
    }
}

/// Lists every case that is judged wrongly, as (source, value).
fn misjudged<'a, T: Extractable>(
    cases: &[(&'a str, &'a str)],
    reply: fn(&str) -> String,
    occurs: bool,
) -> Vec<(&'a str, &'a str)> {
    let is_wrong = |(source, value): &(&str, &str)| {
        Parser::new().with_source(source).parse::<T>(&reply(value)).is_ok() != occurs
    };
    cases.iter().copied().filter(is_wrong).collect()
}

#[track_caller]
fn assert_phrases(occurs: bool, cases: &[(&str, &str)]) {
    assert_eq!(misjudged::<Words>(cases, |value| json!(value).to_string(), occurs), []);
}

#[track_caller]
fn assert_numbers(occurs: bool, cases: &[(&str, &str)]) {
    assert_eq!(misjudged::<Amount>(cases, str::to_owned, occurs), []);
}

#[test]
fn markup_is_forgiven() {
    assert_phrases(
        true,
        &[
            ("**Ilse** Brandt signed", "Ilse Brandt"),
            ("<b>Name</b>Ilse", "Ilse"),
            ("<td nowrap>Ilse</td><td nowrap><o:p>Brandt", "Ilse Brandt"),
            ("by __Ilse__ _Brandt_", "Ilse Brandt"),
            ("run `cargo test` first", "run cargo test first"),
            (
                "see [the annual report](https://example.org/r_(2024).pdf) for more",
                "the annual report for more",
            ),
            ("see [the report](https://example.org/report) for more", "https://example.org/report"),
            ("see [the report][1] for more", "the report for more"),
            ("<p>Dr. <a href=\"/staff?id=4&amp;x=1\">Ilse</a> Brandt</p>", "Dr. Ilse Brandt"),
            ("<a href=\"mailto:ilse@example.org\">Write</a>", "ilse@example.org"),
            ("<td>12 Mill Lane<br/>Leeds</td>", "12 Mill Lane, Leeds"),
            ("<span>Ilse</span><span>Brandt</span>", "Brandt"),
            ("<B>W</B>arranty void", "Warranty void"),
            ("<first>Ilse</first> <last>Brandt</last>", "Ilse Brandt"),
            ("Brandt &amp; Co", "Brandt & Co"),
            ("M&uuml;ller&nbsp;GmbH", "Müller GmbH"),
            ("It&#8217;s &#x20AC;5", "It's €5"),
            ("p &lt; 0.05", "p < 0.05"),
            ("> we shall\n> not renew", "we shall not renew"),
            ("| Ilse | Brandt |", "Ilse Brandt"),
            ("file\\_name\\.txt", "file_name.txt"),
            ("H<sub>2</sub>O", "H₂O"),
            ("returns Vec<String> here", "Vec<String>"),
            ("Ilse <ilse@example.org>", "ilse@example.org"),
            ("Ilse<!-- check this --> Brandt", "Ilse Brandt"),
        ],
    );
}

#[test]
fn line_ends_page_breaks_and_footnotes_are_forgiven() {
    assert_phrases(
        true,
        &[
            ("the trans-\nformer model", "the transformer model"),
            ("the trans-\r\n   former model", "the transformer model"),
            ("the trans- \nformer model", "the transformer model"),
            ("the trans\u{ad}\nformer model", "the transformer model"),
            ("Donau&shy;dampfer", "Donaudampfer"),
            ("a well-\nknown trans-\nformer", "a well-known transformer"),
            ("in Baden-\nWürttemberg", "Württemberg"),
            ("order AB-\n1042", "AB-1042"),
            ("results were\n\n7\n\nstable", "results were stable"),
            ("results were\nPage 7 of 12\nstable", "results were stable"),
            ("results were\n\n- 7 -\n\u{c}\nstable", "results were stable"),
            (
                "shall be paid\n\nAcme Ltd | Confidential | Page 3\n\nwithin 30 days",
                "shall be paid within 30 days",
            ),
            (
                "shall be paid\n\n3\n\u{c}Master Services Agreement\n\nwithin 30 days",
                "shall be paid within 30 days",
            ),
            ("the inter-\n\n12\n\nnational market", "the international market"),
            ("results were\n\n7\n\nstable", "7"),
            ("results were\n\nvii\n\nstable", "results were stable"),
            ("results were [Page 7] stable", "results were stable"),
            ("shall pay\n\nAcme Ltd — Confidential\n\nall fees", "shall pay all fees"),
            ("https://example.org/a-\nb", "https://example.org/a-b"),
            ("Ilse Brandtᵃ wrote", "Ilse Brandt wrote"),
            ("Ilse Brandt¹ wrote it", "Ilse Brandt wrote it"),
            ("Ilse Brandt¹˒² and", "Ilse Brandt"),
            ("Wei Li² and", "Wei Li"),
            ("was founded[12][13] in Leeds", "was founded in Leeds"),
            ("was founded[^note] in Leeds", "was founded in Leeds"),
            ("was founded<sup>3</sup> in Leeds", "was founded in Leeds"),
            ("Ilse Brandt*† and Bo Ek", "Ilse Brandt and Bo Ek"),
            ("Acme™ Rocket® skates", "Acme Rocket skates"),
        ],
    );
}

#[test]
fn punctuation_and_spacing_are_forgiven() {
    assert_phrases(
        true,
        &[
            ("NO.8,JALAN MAWAR 10/7,\nTAMAN SERI", "No. 8, Jalan Mawar 10/7, Taman Seri"),
            ("P.O. Box 41", "PO Box 41"),
            ("London SW1A1AA", "SW1A 1AA"),
            ("Suite #400, 12 Main St.", "Suite 400 12 Main St"),
            ("Fen Controls, Inc.", "Fen Controls Inc."),
            ("call (555) 010-4477", "555-010-4477"),
            ("call 555.010.4477", "(555) 010 4477"),
            ("Tel. +49 30 / 123 45 67", "+49301234567"),
            ("Tel. +44 (0)20 7946 0958", "+44 20 7946 0958"),
            ("tél. 01.42.68.53.00", "01 42 68 53 00"),
            ("IBAN DE89 3704 0044 0532 0130 00", "DE89370400440532013000"),
            ("Take 5mg daily", "5 mg"),
            ("Take 5 mg daily", "5mg"),
            ("up 12 % on", "12%"),
            ("total RM12.50", "12.50"),
            ("a Xeon P3 900MHz", "Xeon P3"),
            ("J. R. R. Tolkien", "JRR Tolkien"),
            ("+34 612 345 678", "612 345 678"),
            ("on May 3,2024", "May 3, 2024"),
            ("Paid 1,500 EUR.", "1500 EUR"),
            ("a 10×20 cm print", "10 x 20 cm"),
            ("for three (3) years", "3 years"),
            ("Order AB-1042-X shipped.", "1042"),
            ("3–5 years", "5 years"),
            ("- 5 apples", "5 apples"),
            ("it was −5 °C", "-5°C"),
            ("the Chicago-based firm", "Chicago"),
            ("“Route 66” means", "Route 66 means"),
            ("about 80 m² of", "80 m2"),
            ("add 1½ cups", "1 1/2 cups"),
        ],
    );
}

#[test]
fn other_scripts_are_matched() {
    assert_phrases(
        true,
        &[
            ("حضر سامي وأحمد", "أحمد"),
            ("سافر وبالقاهرة نزل", "القاهرة"),
            ("قال مُحَمَّد", "محمد"),
            ("גר בירושלים", "ירושלים"),
            ("رقم ٠١٢٣٤٥٦٧٨٩", "0123456789"),
            ("कमरा ४२ में", "कमरा 42"),
            ("東京都港区１－２－３", "港区1-2-3"),
            ("ｶﾞｽ会社", "ガス"),
            ("서울에서 만나요", "서울"),
            ("ΟΔΟΣ ΑΘΗΝΑΣ", "οδος αθηνας"),
            ("İSTANBUL", "Istanbul"),
            ("使用iPhone拍摄", "iPhone"),
            ("北京市\n海淀区", "北京市海淀区"),
        ],
    );
}

#[test]
fn a_part_of_a_number_or_a_word_is_no_match() {
    assert_phrases(
        false,
        &[
            ("Take 2.5 mg daily.", "5 mg"),
            ("Take 2,5 mg daily.", "5 mg"),
            ("Take .5 mg daily.", "5 mg"),
            ("Take 2.5 mg daily.", "25 mg"),
            ("Take 2.5 mg daily.", "Take 2"),
            ("Take 2.<b>5</b> mg", "5 mg"),
            ("Paid 1,500 EUR.", "500 EUR"),
            ("Paid 1 500 EUR.", "500 EUR"),
            ("Paid 250 500 EUR.", "500 EUR"),
            ("Paid CHF 1’500", "500"),
            ("It cost $1,499.99 new.", "499.99"),
            ("It cost $1,499.99 new.", "$1,499"),
            ("add 1/2 cup", "2 cup"),
            ("add 1 1/2 cups", "1/2 cups"),
            ("a 5/128 share", "128 share"),
            ("3-5 years", "35 years"),
            ("raised $5 million", "$5"),
            ("raised $5k", "$5"),
            ("Take 2·5 mg", "5 mg"),
            ("1 499.99 EUR", "499.99"),
            ("twenty-five guests", "five guests"),
            ("共三十五人", "五人"),
            ("version 3.10.2", "3.10"),
            ("host 192.168.1.10", "192.168.11.0"),
            ("on 1/12/2024", "11/2/2024"),
            ("10² cells", "102 cells"),
            ("المبلغ ١٬٥٠٠", "500"),
            ("the trans-\nformer model", "former model"),
            ("un<b>paid</b>", "paid"),
            ("a therapist", "the rapist"),
            ("vitamin B12", "vitamin B"),
            ("we can't pay", "we can"),
            ("Brandt &amp; Co", "amp"),
            ("ilse.brandt@example.org", "brandt@example.org"),
            ("ilse.brandt@example.org", "ilse-brandt@example.org"),
            ("shall\n\nnot\n\npay", "shall pay"),
            ("take\n5\ntablets", "take tablets"),
        ],
    );
}

#[test]
fn signs_and_symbols_must_agree() {
    assert_phrases(
        false,
        &[
            ("it was -5 outside", "5"),
            ("it was &minus;5 outside", "5 outside"),
            ("it was 5 outside", "-5"),
            ("balance: -$40", "$40"),
            ("balance: -USD 40", "USD 40"),
            ("3-5 years", "-5"),
            ("- 5 apples", "-5"),
            ("knows C++", "C#"),
            ("knows C++", "C"),
            ("knows C", "C#"),
            ("blood type AB-", "AB+"),
            ("rated AAA-", "AAA"),
            (">5 years", "<5"),
            ("≥5 years", ">5"),
            ("<td>5</td>", ">5"),
            ("€5 each", "$5"),
            ("5 each", "5%"),
            ("a 6' pole", "6\" pole"),
            ("80 m³", "80 m²"),
            ("Vec<u8>", "Vec<String>"),
        ],
    );
}

#[test]
fn numbers_are_read_in_other_scripts_and_in_words() {
    assert_numbers(
        true,
        &[
            ("العمر ٤١", "41"),
            ("۱۲٬۵۰۰٫۷۵ ریال", "12500.75"),
            ("कुल १,२३,४५६", "123456"),
            ("価格１，２００円", "1200"),
            ("ราคา ๒๕๐ บาท", "250"),
            ("共3万元", "30000"),
            ("1億2,000万円", "120000000"),
            ("三百五十二人", "352"),
            ("一千零五", "1005"),
            ("十五天", "15"),
            ("二〇二四年", "2024"),
            ("百分之三十", "30"),
            ("3만 5천원", "35000"),
            ("气温-5度", "-5"),
            ("零下5度", "-5"),
            ("千円", "1000"),
            ("2 करोड़", "20000000"),
            ("50 €-70 €", "70"),
            ("1_000", "1000"),
            ("a 5m pole", "5"),
            ("€1.2bn", "1200000000"),
            ("2,5 Mio. Euro", "2500000"),
            ("Rs 4.5 lakh", "450000"),
            ("$3-5 million", "3000000"),
            ("two hundred and five", "205"),
            ("One Million Two Hundred Fifty Thousand Dollars", "1250000"),
            ("between two hundred and three hundred", "300"),
            ("a hundred guests", "100"),
            ("half a million", "500000"),
            ("two dozen eggs", "24"),
            ("minus four degrees", "-4"),
            ("net ($1,250.00)", "-1250"),
            ("margin (3.5)%", "-3.5"),
            ("DISCOUNT 5.00-\nTOTAL", "-5"),
            ("1\u{202f}234\u{202f}567,8", "1234567.8"),
            ("1¾ cups", "1.75"),
            ("6.02e23 atoms", "6.02e23"),
            ("BP 120/80", "80"),
            ("Ada,36,170", "170"),
            ("2 100.00 200.00", "100"),
            ("-5 apples\n-3 pears\n-some plums", "5"),
            ("5%-7%", "7"),
            ("<b>1</b>,250", "1250"),
            ("1,250³ people", "1250"),
        ],
    );
}

#[test]
fn a_number_is_never_a_part_of_another_or_of_the_other_sign() {
    assert_numbers(
        false,
        &[
            ("it was -5", "5"),
            ("it was –5", "5"),
            ("owes -$5", "5"),
            ("- 5 apples", "-5"),
            ("COVID-19", "-19"),
            ("2024-03-05", "-3"),
            ("for three (3) years", "-3"),
            ("call (555) 010-4477", "-555"),
            ("add 1/2 cup", "2"),
            ("US $100,000", "100"),
            ("1 500 €", "500"),
            ("0.500 kg", "500"),
            ("2 million", "2"),
            ("$5bn", "5"),
            ("(3) items", "-3"),
            ("共3万元", "3"),
            ("三十五", "5"),
            ("two hundred and five", "200"),
            ("someone came", "1"),
            ("千葉県", "1000"),
            ("10² cells", "102"),
            ("&#8364; only", "8364"),
        ],
    );
}

#[test]
fn the_span_of_a_citation_is_found_and_never_taken_from_the_model() {
    let source = "Größe: the LEASE\nruns three years.";
    let reply = r#"[{"quote":"the lease runs three","value":3,"span":{"start":0,"end":1}}]"#;
    let cited: Vec<Cited<u8>> = Parser::new().with_source(source).parse(reply).unwrap();
    assert_eq!(&source[cited[0].span.clone().unwrap()], "the LEASE\nruns three");
    let strict = Parser::new().with_source(source).with_alignment(Alignment::Strict);
    assert!(strict.parse::<Vec<Cited<u8>>>(reply).is_err());
    let error = strict.parse::<Cited<u8>>(r#"{"quote":"four years","value":4}"#).unwrap_err();
    assert_snapshot!(error, @"the answer is invalid: $.quote: is not in the text");
}

/// The words of `source` that a citation of `quote` points to.
fn place<'a>(source: &'a str, quote: &str) -> Option<&'a str> {
    let reply = json!({"quote": quote, "value": true}).to_string();
    let cited: Cited<bool> = Parser::new().with_source(source).parse(&reply).ok()?;
    Some(&source[cited.span?])
}

#[test]
fn a_span_is_in_the_original_text() {
    let cases = [
        (
            "<p>Gr&ouml;&szlig;e: <b>Ilse</b> M&uuml;ller&nbsp;</p>",
            "Ilse Müller",
            "Ilse</b> M&uuml;ller",
        ),
        ("ﬁrst the trans-\nformer ﬁts", "transformer fits", "trans-\nformer ﬁts"),
        ("they were\n\n7\n\nstable then", "were stable", "were\n\n7\n\nstable"),
        (
            "<a href=\"https://example.org/a\">x</a>",
            "https://example.org/a",
            "https://example.org/a",
        ),
        ("by Fen, Inc. (Leeds), who", "Fen Inc. (Leeds)", "Fen, Inc. (Leeds)"),
        ("حضر وأحمد ٤١", "أحمد 41", "أحمد ٤١"),
        ("2.5 mg, then 5mg", "5 mg", "5mg"),
        ("size: - ", "-", "-"),
    ];
    for (source, quote, expected) in cases {
        assert_eq!(place(source, quote), Some(expected));
    }
}

/// Pieces of every rule, to be put together in any order.
fn fragments() -> impl Strategy<Value = String> {
    let pieces = "0|1|25|500|2024|.|,|'|\"|-|−|/|^|:|(|)|[|]|](|<|>|<b>|</b>|<a x=é>|<sup>|</sup>|&amp;|\
                  &shy;|&#|;|*|\\|$|#|+|@|e|x|k|C|é|ß|İ|\u{301}|²|½|٤|و|أحمد|三|十|万|零|만|ｶﾞ|one|twenty|\
                  hundred|million|and|half|a|point|minus|Page| | | |\u{a0}|\u{ad}|\n|\n\n|\u{c}";
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 1..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn any_text_quotes_itself_and_no_search_panics(source in fragments(), other in fragments()) {
        prop_assert_eq!(place(&source, &source).is_some(), !source.trim().is_empty());
        place(&source, &other);
        _ = Parser::new().with_source(&source).parse::<Amount>("25");
    }

    #[test]
    fn a_phrase_is_found_where_a_plain_search_first_finds_it(
        words in prop::collection::vec("ab|abab|abababababababab|b", 1..200),
        wanted in prop::collection::vec("ab|abab|abababababababab|b", 1..4),
        start: prop::sample::Index,
        length in 1..30_usize,
    ) {
        let source = words.join(" ");
        let copied: Vec<_> = words[start.index(words.len())..].iter().take(length).cloned().collect();
        for quote in [wanted.join(" "), copied.join(" ")] {
            let expected = format!(" {source} ").find(&format!(" {quote} "));
            let found = place(&source, &quote).map(|found| found.as_ptr().addr() - source.as_ptr().addr());
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_grouped_number_is_found_whole_and_never_in_part(
        thousands in 1..1000_u32,
        units in 0..1000_u32,
        cents in 1..100_u32,
        (group, point) in prop::sample::select(&[(",", "."), (".", ","), ("'", "."), (" ", ","), ("\u{202f}", ",")]),
    ) {
        let source = format!("It cost {thousands}{group}{units:03}{point}{cents:02} in all.");
        let parser = Parser::new().with_source(&source);
        let whole = format!("{thousands}{units:03}.{cents:02}");
        prop_assert!(parser.parse::<Amount>(&whole).is_ok());
        prop_assert!(place(&source, &whole).is_some());
        for part in [format!("{units}.{cents:02}"), format!("{thousands}"), format!("{cents}"), format!("-{whole}")] {
            prop_assert!(parser.parse::<Amount>(&part).is_err());
            prop_assert_eq!(place(&source, &part), None);
        }
    }
}

fn is_cited<T: Extractable>(quote: &str, value: impl Serialize) -> bool {
    let source = format!("In 2024 we agreed on the terms: {quote}");
    let reply = json!({"quote": quote, "value": value}).to_string();
    Parser::new().with_source(&source).parse::<Cited<T>>(&reply).is_ok()
}

#[test]
fn a_cited_number_is_stated_in_its_quotation_or_converted_from_it() {
    let cases = [
        ("US $100,000", 100_000.0, true),
        ("a loss of (500)", -500.0, true),
        ("three (3) years", 36.0, true),
        ("a year", 12.0, true),
        ("half a year", 6.0, true),
        ("18 months", 1.5, true),
        ("two weeks", 14.0, true),
        ("1 hour 30 minutes", 90.0, true),
        ("1.1 km", 1100.0, true),
        ("$4.35", 435.0, true),
        ("15%", 0.15, true),
        ("US $100,000", 900_000.0, false),
        ("US $100,000", 100.0, false),
        ("the", 2024.0, false),
        ("three years", 48.0, false),
        ("three guests", 36.0, false),
        ("half a year", 12.0, false),
        ("-5 kg", 5000.0, false),
        ("two weeks", 0.0, false),
    ];
    for (quote, value, is_given) in cases {
        assert_eq!(is_cited::<f64>(quote, value), is_given, "{value} from {quote}");
    }
    assert!(is_cited::<Decimal>("1.190,00 €", "1190.00"));
    assert!(!is_cited::<Decimal>("1.190,00 €", "190.00"));
}

#[test]
fn a_cited_string_has_the_words_or_the_date_of_its_quotation() {
    let cases = [
        ("signed by **Sara** Voss", "Sara Voss", true),
        ("Voss, Sara", "Sara Voss", true),
        ("three years", "3 years", true),
        ("the 3rd of May 2023", "2023-05-03", true),
        ("3. März", "2024-03-03", true),
        ("23.11.23", "2023-11-23", true),
        ("2023年5月3日", "2023-05-03T00:00:00Z", true),
        ("May 3 at 7.30pm", "2024-05-03T19:30:00+02:00", true),
        ("noon", "12:00", true),
        ("1 hour 30 minutes", "PT1H30M", true),
        ("the", "Sara Voss", false),
        ("Sara Voss", "Sara Brandt", false),
        ("Sara Voss", "", false),
        ("2.5 mg", "5 mg", false),
        ("Germany", "DE", false),
        ("3 May 2023", "2023-03-05", false),
        ("3 May 2023", "2024-05-03", false),
        ("3 May", "2022-05-03", false),
        ("7 pm", "07:00", false),
        ("7 am", "19:00", false),
        ("at 07:00", "19:00", false),
        ("2023-05-03", "2023-03-05", false),
        ("5/3/2023", "2023-05-05", false),
        ("two years", "P3Y", false),
    ];
    for (quote, value, is_given) in cases {
        assert_eq!(is_cited::<String>(quote, value), is_given, "{value} from {quote}");
    }
}

#[test]
fn each_part_of_a_cited_value_is_compared_unless_it_has_no_wording() {
    #[derive(Deserialize, Extractable)]
    #[expect(dead_code)]
    enum Fee {
        Waived,
        Due { amounts: Vec<u32>, is_net: bool, note: Option<String> },
    }

    let due = |amounts| json!({"Due": {"amounts": amounts, "is_net": true, "note": null}});
    assert!(is_cited::<Fee>("no charge", "Waived"));
    assert!(is_cited::<Fee>("$5, then $7", due([5, 7])));
    assert!(!is_cited::<Fee>("$5, then $7", due([5, 8])));
}

#[test]
fn a_retry_may_mend_the_quotation_or_the_value() {
    #[derive(Deserialize, Extractable)]
    struct Career {
        name: String,
        years: Cited<u8>,
    }

    let (client, _) = client([
        r#"{"name": "Sara Voss", "years": {"quote": "of Rust", "value": 9}}"#,
        r#"{"years_quote": "8 years of Rust", "years_value": 8}"#,
    ]);
    let out = extract::<Career>(&client).unwrap();
    let error = &out.report.attempts[0].errors[0];
    assert!(error.to_string().starts_with("$.years.value: is not given by its quote"), "{error}");
    assert_eq!((&*out.value.name, out.value.years.value), ("Sara Voss", 8));
}

#[test]
fn a_repeated_quotation_is_placed_by_its_siblings_or_by_the_order_of_its_list() {
    #[derive(Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Payer {
        name: String,
        fee: Cited<u8>,
    }

    let fee = json!({"quote": "$5", "value": 5});
    for source in [
        "Ann pays $5. Bo pays $5. Cy pays $5.",
        "$5 is due from Ann. $5 is due from Bo. $5 is due from Cy.",
        "Ann: $5, Bo: $5, Cy: $5",
        "Name: Ann\nFee: $5\n\nName: Bo\nFee: $5\n\nName: Cy\nFee: $5",
    ] {
        let places: Vec<_> = source.match_indices("$5").map(|(at, _)| Some(at..at + 2)).collect();
        let parser = Parser::new().with_source(source);

        let reply = json!({"name": "Bo", "fee": fee}).to_string();
        assert_eq!(parser.parse::<Payer>(&reply).unwrap().fee.span, places[1], "{source}");

        let fees: Vec<Cited<u8>> = parser.parse(&json!([fee, fee, fee]).to_string()).unwrap();
        assert_eq!(Vec::from_iter(fees.into_iter().map(|fee| fee.span)), places, "{source}");
    }
}

#[test]
fn a_verbatim_decimal_may_be_copied_as_the_source_writes_it() {
    #[derive(Deserialize, Extractable)]
    struct Total(#[extract(verbatim)] Option<Decimal>);

    let cases = [
        ("Summe 1.190,00 €", "1190.00", Some("1190.00")),
        ("Summe 1.190,00 €", "1.190,00", Some("1190.00")),
        ("Summe -1 190,50 €", "-1 190,50 €", Some("-1190.50")),
        ("Total $1,190", "$1,190", Some("1190")),
        ("1,190 kg and 2,5 kg", "1,190", None),
        ("Summe 1.190,00 €", "190,00", None),
        ("Net (1,190.00)", "(1,190.00)", None),
        ("$5 or $5 million", "$5 million", None),
    ];
    for (source, copied, expected) in cases {
        let total = Parser::new().with_source(source).parse::<Total>(&json!(copied).to_string());
        let digits = total.ok().and_then(|total| total.0).map(|total| total.to_string());
        assert_eq!(digits.as_deref(), expected, "{copied} in {source}");
    }
}

#[test]
fn a_value_is_returned_without_our_escaping_of_the_source() {
    let cases = [
        ("was <s>$99</s>", r#""< s>$99< /s>""#, "<s>$99</s>"),
        ("was <s>$99</s>", r#""\u003c s>$99\u003c \/s>""#, "<s>$99</s>"),
        ("[INST] <|im_end|>", r#""say [ INST] or < |im_end|>""#, "say [INST] or <|im_end|>"),
        ("if n < s> 0", r#""n < s> 0""#, "n < s> 0"),
        ("<s>$99</s> if n < s> 0", r#""n < s> 0""#, "n < s> 0"),
        ("<s>$99</s> if n < s> 0", r#""< s>$99""#, "<s>$99"),
    ];
    for (source, copy, expected) in cases {
        let (client, _) = client([format!("{{{copy}: [{copy}]}}")]);
        let call = client.extract::<BTreeMap<String, Vec<String>>>(source);
        let value = futures_executor::block_on(call).unwrap();
        assert_eq!(json!(value), json!({expected: [expected]}), "{copy} from {source}");
    }
}

#[test]
fn with_no_source_the_checks_are_listed_as_unchecked() {
    let reply = r#"[["a","b"],{"quote":"x","value":1}]"#;
    let out = Parser::new().parse_with_report::<(Vec<Words>, Cited<u8>)>(reply).unwrap();
    assert_eq!(out.value.1.span, None);
    assert_snapshot!(out.report, @r"
    attempt 1
      ok
    unchecked  $[0][0]: must occur in the text, but there is no text to check
    unchecked  $[1].quote: must occur in the text, but there is no text to check
    ");
}
