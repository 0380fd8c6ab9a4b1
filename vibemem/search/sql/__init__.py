"""Every statement that the search runs."""
