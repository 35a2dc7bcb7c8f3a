// Every phrase of the board: [English, Chinese].
const PHRASES = {
  eyebrow: ["Model watch", "模型监测"],
  lede: ["The same drawing task on a timer, newest first. The pictures are never scored.", "定时让各模型完成同一道绘图题，最新的排在最前。图片不打分。"],
  run: ["Run all now", "立即全部运行"],
  pause: ["Pause", "暂停"],
  resume: ["Resume", "继续"],
  stop: ["Stop the round", "停止本轮"],
  settings: ["Settings", "设置"],
  next: ["Next round", "下一轮"],
  within: ["in {time}", "{time} 后"],
  paused: ["Paused", "已暂停"],
  interval: ["Interval", "间隔"],
  minutes: ["{count} min", "{count} 分钟"],
  seconds: ["{count} s", "{count} 秒"],
  models: ["Models", "模型"],
  atATime: ["At a time", "同时请求"],
  limit: ["Time limit", "时限"],
  kept: ["Answers kept", "保留回答"],
  round: ["{done} of {all} done", "已完成 {done}/{all}"],
  offline: ["The board has lost its connection to dsheval, and keeps trying.", "与 dsheval 的连接已断开，正在重试。"],
  notRecorded: ["A result could not be recorded. {why}", "有一条结果未能保存。{why}"],
  series: ["Series", "系列"],
  currentSeries: ["Current prompt ({hash})", "当前提示词（{hash}）"],
  earlierSeries: ["Prompt {hash}, from {time}", "提示词 {hash}，始于 {time}"],
  importedSeries: ["Imported from pelican-watch", "从 pelican-watch 导入"],
  prompt: ["Prompt: {prompt}", "提示词：{prompt}"],

  queued: ["Queued", "排队中"],
  drawing: ["Drawing", "绘制中"],
  benchmark: ["Taking the benchmark", "评测中"],
  waited: ["Waited", "已等待"],
  unwatched: ["No longer watched", "已不再监测"],
  notRun: ["Not run yet", "尚未运行"],
  nothing: ["No answer is kept", "没有保留的回答"],
  picture: ["Picture", "已出图"],
  malformed: ["Broken SVG", "SVG 有误"],
  unshown: ["Cannot be shown", "无法显示"],
  "cut-off": ["Cut off", "被截断"],
  refusal: ["Refused", "拒绝作画"],
  "no-svg": ["No SVG", "没有 SVG"],
  timeout: ["Timed out", "超时"],
  provider: ["Provider error", "服务出错"],
  empty: ["Empty answer", "回答为空"],
  "no-key": ["No key", "缺少密钥"],
  stopped: ["Stopped", "已停止"],
  last: ["Last round", "最近一轮"],
  pictures: ["Pictures", "出图"],
  noPicture: ["No picture", "未出图"],
  declined: ["Refused or no SVG", "拒绝或没有 SVG"],
  cutOff: ["Cut off", "被截断"],
  outages: ["Outages", "故障"],
  medianTime: ["Median time", "耗时中位数"],
  served: ["Served as", "返回的模型名"],
  scored: ["{share} of {count}", "{share}（{count} 题）"],
  unscored: ["{count} not scored", "{count} 题未评分"],
  drop: ["Accuracy dropped", "准确率下降"],
  dropDetail: ["{before} in the first rounds, {now} in the newest ({rounds} of each; p\u00a0{p}).", "最初 {rounds} 轮为 {before}，最近 {rounds} 轮为 {now}（p\u00a0{p}）。"],

  outcomes: ["Outcome of each round", "各轮结果"],
  time: ["Time (s)", "耗时（秒）"],
  tokens: ["Output tokens", "输出 token"],
  accuracy: ["Accuracy (%)", "准确率（%）"],
  finishes: ["Finish reasons: {list}", "结束原因：{list}"],
  renamed: ["Served as: {list}", "返回的模型名：{list}"],
  since: ["{name} from {time}", "{name}（{time} 起）"],

  tileOf: ["{name}, {time}: {outcome}", "{name}，{time}：{outcome}"],
  newer: ["Newer", "较新"],
  older: ["Older", "较早"],
  close: ["Close", "关闭"],
  asked: ["Asked", "请求时间"],
  took: ["Time", "耗时"],
  about: ["about {count}", "约 {count}"],
  finish: ["Finish reason", "结束原因"],
  raw: ["Raw answer", "原始回答"],
  rawLink: ["Open as text", "以文本打开"],
  rawCut: ["… Open it as text to see the rest.", "……以文本打开可查看其余部分。"],
  rawGone: ["Its file has been deleted.", "文件已被删除。"],

  schedule: ["Schedule", "定时"],
  intervalField: ["Minutes between rounds", "间隔（分钟）"],
  pausedField: ["Paused", "暂停"],
  chosen: ["{count} of at most {most}", "已选 {count} 个，最多 {most} 个"],
  filter: ["Filter, or type a model's id", "筛选，或输入模型 ID"],
  withKey: ["key {name}", "密钥 {name}"],
  withoutKey: ["no key", "无需密钥"],
  inSpec: ["in the spec", "来自配置文件"],
  typed: ["as typed", "按输入添加"],
  listing: ["Asking for its models…", "正在获取模型列表……"],
  unlisted: ["Its models could not be listed: {why}", "无法获取模型列表：{why}"],
  badInterval: ["The interval is a whole number from 1 to 1,440. Nothing was changed.", "间隔须为 1 到 1440 的整数。设置未作任何更改。"],
  badCount: ["Choose from 1 to {most} models. Nothing was changed.", "请选择 1 到 {most} 个模型。设置未作任何更改。"],
  refused: ["Nothing was changed: {why}", "设置未作任何更改：{why}"],
  cancel: ["Cancel", "取消"],
  save: ["Save", "保存"],
};

export const language = () => document.documentElement.lang;

export function say(key, values = {}) {
  const phrase = PHRASES[key]?.[language() === "zh" ? 1 : 0] ?? key;
  return phrase.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export const count = (value) => (value == null ? "–" : Math.round(value).toLocaleString("en"));
export const percent = (share) => `${Math.round(share * 100)}%`;
export const duration = (value) => (value == null ? "–" : say("seconds", { count: value < 10 ? value.toFixed(1) : count(value) }));

export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const two = (value) => String(value % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(whole)}`;
}

const formats = new Map();

export function moment(at) {
  const date = new Date(at * 1000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "2-digit";
  const key = `${language()} ${year}`;
  const month = language() === "zh" || year ? "numeric" : "short";
  const shape = { year, month, day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(language(), shape));
  return formats.get(key).format(date).replace(",", "");
}
