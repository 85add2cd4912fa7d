use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use tempfile::TempDir;
use tool_runtime::Toolset;
use tool_runtime::builtin::Bash;

use crate::support::{Told, assert_has, assert_refused, told};

/// Starts jobs in every way that leaves the foreground, and waits until each has written its id.
const JOBS: &str = r#"
    job='echo $$ >>jobs; exec sleep 600'; : >jobs
    sh -c "$job" &
    (nohup sh -c "$job" >/dev/null 2>&1 &)
    (setsid sh -c "$job" &)
    (timeout 600 env -i /bin/sh -c "$job" &)
    env -i setsid /bin/sh -c "$job" &
    until [ "$(wc -l <jobs)" = 5 ]; do sleep 0.01; done"#;

struct Terminal {
    folder: TempDir,
    tools: Toolset,
}

impl Terminal {
    fn new() -> Self {
        Self::with(|bash| bash)
    }

    fn with(change: impl FnOnce(Bash) -> Bash) -> Self {
        let folder = TempDir::new().unwrap();
        Self { tools: change(Bash::new(&folder).unwrap().unattended()).into(), folder }
    }

    async fn run_as(&self, conversation: &str, command: &str) -> Told {
        told(self.tools.call("bash", json!({"command": command})).conversation_id(conversation))
            .await
    }

    async fn run(&self, command: &str) -> Told {
        self.run_as("one", command).await
    }
}

async fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let wait = async {
        while !is_so() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect(what);
}

fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

async fn assert_jobs_end(folder: &Path) {
    let jobs = fs::read_to_string(folder.join("jobs")).unwrap();
    assert!(!jobs.is_empty());
    eventually("a job is still running", || !jobs.lines().any(is_running)).await;
}

#[tokio::test]
async fn a_shell_lasts_for_its_conversation_and_no_other() {
    let terminal = Terminal::new();
    terminal.run("mkdir sub; cd sub; x=1; f() { echo \"$x ${PWD##*/}\"; }").await.unwrap();
    assert_eq!(terminal.run("f").await.unwrap(), "1 sub\n");
    assert_eq!(terminal.run_as("two", "echo \"<$x>\"; ls").await.unwrap(), "<>\nsub\n");

    let alone = || told(terminal.tools.call("bash", json!({"command": "echo \"<$y>\"; y=1"})));
    for _ in 0..2 {
        assert_has(&alone().await.unwrap(), "<>\n[This call is part of no conversation");
    }
}

#[tokio::test]
async fn both_streams_come_in_order_with_the_exit_code() {
    let terminal = Terminal::new();
    let result = terminal.run("echo a; echo b >&2; printf 'http://x/?q=1'; (exit 3)").await;
    assert_eq!(result.unwrap(), "a\nb\nhttp://x/?q=1\n[Exit code 3.]");
    assert_eq!(terminal.run("true").await.unwrap(), "[Exit code 0.]");
    assert_eq!(terminal.run(r"printf '\377雪'").await.unwrap(), "\u{fffd}雪");
}

#[tokio::test]
async fn no_command_wedges_or_loses_the_shell() {
    let terminal = Terminal::new();
    terminal.run("kept=yes").await.unwrap();
    for (command, shown) in [
        ("cat; read line", "[Exit code 1.]"),
        ("echo \"open", "unexpected EOF"),
        ("echo 'open", "unexpected EOF"),
        ("echo $(open", "unexpected EOF"),
        ("echo `open", "unexpected EOF"),
        ("echo ${open", "unexpected EOF"),
        ("x=(open", "unexpected EOF"),
        ("if true; then", "syntax error"),
        ("}", "syntax error"),
        ("cat <<END\nno end", "no end"),
        ("cat <<'END'\n'$a' \\\nEND", "'$a' \\\n"),
        ("echo $((1/0))", "division by 0"),
        ("echo end \\", "end"),
        ("# only a comment", "[Exit code 0.]"),
        ("-x", "command not found"),
        ("exec >log 2>&1 </dev/zero", "[Exit code 0.]"),
        ("sleep 0 & wait; echo waited", "waited"),
        ("echo prompt >/dev/tty", "No such device"),
        ("set -vx; printf() { :; }; eval() { :; }; IFS=0; PATH=", "++ IFS=0"),
    ] {
        assert_has(&terminal.run(command).await.expect(command), shown);
        let after = terminal.run("{ echo $kept; }").await.expect(command);
        assert!(after.ends_with("yes\n"), "after {command:?}: {after}");
    }
    assert_refused(terminal.run("echo \0").await, "NUL");
}

#[tokio::test]
async fn a_command_that_ends_the_shell_is_reported_and_the_next_works() {
    let terminal = Terminal::new();
    for (command, code) in
        [("exit 7", 7), ("set -e; false; echo on", 1), ("exec true", 0), ("kill -9 $$", 137)]
    {
        let result =
            terminal.run(&format!("x=1; echo before; sleep 600 & {command}")).await.unwrap();
        assert!(result.starts_with("before\n"), "{result}");
        assert_has(&result, &format!("[Exit code {code}. The shell has exited."));
        assert_eq!(terminal.run("echo \"<$x>\"").await.unwrap(), "<>\n");
    }
    assert_refused(terminal.run("echo before; kill -9 0").await, "before\n[The shell was killed");
}

#[tokio::test]
async fn a_timeout_returns_the_output_so_far_and_ends_the_whole_pipeline() {
    let terminal = Terminal::new();
    let command = "echo so far; sh -c 'echo $$ >>jobs; exec sleep 600' | \
                   sh -c 'trap \"\" TERM; echo $$ >>jobs; exec cat'";
    let run_out_of_time = async {
        let jobs = || fs::read_to_string(terminal.folder.path().join("jobs")).unwrap_or_default();
        eventually("the pipeline did not start", || jobs().lines().count() == 2).await;
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(120)).await;
        tokio::time::resume();
    };
    let (result, ()) = tokio::join!(terminal.run(command), run_out_of_time);
    assert_refused(result, "so far\n[The command timed out after 120s");
    assert_jobs_end(terminal.folder.path()).await;
    assert_eq!(terminal.run("echo next").await.unwrap(), "next\n");
}

#[tokio::test]
async fn nothing_outlives_a_restart_or_the_toolset() {
    let terminal = Terminal::new();
    terminal.run(&format!("x=1; {JOBS}")).await.unwrap();
    let jobs = fs::read_to_string(terminal.folder.path().join("jobs")).unwrap();
    terminal.run_as("two", "exit").await.unwrap();
    assert!(jobs.lines().all(is_running), "another conversation ended these jobs");

    let restart = terminal.tools.call("bash", json!({"restart": true})).conversation_id("one");
    assert_eq!(told(restart).await.unwrap(), "The shell was restarted.");
    assert_jobs_end(terminal.folder.path()).await;
    assert_eq!(terminal.run(&format!("echo \"<$x>\"; {JOBS}")).await.unwrap(), "<>\n");
    drop(terminal.tools);
    assert_jobs_end(terminal.folder.path()).await;
}

#[tokio::test]
async fn an_abandoned_command_is_ended_and_the_next_is_not_run_blind() {
    let terminal = Terminal::new();
    let (command, ready) =
        (format!("{JOBS}; touch ready; wait"), terminal.folder.path().join("ready"));
    tokio::select! {
        result = terminal.run(&command) => panic!("{result:?}"),
        () = eventually("the jobs did not start", || ready.exists()) => {}
    }
    assert_jobs_end(terminal.folder.path()).await;
    assert_refused(terminal.run("rm ready").await, "Not run: the shell");
    assert_eq!(terminal.run("ls ready").await.unwrap(), "ready\n");
}

#[tokio::test]
async fn an_idle_shell_ends_by_itself() {
    let terminal = Terminal::with(|bash| bash.idle_timeout(Duration::from_millis(1)));
    terminal.run(&format!("{JOBS}; echo $$ >>jobs")).await.unwrap();
    assert_jobs_end(terminal.folder.path()).await;
    assert_refused(terminal.run("true").await, "is gone");
    terminal.run("true").await.unwrap();
}

#[tokio::test]
async fn a_new_shell_displaces_the_longest_idle_but_never_a_busy_one() {
    let terminal = Terminal::with(|bash| bash.max_shells(2));
    for conversation in ["a", "b", "a", "c"] {
        terminal.run_as(conversation, "x+=1").await.unwrap();
    }
    assert_eq!(terminal.run_as("a", "echo $x").await.unwrap(), "11\n");
    assert_refused(terminal.run_as("b", "echo $x").await, "is gone");

    let busy = |conversation| terminal.run_as(conversation, "sleep 600");
    tokio::select! {
        biased;
        result = busy("a") => panic!("{result:?}"),
        result = busy("c") => panic!("{result:?}"),
        result = busy("d") => assert_refused(result, "all 2 shells are busy"),
    }
}

#[tokio::test]
async fn long_output_keeps_both_ends_in_whole_characters() {
    let terminal = Terminal::with(|bash| bash.max_output_bytes(20));
    let result = terminal.run("yes 雪 | head -n 1000000 | tr -d '\\n'").await.unwrap();
    assert_eq!(result, "雪雪雪\n[Output truncated: 2999982 bytes left out.]\n雪雪雪");
}

#[tokio::test]
async fn a_background_job_runs_on_between_commands() {
    let terminal = Terminal::new();
    let job = "{ until [ -e go ]; do sleep 0.01; done; seq 50000; touch done; } &";
    assert_eq!(terminal.run(job).await.unwrap(), "[Exit code 0.]");
    fs::write(terminal.folder.path().join("go"), "").unwrap();
    eventually("the job is stuck", || terminal.folder.path().join("done").exists()).await;
    assert!(terminal.run("echo next").await.unwrap().ends_with("\n50000\nnext\n"));
}

#[tokio::test]
async fn the_apps_variables_stay_out() {
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some(), "run this through Cargo");
    let terminal = Terminal::with(|bash| bash.env("GIVEN", "yes"));
    let result = terminal.run("echo \"<$CARGO_MANIFEST_DIR> $GIVEN $PATH\"").await.unwrap();
    assert_eq!(result, format!("<> yes {}\n", std::env::var("PATH").unwrap()));
}

#[tokio::test]
async fn a_command_needs_approval_by_default() {
    let folder = TempDir::new().unwrap();
    let tools = Toolset::from(Bash::new(&folder).unwrap());
    let touch = || tools.call("bash", json!({"command": "touch ran"}));
    assert_refused(told(touch()).await, "needs approval");
    assert!(!folder.path().join("ran").exists());
    touch().approved().await.unwrap();
    assert!(folder.path().join("ran").exists());
}

#[tokio::test]
async fn a_wrapper_starts_the_shell_and_its_failure_is_shown() {
    let wrapped =
        async |words: &[&str]| Terminal::with(|bash| bash.wrapper(words)).run("echo $W").await;
    assert_eq!(wrapped(&["env", "W=wrapped"]).await.unwrap(), "wrapped\n");
    assert_refused(wrapped(&["no-such-wrapper"]).await, "Cannot start `no-such-wrapper`");
    assert_refused(
        wrapped(&["sh", "-c", "echo no room >&2"]).await,
        "no room\n[The shell was killed, or could not start",
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap, which tests/builtin/system.sh installs"]
async fn the_manuals_bubblewrap_line_confines_the_shell() {
    let manual = include_str!("../../docs/builtin-tools.md");
    let line = manual.split('"').find(|text| text.starts_with("bwrap ")).unwrap();
    let (folder, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(outside.path().join("private"), "").unwrap();
    let project = folder.path().to_str().unwrap();
    let words = line.split_whitespace().filter(|&word| word != "\\");
    let bash = Bash::new(project).unwrap().wrapper(words.chain(["--bind", project, project]));
    let terminal =
        Terminal { tools: bash.env("OUTSIDE", outside.path()).unattended().into(), folder };

    assert_has(&terminal.run("cat $OUTSIDE/private").await.unwrap(), "No such file");
    let networks = terminal.run("grep -o '^ *[a-z0-9]*:' /proc/net/dev").await.unwrap();
    assert!(networks.contains("lo:") && !networks.contains("eth"), "{networks}");

    // Without a sandbox, this is the one kind of job that gets away.
    let job = "(env -i setsid flock held sh -c 'touch ready; sleep 600' &)";
    terminal.run(&format!("{job}; until [ -e ready ]; do sleep 0.01; done")).await.unwrap();
    let held = fs::File::open(terminal.folder.path().join("held")).unwrap();
    assert!(held.try_lock().is_err());
    drop(terminal.tools);
    eventually("the job is still running", || held.try_lock().is_ok()).await;
}
