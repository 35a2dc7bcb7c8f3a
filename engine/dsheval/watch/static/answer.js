// One answer, enlarged, beside its raw text.
import { byId, call, canvasOf, fact } from "./parts.js";
import { count, duration, moment, say } from "./words.js";

const MOST_SHOWN = 100_000;
const dialog = byId("answer");

export async function showAnswer(band, index) {
  const drawing = band.tiles[index];
  const address = `answers/${drawing.stem}.txt`;
  byId("answer-title").textContent = band.name;
  byId("answer-picture").replaceChildren(canvasOf(drawing));
  byId("answer-facts").replaceChildren(...facts(drawing).filter(Boolean));
  byId("answer-link").setAttribute("href", address);
  byId("answer-raw").textContent = "";
  for (const [id, other] of [["newer", index - 1], ["older", index + 1]]) {
    if (!band.tiles[other] && document.activeElement === byId(id)) dialog.querySelector(".close").focus();
    Object.assign(byId(id), { disabled: !band.tiles[other], onclick: () => showAnswer(band, other) });
  }
  if (!dialog.open) dialog.showModal();
  const text = await call(address).then((response) => response.text(), () => say("rawGone"));
  if (byId("answer-link").getAttribute("href") !== address) return;
  byId("answer-raw").textContent = text.length > MOST_SHOWN ? text.slice(0, MOST_SHOWN) + say("rawCut") : text;
}

function facts({ at, seconds, usage, finish, served }) {
  return [
    fact(say("asked"), moment(at)),
    fact(say("took"), duration(seconds)),
    usage && fact(say("tokens"), usage.estimated ? say("about", { count: count(usage.output) }) : count(usage.output)),
    finish && fact(say("finish"), finish),
    served && fact(say("served"), served),
  ];
}

dialog.addEventListener("keydown", ({ key }) => {
  if (key === "ArrowLeft") byId("newer").click();
  if (key === "ArrowRight") byId("older").click();
});
