"""The SQL of sync: on this machine's database, and on the files that are exchanged."""
