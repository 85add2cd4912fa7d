use serde_json::json;

use crate::support::{Project, assert_has, assert_refused};

#[tokio::test]
async fn lines_are_numbered_from_one() {
    let project = Project::with("one\n\nthree");
    assert_eq!(project.view("a.txt").await.unwrap(), "     1\tone\n     2\t\n     3\tthree\n");
    project.write("empty", "");
    assert_eq!(project.view("empty").await.unwrap(), "[The file is empty.]");
    assert_refused(project.view("b.txt").await, "`b.txt`: it does not exist");
}

#[tokio::test]
async fn a_range_is_inclusive_and_must_start_inside_the_file() {
    let project = Project::with("a\nb\nc\n");
    let view =
        |range| project.call(json!({"command": "view", "path": "a.txt", "view_range": range}));
    assert_eq!(view([2, 2]).await.unwrap(), "     2\tb\n");
    for to_the_end in [[2, -1], [2, 3], [2, i64::MAX]] {
        assert_eq!(view(to_the_end).await.unwrap(), "     2\tb\n     3\tc\n");
    }
    for wrong in [[0, 2], [4, -1], [3, 2], [1, -2], [i64::MIN, 1]] {
        assert_refused(view(wrong).await, "from 1 to 3");
    }
}

#[tokio::test]
async fn a_long_view_stops_at_a_line_and_says_how_to_go_on() {
    let project = Project::with("雪雪\n".repeat(5)).configured(|editor| editor.max_characters(25));
    assert_eq!(
        project.view("a.txt").await.unwrap(),
        "     1\t雪雪\n     2\t雪雪\n[Truncated; the file has 5 lines. Go on with `view_range` [3, -1].]\n"
    );
}

#[tokio::test]
async fn the_default_view_fits_in_a_result_with_its_note() {
    for text in ["雪".repeat(200_000), "雪雪雪\n".repeat(50_000)] {
        let view = Project::with(text).view("a.txt").await.unwrap();
        assert!((89_000..91_000).contains(&view.len()), "{}", view.len());
        assert_has(view.lines().last().unwrap(), "[Truncated; the file has");
    }
}

#[tokio::test]
async fn a_folder_is_listed_two_levels_deep() {
    let project = Project::with("four");
    for name in ["src/lib.rs", "src/deep/unseen.rs", ".git/unseen", "node_modules/unseen"] {
        project.write(name, "");
    }
    assert_eq!(
        project.view(".").await.unwrap(),
        "The folder `.`, two levels deep:\n.git/\na.txt (4 bytes)\nnode_modules/\nsrc/\nsrc/deep/\n\
         src/lib.rs (0 bytes)\n"
    );
    assert_has(&project.view("src/").await.unwrap(), "\nsrc/deep/unseen.rs");
}

#[tokio::test]
async fn a_crowded_folder_does_not_hide_its_neighbours() {
    let project = Project::new().configured(|editor| editor.max_characters(100));
    (0..60).for_each(|n| project.write(&format!("crowded/{n}"), ""));
    project.write("last", "");
    let view = project.view(".").await.unwrap();
    assert_has(&view, "\nlast (0 bytes)\n[Truncated");
}

#[tokio::test]
async fn binary_and_huge_files_are_refused_with_the_cause() {
    let project = Project::with(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    assert_refused(project.view("a.txt").await, "binary");
    assert_refused(project.replace("PNG", "GIF").await, "binary");
    assert_refused(project.create("a.txt", "text").await, "binary");

    std::fs::File::create(project.path("a.txt")).unwrap().set_len(64_000_001).unwrap();
    assert_refused(project.view("a.txt").await, "64000001 bytes, and the limit is 64000000");
    assert_refused(project.insert(0, "x").await, "too large");

    let project = Project::with("12345").configured(|editor| editor.max_file_bytes(5));
    assert_refused(project.replace("5", "56").await, "would have 6 bytes");
}
