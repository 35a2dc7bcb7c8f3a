// One segment of a trial: its timeline, messages, tool calls and injected context.
"use strict";
const text = (value) => make("div.text", value);
const seconds = (value) => `${figure(value || 0)} ${say("js-s")}`;

function fold(title, body, selector = "details.aside") {
  const details = make(selector, make("summary", title));
  details.addEventListener("toggle", () => details.append(make("div", body())), { once: true });
  return details;
}

function timeline(segment) {
  const turns = segment.turns || [];
  const calls = [...turns.flatMap((turn) => turn.model_calls || []), ...(segment.idle_calls || [])];
  const tokens = ({ usage = {} }) => `${figure(usage.input || 0)} → ${figure(usage.output || 0)} ${say("js-tokens")}`;
  const lanes = [
    ["boot", "--muted", segment.boot_seconds ? [{ seconds: segment.boot_seconds }] : [], () => say("js-lane-boot")],
    ["turns", "--series-0", turns, (turn) => say(`js-${turn.kind}`)],
    ["model", "--series-2", calls, (call) => `${call.purpose || "agent"}, ${call.error || tokens(call)}`],
    ["tools", "--series-1", turns.flatMap((turn) => turn.tool_calls || []), (call) => call.name],
  ].filter((lane) => lane[2].length);
  const end = lanes.flatMap((lane) => lane[2]).reduce((last, e) => Math.max(last, (e.at || 0) + (e.seconds || 0)), 0);
  const share = (time) => `${(100 * (time || 0)) / end}%`;
  const bar = (event, colour, name) => make("i", {
    title: `${name(event)}, ${seconds(event.seconds)}`,
    style: `left: ${share(event.at)}; width: ${share(event.seconds)}; background: var(${colour})`,
  });
  return end && make("div.lanes",
    lanes.map(([lane, colour, events, name]) => [
      make("span", say(`js-lane-${lane}`)), make("div.lane", events.map((event) => bar(event, colour, name))),
    ]),
    make("div.scale", make("span", "0"), make("span", seconds(end))));
}

function toolCall(call) {
  const trouble = call.refused ? `${say("js-refused")}: ${call.refused}` : call.failed && say("js-tool-failed");
  const title = [say("js-tool"), " ", make("code", call.name), " ", make("small", trouble || seconds(call.seconds))];
  const body = () => [make("pre", JSON.stringify(call.arguments ?? {}, null, 2)), call.result && make("pre", call.result)];
  return fold(title, body, trouble ? "details.aside.fail" : "details.aside");
}

function turnStory(turn) {
  const ending = ![undefined, "completed"].includes(turn.end) && make("span.tag.warn", [turn.end, turn.breach].filter(Boolean).join(": "));
  const where = [turn.workspace, turn.resumed && say("js-resumed"), turn.children && say("js-children", turn)];
  return [
    make("div.said.user", make("small", [say(`js-${turn.kind}`), ...where].filter(Boolean).join(" · ")), text(turn.text)),
    (turn.injections || []).map((one) => fold([say("js-injected"), " ", make("code", one.source)], () => make("pre", one.text))),
    (turn.tool_calls || []).map(toolCall),
    turn.approvals?.length && make("p.aside.muted", `${say("js-approved")}: ${turn.approvals.join(", ")}`),
    turn.context && fold(say("js-context"), () => make("pre", turn.context)),
    make("div.said.model", make("small", `${say("js-model")} · ${seconds(turn.seconds)} `, ending),
      text(turn.answer || say("js-silent"))),
  ];
}

function segmentStory(segment, position, all) {
  const listed = (key, lines) => lines?.length && fold(`${say(key)} (${lines.length})`, () => make("pre", lines.join("\n")), "details");
  const request = (one) => `${one.method} ${one.host}${one.port ? `:${one.port}` : ""}${one.refused ? ` ✕ ${one.refused}` : ""}`;
  const turns = segment.turns || [];
  const title = [say(all.length > 1 ? "js-segment" : "js-session", { number: position + 1, count: all.length }), " ", make("small", (segment.barriers || []).join(" · "))];
  const details = fold(title, () => [
    timeline(segment),
    turns.map(turnStory),
    segment.failure && make("p.banner.bad", segment.failure),
    listed("js-requests", segment.requests?.map(request)),
    listed("js-written", segment.written),
    segment.log && fold(say("js-log"), () => make("pre", segment.log), "details"),
  ], "details.life");
  details.open = turns.length <= 3 || position === all.length - 1;
  return details;
}
