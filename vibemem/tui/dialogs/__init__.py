"""Modal screens that know nothing of the tab beneath them."""
