// The atlas: draws ATLAS (written by the build from the atlas chapter) into #atlas.
(() => {
  const folder = new URL("atlas/", document.currentScript.src);
  const conditions = Object.keys(ATLAS.palette);
  const images = [...new Set(ATLAS.entries.map((entry) => entry.image))];
  const find = (image, condition) =>
    ATLAS.entries.find((entry) => entry.image === image && entry.condition === condition);
  const signed = (value) => (Math.round(10 * value) / 10).toFixed(1).replace("-", "−");
  const colour = (state) => ATLAS.colours[state % ATLAS.colours.length];

  function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }
  const html = (tag, attributes, ...children) =>
    fill(document.createElement(tag), attributes, children);
  const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const options = (pairs) => pairs.map(([value, text]) => html("option", { value }, text));

  // The data have y upwards and SVG has it downwards.
  const flip = ([x, y]) => [x, -y];
  const disc = ([x, y], r, fill, text) =>
    svg("g", {}, svg("circle", { cx: x, cy: y, r, fill }), svg("text", { x, y }, text));

  function arrow([x0, y0], [x1, y1], probability) {
    const [mx, my] = [(x0 + x1) / 2 + (y1 - y0) / 5, (y0 + y1) / 2 - (x1 - x0) / 5];
    const length = Math.hypot(x1 - mx, y1 - my);
    const [ux, uy] = [(x1 - mx) / length, (y1 - my) / length];
    const at = (back, side) => [x1 - ux * back - uy * side, y1 - uy * back + ux * side];
    const d = `M${x0},${y0} Q${mx},${my} ${at(52, 0)}`;
    const width = 3 + 22 * probability;
    return svg(
      "g",
      { class: "move" },
      svg("path", { d, stroke: "black", "stroke-width": width + 4 }),
      svg("path", { d, stroke: "white", "stroke-width": width }),
      svg("polygon", { points: [at(28, 0), at(56, 16), at(56, -16)].join(" ") }),
    );
  }

  function picture(entry, path) {
    const [x0, x1, y0, y1] = entry.window;
    const frame = { x: x0, y: -y1, width: x1 - x0, height: y1 - y0 };
    const [points, centres] = [entry.points.map(flip), entry.centres.map(flip)];
    const href = new URL(entry.picture, folder);
    const parts = [
      svg("image", { ...frame, href, preserveAspectRatio: "none" }),
      svg("text", { class: "label", x: x0 + 12, y: -y0 - 22 }, entry.label),
    ];
    if (layers.Regions.checked) {
      const outline = (hull) => hull.map(flip).join(" ");
      parts.push(...entry.hulls.map((h) => svg("polygon", { class: "region", points: outline(h) })));
    }
    if (path !== null) {
      const own = [...points.keys()].filter((i) => entry.paths[i] === path);
      const line = { points: own.map((i) => points[i]).join(" "), fill: "none" };
      parts.push(
        svg("polyline", { ...line, class: "scanpath", stroke: "black", "stroke-width": 7 }),
        svg("polyline", { ...line, stroke: "white", "stroke-width": 3 }),
        ...own.map((i, n) => disc(points[i], 22, colour(entry.states[i]), n + 1)),
      );
    } else {
      if (layers.Fixations.checked) {
        const dot = ([cx, cy], i) => svg("circle", { cx, cy, r: 8, fill: colour(entry.states[i]) });
        parts.push(svg("g", { class: "fixations" }, ...points.map(dot)));
      }
      if (layers.Transitions.checked) {
        entry.transitions.forEach((row, i) =>
          row.forEach((p, j) => i !== j && p >= 0.1 && parts.push(arrow(centres[i], centres[j], p))),
        );
        parts.push(...centres.map((centre, s) => disc(centre, 26, colour(s), s + 1)));
      }
    }
    const what = path === null ? `${centres.length} regions` : `${entry.observers[path]}'s scanpath`;
    const label = `Image ${entry.image}, ${entry.condition}, with ${what}`;
    const viewBox = Object.values(frame).join(" ");
    return svg("svg", { viewBox, class: "picture", role: "img", "aria-label": label }, ...parts);
  }

  function chart(entry) {
    // One scale for the three conditions. Very poor fits are drawn as arrows at the top.
    const all = conditions.flatMap((c) => find(entry.image, c).byK.map(([, value]) => value));
    const worst = Math.max(...conditions.map((c) => find(entry.image, c).score));
    const low = Math.min(-5, Math.floor(Math.min(...all) / 5) * 5);
    const high = Math.max(10, Math.ceil(worst / 5) * 5);
    const x = (k) => 22 + 21 * k;
    const y = (value) => 26 + (104 * (high - Math.min(value, high))) / (high - low);
    const stroke = ATLAS.palette[entry.condition];
    const label = entry.byK.map(([k, value]) => `${signed(value)} at k = ${k}`).join(", ");
    return svg(
      "svg",
      { viewBox: "0 0 244 168", class: "chart", role: "img", "aria-label": `Scores: ${label}` },
      svg("text", { x: 130, y: 11 }, "log₂ Bayes factor"),
      svg("text", { x: 137, y: 160 }, "k"),
      ...[low, 0, high].flatMap((value) => [
        svg("line", { x1: 34, x2: 238, y1: y(value), y2: y(value), stroke: value ? "#ddd" : "#888" }),
        svg("text", { x: 17, y: y(value) }, `${value}`.replace("-", "−")),
      ]),
      ...Array.from({ length: 10 }, (_, i) => svg("text", { x: x(i + 1), y: 144 }, i + 1)),
      svg("polyline", { points: entry.byK.map(([k, v]) => [x(k), y(v)]).join(" "), stroke, fill: "none" }),
      ...entry.byK.map(([k, value]) =>
        value > high
          ? svg("path", { d: `M${x(k)},${y(high) - 6} l4,8 h-8 z`, fill: stroke })
          : svg("circle", { cx: x(k), cy: y(value), r: k === entry.centres.length ? 5 : 2.5, fill: stroke }),
      ),
    );
  }

  const sort = html(
    "select",
    { id: "atlas-sort" },
    ...options([["", "image number"], ...conditions.map((c) => [c, `score, ${c}`])]),
  );
  const pick = html("select", { id: "atlas-image" });
  const steps = ["Previous", "Next"].map((text) => html("button", { type: "button" }, text));
  const layers = Object.fromEntries(
    ["Fixations", "Regions", "Transitions"].map((name) => [
      name,
      html("input", { type: "checkbox", checked: "" }),
    ]),
  );
  const panels = conditions.map((condition) => ({
    condition,
    title: html("p", { class: "title", "aria-live": "polite" }),
    view: html("div", {}),
    plot: html("div", {}),
    observer: html("select", { id: `atlas-${condition}` }),
  }));
  const gallery = html("nav", { class: "gallery", "aria-label": "All photographs" });
  const atlas = fill(document.getElementById("atlas"), {}, [
    html(
      "div",
      { class: "controls" },
      html("label", {}, "Sort by ", sort),
      html("label", {}, "Image ", pick),
      ...steps,
    ),
    html(
      "div",
      { class: "controls" },
      ...Object.entries(layers).map(([name, box]) => html("label", {}, box, ` ${name}`)),
    ),
    ...panels.map(({ title, view, plot, observer }) =>
      html("div", { class: "panel" }, view, html("div", {}, title, plot, html("label", {}, "Observer ", observer))),
    ),
    gallery,
  ]);

  let current = images[0];

  function draw() {
    for (const { condition, title, view, plot, observer } of panels) {
      const entry = find(current, condition);
      const score = `${signed(entry.score)} bits at k = ${entry.centres.length}`;
      title.replaceChildren(html("strong", {}, `Image ${current}, ${condition}`), html("br", {}), score);
      view.replaceChildren(picture(entry, observer.value === "" ? null : Number(observer.value)));
      plot.replaceChildren(chart(entry));
    }
  }

  function open(image) {
    current = pick.value = image;
    for (const { condition, observer } of panels) {
      const names = [...find(image, condition).observers.entries()];
      names.sort((a, b) => a[1].localeCompare(b[1], "en", { numeric: true }));
      observer.replaceChildren(...options([["", "all"], ...names]));
    }
    draw();
  }

  function arrange() {
    const condition = sort.value || conditions[0];
    images.sort((a, b) => (sort.value ? find(a, condition).score - find(b, condition).score : a - b));
    pick.replaceChildren(...options(images.map((image) => [image, image])));
    gallery.replaceChildren(
      ...images.map((image) => {
        const { picture, score } = find(image, condition);
        const thumbnail = html("img", { loading: "lazy", alt: "", src: new URL(picture, folder) });
        return html("a", { href: `#image-${image}` }, thumbnail, `${image}: ${signed(score)}`);
      }),
    );
  }

  function go(image) {
    history.replaceState(null, "", `#image-${image}`);
    open(image);
  }

  function follow() {
    const linked = Number(location.hash.match(/^#image-(\d+)$/)?.[1]);
    open(images.includes(linked) ? linked : current);
    if (images.includes(linked)) {
      atlas.scrollIntoView();
      pick.focus({ preventScroll: true });
    }
  }

  sort.onchange = () => {
    arrange();
    go(images[0]);
  };
  pick.onchange = () => go(Number(pick.value));
  steps.forEach((button, forward) => {
    button.onclick = () => go(images.at((images.indexOf(current) + (forward ? 1 : -1)) % images.length));
  });
  for (const control of [...Object.values(layers), ...panels.map((p) => p.observer)]) {
    control.onchange = draw;
  }
  addEventListener("hashchange", follow);
  arrange();
  follow();
})();
