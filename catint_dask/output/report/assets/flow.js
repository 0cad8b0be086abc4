// Ribbons between the two trees' main branches. Labels are HTML, so that they fit any width.

function drawFlow() {
  const HEIGHT_OF_ALL = 380;
  const LEAST_ROW = innerWidth > 760 ? 32 : 48;
  const GAP = 6;
  const COLOURS = 12;
  const { counts } = report.flow;
  const scale = HEIGHT_OF_ALL / documentCount;
  const left = report.flow.sources.map((node, at) => ({ ...node, at, size: sum(counts[at]) }));
  const right = report.flow.destinations.map((node, at) => {
    const column = counts.map((row) => row[at]);
    // Each destination stands level with the source that feeds it most, so few wide ribbons cross.
    return { ...node, at, size: sum(column), level: column.indexOf(Math.max(...column)) };
  });
  right.sort((one, other) => one.rest - other.rest || one.level - other.level);

  const rowOf = (node) => Math.max(LEAST_ROW, node.size * scale + GAP);
  const height = Math.max(sum(left.map(rowOf)), sum(right.map(rowOf)));
  for (const side of [left, right]) {
    const spare = (height - sum(side.map(rowOf))) / side.length;
    let top = 0;
    for (const node of side) {
      node.row = rowOf(node) + spare;
      node.next = top + (node.row - node.size * scale) / 2;
      top += node.row;
    }
  }

  function svg(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return fill(element, ...children);
  }

  const colour = (node) => (node.rest ? "rest" : `hue-${node.at % COLOURS}`);
  const ribbons = left.flatMap((from) =>
    right
      .filter((to) => counts[from.at][to.at])
      .map((to) => {
        const count = counts[from.at][to.at];
        const [start, end, width] = [from.next, to.next, count * scale];
        from.next += width;
        to.next += width;
        const outline =
          `M0 ${start}C50 ${start} 50 ${end} 100 ${end}v${width}` +
          `C50 ${end + width} 50 ${start + width} 0 ${start + width}z`;
        const title = svg("title", {}, `${from.name} → ${to.name}: ${counted(count, "document")}`);
        const classes = `${colour(from)} ${width < 1.5 ? "thread" : ""}`;
        return { from, to, element: svg("path", { d: outline, class: classes }, title) };
      }),
  );

  function highlight(node) {
    for (const { from, to, element } of ribbons) {
      element.classList.toggle("faded", Boolean(node) && node !== from && node !== to);
    }
  }

  const label = (node, tint) =>
    h(
      `div.node.${tint}`,
      {
        title: node.name,
        style: { height: `${node.row}px` },
        onpointerenter: () => highlight(node),
        onpointerleave: () => highlight(),
      },
      h("span", {}, h("span.clipped", {}, node.name), h("small", {}, number(node.size))),
      h("i", { style: { height: `${node.size * scale}px` } }),
    );
  fill(
    byId("flow"),
    h(
      "div.from",
      {},
      left.map((node) => label(node, colour(node))),
    ),
    svg(
      "svg",
      { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", height },
      ribbons.map(({ element }) => element),
    ),
    h(
      "div.to",
      {},
      right.map((node) => label(node, "")),
    ),
  );
}
