// The tables of sizes and of the matrix.

const MAX_ROWS = 25; // until more are asked for
const MAX_GRID = 40;

// `headings` that start with a space are for numbers.
function sheet(caption, headings, items, cells) {
  if (items.length === 0) return null;
  const className = (at) => (headings[at].startsWith(" ") ? "number" : "");
  const row = (item) => element("tr", {}, cells(item).map((cell, at) => element("td", { className: className(at) }, cell)));
  const head = element("tr", {}, headings.map((heading, at) => element("th", { scope: "col", className: className(at) }, heading)));
  const body = element("tbody", { tabIndex: -1 }, items.slice(0, MAX_ROWS).map(row));
  const more = items.length > MAX_ROWS && element("button", {}, `Show ${count(items.length - MAX_ROWS, "more row")}`);
  if (more) {
    more.onclick = () => {
      for (const item of items.slice(MAX_ROWS)) body.append(row(item));
      body.focus({ preventScroll: true });
      more.remove();
    };
  }
  return element("section", {}, element("h2", {}, caption), element("table", {}, element("thead", {}, head), body), more);
}

function drawSheets(id, sheets, otherwise) {
  const drawn = sheets.filter(Boolean);
  byId(id).replaceChildren(...(drawn.length > 0 ? drawn : [element("p", { className: "empty" }, otherwise)]));
}

function drawSizes() {
  const shown = sizes.filter((size) => state.matchesName(size.name, size.path) && state.matchesPrefix(size.prefix));
  const growth = (value) => element("span", { className: value > 0 ? "grew" : "shrank" }, signed(value));
  const totals = [...Map.groupBy(shown, (size) => size.prefix)].map(([prefix, own]) => {
    const grown = own.filter((size) => size.growth > 0).length;
    return { prefix, growth: own.reduce((sum, size) => sum + size.growth, 0), grown, shrunk: own.length - grown };
  });
  const largestFirst = (items) => items.sort((a, b) => (a.edited ?? 0) - (b.edited ?? 0) || Math.abs(b.growth) - Math.abs(a.growth));
  const extremes = (caption, sign) => sheet(caption, [" Instructions", " Before", " After", "Prefix", "Function"],
    largestFirst(shown.filter((size) => Math.sign(size.growth) === sign)),
    (size) => [growth(size.growth), number(size.before), number(size.after), size.prefix, [
      size.block ? link({ view: "", change: "", ordering: "", block: size.block.id }, {}, breakable(size.name)) : size.name,
      element("small", {}, ` ${size.path}${size.edited ? " (its input was edited)" : ""}`)]]);
  drawSheets("sizes", [
    sheet("Totals", [" Instructions", " Blocks that grew", " Blocks that shrank", "Prefix"], largestFirst(totals),
      (total) => [growth(total.growth), number(total.grown), number(total.shrunk), total.prefix]),
    extremes("Grew most", 1),
    extremes("Shrank most", -1),
  ], "No block changed its size.");
}

function grid(prefixes, distances) {
  const byPair = new Map(distances.flatMap((it) => [[it.prefixes.join(" "), it], [it.prefixes.toReversed().join(" "), it]]));
  const cell = (a, row, b, at) => {
    const distance = byPair.get(`${a} ${b}`);
    if (!distance) return element("td");
    const { functions, code, ordering } = distance;
    const part = row < at ? code : ordering;
    const percent = part === 0 ? 0 : Math.max(1, Math.floor((100 * part) / functions));
    const title = `${a} and ${b}: ${number(code)} of ${count(functions, "function")} differ, ${number(ordering)} in ordering`;
    const node = element("td", { title, className: part === 0 ? "same" : "apart" }, part === 0 ? "=" : String(percent));
    node.style.setProperty("--share", `${10 + percent / 3}%`);
    return node;
  };
  const heads = prefixes.map((prefix) => element("th", { scope: "col" }, element("span", {}, prefix)));
  const rows = prefixes.map((a, row) => element("tr", {}, element("th", { scope: "row" }, a), prefixes.map((b, at) => cell(a, row, b, at))));
  return element("section", {}, element("h2", {}, "Percent of functions that differ"),
    element("p", {}, element("small", {}, "In code above the diagonal and in ordering below it, in the changed tests as they are now.")),
    element("table", { className: "grid" }, element("thead", {}, element("tr", {}, element("td"), heads)), element("tbody", {}, rows)));
}

function drawMatrix() {
  const distances = data.matrix.distances.filter((distance) => distance.prefixes.every(state.matchesPrefix));
  const compared = new Set(distances.flatMap((distance) => distance.prefixes));
  const prefixes = data.matrix.prefixes.filter((prefix) => compared.has(prefix));
  const same = data.matrix.same.filter((set) => set.prefixes.some(state.matchesPrefix));
  const share = (distance) => distance.code / Math.max(1, distance.functions);
  drawSheets("matrix", [
    prefixes.length > 0 && prefixes.length <= MAX_GRID && grid(prefixes, distances),
    sheet("Expect the same", ["Prefixes", "File"], same, (set) => [set.prefixes.join(" = "), set.file]),
    prefixes.length > MAX_GRID && sheet("Nearest pairs", ["Prefixes", " Functions", " Differ in code", " In ordering"],
      distances.toSorted((a, b) => share(a) - share(b) || b.functions - a.functions),
      (it) => [it.prefixes.join(" and "), number(it.functions), number(it.code), number(it.ordering)]),
  ], "No changed test has two RUN lines to compare.");
}
