//! The HTML page, in a real browser. One test drives it all, since starting Chromium costs the most.

use super::browser::Browser;
use super::{ACQUIRE, committed, function, run_line};
use crate::support::Project;

const PREFIXES: [&str; 4] = ["GFX1250", "GFX12-CU", "GFX9", "IDLE"];
const LONG_NAME: &str =
    "a_function_with_a_name_so_long_that_it_needs_more_than_one_line_in_a_narrow_window_0";

/// Each function but `still` loses its invalidate at the end of a long block, under all but `IDLE`.
fn project() -> Project {
    let padding = "s_nop 0; ".repeat(60);
    let old = format!("{padding}{ACQUIRE}");
    let gained: String = (1..9).map(|number| format!("s_sleep {number}; ")).collect();
    let new = gained + &old.replace("buffer_inv sc1; ", "");
    let runs: String = PREFIXES
        .iter()
        .map(|it| run_line("gfx942", it).replace(" <", &format!(" -o={it} <")))
        .collect();
    let with = |name, block| {
        function(name, &PREFIXES.map(|it| (it, if it == "IDLE" { &*old } else { block })))
    };
    let test = |block| {
        runs.clone() + &with("first", block) + &with(LONG_NAME, block) + &with("still", &old)
    };
    let gone = with("gone", &old).replace("fence acquire", "fence release");
    let project = committed(&[("t.ll", &(test(&old) + &gone))]);
    project.write("t.ll", test(&new).replacen("fence acquire", "fence seq_cst", 1));
    project
}

fn page(project: &Project, name: &str, args: &str) -> String {
    project.write(name, project.atomcheck(&format!("diff --format html {args}")).exits(0).stdout);
    format!("file://{}", project.path(name).display())
}

/// The function and the prefix that are shown.
fn place(browser: &mut Browser) -> String {
    format!("{} {}", browser.text("#block h2"), browser.text("#where b"))
}

#[test]
fn the_page_works_in_a_browser() {
    let project = project();
    let url = page(&project, "diff.html", "t.ll");
    let browser = &mut Browser::start(&project);
    browser.resize(1280, 800);
    for check in [what_it_says, links_and_back, keyboard, filters, sizes_and_matrix, windows] {
        browser.open(&url);
        check(browser);
    }
    browser.open(&page(&project, "between.html", "--between IDLE GFX9 t.ll"));
    assert_eq!(browser.text("#code thead").trim(), "IDLE\tGFX9");
    assert_eq!(place(browser), "first IDLE → GFX9");
}

fn what_it_says(browser: &mut Browser) {
    assert!(browser.text("#changes a.weaker").ends_with("6 blocks · GFX1250 GFX12-CU GFX9"));
    assert!(browser.text("#map").contains(LONG_NAME));
    assert!(browser.text("#code").contains("input was edited too"));
    assert!(!browser.text("#code").contains("gained s_sleep 8"));
    browser.click("#code summary");
    assert!(browser.text("#code").contains("gained s_sleep 8"));

    browser.click("#changes a.weaker");
    assert!(!browser.text("#map").contains("IDLE"));
    browser.click("#changes a.coverage");
    assert!(browser.text("#where").contains("t.ll (was at line "));
}

fn links_and_back(browser: &mut Browser) {
    browser.click("#map tbody tr:nth-child(2) td:nth-child(3) a");
    let chosen = format!("{LONG_NAME} GFX12-CU");
    assert_eq!(place(browser), chosen);
    browser.type_into("#function", "first");
    browser.click("#ordering");
    assert_eq!(place(browser), "first GFX1250");
    let filtered = browser.evaluate("location.href");

    browser.evaluate("history.go(-2)");
    browser.expect("document.getElementById('function').value === ''");
    browser.expect("!document.getElementById('ordering').checked");
    assert_eq!(place(browser), chosen);
    let link = browser.evaluate("document.querySelector('#map tbody td:nth-child(4) a').href");
    browser.open(link.as_str().unwrap());
    assert_eq!(place(browser), "first GFX9");
    browser.open(filtered.as_str().unwrap());
    assert!(browser.text("#block").contains("1 of 3 blocks"));
    browser.expect("document.getElementById('ordering').checked");
}

fn keyboard(browser: &mut Browser) {
    for key in ["j", "j", "k", "Ctrl+j"] {
        browser.press(key);
    }
    assert_eq!(place(browser), "first GFX12-CU");

    browser.evaluate("document.querySelector('#map summary').focus()");
    for key in ["Tab", "ArrowRight", "ArrowDown"] {
        browser.press(key);
    }
    assert_eq!(place(browser), format!("{LONG_NAME} GFX9"));
    browser.expect("document.activeElement.matches('#map .chosen')");
    for control in ["#previous", "#changes a.weaker", "#view-sizes"] {
        browser.evaluate(&format!("document.querySelector({control:?}).focus()"));
        let before = browser.evaluate("location.hash");
        browser.press("Enter");
        assert_ne!(browser.evaluate("location.hash"), before);
        browser.expect(&format!("document.activeElement.matches({control:?})"));
    }
}

fn filters(browser: &mut Browser) {
    browser.type_into("#prefix", "GFX12");
    assert_eq!(place(browser), "first GFX12-CU");
    browser.press("j");
    assert!(browser.text("#block").contains("No prefix of the changed tests matches “GFX12j”"));
    browser.type_into("#prefix", "GFX12");
    browser.click("#next");
    browser.type_into("#prefix", "*");
    assert_eq!(place(browser), format!("{LONG_NAME} GFX12-CU"));

    browser.type_into("#function", "still");
    assert!(browser.text("#block").contains("still did not change"));
    browser.type_into("#function", "stil1");
    assert!(browser.text("#block").contains("No function or file"));
}

fn sizes_and_matrix(browser: &mut Browser) {
    browser.click("#view-matrix");
    assert!(browser.text("#matrix").contains("GFX1250 = GFX12-CU = GFX9"));
    browser.click("#view-sizes");
    assert!(browser.text("#sizes").contains("+14\t2\t0\tGFX9"));
    browser.click("#sizes a");
    assert_eq!(place(browser), format!("{LONG_NAME} GFX1250"));
    assert!(browser.text("#code").contains("64 → 71 instructions"));
}

/// At each step, the place and the changed line are both to be seen, and nothing is too wide.
fn windows(browser: &mut Browser) {
    let is_seen = "(selector) => {
        const node = document.querySelector(selector), box = node.getBoundingClientRect();
        return node.contains(document.elementFromPoint(box.x + 8, box.y + 6));
    }";
    for (width, height) in [(1280, 800), (900, 700), (500, 800)] {
        browser.resize(width, height);
        for _ in 0..10 {
            browser.press("j");
            browser.evaluate("document.getElementById('block').scrollIntoView()");
            browser.expect(&format!("['#block h2', '#where', '#code .focus'].every({is_seen})"));
        }
        browser.expect("document.documentElement.scrollWidth <= innerWidth");
    }
}
