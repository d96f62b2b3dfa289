// The data, and the reader's place in it. That place is all in the address, so that links, a reload
// and Back work. Text from the tests reaches the page only as text nodes and attribute values.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en-US");
const signed = (value) => (value > 0 ? "+" : value < 0 ? "−" : "") + number(Math.abs(value));
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// A block is one function under one prefix. Its changes are in order of importance.
const blockById = new Map();
const blockId = (file, index, prefix) => `${data.files[file].path}@${data.files[file].functions[index].id}@${prefix}`;
for (const file of data.files) {
  // The parts of a split file may define one name twice.
  const uses = new Map();
  file.functions = file.functions.map(([name, input, edited]) => {
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return { name, input, edited, id: uses.get(name) > 1 ? `${name}~${uses.get(name)}` : name };
  });
}
for (const group of data.groups) {
  group.id = `${group.verb} ${group.subject}`;
  group.blocks = group.sites.map(([file, index, prefix, diff, row, line]) => {
    const id = blockId(file, index, prefix);
    if (!blockById.has(id)) {
      blockById.set(id, { ...data.files[file].functions[index], id, file, index, prefix, changes: new Map() });
    }
    blockById.get(id).changes.set(group, { diff, row, line });
    return blockById.get(id);
  });
}
const column = (block) => data.files[block.file].prefixes.indexOf(block.prefix);
const blocks = [...blockById.values()].sort((a, b) => a.file - b.file || a.index - b.index || column(a) - column(b));
const sizes = data.files.flatMap((file, at) => file.sizes.map(([index, prefix, before, after]) => {
  const block = blockById.get(blockId(at, index, prefix));
  const size = { ...file.functions[index], path: file.path, prefix, before, after, growth: after - before, block };
  if (block) block.size = size;
  return size;
}));

const FIELDS = ["view", "function", "prefix", "ordering", "change", "block"];
const place = {};
// What follows from the place.
const state = { group: null, block: null, shown: [], matchesName: null, matchesPrefix: null };

function address(changes) {
  const wanted = { ...place, ...changes };
  return `#${new URLSearchParams(FIELDS.filter((field) => wanted[field]).map((field) => [field, wanted[field]]))}`;
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const field of FIELDS) place[field] = given.get(field) ?? "";
}

// A link to the present place with these changes. Its address is renewed whenever it may be used.
function link(changes, properties, ...children) {
  const node = element("a", { href: address(changes), ...properties }, ...children);
  node.onpointerenter = node.onfocus = () => (node.href = address(changes));
  node.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  };
  return node;
}

const isOrdering = (group) => ["broken", "weaker", "altered", "stronger"].includes(group.section);
const leading = (block) => state.group ?? block.changes.keys().next().value;
const pattern = (text) => text.trim().split("*").map((piece) => piece.replace(/\W/g, "\\$&")).join(".*");

// GFX12 means GFX12 and GFX12-CU. Only if there are none does it mean GFX1250.
function prefixMatcher(text) {
  const known = [...data.matrix.prefixes, ...blocks.map((block) => block.prefix)];
  const word = new RegExp(`(^|[-_])${pattern(text)}($|[-_])`, "i");
  const chosen = text && known.some((prefix) => word.test(prefix)) ? word : new RegExp(pattern(text), "i");
  return (prefix) => chosen.test(prefix);
}

function applyFilters() {
  const name = new RegExp(pattern(place.function), "i");
  state.matchesName = (own, path) => name.test(own) || name.test(path);
  state.matchesPrefix = prefixMatcher(place.prefix);
  const wanted = (group) => !place.ordering || isOrdering(group);
  for (const block of blocks) {
    block.passes = state.matchesName(block.name, data.files[block.file].path) && state.matchesPrefix(block.prefix)
      && [...block.changes.keys()].some(wanted);
  }
  for (const group of data.groups) group.passing = wanted(group) ? group.blocks.filter((block) => block.passes) : [];
  state.group = data.groups.find((group) => group.id === place.change && group.passing.length > 0);
  state.shown = blocks.filter((block) => block.passes && (!state.group || block.changes.has(state.group)));
}

// The block of the address if the filters let it through, or else the nearest to it.
function chooseBlock() {
  const wanted = blockById.get(place.block);
  const ofItsFunction = (block) => block.file === wanted?.file && block.index === wanted.index;
  const first = () => (state.group ?? data.groups.find((group) => group.passing.length > 0))?.passing[0];
  state.block = state.shown.includes(wanted) ? wanted : (state.shown.find(ofItsFunction) ?? first());
}

function whyNothingIsShown() {
  if (blocks.length === 0) return "Every RUN line expects what it did.";
  const named = data.files.flatMap((file) => file.functions.filter(({ name }) => state.matchesName(name, file.path)));
  if (named.length === 0) return `No function or file of the changed tests matches “${place.function}”.`;
  const prefixes = [...data.matrix.prefixes, ...blocks.map((block) => block.prefix)];
  if (!prefixes.some(state.matchesPrefix)) return `No prefix of the changed tests matches “${place.prefix}”.`;
  const subject = !place.function ? "Nothing changed" : named.length === 1 ? `${named[0].name} did not change`
    : `None of the ${number(named.length)} matching functions changed`;
  return `${subject}${place.ordering ? " in ordering" : ""}${place.prefix ? ` under ${place.prefix}` : ""}.`;
}
