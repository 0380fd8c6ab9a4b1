"""What a dream proposes about the notes themselves."""

from datetime import UTC, datetime, timedelta

import pytest

DUPLICATES = [
    ("Always run the linter before committing", "Run the linter before every commit"),
    ("API tokens expire after one hour", "API tokens expire after 60 minutes"),
    ("Integration tests need a running Redis instance", "The integration tests require Redis to be running"),
    ("Previews don't need Docker", "Docker is not needed for previews"),
    ("Logs are rotated daily", "Logs are rotated every day"),
    ("Reset links expire after 15 minutes", "Reset links expire after fifteen minutes"),
    ("发布都在周二进行", "发布在每周二进行"),
]
CONTRADICTIONS = [
    ("The rate limit is 100 requests per minute", "Requests are limited to 500 per minute"),
    ("Releases go out on Tuesdays", "We release on Fridays"),
    ("The orders table uses soft deletes", "The orders table no longer uses soft deletes"),
    ("Use pnpm, not npm", "Use npm, not pnpm"),
    ("Logs are shipped to Loki", "Logs are shipped to Datadog"),
    ("Feature flags are enabled in previews", "Feature flags are disabled in previews"),
    ("Run migrations before deploying", "Run migrations after deploying"),
    ("The dev server listens on port 3000. It reloads on save.", "The dev server port is 8080"),
    ("This project uses Poetry", "This project uses uv"),
    ("Telemetry is on by default", "Telemetry is off by default"),
    ("Passwords are hashed with bcrypt", "Passwords are hashed with argon2"),
    ("The build server is called hydra", "The build server is called kraken"),
    ("最多重试三次", "最多重试十五次"),
    ("请求超时时间是 30 秒", "请求超时时间是 60 秒"),
]
COMPATIBLE = [
    ("The staging database is on port 5432", "The production database is on port 5433"),
    ("Use Redis for caching", "Use Redis for sessions"),
    ("Never deploy on Fridays", "Deploy on Tuesdays"),
    ("Step 1 builds the image", "Step 2 builds the image"),
    ("Integration tests need Docker", "Unit tests do not need Docker"),
    ("We use React", "We use Postgres"),
    ("Do not log passwords", "Do not log tokens"),
    ("Orders are retried 3 times", "Payments are retried 5 times"),
    ("测试环境端口是 5432", "生产环境端口是 5433"),
]


@pytest.mark.parametrize(
    ("pairs", "kind"), [(DUPLICATES, "duplicate"), (CONTRADICTIONS, "contradiction"), (COMPATIBLE, None)]
)
def test_pairs_of_notes(desk, pairs, kind):
    for number, pair in enumerate(pairs):
        for text in pair:
            desk.note(text, "--kind", "fact", project=f"project-{number}")
    found = [(it["kind"], *sorted(cited["quote"] for cited in it["evidence"])) for it in desk.dream()]
    assert sorted(found) == sorted((kind, *sorted(pair)) for pair in pairs if kind)


def test_notes_of_different_projects_do_not_contradict(desk):
    desk.note("Releases go out on Tuesdays")
    desk.note("Releases go out on Fridays", project="storefront")
    assert desk.dream() == []


def test_a_merge_keeps_the_fuller_note_and_all_the_tags(desk):
    short = desk.note("Integration tests require Redis", "--tag", "ci")
    full = desk.note("Integration tests need a Redis instance", "--tag", "redis")
    desk.decide("accept", *desk.dream())
    assert desk.show(full)["tags"] == ["redis", "ci"]
    assert (desk.show(short)["state"], desk.show(short)["superseded_by"]) == ("archived", full["id"])
    assert desk.dream() == []


def test_three_notes_that_say_the_same_need_two_merges(desk):
    for text in ("Lint before committing", "Always lint before you commit", "Run the linter before every commit"):
        desk.note(text, "--kind", "fact")
    assert desk.kinds() == ["duplicate"] * 2
    while desk.queue() or desk.dream():
        desk.decide("accept", desk.queue()[0])
    assert len(desk.notes()) == 1


@pytest.mark.parametrize(("which", "left"), [("first", [30]), ("second", [60]), ("both", [30, 60])])
def test_keeping_one_or_both_of_a_contradiction(desk, which, left):
    for seconds in (30, 60):
        desk.note(f"The timeout is {seconds} seconds")
    desk.decide("keep", *desk.dream(), which)
    assert sorted(note["text"] for note in desk.notes()) == [f"The timeout is {it} seconds" for it in left]
    assert desk.dream() == desk.queue() == []


def test_a_faded_note_is_proposed_until_it_is_used(desk):
    with desk.at(datetime.now(UTC) - timedelta(days=400)):
        old, used = desk.note("The wiki is mirrored nightly"), desk.note("Exports are gzipped")
        desk.note("Prefer small commits", "--kind", "preference")
        desk.note("Orders are event-sourced", "--kind", "architecture")
    assert desk.kinds() == ["faded"] * 2
    desk.home.run("note", "feedback", used["id"], "useful")
    desk.decide("accept", *desk.queue())
    assert desk.show(old)["state"] == "archived"


def test_nothing_is_proposed_against_a_pinned_note(desk):
    with desk.at(datetime.now(UTC) - timedelta(days=900)):
        desk.note("Releases go out on Tuesdays", "--pin")
    desk.note("Releases always go out on Tuesday", project="storefront")
    desk.note("Releases go out on Fridays", "--pin")
    assert desk.dream() == []


@pytest.mark.parametrize("pinned_later", [False, True])
def test_a_note_that_contradicts_a_pinned_one_is_alone_at_stake(desk, pinned_later):
    rival = desk.note("Releases go out on Fridays") if pinned_later else None
    pinned = None if pinned_later else desk.note("Releases go out on Tuesdays", "--pin")
    assert desk.dream() == []
    rival = rival or desk.note("Releases go out on Fridays")
    pinned = pinned or desk.note("Releases go out on Tuesdays", "--pin")
    [proposal] = desk.dream()
    assert (proposal["kind"], proposal["notes"]) == ("contradiction", [rival["id"]])
    assert desk.dream() == []
    assert "first, both" in desk.home.run("review", "keep", proposal["id"], "second").err
    desk.decide("keep", proposal, "first")
    assert [note["revision"] for note in desk.notes()] == [pinned["revision"]]


def test_a_note_that_several_projects_hold_is_made_global(desk):
    for project in ("shop-api", "storefront", "infra"):
        desk.note("Commit subjects are imperative", "--tag", project, project=project)
    [proposal] = desk.dream()
    assert "infra, shop-api, storefront" in proposal["reason"]
    desk.decide("accept", proposal)
    [note] = desk.notes()
    assert (note["project"], note["state"], len(note["tags"])) == (None, "active", 3)


def test_notes_and_sessions_about_one_thing_become_a_topic(desk):
    texts = ["Webhooks are signed with HMAC", "A failed webhook is retried", "Webhook payloads are capped at 1 MB"]
    notes = [desk.note(text) for text in texts]
    desk.note("The office closes early on holidays")
    chat = desk.chat().user("Why do webhooks arrive twice")
    [proposal] = desk.dream()
    assert (proposal["wording"], proposal["notes"]) == ("webhook", [note["id"] for note in notes])
    assert proposal["evidence"][-1]["session"] == chat.id
    desk.decide("accept", proposal, "--text", "hooks")
    assert [desk.show(note)["tags"] for note in notes] == [["hooks"]] * 3
    assert desk.dream() == []


def test_notes_that_name_the_same_code_are_linked(desk):
    elder = desk.note("rotate_keys holds a table lock while it works")
    newer = desk.note("Checkout stalled on Sunday because cron called rotate_keys")
    desk.decide("accept", *desk.dream())
    assert desk.show(newer)["text"].endswith(f"See also [[{elder['slug']}]].")
    assert desk.dream() == []


@pytest.mark.parametrize("tells_its_session", [True, False])
def test_a_note_saved_in_rewound_turns_is_flagged(desk, tells_its_session):
    def save(text):
        with desk.as_agent(chat if tells_its_session else None), desk.at(chat.clock - timedelta(seconds=1)):
            return desk.note(text)

    chat = desk.chat(at=datetime.now(UTC) - timedelta(hours=1)).user("Look at the queue").assistant("It is slow.")
    save("The queue is slow under load")
    fork_point = chat.previous
    chat.user("Move it to Kafka").assistant("Moved.")
    undone = save("Jobs travel through Kafka")
    assert desk.dream() == []
    chat.previous = fork_point
    chat.user("Add an index instead").assistant("Added.")
    save("Polling has an index")
    [proposal] = desk.dream()
    assert (proposal["kind"], proposal["notes"]) == ("rewound", [undone["id"]])
    desk.decide("accept", proposal)
    assert desk.show(undone)["state"] == "archived"


def test_a_note_that_cites_only_rewound_turns_is_flagged(desk):
    chat = desk.chat().user("Look at the queue").assistant("It is slow.")
    fork_point = chat.previous
    chat.user("Move it to Kafka").assistant("Moved.").previous = fork_point
    chat.user("Add an index instead").assistant("Added.")
    desk.home.run("reindex")
    desk.note("Jobs travel through Kafka", "--from", f"{chat.id}:3")
    assert desk.kinds() == ["rewound"]
