"""Text from people and models: reading, screening, searching and rendering it."""
