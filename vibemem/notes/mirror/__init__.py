"""The active notes as Markdown in a local git repository."""
