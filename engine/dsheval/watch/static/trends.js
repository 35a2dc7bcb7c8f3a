// A band's plots. They cover every round, also those whose pictures are gone.
import { el } from "./parts.js";
import { count, moment, say } from "./words.js";

const OUTCOMES = { pictures: "--drawn", declined: "--declined", cutOff: "--accent", outages: "--bad" };
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

export function clearTrends(box) {
  for (const canvas of box.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  box.replaceChildren();
}

export function showTrends(box, { points, exams, served, finishes }) {
  clearTrends(box);
  box.hidden = points.length < 2 && exams.length < 2;
  if (box.hidden) return;
  const bars = Object.entries(OUTCOMES).map(([key, tone]) => ({
    label: say(key),
    data: points.map((point) => point[key] / Object.keys(OUTCOMES).reduce((sum, kind) => sum + point[kind], 0)),
    counts: points.map((point) => point[key]),
    backgroundColor: colour(tone),
  }));
  plot(box, "outcomes", points, "bar", bars, { stacked: true, max: 1, grid: { display: false }, ticks: { display: false } });
  for (const [title, key] of [["time", "seconds"], ["tokens", "tokens"]]) {
    if (points.some((point) => point[key] !== null)) plot(box, title, points, "line", [line(points.map((point) => point[key]))]);
  }
  if (exams.length) {
    const accuracy = line(exams.map((exam) => exam.accuracy * 100));
    const tones = exams.map((exam) => colour(exam.drop ? "--bad" : "--accent"));
    accuracy.pointBackgroundColor = accuracy.pointBorderColor = tones;
    accuracy.segment = { borderColor: ({ p1DataIndex }) => tones[p1DataIndex] };
    plot(box, "accuracy", exams, "line", [accuracy], { max: 100 });
  }
  box.append(el("p", ...legend(points), ...notes(served, finishes)));
}

function line(data) {
  const pointRadius = data.filter((value) => value !== null).length <= 24 ? 1.5 : 0;
  const tone = colour("--accent");
  return { data, pointRadius, spanGaps: true, borderWidth: 1.5, borderColor: tone, backgroundColor: tone, clip: false };
}

function plot(box, title, points, type, datasets, y = {}) {
  const canvas = Object.assign(el("canvas"), { role: "img", ariaLabel: say(title) });
  const labels = points.map((point) => moment(point.at));
  const span = el("div.span", el("span", labels[0]), el("span", labels.at(-1)));
  box.append(el("figure", el("figcaption", say(title)), el("div.plot", canvas), span));
  const ticks = { color: colour("--muted"), font: { size: 10 }, maxTicksLimit: 3, format: { notation: "compact" } };
  const label = ({ dataset, dataIndex, formattedValue }) =>
    dataset.counts ? `${dataset.label}: ${dataset.counts[dataIndex]}` : formattedValue;
  const afterFit = (axis) => (axis.width = type === "bar" ? 0 : 32);
  new Chart(canvas, {
    type,
    data: { labels, datasets },
    options: {
      locale: "en",
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: { top: 6, bottom: 4, right: 3 }, autoPadding: false },
      interaction: { mode: "index", intersect: false },
      datasets: { bar: { categoryPercentage: 1, barPercentage: points.length > 60 ? 1 : 0.8 } },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { label }, filter: ({ dataset, raw }) => !dataset.counts || raw > 0 },
      },
      scales: {
        x: { display: false, stacked: true },
        y: { min: 0, ticks, afterFit, border: { display: false }, grid: { color: colour("--line"), tickLength: 4 }, ...y },
      },
    },
  });
}

function legend(points) {
  const seen = Object.entries(OUTCOMES).filter(([key]) => points.some((point) => point[key]));
  return seen.map(([key, tone]) => {
    const entry = el("span.key", say(key));
    entry.style.setProperty("--key", `var(${tone})`);
    return entry;
  });
}

function notes(served, finishes) {
  const names = served.map(({ name, at }) => say("since", { name, time: moment(at) }));
  const reasons = finishes.map(([reason, times]) => `${reason} × ${count(times)}`);
  return [
    reasons.length && el("span", say("finishes", { list: reasons.join(", ") })),
    names.length > 1 && el("span", say("renamed", { list: names.join(" → ") })),
  ];
}
