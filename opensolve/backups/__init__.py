"""Back up a whole site to one file, and restore it to SQLite or PostgreSQL."""
