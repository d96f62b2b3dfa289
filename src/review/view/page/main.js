// Draws the place that the address names, and moves it.

const VIEWS = [["", "review", "Changes"], ["sizes", "sizes", "Code size"], ["matrix", "matrix", "Matrix"]];

// What the lists were last drawn for. A step to another block leaves them as they are.
let drawnFor = null;
// The filter that is being typed into: all its letters make one entry of the history.
let typingInto = null;

function draw() {
  const focused = document.activeElement;
  readAddress();
  for (const id of ["function", "prefix"]) if (byId(id).value !== place[id]) byId(id).value = place[id];
  byId("ordering").checked = Boolean(place.ordering);

  const [, shown] = VIEWS.find(([view]) => view === place.view) ?? VIEWS[0];
  for (const [, id] of VIEWS) byId(id).hidden = id !== shown;
  byId("views").replaceChildren(...VIEWS.map(([view, id, label]) =>
    link({ view }, { id: `view-${id}`, ariaCurrent: String(id === shown) }, label)));

  if (drawnFor !== address({ block: "" })) {
    drawnFor = address({ block: "" });
    applyFilters();
    ({ review: () => [drawChanges(), drawMap()], sizes: drawSizes, matrix: drawMatrix })[shown]();
  }
  chooseBlock();
  if (shown === "review") {
    markCell(state.block);
    drawBlock(state.block);
  }
  document.title = shown === "review" && state.block ? `${state.block.name} · ${state.block.prefix}` : "atomcheck diff";

  const successor = focused.block ? state.block?.cell : focused.id ? byId(focused.id) : focused.href && byId("code");
  successor?.focus({ preventScroll: true });
}

function go(changes, filter = null) {
  // With the block in the address, a filter keeps the reader's place, and taking it back restores that.
  const wanted = address({ block: place.block || state.block?.id, ...changes });
  if (wanted === address({})) return;
  history[filter && filter === typingInto ? "replaceState" : "pushState"](null, "", wanted);
  typingInto = filter;
  draw();
}

byId("headline").textContent = data.headline;
for (const id of ["function", "prefix"]) byId(id).oninput = () => go({ [id]: byId(id).value }, id);
byId("ordering").oninput = () => go({ ordering: byId("ordering").checked ? "1" : "" });
window.onpopstate = () => {
  typingInto = null;
  draw();
};
document.onkeydown = (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.type === "search" || byId("review").hidden) return;
  if (key === "j" || key === "k") {
    step(key === "j" ? 1 : -1);
  } else if (key.startsWith("Arrow") && target.block) {
    event.preventDefault();
    go({ block: (neighbour(target, key) ?? target.block).id });
  }
};
draw();
