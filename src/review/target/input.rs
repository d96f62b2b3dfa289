//! What a function's input asks of the memory model.

use std::cell::OnceCell;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use testfile::expected::Function;

use super::amdgpu;

pub struct Input<'t> {
    /// The lines that ask for ordering.
    pub synchronisation: Vec<&'t [u8]>,
    pub demand: Demand,
    pub(super) source: &'t [u8],
    pub(super) amdgpu: OnceCell<amdgpu::Function<'t>>,
}

/// Which instructions may order memory although they look plain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The function has an atomic or volatile access, a fence or a barrier.
    pub anything: bool,
    pub loads: bool,
    pub stores: bool,
    /// A fence has no instruction of its own, so it may stand before any access.
    pub fences: bool,
    /// It publishes every address space to other waves.
    pub releases: bool,
}

impl<'t> Input<'t> {
    pub fn of(function: &Function<'t>) -> Self {
        static ASKS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("atomic|cmpxchg |fence |volatile |barrier").expect("a valid regex")
        });
        let body: Vec<_> = function.code().skip(1).filter(|line| !line.ends_with(b":")).collect();
        let synchronisation: Vec<_> = body.iter().copied().filter(|it| ASKS.is_match(it)).collect();
        let says = |line: &[u8], words: &[&str]| words.iter().any(|word| line.contains_str(word));
        // Without a body to tell otherwise, the function may ask for anything.
        let is_stub = body.len() <= 2 && synchronisation.is_empty();
        let any = |words: &[&str]| is_stub || synchronisation.iter().any(|line| says(line, words));
        let demand = Demand {
            anything: is_stub || !synchronisation.is_empty(),
            loads: any(&["load"]),
            stores: any(&["store"]),
            fences: any(&["fence "]),
            releases: synchronisation.iter().any(|line| {
                says(line, &[" release", " acq_rel", " seq_cst"])
                    && !says(line, &["singlethread", "wavefront", "one-as"])
            }),
        };
        let source = function.source.unwrap_or_default();
        Self { synchronisation, demand, source, amdgpu: OnceCell::new() }
    }
}
