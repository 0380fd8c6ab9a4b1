"""The team's SQL. `archive` reads the local database, and the other modules speak to the server."""
