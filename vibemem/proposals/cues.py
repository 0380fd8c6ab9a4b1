"""The turns of phrase by which a person asks for something to be remembered, or corrects an agent."""

import re

from vibemem_providers.registry import installed


def _pattern(source: str) -> re.Pattern[str]:
    """A space stands for white space, and a line break is only layout."""
    return re.compile(re.sub(r"\n *", "", source).replace(" ", r"\s+"), re.IGNORECASE)


_PAUSE = r"[\s,，:：;.。!！–—-]"
# Most prompts have none of these, and need no closer look.
HINT = _pattern(
    r"""remember|in mind|forget|future|from (?:now|here|today)|forward|henceforth|memor|note|next time|later
    |n['’]?t\b|\bnot?\b|nope|wrong|never|always|stop|quit|avoid|instead|rather|prefer|told|said|again|actually|times
    |recuerda|merk|retiens|souviens|[^\x00-\u2fff]"""
)
AGENT_NAMES = "|".join(re.escape(name) for name, agent in installed().providers.items() if not agent.name_is_a_word)
# A sentence may also be about an agent, so what follows has to show that it is being spoken to.
_ADDRESS = rf"""(?:{AGENT_NAMES})(?=\s*(?:[,，:：!！.–—]|-\s|[^\x00-\u2fff])| (?:please|pls|remember|keep|bear|note
    |make|do|don't|never|always|stop|avoid|use|from now|going forward|for future|(?:can|could|would) you|I|we|you)\b)"""
# What may come before the point of a sentence.
OPENING = _pattern(
    rf"""(?:(?:ok(?:ay)?|oh|ah|and|also|but|so(?! (?:that )?you)|now|btw|by the way|fyi|hey|please|pls|just|thanks
    |thank you|great|good|cool|nice|yes|yeah|right|important|ps|{_ADDRESS}
    |before I forget|(?:one )?(?:more|last|other|another) thing
    |it(?:'s| is) important to|make sure (?:to|you)|be sure to|so (?:that )?you
    |(?:can|could|would|will) you|I(?:'d| would)? (?:want|need|like) you to|you (?:should|must|need to|have to)
    )\b{_PAUSE}*|(?:[请請]你?|麻[烦煩]你?|[帮幫]我|你要|另外|[还還]有|[对對]了|好的?|一定要|[务務]必){_PAUSE}*)*"""
)
FOR_LATER = r"for (?:the )?future(?: reference| sessions?| work)?|for (?:next time|later)|from now on|going forward"
# "Remember" has other uses, so the `joint` and what follows it decide.
REMEMBER = _pattern(
    rf"""(?:(?:always|do) )?(?:remember|memori[sz]e|(?:keep|bear) (?:this |it )?in mind
    |(?:don't|do not|never)(?: ever)? forget)\b
    (?: this(?=\s*[:,]| for))?(?:,? (?:{FOR_LATER}))?(?P<joint> that\b| the following\s*:?|\s*[:,–—]| -| to\b)?"""
)
# These leave no doubt.
NOTE_DOWN = _pattern(
    rf"""(?:(?:make|take) a (?:mental )?note(?: of this)?|note (?:this |that )?(?:down|{FOR_LATER})
    |(?:save|keep|store) this (?:{FOR_LATER})|note(?= that (?:we|I) (?:always|never|only|prefer)\b)
    |(?:a )?note to self[^:]{{0,20}}?
    |(?:save|add|commit|store|put) (?:this |it )?(?:to|in) (?:your )?(?:long-term )?memory
    |(?:something|one thing|a thing) to (?:remember|keep in mind)|worth remembering)(?: that\b|\s*[:,–—]| -)
    |for (?:the )?future(?: reference| sessions?)?\s*[:,–—-]|for future reference
    |(?:recuerda|retiens|souviens-toi) que\b|merke? dir\b[:,]?(?: dass\b)?
    |(?:[记記]住|[记記]一下|[记記]下[来來]?|牢[记記]|[记記][着著]|(?<=[请請])[记記]得|[记記]好|(?:[别別]|不要)忘[了记記]了?)(?:[这這]一?[点點])?(?!了|[吗嗎没沒])"""
)
# These need an order to follow them, and not a forecast.
HENCEFORTH = _pattern(
    r"""(?:from (?:now|here|today) on(?:wards?| out)?|(?:going|moving) forward|in (?:the )?future(?: sessions)?
    |henceforth|next time)\b|[从從](?:[现現]在|今天?)(?:起|[开開]始|以[后後])|以[后後]|今[后後]|往[后後]"""
)
# The cue comes after the thing to be remembered.
TRAILING = _pattern(
    rf"""(?:(?:^|{_PAUSE})(?:(?:so|and|please) )*(?:remember (?:that|this|it)|(?:keep|bear) (?:that|this|it) in mind)
    (?: (?:{FOR_LATER}))?(?:,? please)?|(?:^|[,，])\s*(?:[请請]你?)?[记記]住(?:[这這]一?[点點个個])?
    |(?:ことを|と|を)覚えておいて(?:ください)?)[.。!！]*$"""
)
# "I must remember that" and "I don't remember it" ask for nothing.
OWN_RESOLVE = _pattern(r"\b(?:I|we|you|to|not|never|always|\w+n't|\w+'ll|will|should|must|can|could|would|might)\s$")
TRAILING_HENCEFORTH = _pattern(r",? (?:from now on|going forward)(?:,? please)?[.!]*$")
AFTER_A_COMMA = re.compile(r"^|(?:[,;] | [-–—] |，| (?=and ))(?=\S)")
# What goes before "and remember" where a program is to do the remembering.
OF_A_PROGRAM = _pattern(r"\b(?:should|will|must|shall|that|which|to)\b.* $")

_ORDER = r"""(?:always|never|don't|do not|only|use|run|write|keep|put|add|call|name|prefer|avoid|ask|make|commit|reply
    |answer|respond|check|include|leave|prefix|sort|format|import|follow|open|create|test|deploy|push|rebase|squash
    |sign|update|wrap|store|log|return|raise|target|branch|indent|edit|install|tell|show|skip|stick|go with)\b"""
STATEMENT = _pattern(
    rf"""{_ORDER}|(?:we|I|you|our|my|all|every|no)\b
    |(?!when|what|how|where|why|which|who|if|whether|me\b).{{1,60}}? (?:is|are|isn't|aren't|has|have|must|should|needs?
    |uses?|go(?:es)?|runs?|lives?|requires?|can't|doesn't|don't|only|always|never|happens?|expires?)\b"""
)
DIRECTIVE = _pattern(
    rf"""(?:please )?(?:{_ORDER}|(?:we|you|let's|I (?:want|prefer)|I'd like|all|every|when(?:ever)?)\b)
    |(?!what|how|which|who|where|should).*\b(?:must|should)\b|.*(?:都|一律|不要|[别別]|[请請]|必[须須]|只|[统統]一|先|用)"""
)
SPECULATES = _pattern(r"\b(?:might|may|maybe|could|perhaps|probably)\b|\bwe(?:'ll| will| can)\b|可能|也[许許]|再[说說]")
HABIT = _pattern(r"\b(?:always|never|every|each|whenever|any ?time|before \w+ing|after \w+ing|before you)\b|每次|都|前")
# "Remember to" says how things are done, and not what to do next.
MANNER = _pattern(
    r"""(?!.*\b(?:it|them|this(?! (?:repo|project|codebase))|that|when|once|too|afterwards)\b)
    .*\b(?:use|using|prefer|avoid|with|instead of|rather than|in (?:this|the|our) (?:repo|project|codebase))\b"""
)
# "Remember that time when" recalls something, where "remember that time zones are" states it.
REMINISCENCE = _pattern(
    r"""(?:time|day|one|bug|thing|error|issue|problem)
    (?:\W*$|,| (?:when|where|we|I|you|the|that|from|with|in|about|last|yesterday|earlier|time)\b)"""
)
# Some agents' shortcut for adding to their memory: a prompt of one line that starts with "#".
SHORTCUT = re.compile(r"# (?P<wording>[^\n]{1,400})\s*")
ONLY_A_SUBJECT = _pattern(r"(?:the|this|that|my|our) [a-z.]+$")
# 记住密码 is the "remember me" of a login form.
FEATURE = re.compile(
    r"^(?:密[码碼]|我(?![们們的喜])|用[户戶](?:[名的]|上次|[选選登])|登[录錄入]|上次)|功能|按[钮鈕]|[选選]框"
)
# It holds for the moment only.
PASSING = _pattern(
    r"""\b(?:for now|right now|this time|(?<!from\s)today(?!')|tonight|just a test|for the moment|just now
    |(?:in|for) this (?:pr|session|task|case|one|change)|we(?:'re| are) (?:still|in the middle))\b
    |[暂暫][时時]|[这這]次|(?<![从從])今天|先不"""
)
NOT_YET = _pattern(r"\b(?:(?<!\bwe\s)(?<!\bI\s)(?:don't|dont|do not)|never|no|not to|avoid)\b.*\byet\b")
QUESTION = re.compile(r"[?？]\W*$|[吗嗎呢]\W*$")
ASKS_POLITELY = _pattern(r"\b(?:can|could|would|will) you\b|(?:好|可以|行)[吗嗎]\W*$")

# How a correction starts.
OBJECTION = _pattern(
    rf"""(?:(?:no+|nope|wrong|not that|that's (?:wrong|not right|incorrect)|actually|(?:once )?again|ugh|stop)
    \s*[,.!:;–—-]|no(?= (?:use|we|don't|you)\b)
    |(?:as |like )?I(?:'ve| have)? (?:already |just )?(?:told you|said|asked you)
    (?: (?:before|already|again))*(?: (?:that|to)\b)?|I keep telling you(?: to\b)?|for the \w+ time
    |you (?:forgot|did it)(?: again)?[,.:!]
    |how many times[^,:?]*[,:?]|不[对對是][,，。!！\s]|[错錯]了|我?(?:都|已[经經])?[说說][过過]了?(?:多少次了?)?|不[,，]
    ){_PAUSE}*"""
)
# A rule, even with no objection before it.
RULE = _pattern(
    r"""(?:we |you (?:should |must )?)?(?:always|never(?! (?:mind|seen|heard|been|had|\w{3,}ed)\b)
    |(?:don't|dont|do not|shouldn't)(?! (?:know|think|worry|see|understand|get|remember|care|have|need))
    |avoid|(?:stop|quit) \w+ing|no more)\b
    |not to\b|(?:I|we) prefer\b|[\w.-]+, not [\w.-]+\W*$|no \w+s(?: (?:in|on) .*|,? please)\W*$
    |(?:we |you should )?(?:use|run|call|write|put|import)\b.*(?:\bnot|\bnever|instead|rather than)\b
    |(?:this|the|our) (?:project|repo|codebase|team) uses\b.*\bnot\b
    |不要|[别別](?![的人名])|禁止|[总總]是|一律|.*用.*(?:不要|不是|[别別])"""
)
# A complaint about what has just happened, or the next thing to do.
OF_THE_MOMENT = _pattern(
    r"""(?:it|that|this|there|I|those|these|they|you(?! (?:should|must|need|have to)))\b
    (?! (?:project|repo|prefer)|'s .*, not\b)
    |(?:show|tell|open|check|create|test|push|commit|deploy|run the)\b(?!.* (?:with|using)\b)|.*\b(?:still|again)\b"""
)
CONTRAST = _pattern(r", not\b|\b(?:instead of|rather than)\b")
GOES_ON = _pattern(r"(?:please |we |just |always )?(?:use|instead)\b|(?:[请請]|要|改)?用")
NAGGING = _pattern(r"(?:,? (?:please|again|ok|okay|thanks|remember))*(?:[,，]?(?:好|可以|行)[吗嗎])?[\s.。!！?？,，]*$")
