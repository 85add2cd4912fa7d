//! What a file has besides its bytes.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use rustix::fs::{XattrFlags, getxattr, setxattr};

use crate::support::{Project, assert_refused};

#[tokio::test]
async fn mode_owner_and_attributes_survive_an_edit_and_its_undoing() {
    let project = Project::with("old");
    let path = project.path("a.txt");
    // Only root may give a file away, and not every file system has attributes.
    _ = chown(&path, Some(1234), Some(5678));
    _ = setxattr(&path, "user.origin", b"mail", XattrFlags::empty());
    fs::set_permissions(&path, Permissions::from_mode(0o4750)).unwrap();
    let properties = || {
        let (file, mut origin) = (fs::metadata(&path).unwrap(), [0; 4]);
        _ = getxattr(&path, "user.origin", &mut origin[..]);
        (file.mode(), file.uid(), file.gid(), origin)
    };
    let before = properties();
    project.replace("old", "new").await.unwrap();
    assert_eq!(properties(), before);
    project.create("a.txt", "newer").await.unwrap();
    assert_eq!(properties(), before);
    project.editor.undo().unwrap();
    assert_eq!(properties(), before);
}

#[tokio::test]
async fn a_file_with_hard_links_is_left_alone() {
    let project = Project::with("old");
    fs::hard_link(project.path("a.txt"), project.scratch.path().join("elsewhere")).unwrap();
    project.view("a.txt").await.unwrap();
    assert_refused(project.replace("old", "new").await, "2 hard links");
    assert_refused(project.create("a.txt", "new").await, "2 hard links");
    assert_eq!(project.text(), "old");
}

#[tokio::test]
async fn a_read_only_file_is_left_alone() {
    let project = Project::with("old");
    fs::set_permissions(project.path("a.txt"), Permissions::from_mode(0o444)).unwrap();
    assert_refused(project.replace("old", "new").await, "read-only");
    assert_eq!(project.text(), "old");
}
