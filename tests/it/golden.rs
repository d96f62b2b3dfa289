
#[test]
fn a_clean_result_is_remembered_only_while_the_digest_and_the_configuration_stay() {
    let project = suite();
    let (digest, config) = (project.read(DIGEST), project.read("suites/atomcheck.toml"));
    project.atomcheck("run").exits(0);
    project.write(DIGEST, format!("{digest}@other\n")).atomcheck("run").exits(1);
    project.write(DIGEST, &digest).atomcheck("run").exits(0);

    project.write("suites/bug.ll", crate::support::WRITE_BACK_BUG).atomcheck("update").exits(0);
    project.atomcheck("run").exits(0);
    project.write("suites/atomcheck.toml", format!("audit = true\n{config}"));
    for _ in 0..2 {
        project.atomcheck("run").exits(1).says("write-back-wait");
    }
}
