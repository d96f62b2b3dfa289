//! One executable or shared library, as a graph of its functions and data.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object::elf;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::binary::{Binary, PointerValue, Role, Symbol, containing, span};
use crate::code::{CodeReader, LINE_REPORTERS, RelativeTables};
use crate::graph::{Graph, Hash};
use crate::layout::{Kind, Layout};
use crate::origins::Origins;
use crate::reference::{Description, Image, Link, is_fragment};
use crate::symbols::{PROBE_BYTES, Probe, Symbols};
use crate::{Unsupported, data, objects};

/// These reach code or data by ways that the graph lacks: by name, or through the unwinding tables.
const ESCAPES: [&[u8]; 12] = [
    b"dlopen",
    b"dlmopen",
    b"dlsym",
    b"dlvsym",
    b"dladdr",
    b"dladdr1",
    b"dl_iterate_phdr",
    b"_dl_find_object",
    b"backtrace",
    b"_Unwind_Backtrace",
    b"_Unwind_ForcedUnwind",
    b"_Unwind_RaiseException",
];
/// Only a write within one cache line is seen whole by other threads.
const CACHE_LINE: u64 = 64;

#[derive(Clone, Copy)]
pub(crate) enum Edge {
    Node(usize),
    Import(u64),
    Everything,
}

pub struct Module {
    pub symbols: Arc<Symbols>,
    /// Its first nodes are the functions of `symbols`.
    pub(crate) graph: Graph<Edge>,
    /// For each function, its id and a hash of its instructions.
    pub(crate) functions: Vec<(u64, u64)>,
    /// The hash of each exported name, and its node.
    pub(crate) exports: Vec<(u64, usize)>,
    pub(crate) digest: u64,
}

impl Module {
    /// Tells its functions apart if it can, with the help of the object files of its build tree.
    pub fn by_function(path: &Path) -> Result<Self, Unsupported> {
        let file = objects::map(path)?;
        let binary = Binary::parse(&file)?;
        if binary.obstacle.is_some() {
            return Ok(Self::whole(path, &binary, binary.obstacle.clone()));
        }
        // A thread of the caller's pool would take up its other work while it waits for ours.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
        let read = || match Origins::find(&binary, &objects::candidates(path)) {
            Origins { obstacle: Some(why), .. } => Self::whole(path, &binary, Some(why)),
            origins => Self::divided(path, &binary, origins),
        };
        let module = std::thread::scope(|threads| threads.spawn(|| pool.install(read)).join());
        Ok(module.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Any change to it will affect every process.
    pub fn as_a_whole(path: &Path) -> Result<Self, Unsupported> {
        Ok(Self::whole(path, &Binary::parse(&objects::map(path)?)?, None))
    }

    fn whole(path: &Path, binary: &Binary<'_>, obstacle: Option<Unsupported>) -> Self {
        let (digest, mut symbols) = (binary.digest(), start_symbols(path));
        symbols.obstacle = obstacle;
        let imports = binary.pointers.iter().filter_map(|pointer| match pointer.value {
            PointerValue::Symbol { name, .. } => Some(Edge::Import(xxh3_64(name))),
            PointerValue::Address(_) => None,
        });
        let (mut graph, mut functions) = (Graph::default(), vec![(0, digest)]);
        graph.add(digest, imports);
        for (address, name) in alarms(binary) {
            let function = symbols.add_name(name);
            symbols.alarms.push(function);
            add_probe(&mut symbols, binary, function, Some(address));
            graph.add(0, [Edge::Everything]);
            functions.push((Hash::of([xxh3_64(name), address]), 0));
        }
        Self { symbols: Arc::new(symbols), graph, functions, exports: Vec::new(), digest }
    }

    fn divided(path: &Path, binary: &Binary<'_>, mut origins: Origins) -> Self {
        let mut symbols = start_symbols(path);
        let is_placed = |address| containing(&origins.placed, address, |range| range).is_some();
        let unknown = binary.functions.par_iter().filter(|it| !is_placed(it.range.start));
        let tables: Vec<_> = unknown.map(|function| RelativeTables::of(binary, function)).collect();
        symbols.of_unknown_origin = tables.len();
        let mut jump_tables = Vec::new();
        for found in tables {
            jump_tables.extend(found.jump_tables);
            origins.anchors.extend(found.entries);
        }
        origins.sort_anchors();
        let layout = Layout::new(binary, &origins, jump_tables);
        let image = Image { binary, anchors: &origins.anchors, layout: &layout };
        let reader = CodeReader::new(&image);

        let alarms = FxHashMap::from_iter(alarms(binary));
        let describe = |function: &crate::binary::Definition<'_>| {
            let (mut description, instructions) = reader.function(function);
            if alarms.contains_key(&function.range.start) {
                description.links.push(Link::Everything);
            }
            (Node::from(description), (function.id, instructions))
        };
        let (code, ids): (Vec<_>, Vec<_>) = binary.functions.par_iter().map(describe).unzip();
        let pieces = (0..layout.0.len()).into_par_iter();
        let pieces: Vec<_> =
            pieces.map(|piece| Node::from(data::describe(&image, piece))).collect();
        let first_export = 1 + code.len() + pieces.len();
        let exports = binary.exports.iter().map(|symbol| export(&image, symbol).into());
        let nodes = [start_up(&image).into()].into_iter().chain(code).chain(pieces).chain(exports);
        let first_stub = first_export + binary.exports.len();
        let (graph, side_entries) = connect(nodes, binary.functions.len(), first_stub, &reader);

        for (index, function) in binary.functions.iter().enumerate() {
            let (number, start) = (symbols.add_name(function.name), function.range.start);
            let next = binary.functions.get(index + 1).map(|next| next.range.start);
            let is_alarm = alarms.contains_key(&start);
            symbols.alarms.extend(is_alarm.then_some(number));
            // A fragment is linked to the code that jumps to it.
            if !is_fragment(function) {
                let fits = has_room(&function.range, next, &side_entries)
                    && (is_alarm || start % CACHE_LINE + PROBE_BYTES as u64 <= CACHE_LINE);
                add_probe(&mut symbols, binary, number, fits.then_some(start));
            }
        }
        Self {
            symbols: Arc::new(symbols),
            graph,
            functions: [(0, 0)].into_iter().chain(ids).collect(),
            exports: binary.exports.iter().map(|it| xxh3_64(it.name)).zip(first_export..).collect(),
            digest: binary.digest(),
        }
    }
}

/// A finished [`Description`].
struct Node {
    content: u64,
    links: Vec<Link>,
    side_entries: Vec<u64>,
}

impl From<Description> for Node {
    fn from(Description { mut hash, links, side_entries }: Description) -> Self {
        Self { content: hash.finish(), links, side_entries }
    }
}

/// Adds the stubs that `nodes` lead to. Also gives all side entries, in order.
fn connect(
    mut nodes: impl Iterator<Item = Node>,
    functions: usize,
    first_stub: usize,
    reader: &CodeReader<'_>,
) -> (Graph<Edge>, Vec<u64>) {
    let (mut graph, mut side_entries) = (Graph::default(), Vec::new());
    let (mut stubs, mut numbers) = (Vec::new(), FxHashMap::default());
    while let Some(node) =
        nodes.next().or_else(|| Some(reader.stub(*stubs.get(graph.len() - first_stub)?).into()))
    {
        let edges = node.links.iter().map(|link| match *link {
            Link::Function(index) => Edge::Node(1 + index),
            Link::Piece(index) => Edge::Node(1 + functions + index),
            Link::Stub(address) => Edge::Node(*numbers.entry(address).or_insert_with(|| {
                stubs.push(address);
                first_stub + stubs.len() - 1
            })),
            Link::Import(name) => Edge::Import(name),
            Link::Everything => Edge::Everything,
        });
        graph.add(node.content, edges);
        side_entries.extend(node.side_entries);
    }
    side_entries.sort_unstable();
    (graph, side_entries)
}

/// What every process uses, and the data that any code might.
fn start_up(image: &Image<'_>) -> Description {
    let Image { binary, layout, .. } = image;
    let mut description = Description::default();
    description.hash.word(binary.thread_local_layout);
    binary.entries.iter().for_each(|entry| image.refer_to_code(&mut description, *entry));
    for section in binary.sections.iter().filter(|section| section.role == Role::StartUp) {
        description.hash.word(xxh3_64(section.name));
        image.refer(&mut description, section.range.start);
    }
    let is_padding = |piece: usize| {
        layout.0[piece].kind == Kind::Unnamed && image.without_padding(piece).is_empty()
    };
    let unknown = layout.of_unknown_origin().filter(|piece| !is_padding(*piece));
    description.links.extend(unknown.map(Link::Piece));
    description
}

fn export(image: &Image<'_>, symbol: &Symbol<'_>) -> Description {
    let mut description = Description::default();
    match symbol.kind {
        elf::STT_TLS => description.hash.word(symbol.address),
        _ => image.refer(&mut description, symbol.address),
    }
    description
}

/// In order of address.
fn alarms<'a>(binary: &Binary<'a>) -> Vec<(u64, &'a [u8])> {
    let is_alarm =
        |it: &&Symbol<'_>| ESCAPES.contains(&it.name) || LINE_REPORTERS.contains(&it.name);
    let symbols = binary.symbols.iter().chain(&binary.exports).filter(is_alarm);
    let mut alarms: Vec<_> = symbols.map(|symbol| (symbol.address, symbol.name)).collect();
    alarms.sort_unstable();
    alarms.dedup_by_key(|(address, _)| *address);
    alarms
}

fn start_symbols(path: &Path) -> Symbols {
    let mut symbols = Symbols::default();
    symbols.file_name = path.file_name().unwrap_or_default().to_string_lossy().into();
    let start_up = symbols.add_name(b"");
    symbols.assumed.push(start_up);
    symbols
}

/// Whether a probe would cover nothing that can run before the function's start does.
fn has_room(function: &Range<u64>, next: Option<u64>, side_entries: &[u64]) -> bool {
    let probe = span(function.start, PROBE_BYTES as u64);
    let entry = side_entries.get(side_entries.partition_point(|entry| *entry <= probe.start));
    next.into_iter().chain(entry.copied()).all(|other| other >= probe.end)
}

fn add_probe(symbols: &mut Symbols, binary: &Binary<'_>, function: u32, address: Option<u64>) {
    match address.and_then(|at| Some((at as u32, *binary.bytes_from(at).first_chunk()?))) {
        Some((address, original)) => symbols.probes.push(Probe { function, address, original }),
        None => symbols.assumed.push(function),
    }
}
