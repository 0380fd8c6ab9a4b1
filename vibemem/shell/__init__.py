"""What a shell command line would run, where, and which files it would write. Nothing is ever run."""
