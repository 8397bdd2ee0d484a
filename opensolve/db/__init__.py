"""The database: its schema, the SQLite backend, and a limit on concurrent transactions."""
