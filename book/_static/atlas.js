// The atlas: draws ATLAS, which the build writes from the atlas chapter, into #atlas.
// The page's address holds the whole view. A control changes the view, and `show` draws it.
(() => {
  const FOLDER = new URL("atlas/", document.currentScript.src);
  const CONDITIONS = Object.keys(ATLAS.palette);
  const IMAGES = [...new Set(ATLAS.entries.map((entry) => entry.image))];
  const LAYERS = ["Fixations", "Regions", "Transitions"];
  const LEAST_PROBABILITY = 0.1; // of a move that gets an arrow

  const entryOf = (image, condition) =>
    ATLAS.entries.find((entry) => entry.image === image && entry.condition === condition);
  const signed = (value) => (Math.round(10 * value) / 10).toFixed(1).replace("-", "−");
  const regionColour = (region) => ATLAS.colours[region % ATLAS.colours.length];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }
  const html = (tag, attributes, ...children) =>
    fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const option = (value, text = value) => html("option", { value }, text);

  // ---- The view, and its address: #image-52&sort=normal&grayscale=g5&hide=Regions ----

  const isAtlasAddress = () => location.hash.startsWith("#image-");

  // Whatever the address lacks or gets wrong takes its default.
  function viewFromAddress() {
    const fields = new URLSearchParams(location.hash.replace("#image-", "image="));
    const oneOf = (choices, value) => (choices.includes(value) ? value : "");
    const observer = (condition) => oneOf(observersOf(condition), fields.get(condition));
    return {
      image: oneOf(IMAGES, Number(fields.get("image"))) || ATLAS.first,
      sort: oneOf(CONDITIONS, fields.get("sort")),
      large: oneOf(CONDITIONS, fields.get("large")),
      hide: LAYERS.filter((layer) => fields.getAll("hide").includes(layer)),
      ...Object.fromEntries(CONDITIONS.map((condition) => [condition, observer(condition)])),
    };
  }

  function addressOf({ image, hide, ...choices }) {
    const chosen = Object.entries(choices).filter(([, value]) => value);
    const fields = new URLSearchParams([...chosen, ...hide.map((layer) => ["hide", layer])]);
    return [`#image-${image}`, `${fields}`].filter(Boolean).join("&");
  }

  function observersOf(condition) {
    const names = new Set(IMAGES.flatMap((image) => entryOf(image, condition).observers));
    return [...names].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  }

  function imagesInOrder() {
    const key = (image) => (view.sort ? entryOf(image, view.sort).score : image);
    return [...IMAGES].sort((a, b) => key(a) - key(b));
  }

  // ---- A photograph, and what is drawn over it ----

  // The data have y upwards, and SVG has it downwards.
  const flip = ([x, y]) => [x, -y];

  function photographFrame(entry) {
    const [left, right, bottom, top] = entry.window;
    return { x: left, y: -top, width: right - left, height: top - bottom };
  }

  // The smallest frame that holds the photograph and, with a margin, all these points.
  function frameAround(photograph, points) {
    const margin = 75;
    const xs = points.flatMap(([x]) => [x - margin, x + margin]);
    const ys = points.flatMap(([, y]) => [y - margin, y + margin]);
    const [x, y] = [Math.min(photograph.x, ...xs), Math.min(photograph.y, ...ys)];
    const width = Math.max(photograph.x + photograph.width, ...xs) - x;
    const height = Math.max(photograph.y + photograph.height, ...ys) - y;
    return { x, y, width, height };
  }

  const keepInside = ([x, y], frame, margin) => [
    clamp(x, frame.x + margin, frame.x + frame.width - margin),
    clamp(y, frame.y + margin, frame.y + frame.height - margin),
  ];

  // The chosen observer's fixations, in order, or else everyone's.
  function fixationsOf(entry, observer) {
    return entry.points
      .map((point, i) => ({
        at: flip(point),
        colour: regionColour(entry.states[i]),
        observer: entry.observers[entry.paths[i]],
        isOutside: entry.outside.includes(i),
      }))
      .filter((fixation) => !observer || fixation.observer === observer);
  }

  function numberedDisc([x, y], radius, colour, number) {
    const disc = svg("circle", { cx: x, cy: y, r: radius, fill: colour });
    return svg("g", {}, disc, svg("text", { x, y, "font-size": 1.25 * radius }, number));
  }

  // White on black shows on any photograph.
  const outlinedLine = (d, width) => [
    svg("path", { d, fill: "none", stroke: "black", "stroke-width": width + 4 }),
    svg("path", { d, fill: "none", stroke: "white", "stroke-width": width }),
  ];

  function arrow([x0, y0], [x1, y1], width) {
    const bend = [(x0 + x1) / 2 + (y1 - y0) / 5, (y0 + y1) / 2 - (x1 - x0) / 5];
    const angle = Math.atan2(y1 - bend[1], x1 - bend[0]);
    const nearEnd = (back, aside) => [
      x1 - back * Math.cos(angle) - aside * Math.sin(angle),
      y1 - back * Math.sin(angle) + aside * Math.cos(angle),
    ];
    const shaft = outlinedLine(`M${x0},${y0} Q${bend} ${nearEnd(62, 0)}`, width);
    const corners = [nearEnd(36, 0), nearEnd(68, 19), nearEnd(68, -19)];
    return [...shaft, svg("polygon", { points: corners.join(" ") })];
  }

  const loop = ([x, y], width) => outlinedLine(`M${x - 18},${y - 24} a30,30 0 1 1 36,0`, width);

  function drawMoves(entry, centres) {
    return entry.transitions.flatMap((row, from) =>
      row.flatMap((probability, to) => {
        if (probability < LEAST_PROBABILITY) return [];
        const width = 3 + 22 * probability;
        const shape =
          from === to ? loop(centres[from], width) : arrow(centres[from], centres[to], width);
        return svg("g", { class: "move" }, ...shape);
      }),
    );
  }

  function drawDots(fixations, frame) {
    const marks = fixations.map(({ at, colour, isOutside }) => {
      if (!isOutside) return svg("circle", { cx: at[0], cy: at[1], r: 10, fill: colour });
      const [x, y] = keepInside(at, frame, 14);
      return svg("rect", { x: x - 13, y: y - 13, width: 26, height: 26, fill: colour });
    });
    return svg("g", { class: "fixations" }, ...marks);
  }

  function drawScanpath(fixations, frame) {
    const radius = Math.max(frame.width, frame.height) / 36;
    const line = outlinedLine(`M${fixations.map(({ at }) => at).join(" L")}`, 4);
    const discs = fixations.map(({ at, colour }, i) => numberedDisc(at, radius, colour, i + 1));
    return svg("g", { class: "scanpath" }, ...line, ...discs);
  }

  function drawPicture(entry, observer) {
    const shows = (layer) => !view.hide.includes(layer);
    const fixations = fixationsOf(entry, observer);
    const photograph = photographFrame(entry);
    const frame = observer ? frameAround(photograph, fixations.map(({ at }) => at)) : photograph;
    const centres = entry.centres.map((centre) => keepInside(flip(centre), frame, 36));

    const href = new URL(entry.picture, FOLDER);
    const corner = { x: photograph.x + 12, y: photograph.y + photograph.height - 24 };
    const parts = [svg("image", { ...photograph, href, preserveAspectRatio: "none" })];
    if (shows("Regions")) {
      const outlines = entry.hulls.map((hull) => hull.map(flip).join(" "));
      parts.push(...outlines.map((points) => svg("polygon", { class: "region", points })));
    }
    if (shows("Fixations") && !observer) parts.push(drawDots(fixations, frame));
    if (shows("Transitions")) {
      parts.push(svg("g", { class: observer ? "faint" : "" }, ...drawMoves(entry, centres)));
    }
    if (shows("Transitions") && !observer) {
      parts.push(...centres.map((at, i) => numberedDisc(at, 34, regionColour(i), i + 1)));
    }
    if (shows("Fixations") && observer && fixations.length) {
      parts.push(drawScanpath(fixations, frame));
    }
    parts.push(svg("text", { class: "label", ...corner }, entry.label));

    const subject = observer ? `${observer}'s scanpath` : `${centres.length} regions`;
    const label = `Image ${entry.image}, ${entry.condition}, with ${subject}`;
    const viewBox = [frame.x, frame.y, frame.width, frame.height].join(" ");
    return svg("svg", { viewBox, class: "picture", role: "img", "aria-label": label }, ...parts);
  }

  function describeFixations(entry, observer) {
    const fixations = fixationsOf(entry, observer);
    if (!fixations.length) return `${observer} has no scanpath on this image.`;
    const count = `${fixations.length} ${fixations.length === 1 ? "fixation" : "fixations"}`;
    const outside = fixations.filter(({ isOutside }) => isOutside).length;
    if (!outside) return `${count}.`;
    return `${count}, ${outside} outside the photograph${observer ? "" : " (squares at its edge)"}.`;
  }

  function describeScore({ score, centres }) {
    const best = `${signed(score)} bits at k\u00a0=\u00a0${centres.length}`;
    return score < 0 ? best : `${best}: no k beats the null`;
  }

  // ---- The score against k, for the three conditions on one scale ----

  const DASHES = ["none", "6 3", "2 3"];

  function drawChart(entries) {
    const scores = entries.map((entry) => entry.score);
    const low = Math.min(-5, 5 * Math.floor(Math.min(...scores) / 5));
    const high = Math.max(10, 5 * Math.ceil(Math.max(...scores) / 5));
    const x = (k) => 48 + 35 * (k - 2);
    const y = (score) => 52 + (125 * (high - Math.min(score, high))) / (high - low);

    const levels = [low, 0, high].flatMap((score) => [
      svg("path", { d: `M36,${y(score)} H336`, stroke: score === 0 ? "#555" : "#ddd" }),
      svg("text", { x: 18, y: y(score) }, `${score}`.replace("-", "−")),
    ]);
    const ticks = ATLAS.ks.map((k) => svg("text", { x: x(k), y: 192, class: "k" }, k));

    const curves = entries.flatMap((entry, i) => {
      const colour = ATLAS.palette[entry.condition];
      const pen = { stroke: colour, "stroke-width": 1.6, "stroke-dasharray": DASHES[i] };
      const points = entry.byK.map(([k, score]) => [x(k), y(score)]).join(" ");
      const marks = entry.byK.map(([k, score]) => {
        const r = k === entry.centres.length ? 5.5 : 2.2;
        return score > high
          ? svg("path", { d: `M${x(k)},${y(high) - 6} l4,8 h-8 z`, fill: colour })
          : svg("circle", { cx: x(k), cy: y(score), r, fill: colour });
      });
      return [
        svg("path", { d: `M${36 + 100 * i},32 h22`, ...pen }),
        svg("text", { x: 62 + 100 * i, y: 32, class: "start" }, entry.condition),
        svg("polyline", { points, fill: "none", ...pen }),
        ...marks,
      ];
    });

    const inWords = ({ condition, byK }) =>
      `${condition}: ${byK.map(([k, score]) => `${signed(score)} at k = ${k}`).join(", ")}`;
    const label = `Scores. ${entries.map(inWords).join(". ")}`;
    return svg(
      "svg",
      { viewBox: "0 0 346 220", class: "chart", role: "img", "aria-label": label },
      svg("text", { x: 186, y: 13 }, "Score in bits (lower is better)"),
      svg("text", { x: 186, y: 208 }, "Number of regions, k"),
      ...levels,
      ...ticks,
      ...curves,
      svg("text", { x: 336, y: y(0) + 10, class: "null" }, "the null (k = 1)"),
    );
  }

  // ---- The controls, which are made once so that they keep the keyboard's focus ----

  function menu(id, options, onChoice) {
    const select = html("select", { id: `atlas-${id}` }, ...options);
    select.addEventListener("change", () => onChoice(select.value));
    return select;
  }

  function button(attributes, text, onPress) {
    const node = html("button", { type: "button", ...attributes }, text);
    node.addEventListener("click", onPress);
    return node;
  }

  function step(by) {
    const order = imagesInOrder();
    change({ image: order.at((order.indexOf(view.image) + by) % order.length) });
  }

  function makePanel(condition) {
    const observers = [option("", "all"), ...observersOf(condition).map((name) => option(name))];
    const toggleLarge = () => change({ large: view.large === condition ? "" : condition });
    const panel = {
      condition,
      title: html("p", { class: "title", style: `--condition: ${ATLAS.palette[condition]}` }),
      zoom: button({ class: "zoom", title: "Enlarge" }, "", toggleLarge),
      score: html("p", { class: "score" }),
      observer: menu(condition, observers, (name) => change({ [condition]: name })),
      note: html("p", { class: "note", "aria-live": "polite" }),
    };
    const choice = html("label", {}, "Observer ", panel.observer);
    const parts = [panel.title, panel.zoom, panel.score, choice, panel.note];
    return { ...panel, node: html("div", { class: "panel" }, ...parts) };
  }

  const orders = CONDITIONS.map((condition) => option(condition, `score, ${condition}`));
  const sortMenu = menu("sort", [option("", "image number"), ...orders], (sort) => change({ sort }));
  const imageMenu = menu("image", [], (image) => change({ image: Number(image) }));
  const layerBoxes = LAYERS.map((value) => html("input", { type: "checkbox", value }));
  for (const box of layerBoxes) {
    const unticked = () => layerBoxes.filter(({ checked }) => !checked).map(({ value }) => value);
    box.addEventListener("change", () => change({ hide: unticked() }));
  }

  const panels = CONDITIONS.map(makePanel);
  const large = html("div", { class: "large" });
  const chart = html("div", {});
  const chartKey = html(
    "p",
    { class: "note" },
    "A large dot marks the best k, and a triangle a score above the scale. The choice starts at " +
      "k = 2, because k = 1 is the null model itself, which scores 0 by definition.",
  );
  const galleryKey = html("p", { class: "gallery-key" });
  const gallery = html("nav", { class: "gallery", "aria-label": "All photographs" });
  const atlas = fill(document.getElementById("atlas"), {}, [
    html(
      "div",
      { class: "controls" },
      html("label", {}, "Sort by ", sortMenu),
      html("label", {}, "Image ", imageMenu),
      button({}, "Previous", () => step(-1)),
      button({}, "Next", () => step(1)),
      ...layerBoxes.map((box) => html("label", {}, box, ` ${box.value}`)),
    ),
    html("div", { class: "panels" }, ...panels.map((panel) => panel.node)),
    large,
    html("div", { class: "by-k" }, chart, chartKey),
    galleryKey,
    gallery,
  ]);

  // ---- Drawing the view ----

  function showPanel({ condition, title, zoom, score, observer, note }) {
    const entry = entryOf(view.image, condition);
    title.textContent = `Image ${view.image}, ${condition}`;
    zoom.replaceChildren(drawPicture(entry, view[condition]));
    zoom.ariaPressed = view.large === condition;
    score.textContent = describeScore(entry);
    observer.value = view[condition];
    note.textContent = describeFixations(entry, view[condition]);
  }

  function showGallery() {
    const condition = view.sort || CONDITIONS[0];
    galleryKey.textContent =
      `Each image with its best score in the ${condition} condition. ` +
      "Lower scores favour the Markov model.";
    const links = imagesInOrder().map((image) => {
      const { picture, score } = entryOf(image, condition);
      return html(
        "a",
        { href: addressOf({ ...view, image }), "aria-current": image === view.image },
        html("img", { loading: "lazy", alt: "", src: new URL(picture, FOLDER) }),
        html("span", {}, `Image ${image}`),
        html("span", { class: "score" }, `${signed(score)} bits`),
      );
    });
    gallery.replaceChildren(...links);
  }

  function show() {
    sortMenu.value = view.sort;
    imageMenu.replaceChildren(...imagesInOrder().map((image) => option(image)));
    imageMenu.value = view.image;
    for (const box of layerBoxes) box.checked = !view.hide.includes(box.value);
    panels.forEach(showPanel);
    large.replaceChildren(
      view.large && drawPicture(entryOf(view.image, view.large), view[view.large]),
    );
    chart.replaceChildren(drawChart(CONDITIONS.map((name) => entryOf(view.image, name))));
    showGallery();
  }

  function change(choices) {
    view = { ...view, ...choices };
    history.replaceState(null, "", addressOf(view));
    show();
    if (choices.large) large.scrollIntoView({ block: "nearest" });
  }

  function followAddress() {
    if (!isAtlasAddress()) return;
    view = viewFromAddress();
    show();
    atlas.scrollIntoView();
    imageMenu.focus({ preventScroll: true });
  }

  let view = viewFromAddress();
  show();
  followAddress();
  addEventListener("hashchange", followAddress);
})();
