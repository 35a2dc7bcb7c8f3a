// One band for each model: its figures, its kept answers and its plots.
import { showAnswer } from "./answer.js";
import { byId, canvasOf, el, fact, get, outcomeOf, outdated, toneOf } from "./parts.js";
import { clearTrends, showTrends } from "./trends.js";
import { clock, count, duration, language, moment, percent, say } from "./words.js";

export function showBands(state) {
  const make = () => el("section.card.band", el("div.about"), el("div.tiles"), el("div.trends"));
  const gone = arrange(byId("bands"), state.bands, (band) => `${state.series} ${band.id}`, make, (section, band) => {
    const [about, tiles, trends] = section.children;
    section.ariaLabel = band.name;
    if (outdated(about, { ...band, tiles: null })) about.replaceChildren(...describe(band, state).filter(Boolean));
    showTiles(tiles, band);
    if (outdated(trends, band.revision, document.documentElement.dataset.theme)) loadTrends(trends, state.series, band.id);
  });
  gone.forEach((section) => clearTrends(section.lastChild));
}

// Keeps the children that stay where they are, and gives those that went.
function arrange(parent, items, keyOf, make, update) {
  const keys = new Set(items.map(keyOf));
  const known = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const gone = [...parent.children].filter((child) => !keys.has(child.dataset.key));
  gone.forEach((child) => child.remove());
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = known.get(keyOf(item)) ?? make(item);
    child.dataset.key = keyOf(item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    update(child, item);
  }
  return gone;
}

async function loadTrends(box, series, id) {
  const asked = (box.asked = get(`api/trend/${series}/${id}`).catch(() => null));
  const trend = await asked;
  if (!trend) outdated(box, "failed");
  else if (box.asked === asked && box.isConnected) showTrends(box, trend);
}

function describe(band, state) {
  const { last, job, exam } = band;
  const drift = exam?.drift?.drop && exam.drift;
  const p = drift && (drift.p < 0.001 ? "<\u00a00.001" : `=\u00a0${drift.p.toFixed(3)}`);
  const shares = drift && { ...drift, before: percent(drift.before), now: percent(drift.now), p };
  return [
    el("h2", band.name),
    el("small", band.model === band.name ? band.provider : `${band.model} · ${band.provider}`),
    el(
      "div.tags",
      job ? el("span.tag.busy", say(job.phase)) : lastTag(last),
      drift && el("span.tag.failed", say("drop")),
      !band.watched && state.series === state.current && el("span.tag", say("unwatched")),
    ),
    job?.phase === "drawing" && waiting(job.since, state.timeoutSeconds),
    last?.detail && last.cause !== "stopped" && el("p.banner.bad", last.detail),
    drift && el("p.banner.bad", say("dropDetail", shares)),
    exam?.fault && el("p.banner.warn", `${exam.name}: ${exam.fault}`),
    last && el("dl.figures", ...figures(band)),
  ];
}

const lastTag = (last) => (last ? el(`span.tag.${toneOf(last)}`, outcomeOf(last)) : el("span.tag", say("notRun")));

function waiting(since, limit) {
  const bar = Object.assign(el("progress"), { max: limit, value: 0, ariaLabel: say("waited") });
  const box = el("div.waiting", el("p", el("span.muted", say("waited")), el("span.waited")), bar);
  box.dataset.since = since;
  return box;
}

export function tickBands(now) {
  for (const box of document.querySelectorAll(".waiting")) {
    const bar = box.querySelector("progress");
    bar.value = now - box.dataset.since;
    box.querySelector(".waited").textContent = `${clock(bar.value)} / ${clock(bar.max)}`;
  }
}

function figures(band) {
  const { last, exam } = band;
  const score = exam && [
    exam.scored && say("scored", { share: percent(exam.accuracy), count: exam.scored }),
    exam.unscored && say("unscored", { count: exam.unscored }),
  ];
  return [
    fact(say("last"), moment(last.at), "div.wide"),
    fact(say("pictures"), count(band.pictures)),
    fact(say("noPicture"), count(band.declined + band.cutOff)),
    fact(say("outages"), count(band.outages)),
    fact(say("medianTime"), duration(band.seconds)),
    band.served && fact(say("served"), band.served, "div.wide"),
    exam && fact(exam.name, score.filter(Boolean).join(", ") || "–", "div.wide"),
  ];
}

function showTiles(box, band) {
  const items = band.tiles.length ? band.tiles : [null];
  const make = (drawing) => (drawing ? tile(band, drawing) : el("p.nothing"));
  arrange(box, items, (drawing) => `${language()} ${drawing?.stem}`, make, (child, drawing) => {
    if (drawing) child.onclick = () => showAnswer(band, band.tiles.indexOf(drawing));
    else child.textContent = say(band.last ? "nothing" : "notRun");
  });
}

function tile(band, drawing) {
  const time = moment(drawing.at);
  const caption = el("small", el("span", time), el("span", duration(drawing.seconds)));
  const ariaLabel = say("tileOf", { name: band.name, time, outcome: outcomeOf(drawing) });
  return Object.assign(el("button.tile", canvasOf(drawing), caption), { type: "button", ariaLabel });
}
