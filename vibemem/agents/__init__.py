"""The agents on this machine, as their adapters declare them."""
