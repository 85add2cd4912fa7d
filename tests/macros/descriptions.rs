use tool_runtime::{input, tool, tools};

use crate::{only, schema};

#[test]
fn paragraphs_and_indents_stay() {
    /// First line,
    /// and the second.
    ///
    /// - a list
    ///   - nested: שלום
    #[tool]
    async fn described() {}
    let expected = "First line,\nand the second.\n\n- a list\n  - nested: שלום";
    assert_eq!(only(&tools![described]).description(), expected);
}

#[test]
fn a_block_comment_loses_its_stars() {
    /**
     * First.
     *
     * Second.
     */
    #[tool]
    async fn described() {}
    assert_eq!(only(&tools![described]).description(), "First.\n\nSecond.");
}

#[test]
fn text_from_a_macro_reads_the_same_however_its_file_was_saved() {
    /// Written.
    #[doc = concat!("\u{feff}", "Included.\r\n\r\nMore.\r\n")]
    #[tool]
    async fn described(#[doc = concat!("A ", "city.")] _city: String) {}
    assert_eq!(only(&tools![described]).description(), "Written.\nIncluded.\n\nMore.");
    assert_eq!(schema(&tools![described])["properties"]["city"]["description"], "A city.");
}

#[test]
fn fields_and_variants_are_described() {
    #[input]
    enum Speed {
        /// Within a day.
        Fast,
        /// Within a week.
        Slow,
    }
    #[input]
    struct Parcel {
        /// How soon.
        _speed: Speed,
    }
    /// Ship it.
    #[tool]
    async fn ship(#[arg(undocumented)] _parcel: Parcel) {}
    let tools = tools![ship];
    let schema = only(&tools).schema().json();
    let texts = ["How soon.", "Within a day.", "Within a week."];
    assert!(texts.iter().all(|text| schema.contains(text)), "{schema}");
}
