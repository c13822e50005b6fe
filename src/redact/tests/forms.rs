use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::json;

use super::{MARK, knowing};

#[test]
fn escapes_are_seen_through() {
    knowing("a<b\"c/d'e${f}%{g} ö😀")
        .masks_slowly(r#"x = "«a<b\"c/d'e${f}%{g} ö😀»" -> null"#)
        .masks_slowly(r#"x "«a\u003cb\"c\/d'e${f}%{g} \u00f6\ud83d\ude00»" y"#)
        .masks_slowly(r#"x \"«a\\u003cb\\\"c/d'e${f}%{g} ö😀»\" y"#)
        .masks_slowly(r#"a.b["«a<b\"c/d'e$${f}%%{g} ö😀»"]: Creating..."#)
        .masks_slowly("x: '«a<b\"c/d''e${f}%{g} ö😀»'")
        .masks_slowly("run '«a<b\"c/d'\\''e${f}%{g} ö😀»' now")
        .masks_slowly("?v=«a%3Cb%22c%2Fd%27e%24%7Bf%7D%25%7Bg%7D+%C3%B6%F0%9F%98%80»&w=1")
        .masks_slowly("<m>«a&lt;b&quot;c/d&#39;e${f}%{g} ö😀»</m>");
}

#[test]
fn quoting_characters_at_the_edges_are_masked_too() {
    knowing("$-lantern'")
        .masks_slowly("a «$-lantern'» b")
        .masks("a '«$-lantern''»' b");
    knowing("\"lantern%").masks_slowly(r#"a = "«\"lantern%»" b"#);
    knowing("lantern\\").masks(r#"a = "«lantern\\»" b"#);
}

#[test]
fn a_secret_after_a_stray_backslash_or_percent_is_found() {
    knowing("newmoon7").masks_slowly(r"C:\«newmoon7» x");
    knowing("41cedar").masks_slowly("100%«41cedar» x");
}

#[test]
fn a_secret_that_holds_an_escape_is_found_raw_and_quoted() {
    knowing(r"elm\n%41oak")
        .masks_slowly(r"«elm\n%41oak» and «elm\\n%41oak» and «elm%5Cn%2541oak» .");
}

#[test]
fn base64_is_found_at_each_alignment_and_inside_base64() {
    let setup = knowing("Zp6?>coded\"~Mink");
    for prefix in ["", "a", "ab"] {
        let inner = format!("{prefix}{}, then more text", json!("Zp6?>coded\"~Mink"));
        for encoded in [
            STANDARD.encode(&inner),
            URL_SAFE_NO_PAD.encode(&inner),
            STANDARD.encode(STANDARD.encode(&inner)),
        ] {
            let masked = setup.mask(&format!("x {encoded} y"));
            let (before, after) = masked.split_once(MARK).unwrap();
            assert!(
                before.len() <= 9 && encoded.ends_with(&after[..after.len() - 2]),
                "{masked}"
            );
            assert!(encoded.len() - after.len() >= 22, "{masked}");
        }
    }
}

#[test]
fn what_is_encoded_too_deeply_to_be_searched_is_masked() {
    let encoded = |text: &str, times| (0..times).fold(text.to_owned(), |s, _| STANDARD.encode(s));
    let setup = knowing("Zp6-coded-Mink");
    let harmless = encoded("nothing to hide", 16);
    assert_eq!(setup.mask(&harmless), harmless);
    for times in [16, 17, 18] {
        let masked = setup.mask(&encoded("Zp6-coded-Mink", times));
        // What is left is the padding of the inner layers.
        assert!(masked.starts_with(MARK), "{times}: {masked}");
    }
}

#[test]
fn short_and_non_ascii_secrets_are_found_in_base64() {
    knowing("k7Qz").masks("x «azdReg==» y");
    knowing("пароль").masks("x «0L/QsNGA0L7Qu9GM» y");
}

#[test]
fn base64_wrapped_over_lines_is_found() {
    knowing("orchard-window-77").masks("  YWFhYWFhYWFhYWFh«b3JjaGFy»\n  «ZC13aW5kb3ctNzc=»\nnext");
}

#[test]
fn hex_and_byte_lists_are_found() {
    knowing("Sx8-by")
        .masks("a «5378382d6279» b")
        .masks("a 0«5378382D6279»00 b")
        .masks("[«83 120 56 45 98 121»]")
        .masks("[]byte{«0x53, 0x78, 0x38,»\n│ «0x2d, 0x62, 0x79»}")
        .masks("«53:78:38:2d:62:79» b")
        .masks(r"b'«\x53\x78\x38\x2d\x62\x79»'");
}

#[test]
fn a_wrapped_secret_keeps_its_gutter_and_colours() {
    knowing("bassoon kelpie vortex")
        .masks_slowly(
            "\x1b[31m│\x1b[0m \x1b[0mfrom «bassoon»\n\x1b[31m│\x1b[0m \x1b[0m«kelpie vortex» now",
        )
        .masks_slowly("from «bassoon»\n«kelpie»\n«vortex» now");
}

#[test]
fn colour_codes_inside_a_secret_are_kept_after_the_replacement() {
    let masked = knowing("Hs5-Bw8-Xe2").mask("a \"Hs5-\x1b[4mBw\x1b[0m8-Xe2\"");
    assert_eq!(masked, format!("a \"{MARK}\x1b[4m\x1b[0m\""));
}

#[test]
fn a_secret_folded_by_yamlencode_is_found() {
    knowing("plum  quince pear").masks("  + \"k\": \"«plum»\n  +   «\\ quince pear»\"\n");
}

#[test]
fn a_secret_split_over_provisioner_lines_is_found() {
    knowing("sunshine")
        .masks_slowly("a.b (local-exec): with «sun»\na.b (local-exec): «shine» done\n");
}

#[test]
fn a_secret_in_a_provisioners_prefix_is_found() {
    knowing("sunshine").masks("a.b[\"«sunshine»\"] (local-exec): done\n");
}

#[test]
fn interleaved_lines_of_two_versions_are_found_down_to_a_short_last_one() {
    knowing("Ua2kfMzr8TqvLw5xNb\nx9\n").and("seed", "Ye9hcPsj3GdmVo6tRi\nQ=\n").masks(
        "~ a = <<-EOT\n  - «Ua2kfMzr8TqvLw5xNb»\n  + «Ye9hcPsj3GdmVo6tRi»\n  - «x9»\n  + «Q=»\nEOT\nb = \"x9\"",
    );
}

#[test]
fn pieces_of_a_generated_secret_are_found() {
    knowing("Zt4mQv8XbNw2LcYr6HdKs9PfGj3TaUe7")
        .masks("[id=x/«Zt4mQv8XbNw2L»...«s9PfGj3TaUe7», 10s]")
        .masks("got «Nw2LcYr6» and xNw2LcYr6 and Nw2Lc");
    knowing("hK2,Rv83-nXq0").masks("key \"«Rv83-nXq0»\" has no value");
}

#[test]
fn overlapping_secrets_become_one_replacement() {
    knowing("left-shared")
        .and("b", "shared-right")
        .masks_slowly("a «left-shared-right» b");
}

#[test]
fn a_secret_is_found_without_its_trailing_newline_and_after_normalisation() {
    knowing("sunshine\r\n").masks("a «sunshine» b");
    knowing("cafe\u{301}-noir").masks("a «caf\u{e9}-noir» b «cafe\u{301}-noir»");
}

#[test]
fn utf16_output_is_masked() {
    let masked = knowing("sunshine").mask("a\0 \0s\0u\0n\0s\0h\0i\0n\0e\0");
    assert_eq!(masked.replace('\0', ""), format!("a {MARK}"));
}

#[test]
fn documents_give_up_their_secrets() {
    let inner = STANDARD.encode("DB_PASS=marigold\nDB_HOST=db.internal\n");
    knowing(format!(
        "env: {inner}\nurl: https://u:pe%40ch@db.internal/x\nsome: k7Pz2mXq9Lw4Rv8T\n"
    ))
    .masks("«marigold» «pe@ch» «pe%40ch» «k7Pz2mXq9Lw4Rv8T» db.internal");
    knowing(json!({"auths": {"r": {"auth": STANDARD.encode("ci:marigold")}}}).to_string())
        .masks("a «marigold» ci");
    knowing("Server=db;Database=shop;Password=marigold").masks("«marigold» shop");
    knowing("#!/bin/sh\nset -e\nexport API_TOKEN=marigold\napt-get update\n")
        .in_the_open("apt-get update")
        .masks("«marigold»\n#!/bin/sh\napt-get update\n");
}

#[test]
fn json_stays_valid() {
    knowing(json!(80417263))
        .and("b", "a\"b,c:d")
        .and("c", r#"{"foo":"SECRET"}"#)
        .masks(r#"{"s":"x «a\"b,c:d»\n","n":"«80417263»","m":1804172634,"v":{"foo":"«SECRET»"}}"#);
    let masked = knowing(json!(80417263)).mask("{\n  \"n\": [80417263, 1]\n}\nn 80417263");
    assert_eq!(
        masked,
        format!("{{\n  \"n\": [\"{MARK}\", 1]\n}}\nn {MARK}")
    );
    knowing("nightjar").masks(r#"{"s":"«\nightjar»"}"#);
}
