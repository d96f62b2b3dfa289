//! The programs that atomcheck knows something about. Each is a row of one table.

/// What a program's output is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Assembly, or by its options MIR or an object file.
    MachineCode,
    /// Transformed IR, or by its options an analysis.
    Ir,
    /// Its input, in the same or another encoding.
    Unchanged,
    /// Its input, edited as text.
    Edited,
    /// Whether two files differ, or a checksum by which to tell.
    Comparison,
    /// Nothing but a status: it checks its input, or arranges files or the shell's state.
    Status,
    /// Something else, such as a disassembly.
    Other,
}

/// Which files a program touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    /// It reads its operands, and writes only what an option names.
    Operands,
    /// The same, but its first operand is no file.
    LaterOperands,
    /// Given an input file and no `-o`, it writes its output beside that.
    BesideInput,
    /// It creates its operands.
    WritesOperands,
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: &'static str,
    pub output: Output,
    pub files: Files,
    /// What starts a comment in its input, if that is a test's source.
    pub comment: Option<&'static str>,
}

const fn row(name: &'static str, output: Output, files: Files) -> Tool {
    Tool { name, output, files, comment: None }
}

/// LLVM's tools, whose names may have a suffix: `llc-22`, `opt-trunk`. The first row that fits counts.
const LLVM_TOOLS: &[Tool] = &[
    Tool { comment: Some(";"), ..row("llc", Output::MachineCode, Files::BesideInput) },
    Tool { comment: Some(";"), ..row("opt", Output::Ir, Files::Operands) },
    row("FileCheck", Output::Status, Files::Operands),
    Tool { comment: Some("//"), ..row("clang", Output::Other, Files::BesideInput) },
    row("llvm-as", Output::Unchanged, Files::BesideInput),
    row("llvm-cxxfilt", Output::Edited, Files::Unknown),
    row("llvm-diff", Output::Comparison, Files::Unknown),
    row("llvm-dis", Output::Unchanged, Files::BesideInput),
    row("llvm-dwarfdump", Output::Other, Files::Operands),
    row("llvm-link", Output::Other, Files::Operands),
    Tool { comment: Some("//"), ..row("llvm-mc", Output::Other, Files::Operands) },
    Tool { comment: Some("#"), ..row("llvm-mca", Output::Other, Files::Operands) },
    row("llvm-nm", Output::Other, Files::Operands),
    row("llvm-objdump", Output::Other, Files::Operands),
    row("llvm-readelf", Output::Other, Files::Operands),
    row("llvm-readobj", Output::Other, Files::Operands),
    Tool { comment: Some("//"), ..row("mlir-opt", Output::Other, Files::Operands) },
    row("obj2yaml", Output::Other, Files::Operands),
    row("split-file", Output::Status, Files::Unknown),
    row("yaml2obj", Output::Other, Files::Operands),
    row("llvm", Output::Other, Files::Unknown),
    row("spirv", Output::Other, Files::Unknown),
];

const SYSTEM_TOOLS: &[Tool] = &[
    row(":", Output::Status, Files::Unknown),
    row("awk", Output::Edited, Files::Unknown),
    row("cat", Output::Unchanged, Files::Operands),
    row("cd", Output::Status, Files::Unknown),
    row("cksum", Output::Comparison, Files::Unknown),
    row("cmp", Output::Comparison, Files::Unknown),
    row("count", Output::Status, Files::LaterOperands),
    row("cp", Output::Status, Files::Unknown),
    row("diff", Output::Comparison, Files::Operands),
    row("echo", Output::Other, Files::LaterOperands),
    row("export", Output::Status, Files::Unknown),
    row("grep", Output::Edited, Files::LaterOperands),
    row("head", Output::Edited, Files::LaterOperands),
    row("ln", Output::Status, Files::Unknown),
    row("md5sum", Output::Comparison, Files::Unknown),
    row("mkdir", Output::Status, Files::WritesOperands),
    row("mv", Output::Status, Files::Unknown),
    row("popd", Output::Status, Files::Unknown),
    row("pushd", Output::Status, Files::Unknown),
    row("rm", Output::Status, Files::Unknown),
    row("sed", Output::Edited, Files::LaterOperands),
    row("sha1sum", Output::Comparison, Files::Unknown),
    row("sha256sum", Output::Comparison, Files::Unknown),
    row("sort", Output::Edited, Files::Operands),
    row("tail", Output::Edited, Files::LaterOperands),
    row("tee", Output::Unchanged, Files::Unknown),
    row("touch", Output::Status, Files::Unknown),
    row("tr", Output::Edited, Files::Unknown),
    row("uniq", Output::Edited, Files::Operands),
];

impl Tool {
    /// The tool that a program's name or path stands for.
    pub fn named(program: &str) -> Option<&'static Self> {
        let name = program.rsplit('/').next().unwrap_or(program);
        // `opt-viewer.py` is no build of opt.
        let is_variant = |suffix: &str| suffix.starts_with('-') && !suffix.ends_with(".py");
        // Nor is `clang-format` one of clang.
        let is_numbered = |suffix: &str| suffix.chars().all(|it| "+-.0123456789".contains(it));
        let fits = |tool: &&Self| match name.strip_prefix(tool.name) {
            Some(rest) if tool.name == "clang" => is_numbered(rest),
            rest => rest.is_some_and(|rest| rest.is_empty() || is_variant(rest)),
        };
        LLVM_TOOLS.iter().find(fits).or_else(|| SYSTEM_TOOLS.iter().find(|tool| tool.name == name))
    }

    /// Whether it is no part of LLVM.
    pub fn is_system_tool(&self) -> bool {
        SYSTEM_TOOLS.contains(self)
    }

    pub fn is_compiler(&self) -> bool {
        matches!(self.output, Output::MachineCode | Output::Ir)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_have_a_folder_and_a_suffix() {
        let name = |program| Tool::named(program).map(|tool| tool.name);
        assert_eq!(name("/b/llc-trunk"), Some("llc"));
        assert_eq!(name("llvm-mca-22"), Some("llvm-mca"));
        assert_eq!([name("clang++-22"), name("clang-format")], [Some("clang"), None]);
        assert_eq!(name("llvm-objcopy"), Some("llvm"));
        assert_eq!([name("opt-viewer.py"), name("optimize"), name("cat-x")], [None; 3]);
    }
}
