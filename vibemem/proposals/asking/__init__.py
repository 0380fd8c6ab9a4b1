"""The `model` depth of a dream: asking a model of the user's own, which can only propose."""
