"""What the model is told. No example is valid JSON, so that a command which repeats its prompt proposes nothing."""

_ANSWER = """
Answer with one JSON object and nothing else, in this form:
{{"proposals": [ PROPOSAL, ... ]}}
Leave the list empty if nothing is worth it. Write in the language of the quoted text, and use no tool.
Each PROPOSAL is:
{}"""

LESSONS = """Below is part of a session between a programmer and a coding agent. Propose at most five notes on what \
someone who works on this project in a month would need to know, and could not read from the code: a decision with its \
reason, a fact that was hard to find, or a failure (an approach that did not work, and why). Leave out progress, plans \
and guesses. Each note is one to three sentences that stand by themselves.""" + _ANSWER.format(
    '{"kind": "decision" or "fact" or "failure", "text": THE NOTE, "cites": [LABELS OF ITS MESSAGES, such as "m2"]}'
)

TIDYING = """Below are notes that are kept about one project. Propose a summary of each topic that three or more of \
them share, in a few sentences. Where notes say the same, propose one note to replace them. Where a note is hard to \
understand, propose a clearer wording. Keep every fact and add none. Merge or rewrite only notes that are marked \
"editable", and at most MOST of them in all.""" + _ANSWER.format(
    """{"kind": "summary", "topic": A TAG OR A WORD, "text": THE SUMMARY, "cites": [LABELS OF ITS NOTES, such as "n2"]}
or {"kind": "merge", "text": THE ONE NOTE, "cites": [LABELS OF THE NOTES THAT IT REPLACES]}
or {"kind": "rewrite", "text": THE NEW WORDING, "cites": [THE LABEL OF THE NOTE]}"""
)

PROFILE = """Below are prompts that one programmer gave to coding agents. Propose one profile, of at most 80 words, of \
how this person likes to work: only habits and wishes that recur, such as how to test, commit or explain. Name no \
project and no person. If an earlier profile is quoted, propose one only if it should change.""" + _ANSWER.format(
    '{"kind": "profile", "text": THE PROFILE, "cites": [LABELS OF THE PROMPTS THAT SHOW IT, such as "m2"]}'
)
