// The search page. It finds passages of prose in BOOK_PAGES, which the build writes, and links to
// each. Stemmer and stopwords are Sphinx's.
(() => {
  const { element } = Book;
  const SHOWN_PER_PAGE = 3;
  const FORMULA = /(\\\(.*?\\\))/;
  const WORD = /([\p{L}\p{N}]+)/u;

  const stemmer = new Stemmer();
  const knownStems = new Map();
  function stem(word) {
    if (!knownStems.has(word)) {
      const unaccented = word.normalize("NFD").replace(/\p{M}/gu, "");
      knownStems.set(word, stemmer.stemWord(unaccented.toLowerCase()));
    }
    return knownStems.get(word);
  }

  // Splitting at a pattern with one group leaves the matches in the odd places.
  const isMatch = (_piece, place) => place % 2 === 1;
  const wordsOf = (text) => text.split(WORD).filter(isMatch);
  const withoutFormulas = (text) => text.split(FORMULA).filter((...piece) => !isMatch(...piece));
  const stemsOf = (text) => wordsOf(withoutFormulas(text).join(" ")).map(stem);

  const query = new URLSearchParams(location.search).get("q") ?? "";
  const telling = wordsOf(query).filter((word) => !stopwords.includes(word.toLowerCase()));
  const wanted = (telling.length ? telling : wordsOf(query)).map(stem);
  const phrase = stemsOf(query).join(" ");

  // "Dirich" finds "Dirichlet", but "bit" does not find "bitter".
  const answers = (found, term) => found === term || (term.length > 3 && found.startsWith(term));
  const isWanted = (found) => wanted.some((term) => answers(found, term));
  const hasAll = (stems) => wanted.every((term) => stems.some((found) => answers(found, term)));

  // A passage must have every word. The first under a heading may take them from the heading.
  function score(passage, opensSection) {
    const heading = opensSection ? stemsOf(passage.heading) : [];
    const text = stemsOf(passage.text);
    if (!hasAll([...heading, ...text])) return 0;
    let points = 1 + Math.min(text.filter(isWanted).length / wanted.length, 3);
    if (text.join(" ").includes(phrase)) points += 3;
    if (hasAll(heading)) points += 6;
    if (heading.join(" ") === phrase) points += 6;
    if (opensSection && passage.heading.toLowerCase() === query.trim().toLowerCase()) points += 6;
    return points;
  }

  function searchPage(page) {
    const hits = page.passages
      .map((passage, i) => {
        const opensSection = passage.heading !== page.passages[i - 1]?.heading;
        return { ...passage, score: score(passage, opensSection) };
      })
      .filter((passage) => passage.score > 0)
      .sort((a, b) => b.score - a.score);
    return { ...page, hits };
  }

  // Text as nodes, with the wanted words marked and the formulas left for MathJax.
  function marked(text) {
    const mark = (word, place) =>
      isMatch(word, place) && isWanted(stem(word)) ? element("mark", {}, word) : word;
    return text
      .split(FORMULA)
      .flatMap((piece, place) =>
        isMatch(piece, place)
          ? element("span", { className: "math" }, piece)
          : piece.split(WORD).map(mark),
      );
  }

  // Two sentences, from the first that has a wanted word.
  function excerpt(text) {
    const sentences = text.split(/(?<=[.?!]) (?=[A-Z])/);
    const first = Math.max(0, sentences.findIndex((words) => stemsOf(words).some(isWanted)));
    return sentences.slice(first, first + 2).join(" ");
  }

  function showPage({ name, title, hits }) {
    const items = hits.map(({ id, heading, text }) =>
      element(
        "li",
        {},
        element("a", { href: `${name}.html#${id}` }, ...marked(heading || title)),
        element("p", {}, ...marked(excerpt(text))),
      ),
    );
    const best = element("ul", {}, ...items.slice(0, SHOWN_PER_PAGE));
    const section = element("section", {}, element("h2", {}, title), best);
    const rest = items.slice(SHOWN_PER_PAGE);
    if (rest.length) {
      const label = element("summary", {}, `${rest.length} more on this page`);
      section.append(element("details", { className: "fold" }, label, element("ul", {}, ...rest)));
    }
    return section;
  }

  for (const field of document.querySelectorAll("input[name=q]")) field.value = query;
  if (!wanted.length) return;

  const pages = BOOK_PAGES.map(searchPage).filter((page) => page.hits.length);
  pages.sort((a, b) => b.hits[0].score - a.hits[0].score || b.hits.length - a.hits.length);
  const count = pages.flatMap((page) => page.hits).length;
  document.getElementById("search-status").textContent = count
    ? `${count} ${count === 1 ? "passage" : "passages"} found for “${query}”.`
    : `No passage has all the words of “${query}”. Try fewer, or the glossary.`;
  document.getElementById("search-results").append(...pages.map(showPage));
  MathJax.startup.promise = MathJax.startup.promise.then(() => MathJax.typesetPromise());
})();
