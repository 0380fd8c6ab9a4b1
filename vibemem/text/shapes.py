"""Keys and tokens that are known by their shape alone, as their issuers publish it."""

from vibemem.text import marks, values
from vibemem.text.matching import SECRET, Rule

# A word also starts after the "\n" of JSON text and the "%3D" of a URL.
SPELT_EDGE = r"\\[nrt]|%[0-9A-F]{2}"
_WORD_START = rf"(?:^|[^A-Za-z0-9]|{SPELT_EDGE})"

TOKEN_SHAPES = {
    "anthropic-key": r"sk-ant-[\w-]{20,}",
    "openrouter-key": r"sk-or-v1-[0-9a-f]{32,}",
    "openai-key": r"sk-(?:proj|svcacct|admin|None)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}",
    "gitlab-token": (
        r"(?:gl(?:pat|ptt|dt|rt|cbt|oas|ft|imt|agent|soat|ffct)-|GR1348941)[\w-]{20,}"
        r"(?:(?:\.[0-9a-z]{2})?\.[0-9a-z]{9})?"
    ),
    "aws-key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b|(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/]{60,}=*",
    "google-key": r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}|1//0[\w-]{40,}",
    "slack-token": r"xox[abeoprs]-\d[A-Za-z0-9-]{10,}|xapp-\d-[A-Za-z0-9-]{20,}",
    "stripe-key": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}=*",
    "npm-token": r"npm_[A-Za-z0-9]{36,}",
    "pypi-token": r"pypi-AgE[\w-]{40,}",
    "rubygems-key": r"rubygems_[0-9a-f]{48}",
    "docker-token": r"dckr_[po]at_[\w-]{24,}",
    "huggingface-token": r"(?:hf|api_org)_[A-Za-z0-9]{30,}",
    "groq-key": r"gsk_[A-Za-z0-9]{40,}",
    "xai-key": r"xai-[A-Za-z0-9]{40,}",
    "perplexity-key": r"pplx-[A-Za-z0-9]{40,}",
    "replicate-token": r"r8_[A-Za-z0-9]{36,}",
    "langsmith-key": r"lsv2_(?:pt|sk)_\w{32,}",
    "sendgrid-key": r"SG\.[\w-]{20,24}\.[\w-]{40,}",
    "twilio-key": r"SK[0-9a-f]{32}\b",
    "mailchimp-key": r"[0-9a-f]{32}-us\d\d?\b",
    "shopify-token": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "square-token": r"sq0(?:atp|csp)-[\w-]{22,}",
    "digitalocean-token": r"do[opr]_v1_[0-9a-f]{64}",
    "databricks-token": r"dapi[0-9a-f]{32}\b",
    "supabase-key": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}",
    "planetscale-token": r"pscale_(?:tkn|pw|oauth)_[\w-]{32,}",
    "netlify-token": r"nf[pcoub]_[A-Za-z0-9]{36,}",
    "tailscale-key": r"tskey-[a-z]+-[A-Za-z0-9-]{20,}",
    "vault-token": r"hv[sbr]\.[\w-]{24,}",
    "doppler-token": r"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}",
    "1password-token": r"ops_eyJ[\w+/-]{40,}=*|A3-[A-Z0-9]{6}-[A-Z0-9-]{27,31}",
    "age-key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "atlassian-token": r"AT[AC]TT3[\w=-]{40,}|ATBB\w{28,}|BBDC-[\w+/-]{40,}",
    "linear-key": r"lin_(?:api|oauth)_[A-Za-z0-9]{32,}",
    "notion-token": r"(?:ntn|secret)_[A-Za-z0-9]{40,}",
    "figma-token": r"fig[dp]_[\w-]{36,}",
    "postman-key": r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}",
    "sentry-token": r"sntry[su]_[\w+/=]{40,}",
    "grafana-token": r"glsa_\w{32,}|(?:glc_|eyJrIjoi)[A-Za-z0-9+/]{32,}=*",
    "telegram-token": r"(?:bot)?\d{8,10}:AA[\w-]{33,}",
    "adobe-secret": r"p8e-[\w-]{32}",
    "alibaba-key": r"LTAI[A-Za-z0-9]{17,21}\b",
    "artifactory-token": r"(?:AKCp|cmVmdGtu)[A-Za-z0-9]{50,}",
    "brevo-key": r"x(?:key|smtp)sib-[0-9a-f]{64}-[A-Za-z0-9]{16}",
    "buildkite-token": r"bk[a-z]{2}_[0-9a-f]{40}",
    "circleci-token": r"CCI(?:PAT|PRJ)_\w{50,}",
    "clojars-token": r"CLOJARS_[0-9a-f]{60}",
    "cloudflare-token": r"cf(?:[ua]t|k)_[A-Za-z0-9]{40,}|eyJhIjoi[\w+/]{100,}=*|v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}",
    "contentful-token": r"CFPAT-[\w-]{40,}",
    "dropbox-token": r"sl\.(?:u\.)?[\w-]{100,}",
    "dynatrace-token": r"dt0[a-z]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}",
    "easypost-key": r"EZ[AT]K[A-Za-z0-9]{54}",
    "firebase-key": r"AAAA[\w-]{7}:APA91b[\w-]{100,}",
    "flutterwave-key": r"FLWSECK(?:_TEST)?-[0-9a-z]{32}-X",
    "fly-token": r"f(?:m1[ar]|m2|o1)_[\w+/-]{40,}=*",
    "heroku-key": r"HRKU-[\w-]{36,}",
    "hubspot-token": r"pat-(?:na|eu)\d-[0-9a-f-]{36}",
    "mailgun-key": r"key-[0-9a-f]{32}\b",
    "mapbox-token": r"sk\.eyJ[\w-]{20,}\.[\w-]{20,}",
    "new-relic-key": r"NR(?:AK|AA|II|IQ)-[\w-]{25,}",
    "nuget-key": r"oy2[a-z0-9]{43}\b",
    "nvidia-key": r"nvapi-[\w-]{60,}",
    "openshift-token": r"sha256~[\w-]{43}",
    "pinecone-key": r"pcsk_\w{50,}",
    "posthog-key": r"phx_\w{40,}",
    "pulumi-token": r"pul-[0-9a-f]{40}",
    "sonar-token": r"sq[apu]_[0-9a-f]{40}",
    "sourcegraph-token": r"sgp_\w{40,}",
    "tavily-key": r"tvly-(?:dev-|prod-)?[A-Za-z0-9]{30,}",
    "vercel-token": r"vc[piark]_[A-Za-z0-9]{24,}",
    "twitter-token": r"AAAAAAAAAAAAAAAAAAAAA[A-Za-z0-9]{20,}%[\w%]{40,}",
    "zoho-token": r"1000\.[0-9a-f]{32}\.[0-9a-f]{32}",
    "jwt": r"eyJ[\w-]{8,}={0,2}\.(?:eyJ[\w-]{4,}={0,2}(?:\.[\w-]*)?|[\w-]*(?:\.[\w-]{8,}){3})",
}

# These have their telling part in the middle: a label, that part and the shape.
_SIGNED_WITHIN = (
    ("azure-secret", r"\dQ~", r"[\w.~-]{3}\dQ~[\w.~-]{30,}[\w~-]"),
    ("azure-key", r"JQQJ9", r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{19,}=*"),
    ("azure-key", r"\+ASt|ACDb", r"[A-Za-z0-9+/]{76}(?:\+ASt|ACDb)[A-Za-z0-9+/]{6}=="),
    ("discord-token", r"\w\.[\w-]{6}\.[\w-]", r"[MNO][DTjz][A-Za-z0-9]{21,25}\.[\w-]{6}\.[\w-]{27,}"),
    ("airtable-token", r"\.[0-9a-f]{6}", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    ("terraform-token", r"\.atlasv1\.", r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}"),
    ("maxmind-key", r"_mmk", r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk"),
)
# These have a prefix that names have too, so the rest must be random: what precedes the telling part, that part, and
# what follows. The first two are conventions that many services share.
_COMMON_PREFIXES = (
    (
        r"(?:[a-z0-9]{2,12}_)?",
        r"(?:sk|pat|api|apikey|secret|sec|token|tkn)_",
        r"(?:(?:live|test|prod)_)?[A-Za-z0-9]{24,}",
    ),
    (r"(?:[a-oq-z][a-z]|[a-z]{3,12})", r"_live_", r"[A-Za-z0-9]{20,}"),
    ("", r"\bc?sk-", r"[A-Za-z0-9][\w-]{27,}"),
    ("", r"\bre_", r"[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}"),
    ("", r"(?:rnd|fw|e2b|pnu|tfp|rdme|napi|aio|odt|dd[pw]|rpa|jina|wandb_v1)_", r"\w{24,}"),
    ("", r"(?:npg|AVNS)_", r"[\w-]{12,}"),
    ("", r"\bfc-", r"[0-9a-f]{32}"),
    ("", r"\bEAA", r"(?:[B-Z][A-Za-z0-9]{90,}|A[\w-]{60})"),
)


def _is_real(token: str) -> bool:
    return not values.is_masked(token)


def _is_real_and_random(token: str) -> bool:
    return _is_real(token) and values.is_random(token)


SHAPE_RULES = (
    *(Rule(marks.redacted(label), f"{_WORD_START}({shape})", _is_real, shape) for label, shape in TOKEN_SHAPES.items()),
    *(Rule(marks.redacted(label), f"{_WORD_START}({shape})", _is_real, sign) for label, sign, shape in _SIGNED_WITHIN),
    *(
        Rule(SECRET, rf"(?:^|[^\w+/-]|{SPELT_EDGE})({head}{sign}{rest})(?:$|[^\w+/-])", _is_real_and_random, sign)
        for head, sign, rest in _COMMON_PREFIXES
    ),
)
