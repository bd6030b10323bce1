// What the interactive figures share. They only draw: every number comes from a chapter's Python.
const Figures = (() => {
  const dataFolder = new URL("data/", document.currentScript.src);
  const data = {}; // by figure's name, from the scripts that the build writes in data/

  // Elements

  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") node[name] = value;
      else node.setAttribute(name, value);
    }
    node.append(...children.flat(Infinity));
    return node;
  }
  const html = (tag, attributes, ...children) =>
    fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const button = (text, onclick) => html("button", { type: "button", onclick }, text);

  /** A slider over the whole numbers from 0 to `last`, for choosing among prepared results. */
  function slider(text, last, value, oninput) {
    const input = html("input", { type: "range", min: 0, max: last, value, oninput });
    return { input, label: html("label", { class: "slider" }, text, input) };
  }

  /** The one number to watch, with its name. */
  function readout(name) {
    const value = html("strong", {});
    return { value, box: html("p", { class: "readout" }, html("span", {}, name), " ", value) };
  }

  /** The sentence that reads a figure aloud. A screen reader announces each change. */
  const narration = () => html("p", { class: "narration", role: "status" });

  function say(node, text) {
    if (node.textContent !== text) node.textContent = text;
  }

  // Numbers as text

  function signed(value, decimals = 1) {
    const size = Math.abs(value).toFixed(decimals);
    if (Number(size) === 0) return size;
    return (value < 0 ? "−" : "+") + size;
  }
  const percent = (share) => `${(100 * share).toFixed(0)}%`;

  // Pictures, in the screen's pixels. The data have y upwards, and SVG has it downwards.

  const flip = ([x, y]) => [x, -y];

  /** A photograph or its stand-in, with a `layer` to draw on. It grows to hold `points`. */
  function picture({ file, extent: [x0, x1, y0, y1], label }, description, points = []) {
    const room = 40;
    const xs = [x0, x1, ...points.flatMap(([x]) => [x - room, x + room])];
    const ys = [-y0, -y1, ...points.flatMap(([, y]) => [y - room, y + room])];
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    const viewBox = [left, top, Math.max(...xs) - left, Math.max(...ys) - top].join(" ");

    const frame = { x: x0, y: -y1, width: x1 - x0, height: y1 - y0 };
    const layer = svg("g", {});
    const drawing = svg(
      "svg",
      { viewBox, role: "img", "aria-label": description },
      svg("image", { ...frame, href: new URL(file, dataFolder), preserveAspectRatio: "none" }),
      layer,
    );
    const box = html("div", { class: "picture" }, drawing, html("small", {}, label));
    return { box, layer, frame };
  }

  const disc = ([x, y], r, colour, text) =>
    svg("g", { class: "disc" }, svg("circle", { cx: x, cy: y, r, fill: colour }), svg("text", { x, y }, text));

  /** A white line with a black edge, which shows on any photograph. */
  const trail = (points) =>
    ["edge", "core"].map((part) => svg("polyline", { class: `trail ${part}`, points: points.join(" ") }));

  /** A gold ring around the fixation of the moment. */
  const ring = ([cx, cy], r) => ["edge", "core"].map((part) => svg("circle", { class: `ring ${part}`, cx, cy, r }));

  // Charts, in the page's pixels, so that their text is as large on a phone as on a desktop

  /** An empty panel for `chart` to draw in. */
  const panel = (name, description) =>
    svg("svg", { class: `chart ${name}`, role: "img", "aria-label": description });

  /** Round values from `low` to `high`, about `count` of them. */
  function ticks(low, high, count) {
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    const values = [];
    for (let n = Math.ceil(low / step); n * step <= high; n++) values.push(Number((n * step).toPrecision(6)));
    return values;
  }

  /**
   * Clear a panel and draw its axes. An axis has a `range` and a `title`, and may have its own
   * `ticks` and `format`. Returns the scales `x` and `y`, the plot's edges, and `add` to draw with.
   */
  function chart(node, across, up) {
    const { width, height } = node.getBoundingClientRect();
    const [left, right, top, bottom] = [up.room ?? 36, width - 14, 26, height - 38];
    const scale = ([low, high], from, to) => (value) => from + ((to - from) * (value - low)) / (high - low);
    const [x, y] = [scale(across.range, left, right), scale(up.range, bottom, top)];
    const marks = (axis, count) => axis.ticks ?? ticks(...axis.range, count);
    const text = (axis, value) => axis.format?.(value) ?? `${value}`.replace("-", "−");

    const parts = [
      svg("text", { class: "start title", x: 0, y: 8 }, up.title),
      svg("text", { class: "title", x: (left + right) / 2, y: height - 8 }, across.title),
      marks(across, width / 45).map((value) => svg("text", { x: x(value), y: bottom + 13 }, text(across, value))),
      marks(up, height / 45).map((value) => [
        svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
        svg("text", { class: "end", x: left - 6, y: y(value) }, text(up, value)),
      ]),
    ];
    node.replaceChildren();
    const add = (...shapes) => fill(node, {}, shapes);
    add(parts);
    return { x, y, left, right, top, bottom, add };
  }

  /** Let a click or a sideways drag on a chart move a slider. `place(i)` is where value i lies. */
  function dragOn(node, input, place) {
    function follow(event) {
      const at = event.clientX - node.getBoundingClientRect().left;
      const gaps = Array.from({ length: Number(input.max) + 1 }, (_, i) => Math.abs(place(i) - at));
      input.value = gaps.indexOf(Math.min(...gaps));
      input.dispatchEvent(new Event("input"));
    }
    node.classList.add("draggable");
    node.onpointerdown = (event) => node.setPointerCapture(event.pointerId);
    node.onpointermove = (event) => node.hasPointerCapture(event.pointerId) && follow(event);
    node.onpointerup = follow;
  }

  /**
   * Put a live figure in place of a still one, which stays in the page for print.
   * `build(data)` returns the figure's `parts`, and a `draw` to call whenever its size changes.
   * The data have a `title` for screen readers, and may have a `hint` and a `caption` of their own.
   */
  function upgrade(name, build) {
    const figure = document.getElementById(name);
    const { title, hint, caption } = data[name];
    const { parts, draw } = build(data[name]);
    const live = html("div", { class: "live", role: "group", "aria-label": title }, parts);
    if (hint) live.prepend(html("p", { class: "hint" }, html("strong", {}, "Try it. "), hint));
    if (caption) figure.querySelector(".caption-text").before(html("span", { class: "live-caption" }, caption));
    figure.prepend(live);
    figure.classList.add("upgraded");
    draw();
    new ResizeObserver(() => live.clientWidth && draw()).observe(live);
  }

  return {
    data, upgrade, html, svg, button, slider, readout, narration, say, signed, percent,
    flip, picture, disc, trail, ring, panel, chart, dragOn,
  };
})();
