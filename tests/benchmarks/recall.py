"""Count how often the prompt hook speaks, on labelled questions and on a history's own prompts.

    python tests/benchmarks/recall.py HOME QUESTIONS.json [--half first|second] [--show]

HOME is a folder of transcripts, laid out like a home folder. It is only read: the index is a throwaway. QUESTIONS is a
list of objects with a `query` and the native ids of the `sessions` that answer it. Each is asked in the project of the
first of those. Each prompt is asked as the hook would have been, of the turns that came before it in other sessions.
"""

import argparse
import hashlib
import json
import tempfile
from pathlib import Path

from ranking import move_into

import vibemem


def on_questions(memory, questions):
    by_id = {session.session.partition(":")[2]: session for session in memory.sessions()}
    spoke = right = 0
    for question in questions:
        offered = memory.recall(question["query"], by_id[question["sessions"][0]].project_path).ids
        spoke += bool(offered)
        right += any(id.partition(":")[2] in question["sessions"] for id in offered)
    print(f"{len(questions)} questions: it spoke on {spoke}, and on {right} of those it offered a labelled session")


def on_prompts(memory, sessions, show):
    asked = spoke = 0
    for session in sessions:
        offered = []
        for prompt in memory.show(session.session, kind="user").messages:
            recalled = memory.recall(
                prompt.text, session.project_path, without=[session.session], offered=offered, until=prompt.time
            )
            offered += recalled.ids
            asked, spoke = asked + 1, spoke + bool(recalled.ids)
            if show and recalled.ids:
                print(json.dumps({"at": f"{session.session}:{prompt.index}", "prompt": prompt.text, **vars(recalled)}))
    print(f"{asked} prompts of {len(sessions)} sessions: it spoke on {spoke}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--half", choices=["first", "second"], default="second", help="The first is for tuning.")
    parser.add_argument("--show", action="store_true", help="Print what each prompt was offered, to be judged.")
    args = parser.parse_args()
    half = int(args.half == "second")
    questions = json.loads(args.questions.read_text(encoding="utf-8"))[half::2]
    move_into(args.home.resolve())
    with tempfile.TemporaryDirectory() as folder, vibemem.open(Path(folder, "vibemem.db")) as memory:
        memory.reindex()
        on_questions(memory, questions)
        sessions = [each for each in memory.top_sessions() if each.project_path]
        chosen = [each for each in sessions if hashlib.sha256(each.session.encode()).digest()[0] % 2 == half]
        on_prompts(memory, chosen, args.show)


if __name__ == "__main__":
    main()
