// Drag the threshold: images pass, and the point moves along the ROC curve.
Figures.upgrade("fig-threshold", ({ rows, cuts, start, curve }) => {
  const { html, svg, readout, narration, say, signed, percent, panel, chart, dragOn } = Figures;

  const { input, label } = Figures.slider("Threshold", cuts.length - 1, start, draw);
  const trueRate = readout("True positive rate");
  const falseRate = readout("False positive rate");
  const strip = panel("strip", "Every image's score, cut by the threshold");
  const square = panel("roc", "The ROC curve, with the threshold's point on it");
  const sentence = narration();

  function drawScores(cut) {
    const { x, y, left, top, bottom, add } = chart(
      strip,
      { range: [cuts[0].bits, cuts.at(-1).bits], title: "log₂ Bayes factor" },
      { range: [rows.length, 0], ticks: [], room: 8, title: "Filled dots pass" },
    );
    // Each image has a height of its own in its row, so that no dot hides another.
    const row = ({ name, scores }, r) => [
      svg("text", { class: "start title", x: left + 4, y: y(r + 0.1) }, name),
      scores.map((score, i) => {
        const cy = y(r + 0.25 + (0.65 * i) / scores.length);
        return svg("circle", { class: `image ${name.toLowerCase()} ${score < cut.bits ? "passes" : ""}`, cx: x(score), cy, r: 3 });
      }),
    ];
    const at = x(cut.bits);
    add(
      svg("rect", { class: "band", x: left, width: at - left, y: top, height: bottom - top }),
      rows.map(row),
      svg("line", { class: "marker", x1: at, x2: at, y1: top, y2: bottom }),
      svg("circle", { class: "point", cx: at, cy: y(1), r: 7 }),
    );
    dragOn(strip, input, (i) => x(cuts[i].bits));
  }

  function drawCurve(cut) {
    const share = { range: [0, 1], ticks: [0, 0.5, 1], format: percent };
    const { x, y, add } = chart(
      square,
      { ...share, title: "Greyscale images that pass" },
      { ...share, room: 42, title: "Colour images that pass" },
    );
    const line = (points) => points.map(([across, up]) => [x(across), y(up)]).join(" ");
    add(
      svg("polygon", { class: "band", points: line([...curve, [1, 0]]) }),
      svg("polyline", { class: "rule", points: line([[0, 0], [1, 1]]) }),
      svg("polyline", { class: "curve", points: line(curve) }),
      svg("polyline", { class: "marker dashed", points: line([[0, cut.true], [cut.false, cut.true], [cut.false, 0]]) }),
      svg("circle", { class: "point", cx: x(cut.false), cy: y(cut.true), r: 7 }),
    );
  }

  function draw() {
    const cut = cuts[input.valueAsNumber];
    drawScores(cut);
    drawCurve(cut);
    say(trueRate.value, cut.rates[0]);
    say(falseRate.value, cut.rates[1]);
    const [colour, grey] = rows.map(({ scores }, r) => `${cut.passing[r]} of the ${scores.length}`);
    say(
      sentence,
      `Below a Bayes factor of ${cut.factor}, or ${signed(cut.bits)} bits, lie ${colour} colour images ` +
        `(true positives) and ${grey} greyscale ones (false positives).`,
    );
    input.ariaValueText = `${signed(cut.bits)} bits`;
  }

  const parts = [
    html("div", { class: "controls" }, label, trueRate.box, falseRate.box),
    html("div", { class: "panels" }, strip, square),
    sentence,
  ];
  return { parts, draw };
});
