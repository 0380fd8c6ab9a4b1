"""Finding the messages that have a term letter for letter. The index knows `os.path.join` only as three words."""

from vibemem.search import weights
from vibemem.search.bonuses import ScoreBonus
from vibemem.search.postings import Postings
from vibemem.search.rarity import Word
from vibemem.search.sql.words import TALK, TOOL
from vibemem.search.texts import Texts
from vibemem.store.addresses import TOOL_BIT

_MOST_TERMS = 4
_MOST_MESSAGES = 400  # read for all terms together


def literal_bonuses(
    texts: Texts, words: list[Word], bonuses: list[ScoreBonus], sessions: list[int], enough: int
) -> list[ScoreBonus]:
    """Looks through `sessions` in their order, until `enough` of them have the text as it was typed."""
    literal = sorted((word for word in words if word.term.is_literal), key=lambda word: -word.weight)[:_MOST_TERMS]
    wanted = [(word.term.typed, word.postings, word.weight) for word in literal]
    wanted += [(bonus.typed, bonus.postings, 1.0) for bonus in bonuses if bonus.typed]
    return [
        ScoreBonus(
            "as typed",
            _as_typed(texts, typed.lower(), among, sessions, enough, _MOST_MESSAGES // len(wanted)),
            weights.AS_TYPED * weight,
            in_tool_text=1,
        )
        for typed, among, weight in wanted
    ]


def _as_typed(texts: Texts, typed: str, among: Postings, sessions: list[int], enough: int, budget: int) -> Postings:
    postings, found, holding = Postings(), 0, among.sessions
    # Sessions take turns, so that one that is full of near misses cannot use up the budget.
    queue = [
        (session, iter(among.addresses(session))) for session in [key for key in sessions if key in holding][:budget]
    ]
    while queue and budget > 0 and found < enough:
        turn, queue = queue[: enough - found], queue[enough - found :]
        tries = [(session, rest, address) for session, rest in turn if (address := next(rest, None))]
        budget -= len(tries)
        for session, rest, address in tries:
            if typed in texts[address].text.lower().replace("’", "'"):
                postings.found[TOOL if address & TOOL_BIT else TALK][session] = [address]
                found += 1
            else:
                queue.append((session, rest))
    return postings
