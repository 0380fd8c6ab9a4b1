"""All the SQL of notes."""
