// The three panes of the review: the changes, the map and one block.

const MAX_CHANGES = 200; // of a section, until more are asked for
const MAX_OPEN_ROWS = 150; // files further down start closed
const MAX_BLOCK_CHANGES = 5; // the rest are one click away

const unfolded = new Set();

function title(group) {
  const rare = group.rare && element("span", { className: "rare" }, "rare");
  return element("span", {}, `${group.verb} `, element("code", {}, group.subject), rare);
}

function changeLink(group) {
  const prefixes = [...new Set(group.passing.map((block) => block.prefix))];
  const named = prefixes.slice(0, 3).join(" ") + (prefixes.length > 3 ? ` and ${count(prefixes.length - 3, "more prefix")}` : "");
  const isChosen = state.group === group;
  const properties = { id: `change-${data.groups.indexOf(group)}`, className: group.section, title: prefixes.join(" ") };
  return link({ change: isChosen ? "" : group.id }, { ...properties, ariaCurrent: String(isChosen) },
    title(group),
    element("small", {}, `${count(group.passing.length, "block")} · ${named}`),
    group.remarks.map((remark) => element("small", {}, remark)));
}

function drawChanges() {
  const sections = Map.groupBy(data.groups.filter((group) => group.passing.length > 0), (group) => group.section);
  const drawn = [...sections].map(([section, groups]) => {
    const limit = unfolded.has(section) || groups.indexOf(state.group) >= MAX_CHANGES ? groups.length : MAX_CHANGES;
    const onclick = () => {
      unfolded.add(section);
      drawChanges();
      byId(`change-${data.groups.indexOf(groups[limit])}`).focus();
    };
    const more = groups.length > limit && element("button", { onclick }, `Show ${count(groups.length - limit, "more change")}`);
    return element("div", {}, element("h2", { className: section }, groups[0].heading), groups.slice(0, limit).map(changeLink), more);
  });
  byId("changes").replaceChildren(...drawn);
}

// A long name may break after each underscore.
const breakable = (name) => name.split(/(?<=[_.])/).flatMap((part) => [part, element("wbr")]);

function heatMap(file, rows) {
  const used = new Set([...rows.values()].flat().map((block) => block.prefix));
  const prefixes = [...new Set([...file.prefixes, ...used])].filter((prefix) => used.has(prefix));
  const cell = (block) => {
    if (!block) return element("td");
    const [group, label] = [leading(block), `${block.name} under ${block.prefix}`];
    const properties = { className: group.section, title: `${block.prefix}: ${group.id}`, ariaLabel: label, tabIndex: -1 };
    block.cell = Object.assign(link({ block: block.id }, properties), { block });
    return element("td", {}, block.cell);
  };
  const row = (own) => element("tr", {},
    element("th", { scope: "row" }, breakable(own[0].name)),
    prefixes.map((prefix) => cell(own.find((block) => block.prefix === prefix))));
  const heads = prefixes.map((prefix) => element("th", { scope: "col" }, element("span", {}, prefix)));
  const head = element("thead", {}, element("tr", {}, element("td"), heads));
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

// Only the chosen cell is a stop for Tab. The arrow keys lead to the others.
function markCell(block) {
  for (const cell of byId("map").querySelectorAll(".chosen")) {
    cell.classList.remove("chosen");
    cell.tabIndex = -1;
  }
  if (!block) return;
  data.files[block.file].open();
  block.cell.classList.add("chosen");
  block.cell.tabIndex = 0;

  // Only the map scrolls, for in a narrow window the page would leave the code.
  const map = byId("map");
  const [frame, cell] = [map, block.cell].map((node) => node.getBoundingClientRect());
  const head = block.cell.closest("table").tHead.offsetHeight;
  if (cell.top < frame.top + head || cell.bottom > frame.bottom - 8) {
    map.scrollTop += cell.top - (frame.top + head + frame.bottom) / 2;
  }
  const names = block.cell.closest("tr").firstChild.offsetWidth;
  if (cell.left < frame.left + names || cell.right > frame.right) map.scrollLeft += cell.right - frame.right + 40;
}

// The block of the nearest cell in the direction of an arrow key.
function neighbour(cell, key) {
  const [sibling, td] = [/Right|Down/.test(key) ? "nextElementSibling" : "previousElementSibling", cell.parentNode];
  const isVertical = /Up|Down/.test(key);
  for (let at = (isVertical ? td.parentNode : td)[sibling]; at; at = at[sibling]) {
    const found = (isVertical ? at.cells[td.cellIndex] : at).querySelector("a");
    if (found) return found.block;
  }
  return undefined;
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

function sideBySide([runs, lines], focus, section) {
  const rows = [];
  for (let at = 0; at < lines.length; at += 2) {
    const [before, after] = [lines[at], lines[at + 1]];
    const className = at / 2 === focus ? `focus ${section}` : "";
    rows.push(element("tr", { className }, side(before, after, "removed"), side(after, before, "added")));
  }
  const heads = data.sides?.map((name, at) => `${at ? "After" : "Before"}: ${name}`) ?? runs;
  const head = element("tr", {}, heads.map((name) => element("th", { scope: "col" }, name)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, rows));
}

function step(by) {
  const { shown, block } = state;
  if (block) go({ block: shown[(shown.indexOf(block) + by + shown.length) % shown.length].id });
}

function changesOf(block) {
  const items = [...block.changes.keys()].map((group) => element("li", { className: group.section }, title(group)));
  const rest = items.splice(items.length > MAX_BLOCK_CHANGES + 1 ? MAX_BLOCK_CHANGES : items.length);
  const more = rest.length > 0
    && element("details", {}, element("summary", {}, `and ${count(rest.length, "more change")}`), element("ul", {}, rest));
  return [element("ul", {}, items), more];
}

function drawBlock(block) {
  if (!block) return byId("block").replaceChildren(element("p", { className: "empty" }, whyNothingIsShown()));
  const [file, group, size] = [data.files[block.file], leading(block), block.size];
  const { diff, row, line } = block.changes.get(group);
  const [runs, lines] = file.diffs[diff];
  const isGone = lines.every((text, at) => at % 2 === 0 || !text);
  const prefix = data.sides || !runs[0] ? block.prefix : runs.join(" → ");

  const position = `${number(state.shown.indexOf(block) + 1)} of ${count(state.shown.length, "block")}`;
  const button = (id, label, by, text) => element("button", { id, title: label, ariaLabel: label, onclick: () => step(by) }, text);
  const heading = element("div", { className: "title" },
    element("h2", {}, breakable(block.name)),
    element("p", { id: "where" }, element("b", {}, prefix), " ",
      element("small", {}, isGone ? `${file.path} (was at line ${line})` : `${file.path}:${line}`)),
    element("span", { className: "steps" }, element("small", {}, position),
      button("previous", "Previous block (k)", -1, "‹"), button("next", "Next block (j)", 1, "›")));
  const body = element("div", { id: "code", tabIndex: 0 },
    block.input.length > 0 && element("pre", {}, block.input.join("\n")),
    block.edited && element("p", { className: "note" }, "The function's own input was edited too, which may explain these changes."),
    changesOf(block),
    size && element("p", {}, element("small", {}, `${number(size.before)} → ${count(size.after, "instruction")}`)),
    sideBySide(file.diffs[diff], row, group.section));
  byId("block").replaceChildren(heading, body);

  const [frame, focus] = [body, body.querySelector(".focus")].map((node) => node.getBoundingClientRect());
  if (focus.bottom > frame.bottom - 40) body.scrollTop = focus.top - frame.top - frame.height / 2;
}
