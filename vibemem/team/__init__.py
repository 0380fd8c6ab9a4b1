"""A team's shared memory, on a PostgreSQL server. The local database stays each person's archive."""
