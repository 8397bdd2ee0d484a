"""Bradley-Terry rankings that say how sure they are. Imports no Django."""
