// What the report's scripts share. Text reaches the page only as text nodes.
"use strict";
const index = JSON.parse(document.getElementById("index").textContent);
const VERDICTS = { p: "pass", h: "partial", f: "fail", u: "unjudged", e: "error", "-": "undone" };
const GLYPHS = { pass: "✓", partial: "½", fail: "✕", unjudged: "?", error: "!", undone: "·" };

const verdictOf = (trial) => VERDICTS[index.verdicts[trial]];
const figure = (value) => value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 100 ? 2 : 0 });

function say(key, values = {}, fallback = key) {
  const phrase = index.phrases[key]?.[document.documentElement.lang === "zh" ? 1 : 0];
  return phrase ? phrase.replace(/\{(\w+)\}/g, (_, name) => values[name]) : fallback;
}

const term = (kind, code) => say(`${kind}-${code}`, {}, code);

// `make("p.muted", {title: "…"}, "text", child)`; empty children are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value !== undefined) element.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const decoded = new Map();
// The chunks come last in the page, so that all else works while a large one is still being read.
const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

function decode(chunk) {
  if (chunk.startsWith("[")) return JSON.parse(chunk);
  const bytes = Uint8Array.from(atob(chunk), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

// Item `number` of the trials or the segments, from the chunk that holds it.
async function unpack(kind, number) {
  const chunk = index.starts[kind].findLastIndex((start) => start <= number);
  const id = `${kind}-${chunk}`;
  await parsed;
  if (!decoded.has(id)) decoded.set(id, decode(document.getElementById(id).textContent));
  return (await decoded.get(id))[number - index.starts[kind][chunk]];
}
