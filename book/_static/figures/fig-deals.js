// Deal the observers into new groups: each deal drops one brick on each pile. Deal 0 is the real one.
Figures.upgrade("fig-deals", ({ observers, conditions, deals, piles }) => {
  const { html, svg, button, readout, narration, say, signed, panel, chart } = Figures;
  const last = deals.length - 1;
  const FAST = 40; // milliseconds between deals, when dealing the rest

  let dealt = 0;
  let timer = null;
  const once = button("Deal once", () => jumpTo(Math.min(dealt + 1, last)));
  const rest = button("Deal the rest", () => (timer === null ? dealTheRest() : jumpTo(dealt)));
  const reset = button("Reset", () => jumpTo(0));
  const alarms = readout("Deals with p < 0.05");
  const charts = piles.map(({ title }) => panel("pile", `${title}, piled up over the deals so far`));
  const sentence = narration();

  // A card keeps the colour of what its observer really saw, wherever it is dealt.
  const cards = observers.map((name, i) => html("span", { class: `seat real-${deals[0].groups[i]}` }, name));
  const table = html("div", { class: "seats", role: "img" }, conditions.map((name) => html("b", {}, name)), cards);

  function jumpTo(deal) {
    clearInterval(timer);
    timer = null;
    dealt = deal;
    draw();
  }

  function dealTheRest() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return jumpTo(last);
    timer = setInterval(() => {
      if (dealt >= last - 1) return jumpTo(last);
      dealt++;
      draw();
    }, FAST);
  }

  function drawCards({ groups }) {
    const members = conditions.map(() => []);
    groups.forEach((group, i) => {
      cards[i].style.setProperty("--row", group);
      cards[i].style.setProperty("--column", members[group].length);
      members[group].push(observers[i]);
    });
    table.style.setProperty("--columns", Math.max(...members.map((names) => names.length)));
    table.ariaLabel = conditions.map((name, group) => `${name}: ${members[group].join(", ")}`).join("; ");
  }

  function powerOfTen(exponent) {
    if (!Number.isInteger(exponent)) return "";
    const raised = [...`${-exponent}`].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("");
    return exponent >= -2 ? (10 ** exponent).toFixed(-exponent) : `10⁻${raised}`;
  }

  function drawPile({ title, edges, bins, real, level, powers }, node) {
    const heights = edges.map(() => 0);
    const landed = bins.slice(0, dealt).map((bin) => ({ bin, storey: ++heights[bin] }));
    const lowest = level ? Math.min(edges[0], level - 1) : edges[0]; // the level stays in view
    const { x, y, top, bottom, add } = chart(
      node,
      { range: [lowest, edges.at(-1)], title, format: powers && powerOfTen },
      { range: [0, Math.max(10, 1.15 * Math.max(...heights))], title: "Random deals" },
    );
    const brick = ({ bin, storey }, i) => {
      const kind = `${deals[i + 1].alarm ? "alarm" : "quiet"} ${i + 1 === dealt ? "latest" : ""}`;
      const width = x(edges[bin + 1]) - x(edges[bin]) - 1;
      return svg("rect", { class: `brick ${kind}`, x: x(edges[bin]), y: y(storey), width, height: y(0) - y(1) });
    };
    const marker = (value, kind, text) => [
      svg("line", { class: `marker ${kind}`, x1: x(value), x2: x(value), y1: top, y2: bottom }),
      svg("text", { class: "title", x: x(value), y: top - 7 }, text),
    ];
    add(landed.map(brick), marker(real, "", "real"), level ? marker(level, "dashed", "0.05") : []);
  }

  function describe({ p, gap, alarm, alarms }) {
    const result = `a gap of ${signed(gap)} bits, and the ANOVA gives p = ${p}`;
    if (dealt === 0) return `The real groups have ${result}.`;
    return (
      `Deal ${dealt} has ${result}: ${alarm ? "a false alarm" : "no alarm"}. ` +
      `False alarms so far: ${alarms} in ${dealt}. A sound test would raise one in 20.`
    );
  }

  function draw() {
    const deal = deals[dealt];
    drawCards(deal);
    piles.forEach((pile, i) => drawPile(pile, charts[i]));
    say(alarms.value, deal.share);
    say(rest, timer === null ? "Deal the rest" : "Stop");
    sentence.ariaBusy = timer !== null; // a screen reader waits for the last deal
    say(sentence, describe(deal));
    once.ariaDisabled = rest.ariaDisabled = dealt === last;
    reset.ariaDisabled = dealt === 0;
  }

  const parts = [
    html("div", { class: "controls" }, once, rest, reset, alarms.box),
    table,
    html("div", { class: "panels" }, charts),
    sentence,
  ];
  return { parts, draw };
});
