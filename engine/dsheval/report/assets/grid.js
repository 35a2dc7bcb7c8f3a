// The grid of tasks and conditions, a page at a time. The arrow keys move between its cells.
"use strict";
(() => {
  const PAGE = 25;
  const card = document.getElementById("grid");
  const state = { track: 0, filter: "all", search: "", page: 0 };
  const scored = (verdict) => ["pass", "partial", "fail"].includes(verdict);
  const passRate = (cell) => cell.filter((trial) => verdictOf(trial) === "pass").length / cell.length;
  const FILTERS = {
    all: () => true,
    missed: (cells, tested) => tested.some((i) => cells[i].some((trial) => ["fail", "partial"].includes(verdictOf(trial)))),
    differ: (cells) => new Set(cells.filter((cell) => cell.length).map(passRate)).size > 1,
    unscored: (cells) => cells.flat().some((trial) => !scored(verdictOf(trial))),
  };

  function cell(trials, task, arm) {
    if (!trials.length) return make("td");
    const verdicts = trials.map(verdictOf);
    const graded = verdicts.filter(scored);
    const alike = verdicts.every((verdict) => verdict === verdicts[0]);
    const count = `${graded.filter((verdict) => verdict === "pass").length}/${graded.length}`;
    const mixed = graded.length ? count + (graded.length < trials.length ? " !" : "") : "!";
    const name = `${task}, ${arm}: ${verdicts.map((verdict) => term("verdict", verdict)).join(", ")}`;
    return make("td", make(`button.cell.${alike ? verdicts[0] : "partial"}`,
      { tabindex: -1, title: name, "aria-label": name, onclick: () => showTrial(trials[0], trials) },
      alike ? GLYPHS[verdicts[0]] : mixed));
  }

  function line([task, category, question, apart, cells], arms) {
    const labels = [category !== task && category, apart && say("js-apart")].filter(Boolean).join(" · ");
    return make("tr",
      make("th", { scope: "row", title: question || task }, make("span", task, " ", make("small", labels)), question && make("small", question)),
      cells.map((trials, i) => cell(trials, task, arms[i][0])));
  }

  function matching({ arms, tasks }) {
    const plugins = [...arms.keys()].filter((i) => arms[i][1] === "plugin");
    const tested = plugins.length ? plugins : [...arms.keys()];
    const search = state.search.trim().toLowerCase();
    return tasks.filter((task) =>
      (!search || task.slice(0, 3).join(" ").toLowerCase().includes(search)) && FILTERS[state.filter](task.at(-1), tested));
  }

  function fill() {
    const grid = index.grids[state.track];
    const tasks = matching(grid);
    const first = state.page * PAGE;
    const shown = tasks.slice(first, first + PAGE);
    card.querySelector(".scroll").replaceChildren(make(grid.arms.length > 3 ? "table.grid.many" : "table.grid",
      make("thead", make("tr", [say("js-task"), ...grid.arms.map(([label]) => label)].map((name) => make("th", { scope: "col" }, name)))),
      make("tbody", shown.map((task) => line(task, grid.arms)))));
    card.querySelector("button.cell")?.setAttribute("tabindex", 0);
    const range = { first: figure(first + 1), last: figure(first + shown.length), count: figure(tasks.length) };
    card.querySelector("output").textContent = say(tasks.length ? "js-showing" : "js-no-tasks", range);
    for (const button of card.querySelectorAll("[data-step]")) {
      const page = state.page + Number(button.dataset.step);
      Object.assign(button, { hidden: tasks.length <= PAGE, disabled: page < 0 || page * PAGE >= tasks.length });
    }
    card.querySelectorAll("[aria-pressed]").forEach((button, i) => (button.ariaPressed = i === state.track));
  }

  function change(values) {
    Object.assign(state, { page: 0 }, values);
    fill();
  }

  function build() {
    const present = Object.keys(VERDICTS).filter((letter) => index.verdicts.includes(letter)).map((letter) => VERDICTS[letter]);
    const pager = (step, key) => make("button", { "data-step": step, onclick: () => change({ page: state.page + step }) }, say(key));
    card.replaceChildren(
      make("div.controls",
        index.grids.length > 1 && index.grids.map((grid, track) =>
          make("button", { "aria-pressed": false, onclick: () => change({ track }) }, term("track", grid.track))),
        make("input", { type: "search", value: state.search, placeholder: say("js-search"), "aria-label": say("js-search"),
          oninput: ({ target }) => change({ search: target.value }) }),
        make("select", { "aria-label": say("js-filter"), onchange: ({ target }) => change({ filter: target.value }) },
          Object.keys(FILTERS).map((value) =>
            make("option", { value, selected: value === state.filter ? "" : undefined }, say(`js-filter-${value}`))))),
      make("div.scroll"),
      make("div.controls",
        make("p.legend", present.map((verdict) => make("span", make(`span.cell.${verdict}`, GLYPHS[verdict]), " ", term("verdict", verdict)))),
        make("small", make("output")), pager(-1, "js-previous"), pager(1, "js-next")));
    fill();
  }

  card.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    const from = event.target.closest("td");
    if (!step || !from) return;
    event.preventDefault();
    const row = from.closest("table").rows[from.parentElement.rowIndex + step[0]];
    const next = row?.cells[from.cellIndex + step[1]]?.querySelector("button");
    if (!next) return;
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });

  if (!index.grids.length) return;
  state.track = Math.max(0, index.grids.findIndex((grid) => grid.track === "guided"));
  build();
  document.addEventListener("restyle", build);
})();
