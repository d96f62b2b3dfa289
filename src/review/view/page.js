"use strict";
// Text from the tests reaches the page only as text nodes and attribute values.

const MAX_CHANGES = 200; // of a section, until more are asked for
const MAX_OPEN_ROWS = 150; // files further down start closed

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en-US");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

// A block is one function under one prefix. Its changes are in order of importance.
const blocks = (() => {
  const known = new Map();
  for (const group of data.groups) {
    group.blocks = group.sites.map(([file, index, prefix, diff, row, line]) => {
      const key = `${file} ${index} ${prefix}`;
      if (!known.has(key)) {
        const [name, input] = data.files[file].functions[index];
        known.set(key, { file, index, prefix, name, input, changes: new Map() });
      }
      known.get(key).changes.set(group, { diff, row, line });
      return known.get(key);
    });
  }
  const column = (block) => data.files[block.file].prefixes.indexOf(block.prefix);
  return [...known.values()].sort((a, b) => a.file - b.file || a.index - b.index || column(a) - column(b));
})();

const state = { group: null, block: null, shown: [], unfolded: new Set() };
const leading = (block) => state.group ?? block.changes.keys().next().value;
const isOrdering = (group) => ["broken", "weaker", "altered", "stronger"].includes(group.section);

// Matches anywhere in a name, in any case; * stands for anything.
function matcher(id) {
  const pieces = byId(id).value.trim().split("*");
  return new RegExp(pieces.map((piece) => piece.replace(/\W/g, "\\$&")).join(".*"), "i");
}

function filter() {
  const [name, prefix] = [matcher("function"), matcher("prefix")];
  const wanted = (group) => !byId("ordering").checked || isOrdering(group);
  for (const block of blocks) {
    const named = name.test(block.name) || name.test(data.files[block.file].path);
    block.passes = named && prefix.test(block.prefix) && [...block.changes.keys()].some(wanted);
  }
  for (const group of data.groups) {
    group.passing = wanted(group) ? group.blocks.filter((block) => block.passes).length : 0;
  }
  if (!state.group?.passing) state.group = null;
  state.shown = blocks.filter((block) => block.passes && (!state.group || block.changes.has(state.group)));
  const first = state.group ?? data.groups.find((group) => group.passing);
  state.block = first?.blocks.find((block) => block.passes);
  drawChanges();
  drawMap();
  choose(state.block);
}

function title(group) {
  const rare = group.rare && element("span", { className: "rare" }, "rare");
  return element("span", {}, `${group.verb} `, element("code", {}, group.subject), rare);
}

function changeButton(group) {
  const onclick = () => {
    state.group = state.group === group ? null : group;
    filter();
  };
  const ariaPressed = String(state.group === group);
  const times = element("span", { className: "count" }, number(group.passing));
  return element("button", { className: group.section, ariaPressed, onclick }, title(group), times);
}

function drawChanges() {
  const sections = Map.groupBy(data.groups.filter((group) => group.passing), (group) => group.section);
  const drawn = [...sections].map(([section, groups]) => {
    const limit = state.unfolded.has(section) ? groups.length : MAX_CHANGES;
    const onclick = () => {
      state.unfolded.add(section);
      drawChanges();
    };
    const more = groups.length > limit && element("button", { onclick }, `show ${number(groups.length - limit)} more`);
    const heading = element("h2", { className: section }, groups[0].heading);
    return element("div", {}, heading, groups.slice(0, limit).map(changeButton), more);
  });
  byId("changes").replaceChildren(...drawn);
}

// The length of the words that all names start with. The map leaves them out.
function sharedStart(names) {
  let start = names.length > 1 ? names[0].replace(/[^_]*$/, "") : "";
  while (!names.every((name) => name.startsWith(start))) start = start.replace(/[^_]*_$/, "");
  return start.length;
}

function heatMap(file, rows) {
  const skipped = sharedStart([...rows.values()].map((own) => own[0].name));
  const used = [...rows.values()].flat().map((block) => block.prefix);
  const wanted = matcher("prefix");
  const prefixes = [...new Set([...file.prefixes, ...used])].filter((prefix) => wanted.test(prefix));
  const cell = (block) => {
    if (!block) return element("td");
    const group = leading(block);
    const title = `${block.prefix}: ${group.verb} ${group.subject}`;
    return (block.cell = element("td", { className: group.section, title, onclick: () => choose(block) }));
  };
  const row = (own) => {
    const cells = prefixes.map((prefix) => cell(own.find((block) => block.prefix === prefix)));
    const { name } = own[0];
    return element("tr", {}, element("th", { title: name }, skipped > 0 && "…", name.slice(skipped)), cells);
  };
  const heads = prefixes.map((prefix) => element("th", {}, element("span", {}, prefix)));
  const head = element("thead", {}, element("tr", {}, element("th"), heads));
  return element("table", {}, head, element("tbody", {}, [...rows.values()].map(row)));
}

function drawMap() {
  let room = MAX_OPEN_ROWS;
  const drawn = [...Map.groupBy(state.shown, (block) => block.file)].map(([index, own]) => {
    const [file, rows] = [data.files[index], Map.groupBy(own, (block) => block.index)];
    const summary = element("summary", {}, `${file.path} `, element("small", {}, count(rows.size, "function")));
    const details = element("details", {}, summary);
    file.open = () => {
      if (details.children.length === 1) details.append(heatMap(file, rows));
      details.open = true;
    };
    details.ontoggle = () => details.open && file.open();
    if (room > 0) file.open();
    room -= rows.size;
    return details;
  });
  byId("map").replaceChildren(...drawn);
}

// Marks the words of `text` that `other` lacks.
function highlight(text, other) {
  const words = (line) => line.split(/([ ,]+)/);
  const left = words(other);
  return words(text).map((word) => {
    const at = left.indexOf(word);
    if (at >= 0) left.splice(at, 1);
    return at >= 0 || /^[ ,]*$/.test(word) ? word : element("mark", {}, word);
  });
}

function side(own, other, className) {
  if (!own) return element("td", { className: "absent" });
  if (own === other) return element("td", {}, data.lines[own]);
  return element("td", { className }, other ? highlight(data.lines[own], data.lines[other]) : data.lines[own]);
}

function sideBySide(lines, focus, section) {
  const rows = [];
  for (let at = 0; at < lines.length; at += 2) {
    const [before, after] = [lines[at], lines[at + 1]];
    const className = at / 2 === focus ? `focus ${section}` : "";
    rows.push(element("tr", { className }, side(before, after, "removed"), side(after, before, "added")));
  }
  return element("table", {}, element("tr", {}, element("th", {}, "Before"), element("th", {}, "After")), rows);
}

function step(by) {
  const { shown, block } = state;
  if (block) choose(shown[(shown.indexOf(block) + by + shown.length) % shown.length]);
}

// Scrolls a cell that is out of sight into view, with its file's heading if both fit.
function reveal(cell) {
  const [map, details] = [byId("map").getBoundingClientRect(), cell.closest("details")];
  const top = () => cell.getBoundingClientRect().top;
  const isHidden = () => top() < details.querySelector("thead").getBoundingClientRect().bottom || top() > map.bottom - 20;
  if (isHidden() || top() < map.top) details.scrollIntoView({ block: "start" });
  if (isHidden()) cell.scrollIntoView({ block: "center" });
}

function choose(block) {
  state.block?.cell?.classList.remove("chosen");
  state.block = block;
  if (!block) {
    const reason = blocks.length ? "No block matches the filters." : "Every RUN line expects what it did.";
    return byId("block").replaceChildren(element("p", { className: "empty" }, reason));
  }
  const [file, group] = [data.files[block.file], leading(block)];
  file.open();
  block.cell.classList.add("chosen");
  reveal(block.cell);

  const { diff, row, line } = block.changes.get(group);
  const position = `${number(state.shown.indexOf(block) + 1)} of ${count(state.shown.length, "block")}`;
  const previous = element("button", { title: "Previous block (k)", onclick: () => step(-1) }, "‹");
  const next = element("button", { title: "Next block (j)", onclick: () => step(1) }, "›");
  const changes = [...block.changes.keys()].slice(0, 12).map((each) => element("li", { className: each.section }, title(each)));
  const more = block.changes.size - changes.length;
  byId("block").replaceChildren(element("div", {},
    element("div", { className: "title" }, element("h2", {}, block.name), element("small", {}, position), previous, next),
    element("p", {}, element("b", {}, block.prefix), element("small", {}, ` ${file.path}:${line}`)),
    block.input.length > 0 && element("pre", {}, block.input.join("\n")),
    element("ul", {}, changes, more > 0 && element("small", {}, `and ${number(more)} more`)),
    sideBySide(file.diffs[diff], row, group.section)));
  byId("block").scrollTop = 0;
  byId("block").querySelector(".focus")?.scrollIntoView({ block: "nearest" });
}

byId("headline").textContent = data.headline;
for (const id of ["function", "prefix", "ordering"]) byId(id).oninput = filter;
document.onkeydown = ({ key, target }) => {
  if (target.type !== "search" && (key === "j" || key === "k")) step(key === "j" ? 1 : -1);
};
filter();
