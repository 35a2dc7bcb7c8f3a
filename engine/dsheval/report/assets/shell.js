// The theme and the language. Each change fires `restyle` on the document, for what is drawn by script.
(() => {
  const root = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)");

  // A browser may deny storage to a local file; the choice then lasts for this page only.
  function stored(name, value) {
    try {
      if (value) localStorage.setItem(`dsheval-${name}`, value);
      return localStorage.getItem(`dsheval-${name}`);
    } catch {
      return value;
    }
  }

  function restyle() {
    const chosen = root.dataset.chosen;
    root.dataset.theme = chosen || (dark.matches ? "dark" : "light");
    document.dispatchEvent(new Event("restyle"));
  }

  if ("bilingual" in root.dataset) root.lang = stored("language") || (navigator.language.startsWith("zh") ? "zh" : "en");
  root.dataset.chosen = stored("theme") || "";
  restyle();
  dark.addEventListener("change", restyle);
  document.addEventListener("click", ({ target }) => {
    if (target.closest("#theme")) root.dataset.chosen = stored("theme", root.dataset.theme === "dark" ? "light" : "dark");
    else if (target.closest("#language")) root.lang = stored("language", root.lang === "zh" ? "en" : "zh");
    else return;
    restyle();
  });
})();
