//! The key under which a job's entry is stored. What the key does not hold, the entry's record does.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;

use super::RULES;
use super::roots::Roots;
use super::source::{Source, SourceFiles};
use crate::engine::contents::{Content, Contents};
use crate::engine::decision::{NotCached, Unrecordable};
use crate::engine::digest::{Digest, digest_of};
use crate::engine::job::{Job, Stdin, TEST_VARIABLE};
use crate::engine::stamp::Stamp;
use crate::engine::tool::Tool;

/// No filter sees a tool ask the processor what it is. An argument with one of these makes it do so.
const PROCESSOR_WORDS: &[&str] = &["native", "host", "-version"];

/// Whether we are root, and the mask for new files.
static USER: LazyLock<(bool, Option<String>)> = LazyLock::new(|| {
    (rustix::process::geteuid().is_root(), lines_of("/proc/self/status", &["Umask"]).pop())
});
static PROCESSOR: LazyLock<Vec<String>> =
    LazyLock::new(|| lines_of("/proc/cpuinfo", &["vendor_id", "cpu family", "model", "flags"]));

pub struct Key {
    /// The same for every build of the tool.
    pub program: Digest,
    pub build: Digest,
    /// The environment and the user.
    pub setting: Digest,
    /// The arguments, the working folder and the inputs, except for `source`.
    command: Digest,
    /// The input whose comments may not matter.
    pub source: Option<Source>,
    stdin_file: Option<Stamp>,
}

impl Key {
    pub fn of(
        job: &Job<'_>,
        tool: &Tool,
        roots: &Roots,
        contents: &Contents,
        sources: &SourceFiles,
    ) -> Result<Self, NotCached> {
        if let Some(path) = job.argv.iter().skip(1).map(Path::new).find(|it| is_kernel_file(it)) {
            return Err(Unrecordable::Path(path.into()).into());
        }
        let source = sources.of(job, tool)?;
        let named_source = source.as_ref().and_then(|source| source.named.as_deref());
        let stdin_file = stdin_stamp(job);
        let stdin = match job.stdin {
            _ if source.is_some() && named_source.is_none() => None,
            Stdin::Nothing => None,
            Stdin::Bytes(bytes) => Some(blake3::hash(bytes)),
            Stdin::File(path) => {
                let content = content_at(&job.cwd.join(path), contents);
                Some(digest_of(&content.ok_or(NotCached::UnreadableInput)?))
            }
        };
        // The record would notice that an operand has changed. With them in the key, there is also an
        // entry for each version, as on two branches, or where a test uses one `%t` many times.
        let operands: Vec<_> = operands(job)
            .filter(|path| Some(&**path) != named_source)
            .map(|path| content_at(&path, contents))
            .collect();
        let folder = names_relative_file(job).then(|| roots.without(job.cwd.as_os_str()));
        let argv: Vec<_> = job.argv.iter().map(|argument| roots.without(argument)).collect();
        let program = [&job.program.path, &tool.real_path].map(|it| roots.without(it.as_os_str()));
        let processor = may_ask_processor(job).then(|| &*PROCESSOR);
        let streams = (std::mem::discriminant(&job.stdin), stdin, job.merge_stderr);

        Ok(Self {
            program: digest_of(&program),
            build: tool.content_digest(contents).ok_or(NotCached::ChangedWhileRunning)?,
            setting: digest_of(&(variables(job, roots), &*USER)),
            command: digest_of(&(program, argv, folder, streams, operands, processor, job.start)),
            source,
            stdin_file,
        })
    }

    /// Whether the inputs that the record does not cover are as they were.
    pub fn is_current(&self, job: &Job<'_>, tool: &Tool, sources: &SourceFiles) -> bool {
        let is_in_memory = matches!(job.stdin, Stdin::Bytes([_, ..]));
        tool.is_current()
            && stdin_stamp(job) == self.stdin_file
            && (is_in_memory || sources.of(job, tool).is_ok_and(|now| now == self.source))
    }

    pub fn exact(&self) -> Digest {
        self.exact_under(self.build)
    }

    pub fn commentless(&self) -> Option<Digest> {
        self.commentless_under(self.build)
    }

    /// The keys that the job's entry may have had with another build of its tool.
    pub fn all_under(&self, build: Digest) -> impl Iterator<Item = Digest> {
        self.commentless_under(build).into_iter().chain([self.exact_under(build)])
    }

    fn exact_under(&self, build: Digest) -> Digest {
        self.with_source(build, ("whole", self.source.as_ref().map(|source| source.whole)))
    }

    fn commentless_under(&self, build: Digest) -> Option<Digest> {
        Some(self.with_source(build, ("code", Some(self.source.as_ref()?.code?))))
    }

    fn with_source(&self, build: Digest, source: (&str, Option<Digest>)) -> Digest {
        digest_of(&(RULES, build, self.setting, self.command, source))
    }
}

/// Our own `TMPDIR` is left out: it differs from run to run, and the record shows if a job uses it.
fn variables<'a>(job: &Job<'a>, roots: &Roots) -> Vec<(&'a OsStr, Vec<u8>)> {
    let keyed = job.env.iter().filter(|(name, _)| name != "TMPDIR" || job.scratch().is_none());
    let mut variables: Vec<_> =
        keyed.map(|(name, value)| (&**name, portable_value(name, value, roots))).collect();
    // So its absence needs a mark, which no value can equal.
    variables.extend(job.variable("TMPDIR").is_none().then(|| ("TMPDIR".as_ref(), vec![0])));
    variables.sort_unstable();
    variables
}

/// A suite may be named after its folder, which differs in another checkout.
fn portable_value(name: &OsStr, value: &OsStr, roots: &Roots) -> Vec<u8> {
    match value.as_bytes().split_once_str(" :: ") {
        Some((_suite, path)) if name == TEST_VARIABLE => path.into(),
        _ => roots.without(value),
    }
}

fn is_kernel_file(path: &Path) -> bool {
    (path.starts_with("/proc") || path.starts_with("/sys")) && !path.starts_with("/proc/self/fd")
}

fn stdin_stamp(job: &Job<'_>) -> Option<Stamp> {
    let Stdin::File(path) = job.stdin else { return None };
    Stamp::of(&job.cwd.join(path)).ok()
}

/// The arguments that may be input files.
fn operands(job: &Job<'_>) -> impl Iterator<Item = PathBuf> {
    let arguments = job.argv.windows(2).filter(|pair| pair[0] != "-o").map(|pair| &pair[1]);
    arguments
        .filter(|argument| !argument.as_bytes().starts_with(b"-"))
        .map(|argument| job.cwd.join(argument))
        // `/dev/stdin` would be ours.
        .filter(|path| !path.starts_with("/proc") && path.parent() != Some("/dev".as_ref()))
        .filter(|path| !path.starts_with("/dev/fd"))
}

/// Then many tests may have the same command, such as `ld.lld a.o`, each in its own folder.
fn names_relative_file(job: &Job<'_>) -> bool {
    job.argv.windows(2).any(|pair| {
        !matches!(pair[1].as_bytes(), [b'-' | b'/', ..])
            && (pair[0] == "-o" || job.cwd.join(&pair[1]).is_file())
    })
}

fn content_at(path: &Path, contents: &Contents) -> Option<Content> {
    contents.of_input(path, &path.metadata().ok().filter(|file| file.is_file())?).ok()
}

fn may_ask_processor(job: &Job<'_>) -> bool {
    let arguments = || job.argv.iter().skip(1).map(|argument| argument.as_bytes());
    let name = job.program.path.file_name().map_or(&[][..], OsStr::as_bytes);
    let defaults_to_host = name.starts_with(b"llvm-mca") || name.starts_with(b"llvm-exegesis");
    let mut settings = arguments().filter(|argument| !argument.starts_with(b"/"));
    settings.any(|argument| PROCESSOR_WORDS.iter().any(|word| argument.contains_str(word)))
        || (defaults_to_host && !arguments().any(|argument| argument.contains_str("mcpu")))
}

/// The lines of a file's first paragraph that start with one of `names`.
fn lines_of(path: &str, names: &[&str]) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let paragraph = text.lines().take_while(|line| !line.is_empty());
    paragraph
        .filter(|line| names.iter().any(|name| line.starts_with(name)))
        .map(Into::into)
        .collect()
}
