// The dialog that tells one trial's story. `#trial-N` in the address opens it.
"use strict";
const showTrial = (() => {
  const dialog = document.getElementById("trial");
  let latest;

  const section = (title, body) => [body].flat().some(Boolean) && [make("h3", title), body];
  const fact = (name, value) => make("div", make("dt", name), make("dd", value));

  function check({ name, held, detail }) {
    const verdict = held === null ? "unjudged" : held ? "pass" : "fail";
    const mark = make(`span.cell.${verdict}`, { role: "img", "aria-label": term("verdict", verdict) }, GLYPHS[verdict]);
    return make("div.check", mark, make("b", name), text(detail));
  }

  const address = (url) =>
    text(/^https?:\/\/[!-~]+$/.test(url) ? make("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url) : url);

  function link({ url, state, status, note, cited, retrieved, text: passage }) {
    const tone = { open: ".pass", dead: ".fail", refused: ".fail" }[state] || "";
    const marks = [say(cited ? "js-cited" : "js-not-cited"), say(retrieved ? "js-retrieved" : "js-not-retrieved"), status, note];
    return make("div.check", make(`span.tag${tone}`, term("js-link", state)), make("div.text", address(url),
      make("small", marks.filter(Boolean).join(" · ")), passage && fold(say("js-passage"), () => make("pre", passage), "details")));
  }

  const stage = (name, value) => (name === "links" && value?.links ? value.links.map(link) : found(value));

  // What any other stage found, such as the judge's reasons, whatever its shape.
  function found(value, name) {
    if (value === null) return "";
    if (Array.isArray(value)) return value.map((item) => make(item?.constructor === Object ? "div.found" : "div", found(item, name)));
    if (typeof value === "object") {
      const filled = Object.entries(value).filter(([, item]) => item !== null && item !== "" && item.length !== 0);
      const pairs = filled.map(([key, item]) => [make("dt", key.replaceAll("_", " ")), make("dd", found(item, key))]);
      return pairs.length && make("dl.pairs", pairs);
    }
    if (typeof value === "boolean") return say(value ? "js-yes" : "js-no");
    if (name === "url") return address(value);
    return value.length > 600 ? fold(`${value.slice(0, 80)}…`, () => make("pre", value), "details") : text(String(value));
  }

  function costs({ asking, seeding, attempts }) {
    const counts = { ...asking, seeding, attempts: attempts > 1 && attempts };
    const names = ["input", "cached", "output", "seeding", "model_calls", "own_calls", "tool_calls", "seconds", "attempts"];
    return names.filter((name) => counts[name]).map((name) => fact(say(`js-cost-${name}`), figure(counts[name])));
  }

  function body(trial, segments) {
    const metrics = Object.entries(trial.metrics || {}).filter(([, value]) => value !== null);
    return [
      make("p.legend", make(`span.tag.${trial.verdict}`, term("verdict", trial.verdict)),
        trial.cause && make("b", term("cause", trial.cause)),
        (trial.flags || []).map((flag) => make("span.tag.warn", term("flag", flag)))),
      trial.reason && make("p", text(trial.reason)),
      trial.answer && make("div.said", make("small", say("js-answer")), text(trial.answer)),
      make("dl.facts.spaced", costs(trial)),
      section(say("js-checks"), (trial.checks || []).map(check)),
      section(say("js-story"), segments.map(segmentStory)),
      Object.entries(trial.stages || {}).map(([name, value]) => section(term("stage", name), stage(name, value))),
      metrics.length && section(say("js-metrics"), make("dl.facts", metrics.map(([name, value]) => fact(term("metric", name), figure(value))))),
      section(say("js-faults"), (trial.faults || []).map((fault) => make("pre", fault))),
      !trial.segments && make("p.muted", say("js-withheld")),
    ];
  }

  const variant = (trial, several) =>
    [trial.bracket && say(`js-bracket-${trial.bracket}`), several && say("js-repeat", { number: trial.repeat || 1 })].filter(Boolean);

  async function show(number, siblings) {
    latest = number;
    const trials = await Promise.all(siblings.map((sibling) => unpack("trials", sibling)));
    const trial = trials[siblings.indexOf(number)];
    const segments = await Promise.all((trial.segments || []).map((segment) => unpack("segments", segment)));
    if (latest !== number) return;
    const repeated = trials.some((other) => other.repeat > 1);
    const tabs = trials.length > 1 && make("div.controls", siblings.map((sibling, i) => make("button",
      { "aria-pressed": sibling === number, onclick: () => show(sibling, siblings) },
      `${GLYPHS[verdictOf(sibling)]} ${variant(trials[i], repeated).join(" · ")}`)));
    const place = [trial.condition, trial.track !== "default" && term("track", trial.track), trial.category];
    const wasOpen = dialog.open;
    dialog.replaceChildren(
      make("header", make("div", make("p.eyebrow", place.filter(Boolean).join(" · ")), make("h2", { id: "trial-title" }, trial.task)),
        make("button", { onclick: () => dialog.close() }, say("js-close"))),
      make("article", tabs, body(trial, segments)));
    if (wasOpen) dialog.querySelector("[aria-pressed=true]")?.focus();
    else dialog.showModal();
    dialog.scrollTop = 0;
    history.replaceState(null, "", `#trial-${number}`);
  }

  function follow() {
    const number = Number(location.hash.match(/^#trial-(\d+)$/)?.[1]);
    if (!verdictOf(number)) return;
    const cells = index.grids.flatMap((grid) => grid.tasks.flatMap((task) => task.at(-1)));
    show(number, cells.find((cell) => cell.includes(number)));
  }

  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => history.replaceState(null, "", location.pathname + location.search));
  addEventListener("hashchange", follow);
  follow();
  return show;
})();
