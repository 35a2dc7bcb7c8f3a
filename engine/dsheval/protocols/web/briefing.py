"""What the agent is told: every limit that is enforced, and every rule by which its work is collected."""

from dsheval.protocols.web.workspace import FILE, FOLDER
from dsheval.scoring.answers.folding import has_han
from dsheval.spec.task import Expect, Limits, Task

SEARCH_PERSONA = (
    "You answer questions from evidence on the web. Search before you answer, and give the whole answer in this "
    "conversation. Put a link to its source beside each fact that a reader may want to check, and link only to pages "
    "that your tools returned. If the evidence is thin, say so."
)
CLOSED_BOOK_PERSONA = "You answer questions from what you already know. You have no tools. If you do not know, say so."
RESEARCH_PERSONA = (
    "You are a researcher. You find evidence on the web, weigh it and report your conclusions with their sources. "
    "Your workspace is the current directory."
)

HEADINGS = {"en": "Working rules:", "zh": "工作要求："}
_RULES = {
    "cite": ("Give the full URL of its source beside each key fact.", "每个关键事实旁都要给出来源的完整网址。"),
    "retrievals": (
        "Look the answer up even if you know it. Searches or page fetches: at least {}.",
        "即使已经知道答案也要查证，至少搜索或抓取网页 {} 次。",
    ),
    "final": (
        "End with a line that begins `Answer:` and gives one answer and nothing else.",
        "最后单独一行以“答案：”开头，只写一个明确的答案。",
    ),
    "sources": (
        "Cite pages that open. Different sites among them: at least {}.",
        "引用的网页须能打开，且至少来自 {} 个不同的网站。",
    ),
    "method": (
        "First plan one bounded question for each part of the task. Stop at two credible, independent sources for a "
        "part, unless they disagree. Give subagents separate scopes, and wait for their notices without polling. "
        "Keep some calls for checking your citations.",
        "先为任务的每个部分拟定一个范围明确的问题。每个部分找到两个可信且相互独立的来源即可停止，除非它们互相矛盾。"
        "子代理的分工不要重叠，等待其通知，不要轮询。留出一些调用次数用于核对引用。",
    ),
    "report": (
        f"Write the report to {FILE} in the workspace, early, and improve it as you go. Then sum it up here. Only your "
        f"last message, {FILE} and the .md, .txt and .csv files in {FOLDER}/ are graded.",
        f"尽早把报告写入工作区的 {FILE} 并逐步完善，最后在对话中总结。"
        f"只有最后一条回复、{FILE} 以及 {FOLDER}/ 下的 .md、.txt、.csv 文件参与评分。",
    ),
    "limits": (
        "Limits, for you and any subagents together: {}. Passing one stops the work.",
        "以下上限由你和所有子代理共用：{}。超过任何一项，任务即被终止。",
    ),
}
_LIMITS = {
    "searches": ("{} search queries (each query of a call counts)", "搜索词 {} 条（一次调用含多条时逐条计数）"),
    "queryUses": ("{} uses of the same query", "同一搜索词 {} 次"),
    "researchCalls": (
        "{} calls that fetch pages, run commands or use other tools (files and planning are free)",
        "抓取网页、运行命令或使用其他工具 {} 次（读写文件和做计划不计）",
    ),
    "toolCalls": ("{} tool calls in all", "工具调用共 {} 次"),
    "subagents": ("{} subagents", "子代理 {} 个"),
    "modelCalls": ("{} model steps", "模型调用 {} 次"),
    "tokens": ("{} tokens", "{} 个 token"),
    "seconds": ("{} seconds", "用时 {} 秒"),
    "idleSeconds": ("{} seconds without progress", "无进展 {} 秒"),
}


def limits_rule(limits: Limits, chinese: bool = False) -> str:
    values = limits.model_dump()
    told = [text[chinese].format(f"{values[key]:.12g}") for key, text in _LIMITS.items() if values[key] is not None]
    return _RULES["limits"][chinese].format(("；" if chinese else "; ").join(told))


def briefed(text: str, task: Task, limits: Limits, expect: Expect | None = None) -> str:
    """A message with its rules. They hold what is required of the process, and nothing of the expected answer."""
    chinese = task.language == "zh" if task.language else has_han(text)
    rules = {}
    if expect:
        long_form = bool(expect.deliverables)
        rules = {"cite": True, "retrievals": expect.retrievals, "sources": expect.sources}
        rules |= {"final": bool(expect.answers), "method": long_form, "report": long_form}
    lines = [_RULES[name][chinese].format(value) for name, value in rules.items() if value]
    return "\n- ".join([f"{text}\n\n{HEADINGS['zh' if chinese else 'en']}", *lines, limits_rule(limits, chinese)])
