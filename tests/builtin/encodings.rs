//! Files as people save them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Project, assert_has, assert_refused};

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Utf8,
    Bom,
    Utf16Le,
    Utf16Be,
}

const ENCODINGS: [Encoding; 4] =
    [Encoding::Utf8, Encoding::Bom, Encoding::Utf16Le, Encoding::Utf16Be];

impl Encoding {
    fn save(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Bom => marked.into(),
            Self::Utf16Le => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[tokio::test]
async fn every_encoding_and_line_ending_reads_alike_and_survives() {
    for (encoding, ending) in ENCODINGS.iter().flat_map(|e| ["\n", "\r\n", "\r"].map(|n| (e, n))) {
        let saved = |text: &str| encoding.save(&text.replace('\n', ending));
        let project = Project::with(saved("é\ntwo\nthree\n😀"));
        let view = project.view("a.txt").await.unwrap();
        assert_eq!(view, "     1\té\n     2\ttwo\n     3\tthree\n     4\t😀\n");

        project.replace("two\nthree\n", "2\n雪\n3\n").await.unwrap();
        project.insert(0, "top").await.unwrap();
        project.insert(6, "end").await.unwrap();
        assert_eq!(project.bytes(), saved("top\né\n2\n雪\n3\n😀\nend"), "{encoding:?} {ending:?}");

        project.create("a.txt", "all\nnew\n").await.unwrap();
        assert_eq!(project.bytes(), saved("all\nnew\n"), "{encoding:?} {ending:?}");
    }
}

#[tokio::test]
async fn a_model_may_spell_out_carriage_returns() {
    let project = Project::with("a\r\nb\r\nc\r\n");
    project.replace("a\r\nb", "x\r\ny").await.unwrap();
    assert_eq!(project.text(), "x\r\ny\r\nc\r\n");

    let project = Project::with("echo\n");
    project.create("a.txt", "echo\r\n").await.unwrap();
    assert_eq!(project.text(), "echo\r\n");
}

#[tokio::test]
async fn lines_quoted_as_context_keep_their_own_endings() {
    let project = Project::with("a\r\nb\nc\r\nd\n");
    project.replace("a\nb\nc\nd\n", "a\nb\nc1\nc2\nd\n").await.unwrap();
    assert_eq!(project.text(), "a\r\nb\nc1\r\nc2\r\nd\n");
    project.replace("a\nb\nc1", "A\nb\nC1").await.unwrap();
    assert_eq!(project.text(), "A\r\nb\nC1\r\nc2\r\nd\n");
}

#[tokio::test]
async fn bytes_of_a_legacy_encoding_survive() {
    let saved = |word: &str| {
        [format!("one\n{word}\n{}", "\n".repeat(37)).as_bytes(), b"caf\xE9\n"].concat()
    };
    let project = Project::with(saved("two"));
    assert_has(&project.view("a.txt").await.unwrap(), "    40\tcaf\\xE9\n[The file is not UTF-8");
    project.replace("two", "deux").await.unwrap();
    assert_refused(project.replace("deux", "déjà").await, "only ASCII");
    assert_refused(project.replace("café", "tea").await, "not UTF-8");
    assert_refused(project.create("a.txt", "caf\\xE9\n").await, "lose its encoding");
    assert_eq!(project.bytes(), saved("deux"));
}

#[tokio::test]
async fn half_a_shift_jis_character_is_never_replaced() {
    let project = Project::with(b"\x95\\n");
    assert_refused(project.replace("\\n", "-").await, "cut a character");
}

#[tokio::test]
async fn what_cannot_be_read_for_sure_is_refused_with_the_cause() {
    for (bytes, cause) in [
        (&b"a\0b\0"[..], "UTF-16 with no byte order mark"),
        (b"\xFF\xFE\0\0a\0\0\0", "UTF-32"),
        (b"\xFF\xFEa\0b", "not valid UTF-16"),
        (b"\xFF\xFEa\0\0\xD8", "not valid UTF-16"),
    ] {
        let project = Project::with(bytes);
        assert_refused(project.replace("a", "b").await, cause);
        assert_eq!(project.bytes(), bytes);
    }
}

fn text() -> impl Strategy<Value = String> {
    "(a|b| |\t|é|è|雪|😀|\n|\r\n){0,12}"
}

fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

/// What an edit put between `before` and `after`, which must both be there byte for byte.
fn between(project: &Project, encoding: Encoding, before: &str, after: &str) -> Vec<u8> {
    let (bytes, mark) = (project.bytes(), encoding.save("").len());
    let rest = bytes.strip_prefix(&encoding.save(before)[..]).expect("the start changed");
    let middle = rest.strip_suffix(&encoding.save(after)[mark..]).expect("the end changed");
    [&bytes[..mark], middle].concat()
}

fn without_returns(bytes: &[u8], encoding: Encoding) -> Vec<u8> {
    let one = encoding.save("\r").split_off(encoding.save("").len());
    bytes.chunks(one.len()).filter(|unit| *unit != one).flatten().copied().collect()
}

proptest! {
    #![proptest_config(Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_replacement_changes_only_what_it_names(
        [before, left, right, after, new] in [text(), text(), text(), text(), text()],
        encoding in prop::sample::select(&ENCODINGS[..]),
    ) {
        let old = format!("{left}#{right}");
        let original = encoding.save(&format!("{before}{old}{after}"));
        let (project, new) = (Project::with(&original), new.replace('\r', ""));
        run(project.replace(&old.replace('\r', ""), &new)).unwrap();

        let written = between(&project, encoding, &before, &after);
        prop_assert_eq!(without_returns(&written, encoding), encoding.save(&new));
        project.editor.undo().unwrap();
        prop_assert_eq!(project.bytes(), original);
    }

    #[test]
    fn an_insertion_changes_no_other_line(
        [before, after, new] in [text(), text(), text()],
        encoding in prop::sample::select(&ENCODINGS[..]),
    ) {
        let (before, new) = (before + "\n", new.replace('\r', "") + "\n");
        let project = Project::with(encoding.save(&format!("{before}{after}")));
        run(project.insert(before.lines().count(), &new)).unwrap();

        let written = between(&project, encoding, &before, &after);
        prop_assert_eq!(without_returns(&written, encoding), encoding.save(&new));
    }
}
