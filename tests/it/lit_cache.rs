//! A remembered lit configuration is the one that evaluating it again would give.

use crate::support::Project;

/// A suite whose only test fails once the Python expression `condition` holds.
fn suite(imports: &str, condition: &str) -> Project {
    let project = Project::new();
    let config = format!(
        r#"import os, lit.formats, {imports}
here = os.path.dirname(__file__)
with open(here + "/../evaluations", "a") as log: log.write("x")
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
if {condition}: config.available_features.add("on")
"#
    );
    project.write("s/lit.cfg.py", config).write("s/a.test", "REQUIRES: on\nRUN: false");
    project.write("s/plugins/keep", "").write("word", "no").script("s/probe", "cat word");
    project
}

#[track_caller]
fn assert_noticed(imports: &str, condition: &str, change: impl Fn(&Project)) -> String {
    let project = suite(imports, condition);
    for _ in 0..2 {
        project.atomcheck("run s").exits(0).says("(unsupported: it requires on): s/a.test");
    }
    let evaluations = project.read("evaluations");
    change(&project);
    project.atomcheck("run s").exits(1);
    evaluations
}

#[test]
fn a_new_file_in_a_listed_folder_is_noticed() {
    for condition in [
        "glob.glob(here + '/plugins/*.so')",
        "os.remove(tempfile.mkstemp()[1]) or os.path.exists(here + '/plugins/a.so')",
        "len(os.listdir(here + '/plugins')) > 1",
        "os.access(here + '/plugins/a.so', os.R_OK)",
    ] {
        let add_plugin = |project: &Project| _ = project.write("s/plugins/a.so", "");
        assert_eq!(assert_noticed("glob, tempfile", condition, add_plugin), "x", "{condition}");
    }
}

#[test]
fn a_program_is_asked_again() {
    let say_yes = |project: &Project| _ = project.write("word", "yes");
    for condition in [
        "subprocess.getoutput(here + '/probe') == 'yes'",
        "subprocess.Popen([here + '/probe'], stdout=subprocess.PIPE).stdout.read() == b'yes'",
        "subprocess.run(['cmp', '-s', '-', 'word'], input=b'yes').returncode == 0",
    ] {
        assert_eq!(assert_noticed("subprocess", condition, say_yes), "x", "{condition}");
    }
}

#[test]
fn what_cannot_be_tracked_is_evaluated_every_time() {
    let say_yes = |project: &Project| _ = project.write("word", "yes");
    for (imports, condition) in [
        ("sys", "os.system('grep -q yes word') == 0"),
        ("sys", "os.popen('cat word').readline() == 'yes'"),
        ("tempfile", "tempfile.mkdtemp() and open('word').read() == 'yes'"),
        ("datetime", "datetime.date.today().year < 2000 or open('word').read() == 'yes'"),
    ] {
        assert_eq!(assert_noticed(imports, condition, say_yes), "xx", "{condition}");
    }
}

#[test]
fn a_warning_is_shown_in_every_run() {
    let project = suite("sys", "lit_config.warning('no tool X')");
    for _ in 0..2 {
        project.atomcheck("run s").exits(0).says("no tool X");
    }
    assert_eq!(project.read("evaluations"), "x");
}

#[test]
fn a_temporary_folder_that_went_with_lit_is_explained() {
    let make = "config.environment.update(SHARED=tempfile.mkdtemp())";
    let remove = "not atexit.register(shutil.rmtree, config.environment['SHARED'])";
    let warning = "was removed when lit ended";
    suite("tempfile", make).atomcheck("run s").never_says(warning);
    suite("atexit, shutil, tempfile", &format!("{make} or {remove}"))
        .atomcheck("run s")
        .says(warning);
}
