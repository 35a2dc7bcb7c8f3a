// The settings dialog. Save sends one change, which the server takes whole or not at all.
import { byId, el, get, notice, post } from "./parts.js";
import { say } from "./words.js";

const dialog = byId("settings");
const keyOf = ({ provider, model }) => JSON.stringify([provider ?? null, model]);
let opened, chosen, providers;

export async function openSettings(state) {
  opened = state;
  chosen = new Map(state.choices.map((choice) => [keyOf(choice), choice]));
  providers = [];
  byId("interval").value = state.intervalMinutes;
  byId("paused").checked = state.paused;
  Object.assign(byId("filter"), { value: "", placeholder: say("filter"), ariaLabel: say("filter") });
  byId("providers").replaceChildren();
  notice(byId("settings-problem"), "");
  showCount();
  dialog.showModal();
  providers = await get("api/providers").catch((error) => refuse(error) ?? []);
  byId("providers").replaceChildren(...providers.map((provider) => (provider.box = el("fieldset"))));
  providers.forEach(list);
}

// Each provider is asked on its own, so that a slow one keeps no other waiting.
async function list(provider) {
  provider.note = say("listing");
  showProvider(provider);
  const { models, problem } = await get(`api/providers/${provider.id}/models`).catch((error) => ({ problem: error.message }));
  Object.assign(provider, { models: models ?? provider.models, note: problem && say("unlisted", { why: problem }) });
  showProvider(provider);
}

function showProvider({ id, url, key, specs, models, note, box }) {
  const typed = byId("filter").value.trim();
  const picked = [...opened.choices, ...chosen.values()].filter((choice) => choice.provider === id).map(({ model }) => model);
  const described = new Set(specs.map(({ model }) => model));
  const names = new Set([...picked, ...models.filter((model) => !described.has(model))]);
  const options = [
    ...specs.map(({ name, model }) => [{ model: name }, [name !== model && model, say("inSpec")].filter(Boolean).join(" · ")]),
    ...[...names].map((model) => [{ provider: id, model }, ""]),
  ].filter(([{ model }, hint]) => `${model} ${hint}`.toLowerCase().includes(typed.toLowerCase()));
  if (typed && !names.has(typed) && !described.has(typed)) options.push([{ provider: id, model: typed }, say("typed")]);
  const legend = el("legend", url, " ", el("small", key ? say("withKey", { name: key }) : say("withoutKey")));
  box.replaceChildren(legend, ...options.map(option), note ? el("p", note) : "");
}

function option([choice, hint]) {
  const box = Object.assign(el("input"), { type: "checkbox", checked: chosen.has(keyOf(choice)) });
  box.addEventListener("change", () => {
    if (box.checked) chosen.set(keyOf(choice), choice);
    else chosen.delete(keyOf(choice));
    showCount();
  });
  return el("label", box, el("span", choice.model), hint && el("small", hint));
}

function showCount() {
  byId("chosen").textContent = say("chosen", { count: chosen.size, most: opened.maxModels });
}

function refuse(error) {
  notice(byId("settings-problem"), say("refused", { why: error.message }));
}

function save(event) {
  event.preventDefault();
  if (!byId("interval").validity.valid) return notice(byId("settings-problem"), say("badInterval"));
  if (!chosen.size || chosen.size > opened.maxModels) {
    return notice(byId("settings-problem"), say("badCount", { most: opened.maxModels }));
  }
  const edited = (value, before) => (JSON.stringify(value) === JSON.stringify(before) ? undefined : value);
  const change = {
    models: edited([...chosen.values()], opened.choices),
    intervalMinutes: edited(byId("interval").valueAsNumber, opened.intervalMinutes),
    paused: edited(byId("paused").checked, opened.paused),
  };
  post("api/settings", change).then(() => dialog.close(), refuse);
}

byId("settings-form").addEventListener("submit", save);
byId("filter").addEventListener("input", () => providers.forEach(showProvider));
byId("filter").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
