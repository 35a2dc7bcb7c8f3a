// Building elements and calling the server. Text only ever enters the page as text nodes.
import { say } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function el(shape, ...children) {
  const [tag, ...classes] = shape.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  element.append(...children.filter(Boolean));
  return element;
}

export const fact = (name, value, shape = "div") => el(shape, el("dt", name), el("dd", value));

export function notice(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

const shown = new WeakMap();

// Whether an element last showed something else. Rebuilding it for nothing would lose the focus and restart animations.
export function outdated(element, ...inputs) {
  const now = JSON.stringify([document.documentElement.lang, inputs]);
  return shown.get(element) !== now && Boolean(shown.set(element, now));
}

export async function call(path, options) {
  const response = await fetch(path, { referrerPolicy: "same-origin", ...options });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await call(path)).json();
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });

export const outcomeOf = (drawing) => say(drawing.cause || "picture");

export function toneOf({ outcome, cause }) {
  if (!cause) return "passed";
  if (cause === "cut-off") return "cut";
  if (cause === "stopped") return "stopped";
  return outcome === "error" ? "failed" : "warn";
}

// A model's SVG is only ever the source of an image, where no script runs and nothing is fetched.
export function canvasOf(drawing) {
  if (drawing.cause) return el(`span.canvas.blank.${toneOf(drawing)}`, outcomeOf(drawing));
  const image = Object.assign(el("img.canvas"), { alt: say("picture"), loading: "lazy" });
  image.addEventListener("error", () => image.replaceWith(el("span.canvas.blank.warn", say("unshown"))));
  image.src = `answers/${drawing.stem}.svg`;
  return image;
}
