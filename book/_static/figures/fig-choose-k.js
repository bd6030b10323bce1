// Slide k: the regions change, and so does the held-out score. A score of NaN rules its k out.
Figures.upgrade("fig-choose-k", ({ backdrop, points, fits, observers, range, colours }) => {
  const { html, svg, readout, narration, say, signed, flip, picture, disc, panel, chart, dragOn } = Figures;

  const scored = fits.filter(({ score }) => !Number.isNaN(score));
  const { input, label } = Figures.slider("Regions, k", fits.length - 1, 0, draw);
  const score = readout("Mean held-out score");
  const { box, layer } = picture(backdrop, "The fixations, coloured by region", points.map(flip));
  const curve = panel("scores", "The held-out score against k");
  const sentence = narration();

  function drawRegions({ states, outlines }) {
    const colourOf = (state) => colours[state % colours.length];
    const outline = (loops, state) => {
      const d = loops.map((loop) => `M${loop.map(flip).join(" ")}Z`).join("");
      return svg("path", { class: "region", d, fill: colourOf(state) });
    };
    layer.replaceChildren(
      ...outlines.map(outline),
      ...points.map((point, i) => disc(flip(point), 8, colourOf(states[i]), "")),
    );
  }

  function drawScores(chosen) {
    const ks = fits.map(({ k }) => k);
    const { x, y, left, right, top, bottom, add } = chart(
      curve,
      { range: [ks[0] - 0.4, ks.at(-1) + 0.4], ticks: ks, title: "Number of regions, k" },
      { range, title: "Bits (negative favours Markov)" },
    );
    const mark = (fit) =>
      scored.includes(fit)
        ? svg("circle", { class: fit === chosen ? "point" : "series", cx: x(fit.k), cy: y(fit.score), r: fit === chosen ? 7 : 3.5 })
        : svg("text", { x: x(fit.k), y: y(0) + 10 }, "×");
    const line = (kind, scores) => {
      const known = [...scores.keys()].filter((i) => !Number.isNaN(scores[i]));
      return svg("polyline", { class: kind, points: known.map((i) => [x(ks[i]), y(scores[i])]).join(" ") });
    };
    const plot = { x: left, y: top, width: right - left, height: bottom - top };
    add(
      svg("line", { class: "rule", x1: left, x2: right, y1: y(0), y2: y(0) }),
      svg("rect", { class: "band", x: x(chosen.k - 0.4), width: x(chosen.k + 0.4) - x(chosen.k - 0.4), y: top, height: bottom - top }),
      // An svg of their own cuts off the lines that leave the scale.
      svg(
        "svg",
        { ...plot, viewBox: Object.values(plot).join(" ") },
        observers.map((scores) => line("observer", scores)),
        line("curve", fits.map(({ score }) => score)),
      ),
      fits.map(mark),
    );
    dragOn(curve, input, (i) => x(ks[i]));
  }

  function describe(fit) {
    if (!scored.includes(fit)) return `k = ${fit.k} is out: in at least one fold, ${fit.reason}.`;
    if (fit.k === 1) return "With k = 1 the Markov model is the null, so every observer scores 0 bits.";
    return (
      `With k = ${fit.k}, ${fit.in_favour} of the ${observers.length} held-out observers favour the Markov model. ` +
      `Their scores run from ${signed(fit.lowest)} to ${signed(fit.highest)} bits, and the mean is ${signed(fit.score)}.`
    );
  }

  function draw() {
    const fit = fits[input.valueAsNumber];
    drawRegions(fit);
    drawScores(fit);
    say(label.firstChild, `Regions: k = ${fit.k}`);
    say(score.value, scored.includes(fit) ? `${signed(fit.score)} bits` : "none");
    say(sentence, describe(fit));
    input.ariaValueText = `k = ${fit.k}`;
  }

  const parts = [html("div", { class: "controls" }, label, score.box), html("div", { class: "panels" }, box, curve), sentence];
  return { parts, draw };
});
