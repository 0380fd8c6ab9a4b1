"""What dreaming knows of words: those that say little, those that say the same, and those that exclude each other."""

from vibemem.search.english import STOP_WORDS, stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def _groups(lines: str) -> list[list[str]]:
    return [line.split() for line in lines.split(",")]


NEGATIONS = frozenset({"no", "not", "never", "without", "avoid", "stop", "quit", "nor", "neither", "forbidden"})

_FILLERS = """
    always must shall need needs needed require requires required use uses used using now currently every everything
    only instead rather prefer prefers preferred make makes made sure go goes going gone out run runs running ran
    get gets got live lives located kept keep keeps stored store stores set sets happen happens done per via up here
    anymore longer like want okay ok yes still already simply first new take takes listen listens last lasts
    through inside within under otherwise told said allowed put add adding added include includes
    hold holds code codebase project repo repository
    的 了 是 在 请 請 都 要 用 使 我 们 們 你 就 把 也 和 与 與 吧 啊 呢
    应 應 该 該 必 须 須 每 这 這 那 个 個 为 為
"""
FILLERS = (STOP_WORDS - {"before", "after"}) | frozenset(_FILLERS.split())
"""Two notes that differ only in these still say the same."""

SYNONYMS = {
    stem(word): stem(group[0])
    for group in _groups(
        """database db, config configuration, dependency dep, production prod, doc documentation,
        directory dir folder, environment env, postgres postgresql, kubernetes k8s, javascript js, typescript ts,
        variable var, maximum max, minimum min, lint linter, format formatter, deploy deployment, app application,
        auth authentication, indent indentation, delete remove, edit modify, message msg, write written wrote,
        build built, send sent, manual manually, direct directly, daily nightly,
        disabled off"""
    )
    for word in group
}

# Words of one family are answers to one question, so a note that names one goes against a note that names another.
FAMILIES = {
    stem(word): group[0]
    for group in _groups(
        """monday tuesday wednesday thursday friday saturday sunday,
        january february march april june july august september october november december,
        hourly daily weekly monthly quarterly yearly, enabled disabled, true false, tabs spaces,
        synchronous asynchronous sync async, mandatory optional, public private, ascending descending,
        uppercase lowercase, camelcase snake_case kebab-case pascalcase, single double, rebase squash,
        manual automatic automatically, npm pnpm yarn bun, pip uv poetry pipenv conda, pytest unittest,
        jest vitest mocha, postgres mysql mariadb sqlite mongodb dynamodb oracle cassandra,
        react vue svelte angular, flask django fastapi, bcrypt scrypt argon2 pbkdf2, json xml yaml toml,
        webpack vite rollup parcel, maven gradle, main master trunk, aws gcp azure, utc local, http https,
        rabbitmq kafka sqs nats, redis memcached"""
    )
    for word in group
}

# These tell two subjects apart: what holds for staging need not hold for production.
DISTINCTIONS = _stems(
    """staging production development test local remote frontend backend client server read write upload download
    import export input output request response minimum maximum ios android linux windows macos mobile web desktop
    unit integration admin user guest access refresh start end internal external primary replica free paid"""
)

_UP_TO_NINETEEN = """zero, one, two twice, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen,
    fourteen, fifteen, sixteen, seventeen, eighteen, nineteen"""
_TENS = "twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety"
NUMBER_WORDS = {
    word: number
    for number, group in zip((*range(20), *range(20, 100, 10)), _groups(f"{_UP_TO_NINETEEN},{_TENS}"), strict=True)
    for word in group
}
SECONDS = {
    word: seconds
    for seconds, words in {
        0.001: "ms millisecond milliseconds 毫秒",
        1: "s sec secs second seconds 秒",
        60: "min mins minute minutes 分钟 分鐘",
        3600: "h hr hrs hour hours 小时 小時",
        86400: "d day days 天",
        604800: "week weeks",
    }.items()
    for word in words.split()
}

# Common in any programmer's notes, and so never what two of them have in common.
GENERIC = _stems(
    """code file line change work time thing way fix check call add create update return fail error issue problem note
    project function method class value name type case default option setting step part place right wrong good bad
    better small large big long short old next previous other another same different real whole full empty start end
    before after try look see show find give know think mean say tell ask help leave move open close read write
    delete edit turn hold pass break handle support contain cause result instead least less more most once again
    today week day minute hour month year people team user data text list number version command script tool app
    system service directory path rule test run load save send receive allow expect follow share back down over
    between against own everywhere anywhere stuff bit lot something anything nothing continue proceed wait worry
    mind bother touch explain guess stay usually often sometimes slow fast quick remain exist become come happen
    api well revision manual automatic direct plain simple clear clean current latest local never avoid"""
)
