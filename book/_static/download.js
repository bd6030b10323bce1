// Make the download menu save a notebook. On a site opened from disk, browsers ignore a link's
// "download" and forbid fetch, but they do run scripts. So each notebook has a script beside it,
// which passes its text to saveNotebook.
for (const link of document.querySelectorAll("a.btn-download-notebook-button")) {
  link.removeAttribute("target");
  link.download = link.pathname.split("/").pop();
  if (location.protocol !== "file:") continue;

  link.addEventListener("click", (event) => {
    event.preventDefault();
    window.saveNotebook = (text) => {
      const saver = document.createElement("a");
      saver.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      saver.download = link.download;
      saver.click();
    };
    const script = document.createElement("script");
    script.src = link.getAttribute("href").replace("_sources/", "_downloads/kit/") + ".js";
    document.head.append(script);
  });
}
