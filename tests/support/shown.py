"""The parts of a shown session that tests compare most."""


def said(transcript):
    return [(message.kind, message.text) for message in transcript.messages]


def tokens(transcript):
    return transcript.session.input_tokens, transcript.session.output_tokens, transcript.session.cached_tokens


def talk(transcript):
    """All but the tools."""
    return [(kind, text) for kind, text in said(transcript) if not kind.startswith("tool")]


def endings(transcript):
    return [(each.tool, each.outcome, each.exit_status) for each in transcript.messages if each.kind == "tool_call"]
