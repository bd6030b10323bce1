// One scanpath, played over its photograph at the pace at which it was made.
Figures.upgrade("fig-front", ({ backdrop, title, points, durations }) => {
  const { html, svg, button, say, flip, picture, disc, trail, ring } = Figures;
  const JUMP = 40; // milliseconds, typical of a saccade: the data time only the fixations
  const REST = 2500; // milliseconds for which the whole scanpath stays, before it plays again

  const path = points.map(flip);
  const { box, layer, frame } = picture(backdrop, title, path);
  const spot = svg("circle", { class: "spot", r: 150, fill: "url(#front-glow)" });
  const shade = svg("rect", { ...frame, class: "shade", mask: "url(#front-spotlight)" });
  const marks = svg("g", {});
  layer.append(
    svg(
      "radialGradient",
      { id: "front-glow" },
      svg("stop", { offset: 0.55 }),
      svg("stop", { offset: 1, "stop-opacity": 0 }),
    ),
    svg("mask", { id: "front-spotlight" }, svg("rect", { ...frame, fill: "white" }), spot),
    shade,
    marks,
  );

  const whole = path.length; // the step after the last fixation, which shows them all
  let step = whole;
  let timer = null;
  const toggle = button("Play", () => (timer === null ? play() : pause()));
  const clock = html("span", { class: "clock" });

  function draw() {
    shade.style.opacity = step === whole ? 0 : 0.4;
    if (step === whole) {
      marks.replaceChildren(...trail(path), ...path.map((point, t) => disc(point, 19, "white", t + 1)));
      clock.textContent = `All ${whole} fixations`;
      return;
    }
    // A ring and small dots, so that what the observer saw stays in view.
    const [x, y] = path[step];
    spot.style.transform = `translate(${x}px, ${y}px)`;
    marks.replaceChildren(
      ...trail(path.slice(0, step + 1)),
      ...path.slice(0, step + 1).map((point) => disc(point, 7, "white", "")),
      ...ring([x, y], 55),
    );
    clock.textContent = `Fixation ${step + 1} of ${whole}: ${durations[step].toFixed(0)} ms`;
  }

  function play() {
    step = (step + 1) % (whole + 1);
    draw();
    timer = setTimeout(play, step < whole ? durations[step] + JUMP : REST);
    say(toggle, "Pause");
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    say(toggle, "Play");
  }

  const calm = matchMedia("(prefers-reduced-motion: reduce)");
  calm.onchange = () => calm.matches && pause();
  if (!calm.matches) play();
  return { parts: [box, html("div", { class: "controls" }, toggle, clock)], draw };
});
