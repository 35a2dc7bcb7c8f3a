// The head of the board, and the stream of states that the server pushes.
import { showBands, tickBands } from "./bands.js";
import { byId, el, fact, notice, outdated, post } from "./parts.js";
import { openSettings } from "./settings.js";
import { clock, count, moment, say } from "./words.js";

let state, events;
let ahead = 0; // The server's clock less this one's, as the board may be seen through a tunnel.
let trouble = () => "";

function listen() {
  events?.close();
  // A browser holds only six connections to a host, so a hidden tab gives its own up.
  if (document.hidden && state) return;
  events = new EventSource(`api/events?series=${encodeURIComponent(location.hash.slice(1))}`);
  events.onmessage = ({ data }) => {
    state = JSON.parse(data);
    ahead = state.now - Date.now() / 1000;
    trouble = () => "";
    show();
  };
  events.onerror = () => complain(() => say("offline"));
}

function complain(words) {
  trouble = words;
  show();
}

function show() {
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
  notice(byId("problem"), trouble() || (state?.problem ? say("notRecorded", { why: state.problem }) : ""));
  byId("pause").textContent = say(state?.paused ? "resume" : "pause");
  if (!state) return;
  byId("lede").textContent = state.description || say("lede");
  notice(byId("prompt"), state.series === state.current ? say("prompt", state) : "");
  showFacts();
  showSeries();
  showRound();
  showBands(state);
  tick();
}

function showFacts() {
  byId("facts").replaceChildren(
    fact(say("next"), state.paused ? el("span.tag.warn", say("paused")) : el("span.countdown")),
    fact(say("interval"), say("minutes", { count: state.intervalMinutes })),
    fact(say("models"), count(state.choices.length)),
    fact(say("atATime"), count(state.concurrency)),
    fact(say("limit"), clock(state.timeoutSeconds)),
    fact(say("kept"), count(state.maxImages)),
  );
}

function showSeries() {
  const options = Object.entries(state.allSeries).map(([series, at]) => {
    const key = { [state.current]: "currentSeries", imported: "importedSeries" }[series] ?? "earlierSeries";
    return new Option(say(key, { hash: series.slice(0, 8), time: moment(at) }), series, false, series === state.series);
  });
  byId("series-choice").hidden = options.length < 2;
  if (outdated(byId("series"), state.allSeries, state.series)) byId("series").replaceChildren(...options);
}

function showRound() {
  const all = state.done + state.busy;
  byId("round").hidden = !state.busy;
  byId("round-count").textContent = say("round", { done: state.done, all });
  Object.assign(byId("round-bar"), { max: all || 1, value: state.done });
  byId("run").disabled = state.busy >= state.choices.length;
  for (const button of document.querySelectorAll(".stop")) button.disabled = !state.busy;
}

function tick() {
  const now = Date.now() / 1000 + ahead;
  const countdown = document.querySelector(".countdown");
  if (countdown) countdown.textContent = say("within", { time: clock(state.nextRound - now) });
  tickBands(now);
}

const act = (path, body) => post(path, body).catch((error) => complain(() => say("refused", { why: error.message })));

document.addEventListener("click", ({ target }) => {
  if (target.closest(".close")) target.closest("dialog").close();
  else if (target.closest(".stop")) act("api/stop");
  else if (target.closest("#run")) act("api/run");
  else if (state && target.closest("#pause")) act("api/settings", { paused: !state.paused });
  else if (state && target.closest("#open-settings")) openSettings(state);
});
byId("series").addEventListener("change", ({ target }) => (location.hash = target.value));
document.addEventListener("restyle", show);
document.addEventListener("visibilitychange", listen);
addEventListener("hashchange", listen);
setInterval(tick, 500);
show();
listen();
