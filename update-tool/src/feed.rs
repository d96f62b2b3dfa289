//! What a RUN line hands to FileCheck.

/// One FileCheck call of a RUN line, with the commands that make its input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feed {
    /// The line of the test on which the RUN line starts, counted from 1.
    pub line: usize,
    /// The argv of each stage before FileCheck, in order.
    pub producers: Vec<Vec<String>>,
    /// FileCheck's arguments, without the program's name.
    pub filecheck: Vec<String>,
    /// FileCheck's prefixes in the order given, `CHECK` by default.
    pub prefixes: Vec<String>,
    /// A stage sends its stderr along, as with `2>&1`.
    pub reads_stderr: bool,
}

impl Feed {
    /// Whether FileCheck gets what a pass such as `print<domtree>` writes to stderr.
    pub(crate) fn reads_analysis(&self) -> bool {
        let command = self.command();
        let lists = ["passes", "p", "run-pass"].into_iter().filter_map(|it| command.value(it));
        let mut passes = lists.flat_map(|list| list.split([',', '(']));
        self.reads_stderr && passes.any(|it| it.starts_with("print<") || it.starts_with("print-"))
    }

    /// The stage whose text FileCheck reads: the compiler if only filters follow it, or the last.
    pub(crate) fn command(&self) -> Command<'_> {
        let stages = self.producers.iter().rev().map(|argv| Command::new(argv));
        let last = stages.clone().next().unwrap_or(Command(&[]));
        let mut filtered = stages.take_while(|stage| !prints_another_format(stage.tool()));
        filtered.find(|stage| matches!(stage.tool(), "llc" | "opt")).unwrap_or(last)
    }
}

/// As `llvm-objdump` does. Any other program after a compiler is taken for a filter like `grep`.
fn prints_another_format(tool: &str) -> bool {
    let is_binary_tool = tool.starts_with("llvm-") || tool.starts_with("spirv-") || tool == "not";
    is_binary_tool && !matches!(tool, "llvm-dis" | "llvm-cxxfilt")
}

/// The argv of a tool that takes LLVM's style of options.
#[derive(Clone, Copy)]
pub(crate) struct Command<'a>(&'a [String]);

impl<'a> Command<'a> {
    /// Looks through `env NAME=VALUE`.
    fn new(argv: &'a [String]) -> Self {
        let wrapper = |word: &&String| *word == "env" || word.contains('=');
        Self(&argv[argv.iter().take_while(wrapper).count()..])
    }

    /// The program's name, without its folder or a version as in `llc-22`.
    pub fn tool(self) -> &'a str {
        let path = self.0.first().map_or("", String::as_str);
        let name = path.rsplit('/').next().unwrap_or(path);
        match name.rsplit_once('-') {
            Some((tool, version)) if version.parse::<u32>().is_ok() => tool,
            _ => name,
        }
    }

    /// The value of `-name=value` or `-name value`, with one dash or two.
    pub fn value(self, name: &str) -> Option<&'a str> {
        self.0.iter().enumerate().find_map(|(at, word)| {
            let rest = word.strip_prefix('-')?.trim_start_matches('-');
            match rest.strip_prefix(name)? {
                "" => Some(self.0.get(at + 1).map_or("", String::as_str)),
                rest => rest.strip_prefix('='),
            }
        })
    }

    pub fn has_any(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.value(name).is_some())
    }
}
