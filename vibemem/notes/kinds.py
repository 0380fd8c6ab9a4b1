"""The kind that a note's wording suggests, in English and Chinese."""

import re

from vibemem.notes.models import Author, NoteKind
from vibemem.notes.names import without_code

_OPENING_LENGTH = 300  # a long note has a cue of every kind somewhere

# The first that matches wins, so what a note calls itself comes before how it is worded.
# A line break and its indentation are no part of a pattern.
_CUES: tuple[tuple[NoteKind, str], ...] = (
    ("todo", r"^(?:\[ \]|(?:todo|fixme)\b(?! (?:list|item|app))|(?:to do|task|action item|next steps?):|待[办辦])"),
    ("decision", r"^(?:decision:|adr\b|[决決][定策]:)"),
    ("failure", r"^(?:(?:bug|gotcha|pitfall|failure|incident|postmortem|lesson learned):|踩坑|教[训訓])"),
    ("architecture", r"^(?:architecture:|design:|架[构構])"),
    (
        "decision",
        r"""\b(?:decided|chose|opted|settled on|agreed (?:to|on|that)|(?:going|went|go) with|in favou?r of)\b
        |\b(?:we|i|team) (?:have )?(?:picked|selected|adopted|dropped|rejected|will (?:not )?use)\b
        |\b(?:switched|migrated|moved) from\b|\b(?:instead of|rather than)\b.*\b(?:because|since|to avoid|so that)\b
        |[决決]定|[选選][择擇]了|[选選][用定]|[采採]用|改用|敲定|放[弃棄]""",
    ),
    (
        "failure",
        r"""\b(?:fail(?:s|ed) (?:with|when|if|on|because|to|unless)|(?:did|does|do|wo)(?: not|n['’]t) (?:work|help))\b
        |\b(?:broke|breaks|crash(?:es|ed)|hangs|deadlock(?:s|ed)|segfaults|times out|is flaky|leaks memory)\b
        |\b(?:dead end|root cause|was caused by|out of memory|rolled back|had to revert)\b|^(?:we |i )?tried\b
        |失[败敗](?!的)|[报報][错錯]|崩[溃潰]|死[锁鎖]|卡死|不起作用|行不通|[没沒]有?(?:效果|用)|[试試][过過]|故障""",
    ),
    (
        "todo",
        r"""^(?:we |i |someone )?(?:still )?(?:needs? to|have to|remember to|don['’]t forget to)\b
            (?!.*\b(?:always|every)\b)
        |^(?:add|fix|remove|delete|update|upgrade|write|migrate|rename|refactor|replace|implement|review|check)
            [ ](?:a|an|the|all|our|whether|if|why)\b
        |^(?:investigate|look into|follow up|find out|clean up)\b|\b(?:next (?:week|sprint)|still needs?|yet to be)\b
        |^(?:需要|[记記]得|[别別]忘了|排查)|下[周週]|[还還][没沒需]|尚未|待(?:[处處]理|[确確][认認]|修[复復]|完成)""",
    ),
    (
        "preference",
        r"""^(?:please |always |never |prefer |avoid |do not |don['’]t |ask (?:me|before) |use\b.*(?:, not|instead of))
        |\b(?:i|the user) (?:(?:really|do not|don['’]t) )?(?:prefer|like|want|hate|dislike)s?\b
        |\bi(?:['’]d| would) rather\b
        |我(?:更|比[较較]|不)?(?:喜[欢歡]|偏好|[习習][惯慣]|希望|[讨討][厌厭])
        |^(?:[请請](?!求)|不要|[别別]用|禁止|避免|[尽盡儘]量|[总總]是|始[终終]|永[远遠]|一律|[优優]先(?![级級]))
        |一定要|[务務]必""",
    ),
    (
        "architecture",
        r"""\b(?:consists? of|(?:is|are) (?:split|divided|organi[sz]ed) into|composed of|responsible for|layers?)\b
        |\b(?:talks? to|communicates? (?:with|over|via|through)|(?:go|goes|flows?|passe?s?) through|in front of)\b
        |\b(?:flows? from|architecture|single source of truth)\b
        |分[为為成].{1,6}(?:[层層]|模[块塊組]|部分|服[务務])|由.+(?:[组組]|[构構])成|架[构構]|通[过過].+(?:通[信讯訊]|[调調]用)
        |(?:模[块塊組]|服[务務]|[层層]|[组組]件|[网網][关關])[负負][责責]""",
    ),
)


def kind_to_propose(text: str, author: Author) -> NoteKind | None:
    """None if it reads like a fact. What an agent wrote never becomes a preference by its wording."""
    opening = " ".join(without_code(text)[:_OPENING_LENGTH].replace("*", "").replace("：", ":").lower().split())
    opening = opening.lstrip("#->+ ")
    kind = next((kind for kind, cue in _CUES if re.search(re.sub(r"\n *", "", cue), opening)), None)
    return None if kind == "preference" and author.kind == "agent" else kind
