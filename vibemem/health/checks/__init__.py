"""The checks that `doctor` runs. None of them changes anything."""

REPAIR = "Run `vibemem doctor --repair`."
