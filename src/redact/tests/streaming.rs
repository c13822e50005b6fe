use super::{MARK, Pattern, Setup, Stream, knowing, run};

/// What shows after the writer has written `text` and paused.
fn shown(setup: &Setup, text: &str) -> String {
    let (mut stream, mut out) = (Stream::new(setup.redactor(), false), Vec::new());
    stream.push(text.as_bytes(), &mut out);
    stream.pause(&mut out);
    String::from_utf8(out).unwrap()
}

fn matching(expression: &str) -> Setup {
    Setup {
        patterns: vec![Pattern::new(expression).unwrap()],
        ..Default::default()
    }
}

#[test]
fn a_pause_releases_all_but_the_start_of_a_secret() {
    let setup = knowing("kestrel-Wq7").and("b", "value: x\nother: y");
    for text in [
        "  \x1b[1mEnter a value:\x1b[0m \x1b[0m",
        "tick\n",
        "working",
        "50%",
        "Password: ",
        "done...",
        "kes ",
    ] {
        assert_eq!(shown(&setup, text), text);
    }
    assert_eq!(shown(&setup, "got kestr"), "got ");
    assert_eq!(shown(&setup, "got kestr\n"), "got ");
    assert_eq!(shown(&setup, "got a2VzdHJl"), "got ");
}

#[test]
fn flowing_text_is_released_in_whole_lines() {
    let setup = knowing("kestrel-Wq7");
    let text = "acme_app.web: Creating...\n".repeat(400);
    let mut stream = Stream::new(setup.redactor(), false);
    let mut out = Vec::new();
    for read in text.as_bytes().chunks(700) {
        stream.push(read, &mut out);
        assert!(out.is_empty() || out.ends_with(b"\n"), "{}", out.len());
    }
    assert!(!out.is_empty());
}

#[test]
fn a_pattern_is_right_across_reads() {
    matching(r"tok_\d{4}").masks_slowly("a «tok_1234»5 tok_12 b");
    matching(r"^id-\w+$").masks_slowly("«id-abc»\nx id-abc\nid-abc d\n«id-é»");
    matching(r"(?s)BEGIN.*?END").masks_slowly("a «BEGIN b»\n«c END» d");
    matching(r"\bpin\d+\b").masks_slowly("é «pin12» pin12x");
    assert_eq!(
        shown(&matching(r"tok_\d{4}"), "tok_1234\nok"),
        format!("{MARK}\nok")
    );
}

/// The most that the stream holds back at any time, and its output.
fn held_and_masked(setup: &Setup, text: &[u8]) -> (usize, Vec<u8>) {
    let (mut stream, mut out, mut most) = (Stream::new(setup.redactor(), false), Vec::new(), 0);
    for read in text.chunks(50_000) {
        stream.push(read, &mut out);
        most = most.max(stream.buffered());
    }
    stream.finish(&mut out);
    (most, out)
}

#[test]
fn endless_input_is_held_in_bounded_memory() {
    let setup = knowing(format!("{}b", "a".repeat(5000))).and("b", "kestrel-Wq7");
    for (start, unit) in [
        ("", "a"),
        ("", "\\"),
        ("", "\x1b[0m"),
        ("", " "),
        ("", "QUJD"),
        ("", "[\n"),
        ("{\"a\":\"", "x"),
        ("{\"a\":", "["),
        ("a = <<EOT\n", "b: c\n"),
        ("", "password "),
        ("", "a://"),
    ] {
        let text = format!("{start}{}", unit.repeat(1_000_000 / unit.len()));
        let (most, out) = held_and_masked(&setup, text.as_bytes());
        assert!(most < 300_000, "{unit:?}: {most}");
        assert!(out == text.as_bytes(), "{unit:?}");
    }
}

#[test]
fn a_repetitive_secret_is_found_at_the_end_of_a_longer_run() {
    let (_, out) = held_and_masked(
        &knowing(format!("{}b", "a".repeat(5000))),
        format!("{}b.", "a".repeat(305_000)).as_bytes(),
    );
    assert!(out == format!("{}{MARK}.", "a".repeat(300_000)).as_bytes());
}

#[test]
fn a_megabyte_secret_is_one_replacement() {
    let mut dice = fastrand::Rng::with_seed(1);
    for secret in [
        (0..1_000_000).map(|_| dice.alphanumeric()).collect(),
        "no pieces here ".repeat(70_000) + "end",
    ] {
        let text = format!("a {secret} b");
        assert_eq!(
            run(
                &knowing(secret).redactor(),
                text.as_bytes().chunks(4096),
                false
            ),
            format!("a {MARK} b")
        );
    }
}

#[test]
fn what_stays_undecided_for_too_long_is_masked() {
    let text = format!("password=\"{}", "x".repeat(12_000_000));
    let (most, out) = held_and_masked(&Setup::default(), text.as_bytes());
    assert!(most < 10_000_000, "{most}");
    assert!(out.len() < 100, "{}", out.len());
}

#[test]
fn text_in_bulk_is_masked_by_the_detectors_of_both_threads() {
    let lines = "a «Zp6-coded-Mink» b\npassword = \"«unknown-9»\"\nauth:\n  token: «unknown-8»\n";
    knowing("Zp6-coded-Mink").masks(&lines.repeat(4000));
}
