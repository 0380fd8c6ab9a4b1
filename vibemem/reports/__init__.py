"""Maps of what is known: a project's files by the attention they had, and the links between notes."""
