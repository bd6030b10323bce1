// Step through a held-out scanpath: each move lights its arrow in the chain, and the bits add up.
Figures.upgrade("fig-walk", ({ walks, colours }) => {
  const { html, svg, button, readout, narration, say, signed, percent } = Figures;
  const { flip, picture, disc, trail, ring, panel, chart, dragOn } = Figures;

  const colourOf = (state) => colours[state % colours.length];
  let walk = walks[0];
  let photograph;
  const choice = html(
    "select",
    { onchange: () => choose(walks[choice.selectedIndex]) },
    walks.map(({ name }) => html("option", {}, name)),
  );
  const { input, label } = Figures.slider("Fixation", 0, 0, draw);
  const back = button("Back", () => stepBy(-1));
  const next = button("Next", () => stepBy(1));
  const total = readout("Running total");
  const frame = html("div", { class: "frame" });
  const diagram = svg("svg", { class: "chain", role: "img" });
  const evidence = panel("bits", "Each fixation's bits as a bar, and their running total as a line");
  const sentence = narration();

  function choose(chosen) {
    walk = chosen;
    photograph = picture(walk.backdrop, `${walk.name}: the scanpath so far`, walk.points.map(flip));
    frame.replaceChildren(photograph.box);
    input.max = walk.points.length - 1;
    input.value = 0;
    draw();
  }

  function stepBy(steps) {
    input.stepUp(steps);
    draw();
  }

  function drawScanpath(t) {
    const path = walk.points.slice(0, t + 1).map(flip);
    photograph.layer.replaceChildren(
      svg("g", { class: "training" }, walk.training.map((point, i) => disc(flip(point), 7, colourOf(walk.labels[i]), ""))),
      ...trail(path),
      ...path.map((point, i) => disc(point, i === t ? 27 : 14, colourOf(walk.states[i]), i === t ? walk.states[i] + 1 : "")),
      ...ring(path[t], 36),
    );
  }

  // The chain: states on a circle, clockwise from the top left. Angles are in radians.

  const NODE = 15;
  const towards = ([x, y], angle, distance) => [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
  const bearing = ([x0, y0], [x1, y1]) => Math.atan2(y1 - y0, x1 - x0);

  /** A curve that leaves `from`, is pulled by two handles, and ends in a head on the rim of `to`. */
  function arrow(from, [first, second], to, chance, lit) {
    const angle = bearing(to, second);
    const [start, neck, tip] = [towards(from, bearing(from, first), NODE), towards(to, angle, NODE + 9), towards(to, angle, NODE + 1)];
    const corners = [1, -1].map((side) => towards(neck, angle + (side * Math.PI) / 2, 3 + 3 * chance + lit));
    return svg(
      "g",
      { class: lit ? "move lit" : "move" },
      svg("path", { d: `M${start} C${first} ${second} ${neck}`, "stroke-width": 0.6 + 5 * chance + lit }),
      svg("polygon", { points: [tip, ...corners].join(" ") }),
    );
  }

  function drawChain(t) {
    const k = walk.transitions.length;
    const outward = (state) => (2 * Math.PI * (state - 0.5)) / k - Math.PI / 2;
    const place = (state) => towards([0, 0], outward(state), k === 2 ? 48 : 62);
    const [before, now] = [walk.states[t - 1], walk.states[t]];

    function move(i, j, chance) {
      const [from, to] = [place(i), place(j)];
      const [ahead, length] = [bearing(from, to), Math.hypot(to[0] - from[0], to[1] - from[1])];
      const handles =
        i === j
          ? [towards(from, outward(i) - 0.6, 56), towards(to, outward(i) + 0.6, 56)]
          : [towards(from, ahead - 0.3, length / 3), towards(to, ahead + Math.PI + 0.3, length / 3)];
      const drawn = arrow(from, handles, to, chance, i === before && j === now);
      drawn.dataset.move = `${i + 1} → ${j + 1}`;
      return drawn;
    }

    const moves = walk.transitions.flatMap((row, i) => row.map((chance, j) => move(i, j, chance)));
    const litLast = (a, b) => a.classList.contains("lit") - b.classList.contains("lit");
    diagram.setAttribute("viewBox", "-106 -96 212 192");
    diagram.setAttribute("aria-label", `A chain of ${k} regions, now in region ${now + 1}`);
    diagram.replaceChildren(
      ...moves.sort(litLast),
      ...walk.transitions.map((_, state) => disc(place(state), NODE, colourOf(state), state + 1)),
      ...ring(place(now), NODE + 1),
    );
  }

  function drawBits(t) {
    const values = [0, ...walk.bits, ...walk.totals];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const room = (high - low) / 15;
    const { x, y, left, right, add } = chart(
      evidence,
      { range: [0.4, walk.totals.length + 0.6], title: "Fixation" },
      { range: [low - room, high + room], title: "Bits (negative favours Markov)" },
    );
    const width = 0.8 * (x(2) - x(1));
    const bar = (bits, i) => {
      const [top, height] = [y(Math.max(bits, 0)), Math.abs(y(bits) - y(0))];
      return svg("rect", { x: x(i + 1) - width / 2, y: top, width, height, fill: colourOf(walk.states[i]) });
    };
    const running = walk.totals.slice(0, t + 1).map((total, i) => [x(i + 1), y(total)]);
    add(
      walk.bits.slice(0, t + 1).map(bar),
      svg("line", { class: "rule", x1: left, x2: right, y1: y(0), y2: y(0) }),
      svg("polyline", { class: "marker", points: running.join(" ") }),
      svg("circle", { class: "point", cx: running[t][0], cy: running[t][1], r: 5 }),
    );
    dragOn(evidence, input, (i) => x(i + 1));
  }

  function describe(t) {
    const [before, now] = [walk.states[t - 1] + 1, walk.states[t] + 1];
    let move = `moves from region ${before} to region ${now}`;
    if (before === now) move = `stays in region ${now}`;
    if (t === 0) move = `starts in region ${now}`;
    const winner = walk.bits[t] < 0 ? "the Markov model" : "the null";
    return (
      `Fixation ${t + 1} ${move}. The chain gave that a chance of ${percent(walk.chances[t])}. ` +
      `Counting the densities too, ${winner} predicted this spot better: ${signed(walk.bits[t])} bits, ` +
      `for a total of ${signed(walk.totals[t])}.`
    );
  }

  function draw() {
    if (!photograph) return choose(walk);
    const t = input.valueAsNumber;
    drawScanpath(t);
    drawChain(t);
    drawBits(t);
    say(total.value, `${signed(walk.totals[t])} bits`);
    say(sentence, describe(t));
    say(label.firstChild, `Fixation ${t + 1} of ${walk.points.length}`);
    input.ariaValueText = `${t + 1} of ${walk.points.length}`;
    back.ariaDisabled = t === 0;
    next.ariaDisabled = t === walk.points.length - 1;
  }

  const parts = [
    html("div", { class: "controls" }, html("label", { class: "menu" }, "Held out ", choice), total.box),
    html("div", { class: "controls" }, back, next, label),
    html("div", { class: "panels" }, frame, diagram, evidence),
    sentence,
  ];
  return { parts, draw };
});
